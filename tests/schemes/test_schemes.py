import warnings

import numpy as np
import pytest
from sklearn import model_selection as sk

from oofkit.errors import OofkitError
from oofkit.folds import NEVER
from oofkit.schemes import NAMES, Plan, assign, numbered, strata_of
from oofkit.task import Task


def rows(seed, size=400, classes=3, groups=40):
    rng = np.random.default_rng(seed)
    strata = rng.choice(classes, size, p=rng.dirichlet(np.ones(classes)))
    group = np.unique(rng.integers(0, groups, size), return_inverse=True)[1]
    return strata, group, rng.integers(0, 50, size)


def theirs(splitter, y):
    fold = np.empty((getattr(splitter, "n_repeats", 1), len(y)), int)
    k = splitter.get_n_splits() // len(fold)
    with warnings.catch_warnings(action="ignore"):  # of classes with fewer rows than folds
        for index, (_, valid) in enumerate(splitter.split(y, y)):
            fold[index // k, valid] = index % k
    return fold


@pytest.mark.parametrize("seed", range(12))
def test_shuffled_folds_are_those_of_scikit_learn(seed):
    y, *_ = rows(seed, size=97 + 31 * seed, classes=2 + seed)
    k = 2 + seed % 7
    drawn = {"n_splits": k, "random_state": seed}
    for scheme, repeats, splitter in [
        ("kfold", 1, sk.KFold(shuffle=True, **drawn)),
        ("stratified", 1, sk.StratifiedKFold(shuffle=True, **drawn)),
        ("kfold", 3, sk.RepeatedKFold(n_repeats=3, **drawn)),
        ("stratified", 3, sk.RepeatedStratifiedKFold(n_repeats=3, **drawn)),
    ]:
        ours = assign(Plan(scheme, k, repeats, seed), y).fold
        np.testing.assert_array_equal(ours, theirs(splitter, y))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("scheme", NAMES)
def test_every_scheme_fills_each_fold_and_leaves_rows_to_train_on(scheme, seed):
    strata, group, time = rows(seed)
    given = (strata, group, time if scheme == "time" else None)
    split = assign(Plan(scheme, seed=seed), *given)
    fold = split.fold[0]
    assert set(fold) - {NEVER} == set(range(1 if scheme == "holdout" else 5))
    assert (fold == NEVER).any() == (scheme in ("time", "holdout"))
    np.testing.assert_array_equal(split.fold, assign(Plan(scheme, seed=seed), *given).fold)


@pytest.mark.parametrize("groups", [5, 40, 5_000])
@pytest.mark.parametrize("scheme", ["group", "stratified-group", "holdout"])
def test_groups_stay_whole_in_any_row_order(scheme, groups):
    strata, group, _ = rows(1, size=20_000, groups=groups)
    fold = assign(Plan(scheme), strata, group).fold[0]
    assert len(set(zip(group, fold, strict=True))) == group.max() + 1
    if scheme != "holdout":
        assert np.ptp(np.bincount(fold)) < 0.07 * len(fold) / 5
    order = np.random.default_rng(0).permutation(len(group))
    np.testing.assert_array_equal(
        assign(Plan(scheme), strata[order], group[order]).fold[0], fold[order]
    )


@pytest.mark.parametrize("groups", [200, 6_000])
def test_stratified_groups_spread_a_rare_class(groups):
    _, group, _ = rows(2, size=20_000, groups=groups)
    y = (group % 10 == 0).astype(int)
    fold = assign(Plan("stratified-group"), y, group).fold[0]
    positives = np.bincount(fold, y)
    assert np.ptp(positives) < 0.1 * positives.mean()


def test_repeated_group_folds_differ():
    strata, group, _ = rows(0)
    first, second = assign(Plan("group", repeats=2), strata, group).fold
    assert len(set(zip(first, second, strict=True))) > 5


@pytest.mark.parametrize(("size", "k", "gap"), [(100, 5, 0), (103, 4, 3), (57, 2, 7)])
def test_time_folds_without_ties_are_those_of_scikit_learn(size, k, gap):
    time = np.random.default_rng(0).permutation(size)
    split = assign(Plan("time", k, gap=gap), np.zeros(size, int), time=time)
    for index, (train, valid) in enumerate(sk.TimeSeriesSplit(k, gap=gap).split(time)):
        assert sorted(time[split.fold[0] == index]) == list(valid)
        assert sorted(time[split.trains_from <= index]) == list(train)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("scheme", ["time", "holdout"])
def test_no_fold_trains_on_its_own_moment_or_within_the_gap(scheme, seed):
    rng = np.random.default_rng(seed)
    time = np.r_[np.arange(9), rng.choice(9, 300, p=rng.dirichlet(np.full(9, 0.3)))] * 10
    split = assign(Plan(scheme, gap=5), np.zeros(len(time), int), time=time)
    for k in range(5 if scheme == "time" else 1):
        assert time[split.trains_from <= k].max() + 5 < time[split.fold[0] == k].min()


def test_a_holdout_has_its_share_of_every_class():
    y = np.repeat([0, 1, 2], [900, 70, 30])
    fold = assign(Plan("holdout"), y).fold[0]
    assert np.bincount(y[fold == 0]).tolist() == [90, 7, 3]


def test_rare_labels_and_extreme_values_reach_every_fold():
    labels = np.zeros((200, 2), int)
    labels[:120, 0], labels[7:12, 1] = 1, 1
    task = Task("multilabel", ("a", "b"), ("0", "1"))
    fold = assign(Plan("stratified"), strata_of(task, labels)).fold[0]
    assert sorted(fold[7:12]) == [0, 1, 2, 3, 4]
    values = np.exp(np.arange(100.0))
    fold = assign(Plan("stratified"), strata_of(Task("regression", ("y",)), values)).fold[0]
    assert np.bincount(fold[-10:]).tolist() == [2] * 5


def test_given_folds_may_have_any_numbering():
    assert numbered([np.array([7, 3, NEVER, 7])], "f").fold.tolist() == [[1, 0, NEVER, 1]]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Plan("stratifed"), "Did you mean 'stratified'"),
        (lambda: Plan("kfold", folds=1), "For one, use --scheme holdout"),
        (lambda: Plan("kfold", folds=5_000), "from 2 to 1,000"),
        (lambda: Plan("kfold", seed=-1), "--seed is -1"),
        (lambda: Plan("holdout", holdout=10), "such as 0.1"),
        (lambda: Plan("time", repeats=2), "cannot be repeated"),
        (lambda: assign(Plan("group"), np.zeros(9, int)), "Name it with --group"),
        (lambda: assign(Plan("kfold"), np.zeros(4, int)), "4 rows, and this scheme needs"),
        (lambda: assign(Plan("group"), np.zeros(9, int), np.arange(9) % 3), "3 groups"),
        (lambda: assign(Plan("time", gap=9), np.zeros(9, int)), "shorter --gap"),
        (lambda: assign(Plan("time"), np.zeros(9, int), None, np.arange(9) % 3), "3 different"),
        (lambda: numbered([np.zeros(4, int)], "f"), "f has 1 fold"),
        (lambda: numbered([np.arange(4) % 2, np.arange(4)], "f"), "not repeats of one scheme"),
    ],
)
def test_impossible_plans_are_refused(call, message):
    with pytest.raises(OofkitError, match=message):
        call()
