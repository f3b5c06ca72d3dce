import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logit, softmax
from scipy.stats import ks_2samp
from sklearn import metrics as sk
from sklearn.linear_model import LinearRegression

import oofkit
from oofkit import OofkitError
from oofkit.layout import Layout
from oofkit.report import contributions, survey
from oofkit.store import Artifact, Member
from oofkit.task import Task
from tests import synthetic
from tests.submission.stores import competition, dataset


def stored(comp, name):
    return comp.store.read(comp.store.find(name))


def summary_of(comp, **options):
    return comp.report(None, **options).summary


@pytest.mark.parametrize(
    ("kind", "scheme", "panels"),
    [
        ("binary", "holdout", {"calibration", "roc"}),
        ("multiclass", "group", {"calibration", "confusion"}),
        ("ordinal", "repeated", {"confusion", "residuals"}),
        ("regression", "time", {"residuals"}),
        ("multilabel", "kfold", {"calibration", "roc"}),
        ("multitarget", "kfold", {"residuals"}),
    ],
)
def test_every_task_and_scheme_agrees_with_combine(kind, scheme, panels):
    comp = competition(dataset(kind, scheme=scheme), members=3)
    combined, report = comp.combine(), comp.report()
    said = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert (said["verdict"]["score"], said["verdict"]["best"]) == (combined.score, combined.best)
    assert said["verdict"]["gain"]["low"] == pytest.approx(combined.gain.low, abs=1e-5)
    weights = {name: weight for name, weight in combined.weights.items() if weight}
    assert {member["name"]: member["weight"] for member in said["members"]} == weights
    assert said["growth"]["scores"][-1] == pytest.approx(combined.score, abs=2e-3)
    assert {name for name, panel in said["diagnostics"].items() if panel} == panels
    assert all(f'id="{panel}' in report.html for panel in panels)
    assert "nan" not in report.html.partition("<body>")[2].partition("<script>")[0].lower()


def test_scores_distances_correlations_and_shifts():
    data = dataset(rows=500)
    comp = competition(data, members=4)
    comp.combine()
    summary, y, fold = summary_of(comp), data.folds.y, data.folds.fold[0]
    oof = {model.name: stored(comp, model.name).oof[:, 0] for model in summary.models}
    for model in summary.models:
        by_fold = [sk.roc_auc_score(y[fold == k], oof[model.name][fold == k]) for k in range(5)]
        assert model.score == pytest.approx(sk.roc_auc_score(y, oof[model.name]))
        assert model.spread == pytest.approx(np.std(by_fold, ddof=1))
        distance = np.std(oof[model.name] - oof["ensemble"]) / np.std(y - oof["ensemble"])
        assert model.distance == pytest.approx(distance, abs=1e-5)
    assert [m.score for m in summary.models] == sorted(
        (m.score for m in summary.models), reverse=True
    )
    expected = np.corrcoef([oof[name] - y for name in summary.correlations.names])
    np.testing.assert_allclose(summary.correlations.values, expected, atol=1e-5)
    for found in summary.distributions:
        test = stored(comp, found.name).test[:, 0]
        assert found.shift == pytest.approx(ks_2samp(oof[found.name], test).statistic)
        assert (sum(found.oof), sum(found.test)) == pytest.approx((1, 1), abs=1e-3)
    (roc,), (curve,) = summary.diagnostics.roc, summary.diagnostics.calibration
    assert sk.auc(roc.x, roc.y) == pytest.approx(summary.verdict.score, abs=2e-3)
    assert np.mean(curve.y) == pytest.approx(y.mean(), abs=0.01)


def test_the_confusion_matrix():
    data = dataset("multiclass")
    comp = competition(data)
    expected = sk.confusion_matrix(data.folds.y, stored(comp, "m0").oof.argmax(axis=1))
    assert summary_of(comp).diagnostics.confusion.counts == expected.tolist()


def test_residuals_show_a_bias():
    data = dataset("regression", rows=20_000)
    comp, member = competition(data, members=0), synthetic.member(data, noise=0)
    comp.store.save("low", Artifact.of(data.folds, member.oof - 0.5, member.test - 0.5, "value"))
    (found,) = summary_of(comp).diagnostics.residuals
    expected = 0.5 + np.array([-1.645, -0.674, 0, 0.674, 1.645])
    np.testing.assert_allclose(np.mean(found.quantiles, axis=1), expected, atol=0.1)


