"""Train a linear model on the competition in the current folder. Copy this file and edit it."""

from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

import oofkit
from oofkit.features.dates import DateParts
from oofkit.features.dense import Scaled

comp = oofkit.load()
classifies = comp.folds.task.is_classification
model = LogisticRegression(max_iter=1000) if classifies else Ridge(alpha=1.0)

# Scaled standardises numbers, fills gaps and gives each common category a column.
print(comp.train("linear", make_pipeline(DateParts(), Scaled(), model)))
