"""Each preset's final estimator. A library is imported only when its model is asked for."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Goal:
    """What an estimator's defaults depend on.

    ``robust_scale`` is the labels' mean distance from their median where the metric asks for a
    median, and otherwise zero. ``rarest`` is the number of rows in the smallest class.
    """

    classes: bool
    rows: int
    columns: int
    width: int
    effort: float
    robust_scale: float
    rarest: int

    @property
    def rate(self) -> float:
        """A booster's learning rate: smaller where rounds are cheap, with few rows or classes."""
        size = min(self.rows * self.width / 20_000, 20)
        return round(float(min(0.05 * size**0.25 / self.effort, 0.3)), 4)

    @property
    def rounds(self) -> int:
        """The most rounds. On labels with little noise, tiny gains would go on for ever."""
        span = 20 if self.classes and self.width > 2 else 50
        return round(span * float(max(self.effort, 1) ** 0.3) / self.rate)

    @property
    def share_of_columns(self) -> float:
        return round(float(np.clip(6 / self.columns**0.5, 0.1, 0.6)), 2)

    @property
    def bins(self) -> int:
        return 63 if self.columns > 200 else 255

    def pick(self, classifier: Any, regressor: Any) -> Any:
        return classifier if self.classes else regressor


def lgbm(goal: Goal) -> Any:
    from lightgbm import LGBMClassifier, LGBMRegressor

    # Huber's loss, which is absolute but for small errors, converges far faster than L1.
    robust = {"objective": "huber", "alpha": goal.robust_scale / 4} if goal.robust_scale else {}
    return goal.pick(LGBMClassifier, LGBMRegressor)(
        n_estimators=goal.rounds,
        learning_rate=goal.rate,
        num_leaves=int(np.clip(goal.rows**0.5 / 4, 8, 127)),
        min_child_samples=int(np.clip(goal.rows / 50, 2, 15)),
        colsample_bytree=goal.share_of_columns,
        subsample=0.8,
        subsample_freq=1,
        reg_lambda=0.1 if goal.classes and goal.width > 2 else 1.0,
        max_bin=goal.bins,
        cat_l2=2.0,
        min_data_per_group=30,
        random_state=0,
        verbose=-1,
        **robust,
    )


def xgb(goal: Goal) -> Any:
    from xgboost import XGBClassifier, XGBRegressor

    return goal.pick(XGBClassifier, XGBRegressor)(
        n_estimators=goal.rounds,
        learning_rate=goal.rate,
        max_depth=int(np.clip(np.log2(goal.rows) / 2 - 1, 3, 9)),
        colsample_bynode=goal.share_of_columns,
        subsample=0.8,
        max_bin=goal.bins + 1,
        enable_categorical=True,
        random_state=0,
        **({"objective": "reg:absoluteerror"} if goal.robust_scale else {}),
    )


def catboost(goal: Goal) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    return goal.pick(CatBoostClassifier, CatBoostRegressor)(
        iterations=goal.rounds,
        learning_rate=min(1.5 * goal.rate, 0.3),
        one_hot_max_size=16,
        max_ctr_complexity=2,
        random_seed=0,
        verbose=False,
        allow_writing_files=False,
        **({"loss_function": "MAE"} if goal.robust_scale else {}),
    )


def gbdt(goal: Goal) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    can_stop = goal.rarest >= 50  # its inner split needs every class on both sides
    return goal.pick(HistGradientBoostingClassifier, HistGradientBoostingRegressor)(
        max_iter=2000 if can_stop else round(3 / goal.rate),
        learning_rate=goal.rate,
        early_stopping=can_stop,
        n_iter_no_change=20,
        l2_regularization=1.0,
        max_features=goal.share_of_columns,
        random_state=0,
        **({"loss": "absolute_error"} if goal.robust_scale else {}),
    )


def rf(goal: Goal) -> Any:
    from oofkit.presets.forest import ForestClassifier, ForestRegressor

    trees = int(np.clip(100 * goal.effort, 25, 400))
    return goal.pick(ForestClassifier, ForestRegressor)(trees, max_features=goal.pick(0.4, 0.6))


def et(goal: Goal) -> Any:
    return rf(goal).set_params(extra=True)


def ada(goal: Goal) -> Any:
    from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    tree = goal.pick(DecisionTreeClassifier, DecisionTreeRegressor)
    return goal.pick(AdaBoostClassifier, AdaBoostRegressor)(
        tree(max_depth=goal.pick(4, 8), max_features=goal.share_of_columns),
        n_estimators=max(round(100 * goal.effort), 10),
        learning_rate=0.3,
        random_state=0,
    )


def linear(goal: Goal) -> Any:
    from oofkit.presets.linear import LinearClassifier, LinearRegressor

    return goal.pick(LinearClassifier, LinearRegressor)()


def svm(goal: Goal) -> Any:
    from oofkit.presets.support_vectors import SupportVectorClassifier, SupportVectorRegressor

    if goal.rows > 10_000:  # an exact solution takes time that grows with the square of the rows
        return kernel(goal)
    return goal.pick(SupportVectorClassifier, SupportVectorRegressor)()


def kernel(goal: Goal) -> Any:
    from oofkit.presets.kernel_machine import KernelClassifier, KernelRegressor

    cell = int(np.clip(3000 * goal.effort**0.5, 1000, 8000))
    return goal.pick(KernelClassifier, KernelRegressor)(cell=cell)


def knn(goal: Goal) -> Any:
    from oofkit.presets.neighbours import NeighboursClassifier, NeighboursRegressor

    return goal.pick(NeighboursClassifier, NeighboursRegressor)(rows=round(20_000 * goal.effort))


def mlp(goal: Goal) -> Any:
    from oofkit.presets.network import NetworkClassifier, NetworkRegressor

    steps = max(3000, goal.rows // 50) * goal.effort
    return goal.pick(NetworkClassifier, NetworkRegressor)(steps=round(steps))


def realmlp(goal: Goal) -> Any:
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    # By default it stops on accuracy and smooths the labels, which spoils the probabilities.
    probable = {"val_metric_name": "cross_entropy", "use_ls": False} if goal.classes else {}
    return goal.pick(RealMLP_TD_Classifier, RealMLP_TD_Regressor)(
        n_epochs=max(round(32 * goal.effort), 4), val_fraction=0.1, random_state=0, **probable
    )


def tabm(goal: Goal) -> Any:
    from pytabkit import TabM_D_Classifier, TabM_D_Regressor

    probable = {"val_metric_name": "cross_entropy"} if goal.classes else {}
    return goal.pick(TabM_D_Classifier, TabM_D_Regressor)(
        n_epochs=max(round(32 * goal.effort), 4),
        tabm_k=8,
        d_block=256,
        val_fraction=0.1,
        random_state=0,
        **probable,
    )
