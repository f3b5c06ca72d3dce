"""Train LightGBM on the competition in the current folder. Copy this file and edit it."""

from lightgbm import LGBMClassifier, LGBMRegressor

import oofkit

comp = oofkit.load()
Model = LGBMClassifier if comp.folds.task.is_classification else LGBMRegressor

# Text, dates and missing values need no preparation.
model = Model(
    n_estimators=5000,
    learning_rate=0.03,
    num_leaves=31,
    colsample_bytree=0.7,
    subsample=0.8,
    subsample_freq=1,
    random_state=0,
)
print(comp.train("lightgbm", model, early_stopping=100))
