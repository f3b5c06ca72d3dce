"""Train a random forest on the competition in the current folder. Copy this file and edit it."""

from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline

import oofkit
from oofkit.features.dates import DateParts
from oofkit.features.dense import Codes

comp = oofkit.load()
Model = RandomForestClassifier if comp.folds.task.is_classification else RandomForestRegressor
model = Model(n_estimators=200, min_samples_leaf=3, max_features=0.4, random_state=0)

# Codes numbers the categories, and puts missing values below all others.
print(comp.train("random_forest", make_pipeline(DateParts(), Codes(), model)))
