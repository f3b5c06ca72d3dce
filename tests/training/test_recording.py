import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import oofkit
from oofkit import OofkitError
from oofkit.training.recording import Recording
from tests import synthetic
from tests.example import write_data
from tests.training.kit import assert_same, loop, metric_of, numeric


@pytest.fixture
def comp():
    return oofkit.init(write_data(rows=100, test_rows=20), metric="auc")


def record(comp, stop_at=None, **options):
    """A loop whose predictions name their fold. Gives the folds that it went through."""
    seen = []
    with comp.record("net", **options) as run:
        for fold in run:
            if fold.index == stop_at:
                raise ZeroDivisionError
            seen.append(fold.index)
            fold.save(np.full(len(fold.valid), fold.index / 10), np.full(20, fold.index / 10))
    return seen


@pytest.mark.parametrize("scheme", ["kfold", "repeated", "holdout", "time"])
@pytest.mark.parametrize(
    ("kind", "method", "stored"),
    [("binary", "predict_proba", "probability"), ("multiclass", "decision_function", "score")],
)
def test_it_equals_a_plain_loop(tmp_path, scheme, kind, method, stored):
    data = numeric(kind, scheme=scheme)
    with Recording(synthetic.store(tmp_path, data), data.folds, metric_of(data), "m") as run:
        for fold in run:
            model = LogisticRegression().fit(data.X.iloc[fold.train], data.folds.y[fold.train])
            fold.save(*map(getattr(model, method), (data.X.iloc[fold.valid], data.X_test)))
    assert_same(run.result.artifact, loop(data, LogisticRegression(), method))
    assert run.result.entry.meta.kind == stored


@pytest.mark.parametrize(
    ("first", "second", "left"), [("a", "a", 2), ("a", "b", 5), (None,) * 2 + (5,)]
)
def test_only_the_same_key_resumes(comp, first, second, left):
    with pytest.raises(ZeroDivisionError):
        record(comp, stop_at=3, key=first)
    assert not comp.list().models
    assert len(record(comp, key=second)) == left
    A, B = comp.matrices()
    np.testing.assert_allclose(A["net"], comp.folds.fold[0] / 10)
    np.testing.assert_allclose(B["net"], 0.2)


def test_a_finished_run_is_not_resumed(comp):
    assert record(comp, key="a") == record(comp, key="a") == [0, 1, 2, 3, 4]


def test_folds_recorded_apart_add_up(comp):
    for fold in 4, 2, 0, 1, 3:
        assert not comp.list().models
        assert record(comp, key="a", fold=fold) == [fold]
    np.testing.assert_allclose(comp.matrices()[0]["net"], comp.folds.fold[0] / 10)
    with pytest.raises(OofkitError, match="need a `key` that they share"):
        record(comp, fold=1)


def test_a_loop_may_reuse_its_buffers(comp):
    buffer = np.empty(20)
    with comp.record("net") as run:
        for fold in run:
            buffer[:] = fold.index / 10
            fold.save(buffer, buffer)
    np.testing.assert_allclose(run.result.artifact.test, 0.2)


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ((np.ones(19), np.ones(20)), r"Fold 0's validation predictions have the shape \(19,\)"),
        ((np.ones(20), np.ones((20, 3))), r"Fold 0's test predictions have the shape \(20, 3\)"),
        ((np.full(20, np.nan), np.ones(20)), r"missing \(NaN\) in 20 of 20 rows"),
        ((np.ones(20), np.full(20, np.inf)), "infinite in 20 of 20 rows"),
        ((["yes"] * 20, np.ones(20)), "are not numbers"),
        ((np.ones(20),), "needs the test predictions too"),
        ((np.ones(20), np.ones(20)), "nothing was saved for fold 1, 2, 3"),
    ],
)
def test_bad_predictions_are_named_and_nothing_is_stored(comp, saved, message):
    with pytest.raises(OofkitError, match=message), comp.record("net") as run:
        next(iter(run)).save(*saved)
    assert not comp.list().models
