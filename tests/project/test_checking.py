import numpy as np
import pandas as pd
import pytest

import oofkit

TRAIN, SIZE = 600, 900
ROWS = np.arange(SIZE)
IS_TEST = ROWS >= TRAIN
NOISE = np.random.default_rng(0).normal(size=(4, SIZE))
Y = (NOISE[0] + NOISE[1] > 0).astype(int)
START = pd.Timestamp("2024-01-01")


def check(columns, **options):
    table = pd.DataFrame({"x": NOISE[0], **columns})
    tables = table[:TRAIN].assign(y=Y[:TRAIN]), table[TRAIN:]
    return oofkit.init(tables, **options).check_data()


@pytest.mark.parametrize(
    ("columns", "code", "option"),
    [
        ({"when": START + pd.to_timedelta(ROWS, "h")}, "later-test", {"time": "when"}),
        ({"week": np.where(ROWS > 880, 3, ROWS // 10)}, "later-test", {"time": "week"}),
        (
            {"year": 2020 + ROWS // 240, "month": ROWS // 20 % 12 + 1},
            "later-test",
            {"time": "year,month"},
        ),
        ({"user": np.where(ROWS > 880, 3, ROWS // 10)}, "new-groups", {"group": "user"}),
        (
            {"at": START + pd.to_timedelta(ROWS // 10 * 7 % 90 * 24 + ROWS % 10, "h")},
            "new-groups",
            {"group": "at"},
        ),
        (
            {"x": np.where(ROWS < 200, NOISE[0, ROWS % 100], NOISE[0])},
            "duplicate-rows",
            {"group": "duplicates"},
        ),
    ],
)
def test_a_leak_names_the_option_that_mends_it(columns, code, option):
    result = check(columns, scheme="kfold")
    (finding,) = result.findings
    ((name, value),) = option.items()
    assert (finding.code, finding.handled) == (code, False)
    assert f"oofkit init --{name} {value}" in repr(result)
    mended = check(columns, **option)
    assert all(finding.handled for finding in mended.findings)
    assert "Nothing is amiss" in repr(mended)


def test_drift_names_the_column():
    (finding,) = check({"shifted": NOISE[2] + 2 * IS_TEST, "z": NOISE[3]}).findings
    assert finding.code == "drift"
    assert "mostly by shifted." in finding.evidence


@pytest.mark.parametrize("leak", [Y + NOISE[2] / 50, np.array(["open", "paid"])[Y]])
def test_a_feature_that_gives_the_target_away(leak):
    (finding,) = check({"status": leak}).findings
    assert finding.code == "giveaway"
    assert "status" in finding.evidence


def test_twins_that_test_has_too_raise_no_alarm():
    result = check({"x": NOISE[0].round(1), "kind": ROWS % 3})
    assert result.findings == []
    assert len(result.to_dict()["passed"]) == 5
