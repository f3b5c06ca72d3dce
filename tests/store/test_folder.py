from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from oofkit import OofkitError
from oofkit.store import Artifact, Store, load_matrices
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


@pytest.fixture
def data():
    return synthetic.dataset()


def names(store):
    return [entry.name for entry in store.scan().entries]


def test_retraining_takes_the_name_and_keeps_the_old_file(tmp_path, data):
    store = synthetic.store(tmp_path, data)
    old, new = (synthetic.member(data, seed=seed) for seed in (1, 2))
    listed = store.save("Net", old)
    store.save("net", new)
    store.save("net", new)

    assert names(store) == ["Net", f"Net@{old.meta.hash[:8]}"]
    assert store.find("NET").meta.hash == new.meta.hash
    np.testing.assert_array_equal(store.read(listed).test, old.test)


def test_a_teammates_model_of_the_same_name_gets_its_own(tmp_path, data):
    store = synthetic.store(tmp_path, data, members=1)
    theirs = synthetic.member(data, seed=9, author="team/2")
    assert [store.adopt("m0", theirs).name for _ in range(2)] == ["m0-team_2"] * 2
    assert names(store) == ["m0", "m0-team_2"]


def test_writers_that_race_for_a_name_lose_nothing(tmp_path, data):
    store = synthetic.store(tmp_path, data)
    models = [synthetic.member(data, seed=seed) for seed in range(16)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda model: store.save("same", model), models))
    listing = store.scan()
    assert set(listing.by_hash) == {model.meta.hash for model in models}
    assert [entry.name for entry in listing.current] == ["same"]


def test_folds_that_models_depend_on_are_never_replaced(tmp_path, data):
    store = synthetic.store(tmp_path, data, members=1)
    with pytest.raises(OofkitError, match=r"depend on its present folds \(m0\).*--store"):
        store.set_folds(replace(data.folds, fold=np.roll(data.folds.fold, 1)))
    store.set_folds(replace(data.folds, metric="logloss"))
    assert names(Store(store.path)) == ["m0"]


@pytest.mark.parametrize("name", ["../up", "a/b", "a\\b", "CON", "x@1", ".hidden", "", "n" * 200])
def test_a_name_must_be_a_safe_file_name(tmp_path, data, name):
    store = synthetic.store(tmp_path, data)
    with pytest.raises(OofkitError, match=r"not a safe file name.*as in '"):
        store.save(name, synthetic.member(data))
    assert list(tmp_path.rglob("*.parquet")) == [store.folds_path]


def test_an_unknown_name_gets_the_nearest(tmp_path, data):
    with pytest.raises(OofkitError, match="Did you mean 'm1'"):
        synthetic.store(tmp_path, data, members=2).find("mm1")


@pytest.mark.parametrize(
    ("value", "message"),
    [(np.nan, r"missing \(NaN\) in 1 row \(id 7\)"), (np.inf, "infinite"), (1.5, "outside 0 to 1")],
)
def test_numbers_that_cannot_be_predictions_are_refused(data, value, message):
    model = synthetic.member(data)
    model.oof[7] = value
    with pytest.raises(OofkitError, match=message):
        Artifact.of(data.folds, model.oof, model.test, "probability")


def test_a_wrong_shape_is_refused(data):
    model = synthetic.member(data)
    with pytest.raises(OofkitError, match=r"test predictions have the shape \(99, 1\).*\(100, 1\)"):
        Artifact.of(data.folds, model.oof, model.test[1:], "probability")
