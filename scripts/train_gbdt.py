"""Train scikit-learn's boosted trees on the competition in the current folder. Copy and edit."""

from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline

import oofkit
from oofkit.features.dates import DateParts

comp = oofkit.load()
classifies = comp.folds.task.is_classification
Model = HistGradientBoostingClassifier if classifies else HistGradientBoostingRegressor
model = Model(max_iter=300, learning_rate=0.03, max_depth=4, random_state=0)

# The encoder is a step of the pipeline, so it never sees the labels of the fold that is predicted.
print(comp.train("gbdt", make_pipeline(DateParts(), oofkit.TargetEncoder(drop=True), model)))
