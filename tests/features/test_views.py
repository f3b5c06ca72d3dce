import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsRegressor

from oofkit.features.dates import DateParts
from oofkit.features.dense import Codes, Scaled
from oofkit.features.nearby import Nearby
from oofkit.features.relevance import Arithmetic, Crosses, Screened
from oofkit.features.text import NGrams, text_columns

RNG = np.random.default_rng(0)


def test_dates_become_the_parts_that_vary_and_their_gaps():
    start = pd.to_datetime(["2024-01-01", "2024-01-06", None])
    X = pd.DataFrame({"start": start, "end": start + pd.to_timedelta([2, 5, 1], "D")})
    found = DateParts().fit_transform(X)
    np.testing.assert_array_equal(found["start_day_of_week"], [0, 5, np.nan])
    np.testing.assert_array_equal(found["end-start"], [2, 5, np.nan])
    assert {"start", "start_year", "start_hour"}.isdisjoint(found)


def sentences(rows, seed):
    words = np.random.default_rng(seed).choice([f"w{n}" for n in range(300)], (rows, 6))
    return pd.DataFrame({"note": [" ".join(row) for row in words], "kind": "a b c"})


def test_text_carries_its_signal_and_does_not_learn_noise():
    X, new = sentences(1500, 0), sentences(500, 1)
    y, y_new = (frame.note.str.contains(r"w1\d\b").to_numpy(int) for frame in (X, new))
    assert text_columns(X) == ["note"]
    assert roc_auc_score(y_new, NGrams(["note"]).fit(X, y).transform(new).iloc[:, -1]) > 0.95
    noise = np.random.default_rng(2).integers(0, 2, len(y))
    assert roc_auc_score(noise, NGrams(["note"]).fit_transform(X, noise).iloc[:, -1]) < 0.55


def test_dense_forms_are_finite_whatever_the_column_holds():
    wild = np.r_[RNG.normal(size=96), np.inf, -1e300, np.nan, 1e300]
    X = pd.DataFrame({"wild": wild, "same": 1.0, "empty": np.nan, "text": ["a", None] * 50})
    new = X.assign(same=1e12, empty=3.0, text="unseen")
    for step in Codes(), Scaled(), Scaled(ranks=True, pieces=8):
        assert np.isfinite(step.fit(X, np.arange(100.0)).transform(new)).all()
    assert abs(Scaled().fit(X).transform(new)).max() <= 5


def test_codes_keep_the_order_of_numbers_with_a_large_offset():
    X = pd.DataFrame({"time": 1.7e9 + np.arange(1000.0)})
    assert (np.diff(Codes().fit_transform(X, X.time)[:, 0]) > 0).all()


def test_the_relevant_columns_are_found_and_combined():
    X = pd.DataFrame(RNG.integers(0, 12, (2000, 30)), columns=[f"c{n}" for n in range(30)])
    y = (X.c7 - X.c21 + RNG.normal(size=2000)).to_numpy()
    assert set(Screened(2).fit_transform(X, y)) == {"c7", "c21"}
    for step in Arithmetic(2), Crosses(1):
        added = step.fit_transform(X, y).drop(columns=X.columns)
        assert added.corrwith(pd.Series(y)).abs().max() > 0.95


def test_nearby_finds_the_map_and_leaves_a_row_out_of_its_own_mean():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((600, 4)), columns=["size", "north", "age", "east"])
    y = np.sin(9 * X.north) * np.sin(9 * X.east) + X["size"]
    view = Nearby()
    added = view.fit_transform(X, y.to_numpy())["nearest3_0"]
    assert set(view.pair_) == {"north", "east"}
    place = X[["north", "east"]]
    place = place / (place.quantile(0.95) - place.quantile(0.05))
    expected = KNeighborsRegressor(3).fit(place, (y - y.mean()) / y.std(ddof=0)).predict(None)
    assert np.allclose(added, expected, atol=1e-5)
