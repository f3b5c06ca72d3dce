"""Every built-in metric against scikit-learn, SciPy or a naive version."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from oofkit import metrics
from oofkit.errors import OofkitError
from oofkit.task import Task
from tests.synthetic import TASKS

SEEDS = range(6)


def case(kind, seed, rows=120):
    """Labels, predictions and weights. Seeds bring ties, rare classes, 0 and 1, and offsets."""
    rng, task = np.random.default_rng(seed), TASKS[kind][0]
    weight = rng.integers(0, 4, rows).astype(float) if seed % 2 else None
    shape = (rows, task.width)
    if kind == "multiclass":
        y = rng.choice(3, rows, p=[0.6, 0.35, 0.05])
        pred = rng.integers(0, 4 if seed < 3 else 1000, shape) + np.eye(3)[rng.permutation(y)]
        pred, y[:3] = pred / pred.sum(axis=1, keepdims=True), [0, 1, 2]
    elif task.is_classification:
        y = (rng.random(shape) < (0.03, 0.5, 0.9)[seed % 3]).astype(int)
        pred = (0.2 * y + rng.uniform(-0.1, 0.9, shape)).clip(0, 1).round(1 if seed < 3 else 9)
        y[0], y[1] = 0, 1
    elif kind == "ordinal":
        y = rng.choice(task.levels, shape)
        pred = y + rng.normal(size=shape)
    else:
        y = rng.gamma(2, size=shape).round(seed) + (1e9 if seed > 3 else 1)
        pred = np.abs(y + rng.normal(size=shape)).round(seed)
    if weight is not None:
        weight[:3] = 1
    return task, y if task.has_many_targets else y.ravel(), pred, weight


def flat(pred):
    return pred[:, 0] if pred.shape[1] == 1 else pred


def one_hot(y, pred):
    return np.eye(pred.shape[1])[y] if y.size != pred.size else y


def labels(task, pred):
    if task.kind == "ordinal":
        return pred[:, 0].round().clip(3, 6)
    return pred.argmax(axis=1) if task.kind == "multiclass" else flat(pred > 0.5).astype(int)


def surprise(y, pred):
    chance = (
        pred[np.arange(len(y)), y]
        if y.size != pred.size
        else np.where(y, flat(pred), 1 - flat(pred))
    )
    return -np.log(chance.clip(1e-15))


def by_column(function):
    def mean(y, pred):
        return np.mean(
            [function(a, b) for a, b in zip(y.reshape(pred.shape).T, pred.T, strict=True)]
        )

    return mean


def map_at_2(y, pred):
    tops = [sorted(range(len(row)), key=lambda c: -row[c])[:2] for row in pred]
    return np.mean(
        [1 / (top.index(c) + 1) if c in top else 0 for c, top in zip(y, tops, strict=True)]
    )


PROBABLE = ("binary", "multiclass", "multilabel")
VALUED = ("regression", "multitarget")
OF_PREDICTIONS = {
    "auc": (PROBABLE, lambda y, p: sk.roc_auc_score(one_hot(y, p), flat(p))),
    "gini": (PROBABLE, lambda y, p: 2 * sk.roc_auc_score(one_hot(y, p), flat(p)) - 1),
    "average_precision": (
        PROBABLE,
        lambda y, p: sk.average_precision_score(one_hot(y, p), flat(p)),
    ),
    "logloss": (PROBABLE, lambda y, p: surprise(y, p).mean()),
    "balanced_logloss": (
        PROBABLE[:2],
        lambda y, p: np.mean([surprise(y, p)[y == c].mean() for c in np.unique(y)]),
    ),
    "brier": (PROBABLE[:2], lambda y, p: ((one_hot(y, p) - flat(p)) ** 2).sum() / len(y)),
    "map@2": (("multiclass",), map_at_2),
    "mse": (VALUED, sk.mean_squared_error),
    "rmse": (VALUED, lambda y, p: sk.mean_squared_error(y, p) ** 0.5),
    "rmsle": (VALUED, lambda y, p: sk.mean_squared_log_error(y, p) ** 0.5),
    "mcrmse": (VALUED, sk.root_mean_squared_error),
    "mae": (VALUED, sk.mean_absolute_error),
    "medae": (VALUED, sk.median_absolute_error),
    "mape": (VALUED, sk.mean_absolute_percentage_error),
    "smape": (VALUED, by_column(lambda y, p: np.mean(200 * abs(y - p) / (abs(y) + abs(p))))),
    "r2": (VALUED, sk.r2_score),
    "pearson": (VALUED, by_column(lambda y, p: np.corrcoef(y, p)[0, 1])),
    "spearman": (VALUED, by_column(lambda y, p: stats.spearmanr(y, p)[0])),
}
SINGLE = ("binary", "multiclass", "ordinal")
OF_LABELS = {
    "accuracy": (SINGLE, sk.accuracy_score),
    "balanced_accuracy": (SINGLE, sk.balanced_accuracy_score),
    "f1": (("binary",), sk.f1_score),
    "f1_macro": ((*SINGLE, "multilabel"), lambda y, s: sk.f1_score(y, s, average="macro")),
    "f1_micro": ((*SINGLE, "multilabel"), lambda y, s: sk.f1_score(y, s, average="micro")),
    "mcc": (SINGLE, sk.matthews_corrcoef),
    "qwk": (("ordinal", "binary"), lambda y, s: sk.cohen_kappa_score(y, s, weights="quadratic")),
}
REFERENCES = OF_PREDICTIONS | OF_LABELS


def test_every_metric_has_a_reference():
    assert {name.replace("@2", "@3") for name in REFERENCES} == set(metrics.NAMES)


@pytest.mark.parametrize(
    ("name", "kind"), [(name, kind) for name, (kinds, _) in REFERENCES.items() for kind in kinds]
)
def test_a_metric_equals_its_reference_with_weights_as_repeats(name, kind):
    for seed in SEEDS:
        task, y, pred, weight = case(kind, seed)
        rows = np.repeat(np.arange(len(y)), 1 if weight is None else weight.astype(int))
        said = labels(task, pred) if name in OF_LABELS else pred
        expected = REFERENCES[name][1](y[rows], said[rows])
        assert metrics.get(name, task).score(y, pred, weight) == pytest.approx(expected, rel=1e-7)


def test_log_loss_does_not_depend_on_the_stored_precision():
    metric, pred = metrics.get("logloss", TASKS["binary"][0]), np.array([0.0, 1.0, 0.5])
    assert metric.score([1, 0, 1], pred) == metric.score([1, 0, 1], pred.astype(np.float32))


def test_auc_of_one_class_is_undefined_without_a_warning():
    assert np.isnan(metrics.get("auc", TASKS["binary"][0]).score([1, 1], [0.2, 0.3]))


def test_rmsle_refuses_targets_that_have_no_logarithm():
    with pytest.raises(OofkitError, match=r"goes down to -3\. Use `--metric rmse`"):
        metrics.get("rmsle", TASKS["regression"][0]).score([-3.0, 1.0], [1.0, 1.0])


def test_an_unknown_metric_suggests_the_nearest():
    with pytest.raises(OofkitError, match=r"Unknown metric 'loglos'\. Did you mean 'logloss'\?"):
        metrics.get("loglos", TASKS["binary"][0])


def test_a_metric_for_another_task_lists_those_that_suit():
    with pytest.raises(
        OofkitError, match=r"auc does not suit a regression task\. Choose from: mse"
    ):
        metrics.get("auc", Task("regression", ("y",)))
