"""Files as people save them give the clean file's competition."""

import gzip
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import oofkit
from oofkit import OofkitError
from tests.project.tables import frames, write

ROWS = np.arange(90)
TABLES = frames(
    ROWS * 100.25,
    0,
    amount=np.where(ROWS % 7, ROWS * 1234.5, np.nan),
    note=np.array(['said "hi", twice', "two\nlines", "#1; NA"])[ROWS % 3],
    day=pd.Timestamp("2023-12-25") + pd.to_timedelta(ROWS * 7 % 30, "D"),
    flag=ROWS % 2 == 0,
)


def csv(table, **options):
    return table.to_csv(**{"index": False, "lineterminator": "\n", **options})


WAYS = {
    "bom": lambda t: "\ufeff" + csv(t),
    "crlf": lambda t: csv(t).replace("\n", "\r\n"),
    "semicolons": lambda t: csv(t, sep=";"),
    "tabs": lambda t: csv(t, sep="\t"),
    "decimal commas": lambda t: csv(t, sep=";", decimal=","),
    "thousands": lambda t: csv(t, float_format="{:,}".format),
    "all quoted": lambda t: csv(t, quoting=1),
    "blank rows": lambda t: (
        csv(t[:5]) + "\n" + "," * (t.shape[1] - 1) + "\n" + csv(t[5:], header=False)
    ),
    "title": lambda t: "Export of 1 March\n\n" + csv(t),
    "index": lambda t: csv(t, index=True),
    "no last newline": lambda t: csv(t).rstrip(),
    "na": lambda t: csv(t, na_rep="#N/A"),
    "decomposed": lambda t: unicodedata.normalize("NFD", csv(t)),
    "no-break spaces": lambda t: csv(t).replace("; NA", ";\xa0NA"),
    "day first": lambda t: csv(t, date_format="%d/%m/%Y"),
    "month first": lambda t: csv(t, date_format="%m/%d/%y"),
    "month names": lambda t: csv(t, date_format="%d %b %Y"),
    "shouted truth": lambda t: csv(t).replace("True", "TRUE").replace("False", "FALSE"),
}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean")
    comp = oofkit.init(write(*TABLES, folder=folder), path=folder)
    assert "".join(dtype.kind for dtype in comp.data.X.dtypes) == "fOfOMi"
    return comp


def assert_as(clean, **options):
    oofkit.init("data", **options)
    comp = oofkit.load()
    assert comp.store.header == clean.store.header
    pd.testing.assert_frame_equal(comp.data.X, clean.data.X)
    pd.testing.assert_frame_equal(comp.data.X_test, clean.data.X_test)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("way", WAYS)
def test_train_alone_or_every_file_saved_another_way(clean, way, count):
    write(*TABLES)
    for name, table in zip(["train", "test", "sample_submission"][:count], TABLES, strict=False):
        Path(f"data/{name}.csv").write_bytes(WAYS[way](table).encode())
    assert_as(clean)


def test_test_columns_in_another_order_case_and_spacing(clean):
    train, test, sample = TABLES
    write(train, test.iloc[:, ::-1].rename(columns=lambda name: f" {name.upper()} "), sample)
    assert_as(clean)


def test_parquet_beside_gzip(clean):
    train, test, sample = TABLES
    write(None, None, sample)
    train.astype({"city": "category"}).to_parquet("data/train.parquet")
    Path("data/test.csv.gz").write_bytes(gzip.compress(csv(test).encode()))
    assert_as(clean)


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_other_encodings_name_the_option_which_is_remembered(clean, encoding):
    Path("data").mkdir()
    for name, table in zip(["train", "test", "sample_submission"], TABLES, strict=True):
        Path(f"data/{name}.csv").write_bytes(csv(table).encode(encoding))
    with pytest.raises(OofkitError, match=r"train\.csv .*--encoding"):
        oofkit.init("data")
    assert_as(clean, encoding=encoding)


def test_dates_that_read_both_ways_name_the_option():
    write(*frames(day=np.array(["01/02/2024", "03/04/2024"])[ROWS % 2]))
    with pytest.raises(OofkitError, match=r"'01/02/2024' in the column 'day'.*--dates dmy"):
        oofkit.init("data")
    oofkit.init("data", dates="dmy")
    assert oofkit.load().data.X.day[0] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize("table", [0, 1, 2])
def test_ids_that_one_file_has_as_floats(clean, table):
    tables = list(TABLES)
    tables[table] = tables[table].astype({"id": float})
    write(*tables)
    assert_as(clean)


def test_dates_that_one_file_has_as_serial_numbers_are_refused():
    train, test, sample = TABLES
    write(train, test.assign(day=(test.day - pd.Timestamp("1899-12-30")).dt.days), sample)
    with pytest.raises(OofkitError, match=r"'day' has numbers .* in test\.csv, but text"):
        oofkit.init("data")


def test_columns_may_be_named_by_numbers():
    tables = frames(id=[f"s{n}" for n in ROWS], city=1)
    comp = oofkit.init(write(*(t.rename(columns={"x": "400.5", "city": "401"}) for t in tables)))
    assert list(comp.data.X) == ["400.5", "401"]


def test_columns_that_repeat_or_have_a_hyphen_in_test_are_kept():
    train, test, _ = frames(id_01=ROWS % 7)
    tables = train, test.rename(columns={"id_01": "id-01"})
    comp = oofkit.init(write(*(pd.concat([table, table[["x"]]], axis=1) for table in tables)))
    assert list(comp.data.X) == ["x", "city", "id_01", "x.1"]


def test_intervals_and_periods_of_a_frame():
    months = pd.period_range("2024-01", periods=3, freq="M")[ROWS % 3]
    X = oofkit.init(frames(band=pd.cut(ROWS % 4, [0.5, 2.5, 4.5]), month=months)).data.X
    assert list(X.band.cat.categories) == ["(0.5, 2.5]", "(2.5, 4.5]"]
    assert X.band.cat.codes[:4].tolist() == [-1, 0, 0, 1]
    assert X.month[1] == pd.Timestamp("2024-02-01")
