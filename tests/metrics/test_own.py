from pathlib import Path

import numpy as np
import pytest
from sklearn import metrics as sk

from oofkit import metrics
from oofkit.errors import OofkitError
from tests.synthetic import TASKS

BINARY, REGRESSION = TASKS["binary"][0], TASKS["regression"][0]


@pytest.mark.parametrize(
    ("function", "task", "greater_is_better", "reads"),
    [
        (sk.roc_auc_score, BINARY, True, "probabilities"),
        (sk.log_loss, TASKS["multiclass"][0], False, "probabilities"),
        (sk.f1_score, BINARY, True, "labels"),
        (sk.mean_pinball_loss, REGRESSION, False, "values"),
    ],
)
def test_direction_and_input_are_worked_out(function, task, greater_is_better, reads):
    metric = metrics.get(function, task)
    assert (metric.greater_is_better, metric.reads) == (greater_is_better, reads)


def test_a_function_gets_weights_and_side_columns_by_name():
    def cost(y_true, y_pred, price, sample_weight):
        return np.average(price * abs(y_true - y_pred), weights=sample_weight)

    metric, y, pred = metrics.get(cost, REGRESSION), np.array([1.0, 2.0]), np.array([2.0, 4.0])
    assert metric.score(y, pred, np.array([3.0, 1.0]), {"price": np.array([10, 1])}) == 8
    with pytest.raises(OofkitError, match=r"asks for 'price'.*`oofkit init DATA --side price`"):
        metric.score(y, pred)


def test_a_function_is_found_in_a_file():
    Path("metric.py").write_text("def worst(y, p):\n    return abs(y - p).max()\n")
    assert metrics.get("metric.py:worst", REGRESSION).score([1.0, 2.0], [1.5, 5.0]) == 3
    with pytest.raises(OofkitError, match=r"Did you mean 'worst'\?"):
        metrics.get("metric.py:wurst", REGRESSION)
    with pytest.raises(OofkitError, match=r"Write it as FILE\.py:FUNCTION"):
        metrics.get("missing.py:worst", REGRESSION)


def test_an_unclear_direction_is_asked_for():
    def flat(y_true, y_pred):
        return 1.0

    with pytest.raises(OofkitError, match=r"Set flat\.greater_is_better to True or False"):
        metrics.get(flat, REGRESSION)
    flat.greater_is_better = False
    assert metrics.get(flat, REGRESSION).sign == -1
