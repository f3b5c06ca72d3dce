import numpy as np
import pandas as pd
import pytest

import oofkit
from oofkit import OofkitError
from tests.project.tables import TEST, TRAIN, begin, frames, submitted, write

SIZE = TRAIN + TEST
ROWS = np.arange(SIZE)
SPELLINGS = {
    "zeros": [f"{n:03}" for n in range(SIZE)],
    "parts": [f"{n:04}_01" for n in range(SIZE)],
    "exponents": [f"{n}E3" for n in range(SIZE)],
    "long": [str(10**19 + n) for n in range(SIZE)],
    "words": ["None", *(f"r{n}" for n in range(SIZE - 3)), "NA", "nan"],
    "decimals": [f"{n}.10" for n in range(SIZE)],
    "stamps": [f"2024-01-01 {n % 24:02}:{n // 24:02}:00" for n in range(SIZE)],
    "commas": [f'a,"{n}"' for n in range(SIZE)],
}


def keyed(**columns):
    """Train and test with no id, whose rows are told apart by these columns."""
    return [table.drop(columns="id") for table in frames(**columns)[:2]]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_ids_survive_to_the_submission_in_the_sample_s_order(spelling):
    train, test, sample = frames(id=SPELLINGS[spelling])
    sample = sample.sample(frac=1, random_state=0)
    comp, summary = begin(train, test, sample)
    assert comp.folds.train_ids.to_pylist() == SPELLINGS[spelling][:TRAIN]
    assert submitted(comp)["id"].tolist() == sample["id"].tolist()
    assert ("id" in summary.features) == (spelling == "stamps")


