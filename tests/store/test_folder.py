import numpy as np
import pytest

from oofkit.store import Store, load_matrices
from tests import synthetic


@pytest.mark.parametrize("scheme", ["kfold", "holdout", "time", "group", "repeated"])
@pytest.mark.parametrize("kind", synthetic.TASKS)
def test_what_is_stored_comes_back(tmp_path, kind, scheme):
    data = synthetic.dataset(kind, scheme=scheme)
    artifact = synthetic.member(data)
    synthetic.store(tmp_path, data).save("m", artifact)

    store = Store(tmp_path / "artifacts")
    np.testing.assert_array_equal(store.folds.y, data.folds.y)
    for ours, theirs in zip(store.folds.splits, data.folds.splits, strict=True):
        np.testing.assert_array_equal(ours.train, theirs.train)
        np.testing.assert_array_equal(ours.valid, theirs.valid)
    matrices = load_matrices(store, store.scan().entries, np.float64)
    np.testing.assert_array_equal(matrices.oof[0], artifact.oof[data.folds.validated])
    np.testing.assert_array_equal(matrices.test[0], artifact.test)
    assert store.find("M").meta == artifact.meta