def test_like_models_stand_side_by_side():
    data = dataset("regression")
    comp = competition(data, members=0)
    for index in range(9):
        family, own = synthetic.member(data, seed=index % 3), synthetic.member(data, seed=9 + index)
        parts = (0.8 * a + 0.2 * b for a, b in ((family.oof, own.oof), (family.test, own.test)))
        comp.store.save(f"m{index}", Artifact.of(data.folds, *parts, "value"))
    families = [int(name[1:]) % 3 for name in summary_of(comp).correlations.names]
    assert np.count_nonzero(np.diff(families)) == 2


@pytest.mark.parametrize("kind", ["binary", "multiclass", "regression"])
@pytest.mark.parametrize("is_estimate", [False, True])
def test_the_loss_is_that_of_combining_without_the_member(kind, is_estimate, monkeypatch):
    metric = "rmse" if kind == "regression" else "logloss"
    comp = competition(dataset(kind, rows=3000, metric=metric), members=3)
    whole = comp.combine(method="linear")
    if is_estimate:
        monkeypatch.setattr(contributions, "_MOST_REFITS", 0)
    for member in summary_of(comp).members:
        others = [name for name in whole.weights if name != member.name]
        loss = comp.combine(others, method="linear", name="less").score - whole.score
        assert member.loss == pytest.approx(loss, rel=0.2 if is_estimate else 1e-3)
        assert (member.loss_is_estimate, len(member.fold_weights)) == (is_estimate, 5)


def test_the_estimated_loss_stays_sane_where_the_ensemble_is_all_but_certain(monkeypatch):
    rng, classes = np.random.default_rng(0), tuple("abcdefghijkl")
    signal = 5 * np.eye(12)[y := rng.integers(0, 12, 2000)] + rng.normal(size=(2000, 12))
    task, layout = (
        Task("multiclass", ("y",), classes),
        Layout(classes, None, classes, "probabilities"),
    )
    data = dataset("multiclass", 1500, 500, task=task, layout=layout, y=y[:1500])
    comp = competition(data, members=0)
    for name, sharpness, trees in ("forest", 0.7, 300), ("twin", 1, 30), ("sharp", 2, 10**6):
        chance = softmax(sharpness * (signal + 0.5 * rng.normal(size=signal.shape)), axis=1)
        votes = np.split(rng.multinomial(trees, chance) / trees, [1500])
        comp.store.save(name, Artifact.of(data.folds, *votes, "probability"))
    whole = comp.combine()
    monkeypatch.setattr(contributions, "_MOST_REFITS", 0)
    for member in summary_of(comp).members:
        others = [name for name in whole.weights if name != member.name]
        loss = comp.combine(others, name="less").score - whole.score
        assert member.loss < 3 * loss + 0.005


def test_a_stacker_without_weights_still_has_losses():
    comp = competition(dataset("regression", rows=2000), members=3)
    whole = comp.combine(method=LinearRegression())
    losses = {member.name: member.loss for member in summary_of(comp).members}
    less = comp.combine(["m1", "m2"], method=LinearRegression())
    assert losses["m0"] == pytest.approx(less.score - whole.score, rel=0.05)


@pytest.mark.slow
def test_growth_does_not_flatter_the_luckiest_of_useless_models():
    firsts = []
    for seed in range(4):
        rng, data = np.random.default_rng(seed), dataset(rows=400)
        store = synthetic.store(Path(str(seed)), data)
        for index in range(30):
            parts = rng.random((400, 1)), rng.random((100, 1))
            store.save(f"m{index}", Artifact.of(data.folds, *parts, "probability", estimator="x"))
        summary = summary_of(oofkit.load(str(seed)))
        firsts.append((summary.growth.scores[0], summary.verdict.score))
    honest, luckiest = np.mean(firsts, axis=0)
    assert honest < 0.53 < 0.545 < luckiest


def test_three_levels():
    comp = competition(dataset(), members=3)
    comp.combine(["m0", "m1"], method="mean", name="left")
    comp.combine(["left", "m2"], method="rank", name="top")
    summary = summary_of(comp)
    levels = {node.name: (node.level, node.method) for node in summary.levels}
    assert levels == {
        "m0": (1, ""),
        "m1": (1, ""),
        "m2": (1, ""),
        "left": (2, "mean"),
        "top": (3, "rank"),
    }
    assert all(model.is_member for model in summary.models if model.name != "top")
    assert summary_of(comp, model="left").verdict.members == 2


