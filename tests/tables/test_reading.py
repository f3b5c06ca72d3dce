import gzip
import io
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from oofkit import OofkitError, limits
from oofkit.tables import list_files, read_arrays, read_table


def saved(content, name="t.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


@pytest.mark.parametrize("seed", range(20))
def test_random_cells_come_back_as_written(seed):
    rng = np.random.default_rng(seed)
    letters = list("ab1 ,;\t|\"'#\\\né北")
    cells = ["x" + "".join(rng.choice(letters, rng.integers(6))) + "y" for _ in range(120)]
    frame = pd.DataFrame(np.reshape(cells, (-1, 3)), columns=["p", "q", "r"])
    table = read_table(saved(frame.to_csv(index=False, sep=",;\t|"[seed % 4], lineterminator="\n")))
    assert {name: table.text(name).to_pylist() for name in table.names} == frame.to_dict("list")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n1,2\n3\n", "row 2 has 1 cell where the header has 2"),
        ("a,b\n1,2\n3,4,5\n", "row 2 has 3 cells where the header has 2"),
        ('a,b\n1,x\n2,"y\n3,z\n', "quote"),
        ("a,b\n1,2\nTotal,2\n", "ends with a row of totals"),
        (b"a,b\n1,caf\xe9\n", "not UTF-8 text .*--encoding cp1252"),
        (b"PAR1" + bytes(50), "damaged, or is not a Parquet file"),
    ],
)
def test_broken_files_are_refused_with_the_cause(content, message):
    with pytest.raises(OofkitError, match=message):
        read_table(saved(content))


@pytest.mark.parametrize(
    ("content", "names"),
    [("id a b\n1 0.5 \n2  7\n", ["id", "a", "b"]), ("full name\nAna Li\nBo Wu\n", ["full name"])],
)
def test_spaces_part_numbers_but_not_words(content, names):
    table = read_table(saved(content))
    assert (table.names, table.n_rows) == (names, 2)


def test_wildcards_in_a_name_are_not_expanded():
    saved("a\n1\n", "t1.csv")
    assert read_table(saved("b\n2\n", "t[1].csv")).names == ["b"]


def test_a_flipped_bit_in_checksummed_parquet_is_refused():
    table = pa.table({"a": np.arange(1000.0)})
    pq.write_table(table, "t.parquet", write_page_checksum=True, compression="none")
    content = bytearray(Path("t.parquet").read_bytes())
    content[500] ^= 1
    with pytest.raises(OofkitError, match="damaged"):
        read_table(saved(bytes(content), "t.parquet"))


def test_pickles_are_never_loaded():
    np.save("t.npy", np.array([{}, []], object))
    for name in "t.npy", saved(pickle.dumps([1]), "t.pkl"):
        with pytest.raises(OofkitError, match="holds a pickle"):
            read_table(name)


def test_arrays_in_any_layout():
    grid = np.arange(6.0).reshape(2, 3)
    np.savez_compressed("t.npz", c=grid, f=np.asfortranarray(grid), big=grid.astype(">f8"))
    arrays = read_arrays("t.npz")
    assert [array.tolist() for array in arrays.values()] == [grid.tolist()] * 3


def test_polars_frames():
    polars = pytest.importorskip("polars")
    table = read_table(polars.DataFrame({"id": ["007", "8"], "x": [1, None]}))
    assert table.ids("id").to_pylist() == ["007", "8"]
    np.testing.assert_array_equal(table.numbers("x"), [1, np.nan])


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip"])
def test_an_archive_that_is_cut_short_or_expands_too_far_is_refused(name):
    def packed(content):
        return gzip.compress(content) if name.endswith("gz") else zipped({"t.csv": content})

    with pytest.raises(OofkitError, match="damaged or cut short"):
        read_table(saved(packed(b"a\n" + b"1\n" * 99)[:-12], name))
    with pytest.raises(OofkitError, match="expands past the limit of 500 times"):
        read_table(saved(packed(b"1" * (2**26 + 1)), name))


def test_limits_on_nesting_files_and_columns(monkeypatch):
    content = b"a\n1\n"
    for name in "t.csv", *["inner.zip"] * limits.ARCHIVE_DEPTH:
        content = zipped({name: content})
    with pytest.raises(OofkitError, match="more than 3 deep"):
        list_files(saved(content, "t.zip"))
    with pytest.raises(OofkitError, match="100,001 columns, and the limit is 100,000"):
        read_table(saved(",".join(f"c{n}" for n in range(limits.COLUMNS + 1)) + "\n"))
    monkeypatch.setattr(limits, "ARCHIVE_FILES", 2)
    with pytest.raises(OofkitError, match="more than 2 files"):
        list_files(saved(zipped(dict.fromkeys("abc", "")), "t.zip"))
