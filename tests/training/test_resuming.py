import shutil
import threading
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import sklearn
from lightgbm import LGBMClassifier
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from xgboost import XGBClassifier

from oofkit import OofkitError, metrics
from oofkit.training import Budget, Unfinished, identity
from oofkit.training.batch import run_all
from oofkit.training.boosting import climb
from tests import synthetic
from tests.training.kit import (
    Logged,
    Threads,
    assert_same,
    fits,
    fitted,
    job,
    loop,
    numeric,
    relabelled,
)

DATA = numeric("regression")


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("OOFKIT_THREADS", "1")
    return synthetic.store(tmp_path, DATA, members=2)


def train(store, estimator, data=DATA, fold=None, force=False, **options):
    return run_all([job(store, data, estimator, **options)], fold, force, None).models[0]


def test_an_unchanged_model_is_not_trained_again_unless_forced(store):
    first = train(store, Logged())
    again = train(store, Logged(), replace(DATA, X=DATA.X.copy()))
    assert (again.reused, again.hash, again.score, fits()) == (True, first.hash, first.score, 5)
    assert not train(store, Logged(), force=True).reused
    assert fits() == 10


def edited(frame):
    frame = frame.copy()
    frame.iloc[7, 1] += 1e-9
    return frame


CHANGES = {
    "a train value": {"data": replace(DATA, X=edited(DATA.X))},
    "a test value": {"data": replace(DATA, X_test=edited(DATA.X_test))},
    "a column less": {"X": DATA.X.iloc[:, 1:], "X_test": DATA.X_test},
    "a dtype": {"data": replace(DATA, X=DATA.X.astype("float32"))},
    "a label": {"data": relabelled(DATA, DATA.folds.y + np.eye(300)[0])},
    "the folds": {"data": replace(DATA, folds=replace(DATA.folds, fold=DATA.folds.fold[:, ::-1]))},
    "the weights": {"data": replace(DATA, folds=replace(DATA.folds, weight=np.arange(300.0)))},
    "a parameter": {"estimator": Ridge(alpha=2)},
    "own weights": {"sample_weight": np.arange(300.0)},
    "fit parameters": {"fit_params": {"sample_weight": np.ones(300)}},
    "seeds": {"seeds": 2},
    "a transform": {"target_transform": (np.arcsinh, np.sinh)},
    "extra rows": {"extra": (DATA.X[:3], [1, 2, 3])},
    "stack_on": {"stack_on": "m0"},
    "a margin": {"margin": "m0"},
    "a refit": {"refit": True},
}


@pytest.mark.parametrize("change", CHANGES)
def test_each_changed_ingredient_retrains(store, change):
    train(store, Ridge())
    assert job(store, DATA, Ridge()).unchanged()
    assert not job(store, **{"data": DATA, "estimator": Ridge(), **CHANGES[change]}).unchanged()


OWN_CODE = """
import numpy as np
from sklearn.linear_model import Ridge

SCALE = 2

def helper(X):
    return X + 1

def step(X, power=1):
    return np.tanh(helper(X) * SCALE) ** power

class Own(Ridge):
    def predict(self, X):
        return super().predict(X) - 0
"""


def own_model(source):
    exec(source, cell := {"__name__": "notebook"})
    return make_pipeline(FunctionTransformer(cell["step"]), cell["Own"]())


@pytest.mark.parametrize(
    "edit", [("tanh", "sin"), ("X + 1", "X + 3"), ("= 2", "= 5"), ("r=1", "r=3"), ("- 0", "- 1")]
)
def test_a_change_in_the_users_code_retrains_and_a_comment_does_not(store, edit):
    first = train(store, own_model(OWN_CODE))
    assert train(store, own_model("# a remark\n" + OWN_CODE)).reused
    assert train(store, own_model(OWN_CODE.replace(*edit))).hash != first.hash


def test_a_new_version_of_a_library_retrains(store, monkeypatch):
    train(store, Ridge())
    monkeypatch.setattr(sklearn, "__version__", "99")
    assert not train(store, Ridge()).reused


def test_a_retrained_model_below_retrains_the_one_above(store):
    train(store, Ridge(), stack_on="m0")
    store.save("m0", synthetic.member(DATA, seed=9))
    assert not train(store, Ridge(), stack_on="m0").reused


def test_the_metric_counts_only_where_it_chooses_rounds(store):
    def keys(*model, **options):
        one = job(store, DATA, *model, **options)
        return {one.key, replace(one, metric=metrics.get("mae", DATA.folds.task)).key}

    assert len(keys(Ridge())) == 1
    assert len(keys(LGBMClassifier(), early_stopping=5)) == 2
    assert len(keys(XGBClassifier(early_stopping_rounds=5))) == 2


def test_what_cannot_be_hashed_is_always_trained(store):
    lock = threading.Lock()
    model = make_pipeline(FunctionTransformer(lambda X: lock and X), Logged())
    assert [train(store, model).reused for _ in range(2)] == [False, False]
    with pytest.raises(OofkitError, match="cannot be hashed"):
        train(store, model, fold=0)


def test_a_damaged_model_file_is_trained_again(store):
    first = train(store, Ridge())
    first.entry.path.write_bytes(first.entry.path.read_bytes()[:-99])
    again = train(store, Ridge())
    assert (again.reused, again.hash) == (False, first.hash)