def test_what_needs_attention():
    data = dataset(rows=1000)
    comp = competition(data, members=4)
    comp.combine(method="mean")
    comp.store.save("m0", synthetic.member(data, seed=20))
    comp.store.remove("m1")
    good = synthetic.member(data, seed=21)
    comp.store.save("flipped", Artifact.of(data.folds, 1 - good.oof, 1 - good.test, "probability"))
    (comp.store.models / "broken.parquet").write_text("not Parquet")
    summary = summary_of(comp)
    codes = {notice.subject: notice.code for notice in summary.attention}
    assert codes == {"ensemble": "", "broken": "unreadable", "flipped": "wrong-class"}
    assert summary.verdict.stale
    assert "stale" in summary.attention[0].text
    assert sorted(member.name[:3] for member in summary.members) == ["m0@", "m1", "m2", "m3"]
    assert "flipped" not in summary.correlations.names


def test_a_member_that_holds_the_labels_is_never_the_best_single_model():
    data = dataset(rows=1000)
    comp = competition(data, members=3)
    leak = np.where(data.folds.y[:, None] == 1, 1.0, 0.0)
    comp.store.save("leak", Artifact.of(data.folds, leak, stored(comp, "m0").test, "probability"))
    comp.combine(method="mean", keep=["leak"])
    summary = summary_of(comp)
    assert summary.verdict.best != "leak"
    assert summary.attention[0].text.startswith("It rests on predictions with a fault (leak)")


def test_margins_and_one_member_and_no_test_rows():
    data = dataset(test_rows=0, metric="f1")
    comp, member = competition(data, members=0), synthetic.member(data)
    comp.store.save("svm", Artifact.of(data.folds, 9 * logit(member.oof), member.test, "score"))
    summary = summary_of(comp)
    assert summary.verdict.text == "There is no ensemble yet. Train a second model first."
    (_, false), (missed, found) = summary.diagnostics.confusion.counts
    assert 2 * found / (2 * found + false + missed) == pytest.approx(
        summary.verdict.score, abs=0.01
    )
    comp.combine()
    assert [node.level for node in summary_of(comp).levels] == [1, 2]


def test_a_teammates_ensemble_may_say_anything():
    data = dataset()
    comp, member = competition(data, members=1), synthetic.member(data, seed=5)
    members = (Member(name="itself", hash=member.meta.hash), Member(name="gone", hash="0" * 64))
    combiner = {"method": [1], "fold_weights": "x"}
    comp.store.save("odd", member.with_meta(members=members, combiner=combiner))
    assert [(m.loss, m.fold_weights) for m in summary_of(comp).members] == [(None, [])] * 2


def test_an_own_metric_and_sample_weights():
    def closeness(y, pred, sample_weight=None):
        return -np.average(np.abs(y - pred), weights=sample_weight)

    data = dataset("regression", weight=np.arange(300.0) % 3)
    competition(data, members=3)
    comp = oofkit.load(metric=closeness)
    assert comp.combine().score == pytest.approx(summary_of(comp).verdict.score)


def test_a_sample_is_named_and_leaves_the_verdict_exact(monkeypatch):
    comp = competition(dataset(rows=3000, scheme="time"), members=3)
    comp.combine()
    whole = summary_of(comp)
    monkeypatch.setattr(survey, "_MOST_ROWS", 2000)
    report = comp.report()
    assert "On a sample of 2,000 rows." in report.html
    assert report.summary.verdict == whole.verdict
    assert [replace(m, distance=0) for m in report.summary.models] == [
        replace(m, distance=0) for m in whole.models
    ]


def test_which_submission_to_pick():
    comp = competition(dataset(rows=3000), members=3)
    comp.note("m0", lb=0.8)
    comp.note("m2", lb=0.7)
    assert summary_of(comp).pick.endswith("and the best on the leaderboard: pick it.")
    comp.note("m2", lb=0.9)
    summary = summary_of(comp)
    assert summary.pick.startswith("m0@")
    assert "leads on the leaderboard, with 0.90000" in summary.pick
    assert [each.leaderboard for each in summary.submissions] == [0.8, 0.9]


def test_refusals():
    comp = competition(dataset(), members=0)
    with pytest.raises(OofkitError, match="There are no models yet"):
        comp.report()
    with pytest.raises(OofkitError, match=r"ends in \.html, not 'train\.csv'"):
        comp.report("train.csv")
