"""Train XGBoost on the competition in the current folder. Copy this file and edit it."""

from xgboost import XGBClassifier, XGBRegressor

import oofkit

comp = oofkit.load()
Model = XGBClassifier if comp.folds.task.is_classification else XGBRegressor

# For features of your own, edit copies of comp.data.X and comp.data.X_test,
# and pass them to train as X and X_test.
model = Model(
    n_estimators=5000,
    learning_rate=0.03,
    max_depth=6,
    colsample_bytree=0.7,
    subsample=0.8,
    random_state=0,
)
print(comp.train("xgboost", model, early_stopping=100))
