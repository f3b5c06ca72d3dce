"""``combine`` on a store: members, levels, what is written, and what is said."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import gmean, rankdata
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

import oofkit
from oofkit import OofkitError
from oofkit.combining import apply_ensemble, stacker_path
from oofkit.store import Artifact, sealed
from tests import synthetic
from tests.example import example


def competition(kind="binary", members=3, **options):
    data = synthetic.dataset(kind, **options)
    synthetic.store(Path(), data, members)
    return oofkit.load(), data


def read(comp, name="ensemble"):
    return comp.store.read(comp.store.find(name))


def test_the_score_shown_is_that_of_the_stored_predictions():
    comp, data = competition(rows=1500)
    combined, singles = comp.combine(), {f"m{i}": read(comp, f"m{i}").oof for i in range(3)}
    scores = {name: roc_auc_score(data.folds.y, oof) for name, oof in singles.items()}
    assert combined.score == pytest.approx(roc_auc_score(data.folds.y, read(comp).oof))
    assert combined.scores == pytest.approx(scores)
    assert combined.best == max(scores, key=scores.get)
    assert combined.gain.difference == pytest.approx(combined.score - max(scores.values()))
    assert "That is a clear gain." in " ".join(repr(combined).split())


def test_a_gain_within_the_noise_is_called_so_and_another_preset_suggested():
    comp, data = competition(members=0)
    first = synthetic.member(data)
    comp.store.save("lgbm", first)
    other = synthetic.member(data, seed=1)
    parts = (0.9 * a + 0.1 * b for a, b in ((first.oof, other.oof), (first.test, other.test)))
    comp.store.save("xgb", Artifact.of(data.folds, *parts, "probability"))
    text = " ".join(repr(comp.combine(keep="*")).split())
    assert "That is within the noise." in text
    assert "oofkit train mlp" in text


def test_a_flexible_method_on_few_rows_for_its_members_is_called_optimistic():
    comp, _ = competition(members=4, rows=150)
    assert "may be optimistic" in comp.combine(method="linear").notes[0]
    assert not comp.combine().notes
    assert not comp.combine(["m0", "m1"], method="linear").notes


def test_one_model_is_its_own_ensemble():
    comp, _ = competition(members=1)
    combined = comp.combine()
    assert (combined.weights, combined.gain) == ({"m0": 1.0}, None)
    assert comp.submission().name == "ensemble"
    np.testing.assert_array_equal(read(comp).test, read(comp, "m0").test)


def test_averages_are_what_their_names_say():
    comp, _ = competition()
    B = comp.matrices()[1].to_numpy()
    expected = {"mean": B, "rank": (rankdata(B, axis=0) - 0.5) / len(B), "geometric": np.log(B)}
    for method, table in expected.items():
        comp.combine(["m2", "m0", "m1"], method=method, weights=[1, 5, 2])
        mean = gmean(B, 1, weights=[5, 2, 1]) if method == "geometric" else table @ [5, 2, 1] / 8
        np.testing.assert_allclose(read(comp).test[:, 0], mean, rtol=1e-12)
    assert comp.combine(weights={"M1": 1, "m0": 3}).weights == {"m0": 0.75, "m1": 0.25}


def test_members_are_chosen_by_name_glob_tag_and_author():
    comp, data = competition(members=0)
    for seed, (name, tag, author) in enumerate(
        [("lgbm[1]", "tree", "a"), ("lgbm2", "tree", "b"), ("net", "deep", "b")]
    ):
        comp.store.save(name, synthetic.member(data, seed=seed, tags=[tag], author=author))

    def members(*models, **options):
        return sorted(comp.combine(*models, method="mean", **options).weights)

    assert members("LGBM*") == members(tag="tree") == ["lgbm2", "lgbm[1]"]
    assert members(["lgbm[1]", "net", "n*"]) == ["lgbm[1]", "net"]
    assert members(author="b") == ["lgbm2", "net"]
    assert members(tag="tree", author="b") == ["lgbm2"]
    assert members() == members("*") == ["lgbm2", "lgbm[1]", "net"]


def test_a_third_level_is_one_more_combine_and_goes_stale_with_its_members():
    comp, data = competition()
    comp.store.save("m2", read(comp, "m2").with_meta(fold_status="unknown"))
    second = [comp.combine(method=method, name=method) for method in ("greedy", "linear")]
    assert sorted(comp.combine(second, name="top", method="mean").weights) == ["greedy", "linear"]
    assert read(comp, "top").meta.fold_status == "unknown"
    assert "(m2) are unknown" in second[1].notes[0]
    before = comp.submission("linear").path.read_bytes()
    comp.store.save("m0", synthetic.member(data, seed=9))
    assert comp.leaderboard().query("stale").index.sort_values().tolist() == ["greedy", "linear"]
    assert comp.submission("linear").path.read_bytes() == before
    assert sorted(comp.combine().weights) == ["m0", "m1", "m2"]


def test_faulty_and_damaged_members_are_left_out_unless_kept():
    comp, data = competition(members=4)
    clean = comp.combine(["m0", "m1", "m2"])
    flat = Artifact.of(data.folds, np.full((300, 1), 0.5), np.full((100, 1), 0.5), "probability")
    comp.store.save("flat", flat)
    Path("artifacts/models/m3.parquet").write_bytes(b"cut short")
    combined = comp.combine()
    assert combined.hash == clean.hash
    assert combined.excluded["flat"].startswith("constant")
    assert "m3.parquet is damaged" in combined.excluded["m3"]
    assert "flat" in comp.combine(keep="flat").weights
    with pytest.raises(OofkitError, match=r"Every model has a fault\. flat: constant.*--keep"):
        comp.combine("flat")
    with pytest.raises(OofkitError, match=r"m3\.parquet is damaged"):
        comp.combine(["m0", "m3"])


@pytest.mark.parametrize("kind", ["binary", "multiclass", "multitarget"])
@pytest.mark.parametrize("method", ["auto", "rank", "greedy", "stacker"])
def test_the_stored_formula_gives_the_stored_test_predictions(method, kind):
    comp, data = competition(kind, rows=1000)
    if data.folds.task.classes:
        margin = synthetic.member(data, 0.7, seed=7)
        comp.store.save(
            "svm", Artifact.of(data.folds, logit(margin.oof), logit(margin.test), "score")
        )
    stacker = LogisticRegression() if data.folds.task.classes else Ridge()
    combined = comp.combine(method=stacker if method == "stacker" else method)
    ensemble = read(comp)
    saved = sealed.read(stacker_path(comp.store, combined.hash)) if method == "stacker" else None
    members = [read(comp, member.name).test for member in ensemble.meta.members]
    applied = apply_ensemble(ensemble.meta, data.folds.task, members, saved)
    np.testing.assert_allclose(applied, ensemble.test, atol=1e-12)


def test_features_are_passed_through_to_a_stacker():
    comp = example()
    stacker = HistGradientBoostingClassifier(max_iter=3, categorical_features="from_dtype")
    comp.combine(method=stacker, passthrough=["city", "age"])
    A, B = (
        table.reset_index(drop=True)
        for table in comp.matrices([m.name for m in read(comp).meta.members])
    )
    stacker.fit(A.join(comp.data.X[["city", "age"]]), comp.folds.y)
    expected = stacker.predict_proba(B.join(comp.data.X_test[["city", "age"]]))[:, 1:]
    np.testing.assert_allclose(read(comp).test, expected)
    with pytest.raises(OofkitError, match=r"LogisticRegression raised .* encode or impute"):
        comp.combine(method=LogisticRegression(), passthrough=True)
    with pytest.raises(OofkitError, match=r"Unknown feature 'cty'\. Did you mean 'city'"):
        comp.combine(method=stacker, passthrough=["cty"])


def test_a_stacker_that_cannot_take_the_sample_weights_is_refused():
    data = synthetic.dataset()
    synthetic.store(Path(), replace(data, folds=replace(data.folds, weight=np.arange(300.0))), 2)
    with pytest.raises(OofkitError, match="has sample weights, and KNeighborsClassifier cannot"):
        oofkit.load().combine(method=KNeighborsClassifier())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gredy"}, r"Unknown method 'gredy'\. Did you mean 'greedy'\?"),
        ({"method": Ridge}, r"estimator such as Ridge\(\), not <class"),
        ({"method": LogisticRegression()}, r"is a classifier, and this task is regression"),
        ({"method": "geometric"}, r"not negative, and these go down to -.*Use the method mean"),
        ({"models": "m9"}, r"Unknown model 'm9'"),
        ({"models": Ridge()}, r"For a stacker, pass it as `method=`"),
        ({"tag": "deep"}, r"None of these models has the tag 'deep'"),
        ({"keep": "m7"}, r"Unknown member to keep 'm7'"),
        ({"name": "M0"}, r"m0 is a base model, so the ensemble cannot take its name"),
        ({"name": "a/b"}, r"not a safe file name"),
        ({"weights": [1, 2, 3]}, r"Name the models, and give one weight for each"),
        ({"models": "m*", "weights": [1, 2]}, r"2 weights for 3 models \(m0, m1, m2\)"),
        ({"weights": {"m0": 1, "m1": -1}}, r"finite numbers with a sum above 0"),
        ({"weights": {"m0": 1}, "method": "hill"}, r"Weights do not go with hill"),
        ({"negative": True}, r"Negative weights do not go with auto\. They need the method hill"),
    ],
)
def test_a_bad_request_is_refused_and_writes_nothing(options, message):
    comp, _ = competition("regression")
    with pytest.raises(OofkitError, match=message):
        comp.combine(**options)
    assert [entry.name for entry in comp.store.scan().entries] == ["m0", "m1", "m2"]


def test_the_command_reports_json_and_follows_a_metric_of_ones_own(cli):
    comp, data = competition("regression", members=0)
    assert "Make some with `oofkit train" in cli("combine").stderr
    for name, shift in ("low", -0.4), ("high", 0.4):
        member = synthetic.member(data, 0.2, seed=len(name))
        comp.store.save(
            name, Artifact.of(data.folds, member.oof + shift, member.test + shift, "value")
        )
    Path("metric.py").write_text(
        "from sklearn.metrics import mean_pinball_loss\n"
        "def pinball(y, pred):\n    return mean_pinball_loss(y, pred, alpha=0.9)\n"
    )
    result = json.loads(cli("combine", "--metric", "metric.py:pinball", "--json").stdout)
    assert (result["name"], result["method"], result["excluded"]) == ("ensemble", "auto", {})
    assert (result["metric"], result["weights"]) == ("pinball", {"high": 1.0, "low": 0.0})
    by_hand = json.loads(cli("combine", "low", "high", "--weights", "1,3", "--json").stdout)
    assert by_hand["weights"] == {"high": 0.75, "low": 0.25}


def test_the_default_combine_and_list_import_no_heavy_library():
    competition()
    code = (
        "import sys, oofkit; comp = oofkit.load(); comp.combine(); comp.list(); "
        "print(*{'lightgbm', 'xgboost', 'sklearn', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""
