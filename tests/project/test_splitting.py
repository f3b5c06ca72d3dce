import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, StratifiedKFold

import oofkit
from oofkit import OofkitError
from oofkit.competition.opening import start
from tests.project.tables import TEST, TRAIN, begin, frames, submitted, write

ROWS = np.arange(TRAIN + TEST)
DAYS = pd.Timestamp("2024-01-01") + pd.to_timedelta(ROWS, "D")


@pytest.mark.parametrize(("y", "splitter"), [("bca", StratifiedKFold), (ROWS / 7, KFold)])
def test_the_default_folds_are_those_of_public_notebooks(y, splitter):
    train, test, _ = frames(list(y))
    ours = begin(train, test)[0].folds.splits
    theirs = splitter(5, shuffle=True, random_state=42).split(train, train.y)
    assert [split.valid.tolist() for split in ours] == [valid.tolist() for _, valid in theirs]


@pytest.mark.parametrize(
    ("column", "scheme"),
    [
        ({"when": DAYS}, "time"),
        ({"when": DAYS.strftime("%d/%m/%Y")}, "time"),
        ({"week": ROWS // 3}, "time"),
        ({"created_at": 1_600_000_000 + ROWS * 977}, "time"),
        ({"sold": DAYS[ROWS // 2].strftime("%Y%m%d")}, "time"),
        ({"year": 2020 + ROWS // 48, "month": ROWS // 4 % 12 + 1}, "time"),
        ({"year": 2020 + ROWS % 4, "month": ROWS % 11 + 1}, "stratified"),
        ({"patient": ROWS // 3}, "stratified-group"),
        ({"site": [f"s{n // 10}" for n in ROWS]}, "stratified-group"),
        ({"when": DAYS[ROWS // 6 * 4 % 15] + pd.to_timedelta(ROWS % 6, "h")}, "stratified-group"),
        ({"serial": ROWS * 7}, "stratified"),
        ({"name": [f"n{n}" for n in ROWS]}, "stratified"),
        ({"patient": ROWS % 30}, "stratified"),
        ({"when": DAYS[ROWS * 7 % 90]}, "stratified"),
    ],
)
def test_plain_evidence_chooses_the_scheme(column, scheme):
    _, summary = begin(*frames(**column), metric="auc")
    assert summary.scheme == scheme
    assert len(summary.remarks) == (scheme != "stratified")
    assert all(next(iter(column)) in text and "--scheme" in text for text in summary.remarks)


def test_the_evidence_is_found_in_a_long_table_and_one_exception_undoes_it():
    rng = np.random.default_rng(0)
    user = np.r_[rng.permutation(30_000) // 2, 15_000 + np.arange(25_000) // 2]
    table = pd.DataFrame(
        {"x": rng.random(len(user)), "user": user * 7_919 % 100_003, "y": user % 2}
    )
    train, test = table[:30_000], table[30_000:].drop(columns="y")
    assert start((train, test))[1].scheme == "stratified-group"
    test.iloc[777, 1] = train.user[5]
    assert start((train, test), path="other")[1].scheme == "stratified"


def test_the_scheme_overrules_the_evidence_and_is_kept():
    begin(*frames(when=DAYS), scheme="kfold", folds=3)
    summary = start("data", metric="logloss")[1]
    assert (summary.scheme, summary.n_folds) == ("kfold", 3)


@pytest.mark.parametrize(
    ("columns", "gap", "steps"),
    [
        ({"when": DAYS}, None, 0),
        ({"when": DAYS}, "3", 3),
        ({"when": DAYS}, "48h", 2),
        ({"when": DAYS.strftime("%Y%m%d")}, "1 week", 7),
        ({"year": 2010 + ROWS // 12, "month": ROWS % 12 + 1}, "4", 4),
    ],
)
def test_a_gap_in_time(columns, gap, steps):
    folds = begin(*frames(**columns), time=",".join(columns), gap=gap)[0].folds
    assert [split.valid[0] - split.train[-1] for split in folds.splits] == [steps + 1] * 5


def test_a_date_is_not_one_of_several_time_columns():
    with pytest.raises(OofkitError, match="several columns must all be numbers"):
        begin(*frames(when=DAYS), time="when,x")


def test_a_column_of_folds_is_offered():
    train, test, sample = frames()
    summary = begin(train.assign(kfold=ROWS[:TRAIN] % 3), test, sample, metric="auc")[1]
    assert summary.remarks == ["To use the folds in kfold, give --folds-from kfold."]


def test_rows_without_a_time_take_no_part():
    comp, summary = begin(*frames(when=DAYS.where(ROWS != 4)))
    assert all(4 not in {*split.train, *split.valid} for split in comp.folds.splits)
    assert "when is missing in 1 row" in summary.remarks[1]


def test_a_holdout_follows_time_and_groups():
    (split,) = begin(*frames(when=DAYS), scheme="holdout")[0].folds.splits
    assert split.valid.tolist() == list(range(54, 60))
    (split,) = begin(*frames(site=ROWS // 6), holdout=0.2)[0].folds.splits
    assert len(split.valid) == 12
    assert len(set(split.valid // 6)) == 2


@pytest.mark.parametrize("spec", ["pair", "a,b", "duplicates"])
def test_groups_of_several_columns_and_of_equal_rows(spec):
    tables = frames(x=0, city="Lima", a=ROWS % 4, b=ROWS % 3, pair=ROWS % 12)
    folds = begin(*tables, group=spec)[0].folds
    assert len(set(folds.group)) == len(set(zip(ROWS % 12, folds.fold[0], strict=False))) == 12


def test_few_groups_or_moments_get_fewer_folds():
    assert begin(*frames(), group="city")[1].n_folds == 3
    assert begin(*frames(year=2020 + ROWS // 20), path="other")[1].n_folds == 2


def test_weights_and_side_columns_reach_the_folds_file_and_are_no_targets():
    train, test, _ = frames()
    train = train.rename(columns={"y": "sold"}).assign(w=ROWS[:TRAIN] / 2, shop="NA", kfold=1)
    _, summary = begin(train, test, weight="w", side="shop,x")
    folds = oofkit.load().store.folds
    assert (summary.target, summary.features) == (("sold",), ["x", "city"])
    assert folds.weight.tolist() == train.w.tolist()
    assert {name: list(side) for name, side in folds.side.items()} == train[["shop", "x"]].to_dict(
        "list"
    )


GIVEN = ROWS[:TRAIN] * 7 % 4


@pytest.mark.parametrize(
    "save",
    [
        lambda t: t[["id", "fold"]][::-1].to_csv("f.csv", index=False) or "f.csv",
        lambda t: t[::-1].to_parquet("f.parquet") or "f.parquet",
        lambda t: t.fold.rename("part").to_csv("f.csv") or "f.csv",
        lambda t: t[["id", "fold"]][::-1].to_csv("f.csv", index=False, header=False) or "f.csv",
        lambda t: np.savetxt("f.txt", t.fold + 1) or "f.txt",
        lambda t: np.save("f.npy", t.fold) or "f.npy",
        lambda t: t.fold.map(dict(enumerate("abcd"))).to_numpy(),
        lambda t: write(t) and "fold",
    ],
)
def test_folds_from_numbers(save):
    train, test, sample = frames()
    write(train, test, sample)
    comp = oofkit.init("data", folds_from=save(train.assign(fold=GIVEN)))
    assert comp.folds.fold.tolist() == [GIVEN.tolist()]
    assert list(comp.data.X) == ["x", "city"]


def test_folds_from_repeats_with_rows_that_only_train():
    fold = np.where(ROWS[:TRAIN] < 5, -1, GIVEN)
    given = pd.DataFrame({"fold_0": fold, "fold_1": np.where(fold < 0, np.nan, 3 - fold)})
    folds = begin(*frames(), folds_from=given)[0].folds
    assert (folds.n_repeats, folds.n_folds, folds.validated.sum()) == (2, 4, TRAIN - 5)


def test_a_teammate_s_folds_fix_the_task_whatever_the_row_order():
    train, test, sample = frames((1, 2, 3), 1, w=ROWS + 1.0)
    theirs = begin(train, test, sample, metric="qwk", weight="w", seed=7, path="ann")[0]
    write(train[::-1], test[::-1], folder="mine")
    ours = oofkit.init("mine", folds_from="ann/artifacts/folds.parquet")
    assert ours.store.header.folds_fingerprint == theirs.store.header.folds_fingerprint
    for comp in ours, oofkit.init("mine"), oofkit.load():
        assert (comp.metric.name, comp.folds.task.kind) == ("qwk", "ordinal")
        np.testing.assert_array_equal(comp.folds.fold[0], theirs.folds.fold[0, ::-1])
        np.testing.assert_array_equal(comp.folds.weight, train.w[::-1])
    assert submitted(ours)["id"].tolist() == [str(n) for n in sample.id]


def test_a_teammate_s_folds_need_no_data_and_outlast_its_arrival():
    theirs = begin(*frames(("a", "b")), classes="b,a", folds=3, path="ann")[0]
    assert len(submitted(oofkit.init(folds_from="ann"))) == TEST
    assert oofkit.init("data").store.header == theirs.store.header


@pytest.mark.parametrize("column", ["id", "y"])
def test_a_teammate_s_folds_of_other_data_are_refused(column):
    train, test, sample = frames()
    begin(train, test, sample, path="ann")
    train.loc[0, column] = 1 - train.loc[0, column]
    with pytest.raises(OofkitError, match=r"made on other data.*(id 100|lacks 1 id)"):
        begin(train, test, sample, folds_from="ann/artifacts/folds.parquet")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"gap": 3}, "--gap has no meaning for the stratified scheme"),
        ({"holdout": 0.2, "folds": 3}, "--folds has no meaning for the holdout scheme"),
        ({"time": "x", "gap": "2d"}, "Give a number in the time's own unit"),
        ({"time": "city"}, "holds neither dates nor numbers"),
        ({"group": "citi"}, "Did you mean 'city'"),
        ({"group": "city", "folds": 5}, "3 groups, and this scheme needs at least 5"),
        ({"folds": "many"}, "folds is 'many'"),
        ({"n_folds": 3}, "Unknown option 'n_folds'. Did you mean 'folds'"),
        ({"folds_from": GIVEN, "seed": 1}, "Leave out --seed"),
        ({"folds_from": GIVEN[1:]}, "has 59 rows for the 60 of train.csv"),
        ({"folds_from": "x"}, "does not hold whole numbers"),
        ({"folds_from": pd.DataFrame({"a": GIVEN, "b": GIVEN})}, "which column holds the folds"),
    ],
)
def test_options_that_cannot_work_are_refused(options, message):
    with pytest.raises(OofkitError, match=message):
        begin(*frames(), **options)