def test_jobs_of_one_batch_hash_their_table_once(store, monkeypatch):
    seen, read = [], identity._of_column
    monkeypatch.setattr(identity, "_of_column", lambda c: seen.append(c.name) or read(c))
    first = job(store, DATA, Ridge())
    assert first.key != replace(job(store, DATA, Ridge(2)), batch=first).key
    assert seen.count("x0") == 2  # train and test


@pytest.mark.parametrize("damaged", [False, True])
def test_an_error_in_one_fold_keeps_the_folds_before_it(store, damaged):
    Path("fail at 3").touch()
    with pytest.raises(OofkitError, match="Logged failed in fold 3 with ValueError: no more"):
        train(store, Logged())
    assert not (store.models / "m.parquet").exists()
    Path("fail at 3").unlink()
    if damaged:
        part = next(store.local.glob("checkpoints/*/1-0-0.npz"))
        part.write_bytes(part.read_bytes()[:700] + b"flaw" + part.read_bytes()[704:])
    assert_same(train(store, Logged()).artifact, loop(DATA, Ridge()))
    assert fits() == 5 + damaged
    assert not list(store.local.glob("checkpoints/*"))


def test_the_last_fold_gets_the_threads_that_it_would_have_had(tmp_path):
    fitted(DATA, Threads(n_jobs=-1), Budget(2), tmp_path)
    (tmp_path / "4-0-0.npz").unlink()
    assert (fitted(DATA, Threads(n_jobs=-1), Budget(2), tmp_path).oof == 1).all()


def test_one_failure_does_not_stop_the_other_models(store):
    jobs = [job(store, DATA, Ridge(alpha), name) for name, alpha in [("bad", -1), ("good", 1)]]
    batch = run_all(jobs, None, False, None)
    assert [model.name for model in batch.models] == ["good"]
    assert "alpha" in batch.failed["bad"]
    assert not batch.ok


def test_folds_trained_apart_add_up_even_from_another_disk(store, tmp_path):
    there = synthetic.store(tmp_path / "there", DATA)
    for fold in 4, 1:
        theirs = train(there, Logged(), fold=fold)
    assert isinstance(theirs, Unfinished)
    assert theirs.missing == [0, 2, 3]
    shutil.copytree(theirs.folder, store.path / theirs.folder.relative_to(there.path))
    *_, last = (train(store, Logged(), fold=fold) for fold in (3, 0, 2))
    assert_same(last.artifact, loop(DATA, Ridge()))
    assert fits() == 5
    with pytest.raises(OofkitError, match=r"There is no fold 5\. They are numbered 0 to 4"):
        train(store, Ridge(), fold=5)


def test_a_fold_that_runs_alone_stops_without_its_own_labels(tmp_path):
    data, model = numeric(), LGBMClassifier(learning_rate=0.3, num_leaves=4)
    valid = data.folds.fold[0] == 2
    parts = []
    for y in data.folds.y, np.where(valid, 1 - data.folds.y, data.folds.y):
        own = relabelled(data, y)
        store = synthetic.store(tmp_path / str(len(parts)), own)
        folder = train(store, model, own, fold=2, early_stopping=10).folder
        with np.load(folder / "2-0-0.npz") as part:
            parts.append(part["valid"])
    np.testing.assert_array_equal(*parts)


@pytest.mark.parametrize("stop_at", [12, 31])
@pytest.mark.parametrize(
    "model",
    [LGBMClassifier(subsample_freq=1, num_leaves=4), XGBClassifier(max_depth=2)],
    ids=["lgbm", "xgb"],
)
def test_boosters_go_on_from_the_middle_of_their_folds(model, stop_at, tmp_path, monkeypatch):
    monkeypatch.setattr(climb, "SEGMENT_SECONDS", 0)
    data, model = numeric(), model.set_params(n_estimators=40, subsample=0.7, learning_rate=0.1)
    stages, advance = count(), climb.Climb.advance

    def interrupted(self, should_stop):
        if next(stages) == stop_at:
            raise KeyboardInterrupt
        advance(self, should_stop)

    monkeypatch.setattr(climb.Climb, "advance", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fitted(data, model, folder=tmp_path, early_stopping=20)
    resumed = fitted(data, model, folder=tmp_path, early_stopping=20)
    both = next(stages)
    assert resumed.meta.hash == fitted(data, model, early_stopping=20).meta.hash
    undisturbed = next(stages) - both
    assert both <= undisturbed + 5 + 1  # a stage for each fold is lost at most


def test_a_model_cut_short_is_recognised_and_not_taken_as_finished(tmp_path, monkeypatch):
    data = numeric()
    store, ticks = synthetic.store(tmp_path, data), count()
    monkeypatch.setattr("oofkit.training.recipe.time", type("Clock", (), {"time": ticks.__next__}))
    short = job(store, data, LGBMClassifier()).run(Budget(1, deadline=90))
    assert short.cut_short
    assert job(store, data, LGBMClassifier()).made(short.entry)
    assert not job(store, data, LGBMClassifier()).unchanged()
    assert not job(store, data, LGBMClassifier(num_leaves=5)).made(short.entry)
