import numpy as np
import pandas as pd
import pytest

from oofkit import OofkitError
from oofkit.tables import Table, read_table
from oofkit.tables.kinds import read_column


def column(cells, **options):
    return read_column([read_table(pd.DataFrame({"c": cells}))], "c", **options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " 2 ", None], [1, 2, np.nan]),
        (["1.5", "NA", "?", "null", "-"], [1.5, np.nan, np.nan, np.nan, np.nan]),
        (["1,234.5", "12"], [1234.5, 12]),
        (["1.234,5", "0,25"], [1234.5, 0.25]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["$3", "-$4.50", "(2)", "\u22127"], [3, -4.5, -2, -7]),
        (["45%", "1e2", "+3"], [45, 100, 3]),
        (["3 kg", "4.5 kg"], [3, 4.5]),
        (["１２", "3"], [12, 3]),
        (["true", "FALSE", None], [1, 0, np.nan]),
    ],
)
def test_numbers_in_any_spelling(cells, values):
    found = column(cells)
    assert (found.kind, found.remark) == ("number", None)
    np.testing.assert_array_equal(found.values, values)


@pytest.mark.parametrize(
    "cells",
    [["NA", "None", "x"], ["0", "1", "3+"], ["1", "2B", "3"], ["1.2.10", "1.3.11"], ["a1", "b2"]],
)
def test_codes_and_words_stay_text(cells):
    found = column(cells)
    assert found.levels.take(found.values).to_pylist() == cells


def test_words_among_numbers_are_never_passed_over_in_silence():
    numbers = [str(n / 2) for n in range(100)]
    found = column([*numbers, "unknown"])
    assert (found.kind, np.isnan(found.values).sum()) == ("number", 1)
    assert "text in 1 row ('unknown') is missing" in found.remark
    found = column([*numbers, *"abcdef"])
    assert found.kind == "category"
    assert "mostly numbers, but is taken as text because of 'a'" in found.remark


def test_long_whole_numbers_stay_exact():
    assert column([str(2**60 + 1), "1"]).values.tolist() == [2**60 + 1, 1]


def test_a_comma_that_could_be_either_is_refused():
    table = Table("t.csv", read_table(np.array(["1,234", "5,678"])).columns, decimal=None)
    with pytest.raises(OofkitError, match=r"'1,234' .* could have a decimal comma"):
        read_column([table], "0")


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y/%m/%d %H:%M",
        "%d.%m.%Y %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d-%b-%y %H:%M",
        "%a, %B %d, %Y at %I:%M%p",
        "%Y年%m月%d日 %H:%M",
    ],
)
def test_dates_in_any_spelling(spelling):
    minutes = np.random.default_rng(0).integers(0, 60 * 24 * 20_000, 300)
    dates = pd.Timestamp("1975-01-01") + pd.to_timedelta(minutes, "min")
    found = column([*(date.strftime(spelling) for date in dates), "NA"])
    assert found.kind == "date"
    np.testing.assert_array_equal(found.values, dates.append(pd.DatetimeIndex([pd.NaT])))


def test_zones_become_utc_and_impossible_days_are_remarked_on():
    found = column(["2024-03-01T01:30+02:00", "2024-03-01 00:00-0130", "2023-02-29"])
    expected = np.array(["2024-02-29T23:30", "2024-03-01T01:30", "NaT"], "datetime64[us]")
    np.testing.assert_array_equal(found.values, expected)
    assert "'2023-02-29'" in found.remark


def test_nested_values_are_refused():
    with pytest.raises(OofkitError, match="neither numbers nor text"):
        column([[1], [2, 3]])