def test_an_id_of_two_columns_is_found_from_the_sample():
    train, test = keyed(store=ROWS % 9, item=ROWS // 9)
    sample = pd.DataFrame({"ID": test.store.astype(str) + " X " + test.item.astype(str), "y": 0.5})
    comp, summary = begin(train, test, sample[::-1])
    assert summary.id == "{store} X {item}"
    assert {"store", "item"} <= set(summary.features)
    assert submitted(comp)["ID"].tolist() == sample["ID"][::-1].tolist()


def test_a_template_may_be_given():
    train, test, sample = frames()
    sample["id"] = "row-" + test.id.astype(str) + "/" + test.city
    with pytest.raises(OofkitError, match=r"Beside test.csv, sample_submission.csv lacks 30 ids"):
        begin(train, test, sample)
    comp, _ = begin(train, test, sample, id="row-{id}/{city}")
    assert submitted(comp)["id"].tolist() == sample["id"].tolist()


def test_the_sample_may_call_the_id_something_else():
    train, test, sample = (t.rename(columns={"id": "passenger"}) for t in frames())
    comp, summary = begin(train, test, sample.rename(columns={"passenger": "Key"})[::-1])
    assert summary.id == "passenger"
    assert submitted(comp)["Key"].tolist() == [str(n) for n in test.passenger[::-1]]


def test_without_ids_the_sample_s_row_numbers_are_kept():
    train, test, _ = (t.drop(columns="id") for t in frames())
    comp, summary = begin(train, test, pd.DataFrame({"ImageId": range(1, TEST + 1), "Label": 0.5}))
    assert (summary.id, summary.features) == (None, ["x", "city"])
    assert submitted(comp)["ImageId"].tolist() == [str(n + 1) for n in range(TEST)]


def test_a_sample_may_have_no_id_at_all():
    comp, _ = begin(*(t.drop(columns="id") for t in frames()))
    assert submitted(comp).shape == (TEST, 1)


def test_an_id_may_be_in_test_alone():
    train, test, sample = frames()
    comp, summary = begin(train.drop(columns="id"), test, sample)
    assert comp.folds.train_ids.to_pylist() == list(range(TRAIN))
    assert (summary.id, comp.folds.test_ids.to_pylist()) == ("id", test.id.tolist())


@pytest.mark.parametrize(("name", "expected"), [("id", "id"), ("uid", "uid"), ("row", "row")])
def test_the_id_is_found_without_a_sample(name, expected):
    train, test, _ = (t.rename(columns={"id": name}) for t in frames())
    comp, summary = begin(train, test)
    assert summary.id == expected
    assert list(submitted(comp)) == [name, "y"]


def test_a_measurement_or_a_foreign_key_is_not_the_id():
    train, test, _ = (t.drop(columns="id") for t in frames(shop_id=np.arange(SIZE) % 4))
    assert begin(train, test)[1].id is None


def test_a_named_index_of_a_frame_is_its_id():
    train, test, _ = (t.set_index("id") for t in frames())
    assert oofkit.init((train, test)).folds.test_ids.to_pylist() == test.index.tolist()


@pytest.mark.parametrize("has_sample", [True, False])
@pytest.mark.parametrize("table", [0, 1])
@pytest.mark.parametrize(
    ("value", "message"),
    [
        (None, r"has an empty id in 1 row \(row 4 "),
        ("same", r"has 1 duplicate id in 'id' \(1\d0\)"),
    ],
)
def test_bad_ids_are_refused(table, value, message, has_sample):
    tables = [t.astype({"id": object}) for t in frames()][: 2 + has_sample]
    tables[table].loc[3, "id"] = value and tables[table].loc[0, "id"]
    with pytest.raises(OofkitError, match=f"{('train', 'test')[table]}.csv {message}"):
        oofkit.init(write(*tables))


def test_ids_that_no_column_gives_are_refused():
    train, test, sample = frames()
    sample = pd.DataFrame({"key": [f"k{n}" for n in range(TEST)], "y": 0})
    tables = train.drop(columns="id"), test.drop(columns="id"), sample
    with pytest.raises(OofkitError, match=r"No column of test.csv gives the ids.*--id none"):
        begin(*tables)
    assert submitted(begin(*tables, id="none")[0])["key"].tolist() == sample["key"].tolist()


def test_an_unknown_id_suggests_the_nearest():
    with pytest.raises(OofkitError, match=r"Unknown column 'idd'. Did you mean 'id'"):
        begin(*frames(), id="idd")


def test_an_id_of_three_columns_is_found_from_the_sample():
    day = [f"2024-03-{n // 9 + 10}" for n in ROWS]
    train, test = keyed(store=ROWS % 3, dept=[f"d{n // 3 % 3}" for n in ROWS], day=day)
    ids = [f"{row.dept}_{row.store}_{row.day}" for row in test.itertuples()][::-1]
    comp, summary = begin(train, test, pd.DataFrame({"Id": ids, "y": 0.5}))
    assert summary.id == "{dept}_{store}_{day}"
    assert submitted(comp)["Id"].tolist() == ids


def test_the_sample_s_id_may_hold_more_than_the_column_of_its_name():
    train, test = keyed(uniqueid=[f"u{n // 2}" for n in ROWS], land=["Kenya", "Uganda"] * 45)
    sample = pd.DataFrame({"unique_id": test.uniqueid + " x " + test.land, "y": 0.5})
    assert submitted(begin(train, test, sample)[0])["unique_id"].equals(sample["unique_id"])


@pytest.mark.parametrize("spec", [None, "{item}/{store}"])
def test_a_sample_may_name_its_rows_by_several_columns(spec):
    train, test = keyed(store=[f"0{n % 9}" for n in ROWS], item=ROWS % 10)
    sample = test[::-1].assign(y=0.5)[["item", "y", "store"]].rename(columns={"item": "Item"})
    comp, summary = begin(train, test, sample, id=spec)
    assert {"store", "item"} <= set(summary.features)
    written = submitted(comp)
    assert list(written) == ["Item", "y", "store"]
    assert written[["Item", "store"]].values.tolist() == [
        [str(row.Item), row.store] for row in sample.itertuples()
    ]


def test_a_column_that_the_sample_copies_from_test_is_written_back():
    train, test, _ = frames()
    comp, summary = begin(train, test, test[["id", "city"]].assign(y=0.5))
    assert summary.features == ["x", "city"]
    assert submitted(comp)["city"].tolist() == test.city.tolist()


def test_parts_that_hold_the_separator_need_another():
    train, test = keyed(store=[f"a|{n % 9}" for n in ROWS], item=ROWS % 10)
    sample = test[["store", "item"]].assign(y=0.5)
    with pytest.raises(OofkitError, match="a template with another separator"):
        begin(train, test, sample)
    comp, _ = begin(train, test, sample, id="{store}/{item}")
    assert submitted(comp)["store"].tolist() == test.store.tolist()


def test_a_sample_with_a_row_for_each_class_is_refused():
    train, test, _ = frames()
    sample = pd.DataFrame({"id": [f"{n} X {c}" for n in test.id for c in "ab"], "y": 0})
    with pytest.raises(OofkitError, match=r"has 2 rows for each row of test\.csv.*--sample none"):
        begin(train, test, sample)
    assert oofkit.init("data", sample="none").folds.n_test == TEST


def test_a_sample_of_a_few_rows_gives_the_header_alone():
    train, test, _ = frames()
    comp, summary = begin(train, test, pd.DataFrame({"p": 0.5, "ID": [1, 2, 3]}), metric="auc")
    written = submitted(comp)
    assert (list(written), written["ID"].astype(int).tolist()) == (["p", "ID"], test.id.tolist())
    assert "only a few rows" in summary.remarks[0]


@pytest.mark.parametrize(("rows", "message"), [(0, "a header but no rows"), (29, "lacks 1 id")])
def test_a_sample_that_was_cut_short_is_refused(rows, message):
    train, test, sample = frames()
    with pytest.raises(OofkitError, match=message):
        begin(train, test, sample[:rows])
