"""Tune LightGBM with Optuna, and store only the best model. Needs `pip install optuna`.

    python tune_optuna.py [TRIALS]

The best of many trials is partly luck on these folds, so its score is a little optimistic.
"""

import sys

import optuna
from lightgbm import LGBMClassifier, LGBMRegressor

import oofkit

comp = oofkit.load()
Model = LGBMClassifier if comp.folds.task.is_classification else LGBMRegressor
FIXED = {"n_estimators": 5000, "learning_rate": 0.05, "random_state": 0}


def objective(trial):
    model = Model(
        num_leaves=trial.suggest_int("num_leaves", 4, 128, log=True),
        min_child_samples=trial.suggest_int("min_child_samples", 5, 100, log=True),
        colsample_bytree=trial.suggest_float("colsample_bytree", 0.3, 1.0),
        reg_lambda=trial.suggest_float("reg_lambda", 0.01, 30, log=True),
        **FIXED,
    )
    return comp.score(model, early_stopping=50)  # it predicts no test rows and writes nothing


direction = "maximize" if comp.metric.sign > 0 else "minimize"
study = optuna.create_study(direction=direction, sampler=optuna.samplers.TPESampler(seed=0))
study.optimize(objective, n_trials=int(sys.argv[1]) if sys.argv[1:] else 30)
print(comp.train("tuned", Model(**study.best_params, **FIXED), early_stopping=50))
