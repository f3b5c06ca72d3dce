"""Which columns are taken for predictions, and for which class."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import rankdata

from tests import synthetic
from tests.sharing.team import Team, save


@pytest.mark.parametrize("kind", synthetic.TASKS)
@pytest.mark.parametrize("suffix", ["csv", "parquet", "npy"])
def test_every_task_goes_in_from_every_format(kind, suffix):
    team = Team(kind)
    parts = team.model() if suffix == "npy" else team.frames(names=team.folds.task.columns)
    save(parts, f"in/oof_a.{suffix}", f"in/pred_a.{suffix}")
    added = team.comp.add("in")
    assert (added.names, added.findings) == (["a"], [])
    assert team.holds("a")
    assert added.added[0].folds == "unknown"


@pytest.mark.parametrize(
    ("negative", "positive", "positive_first"),
    [
        ("no", "yes", True),
        ("prob_no", "prob_yes", True),
        ("0", "1", False),
        ("p0", "p1", True),
        ("this", "that", False),
    ],
)
def test_two_columns_of_a_binary_task_are_one_model(negative, positive, positive_first):
    team = Team()
    order = [positive, negative] if positive_first else [negative, positive]
    both = [f.assign(**{negative: 1 - f.pred, positive: f.pred}) for f in team.frames()]
    save(frame[["id", *order]] for frame in both)
    assert team.comp.add("in").names == ["a"]
    assert team.holds("a")


def test_a_lone_column_named_for_the_other_class_is_turned_round():
    team = Team()
    save(f.assign(prob_no=1 - f.pred)[["id", "prob_no"]] for f in team.frames())
    assert "1 minus prob_no" in team.comp.add("in").added[0].oof
    assert team.holds("a")


def test_two_opposed_columns_that_do_not_add_up_need_the_option():
    team, rng = Team(), np.random.default_rng(0)
    save(
        f.assign(other=-f.pred + 0.1 * rng.normal(size=len(f))).rename(columns={"pred": "z"})
        for f in team.frames()
    )
    assert "Pick the positive class with --column" in team.refusal("in")
    assert "No file has a column zz" in Team(folder="b").refusal(
        "b", oof=team.frames()[0], test=team.frames()[1], columns="zz"
    )
    team.comp.add("in", columns="z")
    assert team.holds("a")


@pytest.mark.parametrize("template", ["{}", "Status_{}", "pred {} v2", "P({})"])
def test_class_columns_are_matched_by_name_in_any_order(template):
    team = Team("multiclass")
    a, b, c = names = [template.format(name) for name in "abc"]
    oof, test = team.frames(names=names)
    save([oof[[c, "id", a, b]].assign(label=1), test[["id", b, c, a]]])
    assert team.comp.add("in").names == ["a"]
    assert team.holds("a")


def test_several_multiclass_models_in_one_file():
    team = Team("multiclass")
    first = team.frames(1, ["m1_0", "m1_1", "m1_2"])
    second = team.frames(2, ["m2_0", "m2_1", "m2_2"])
    save(a.merge(b) for a, b in zip(first, second, strict=True))
    assert team.comp.add("in").names == ["m1", "m2"]
    assert team.holds("m1", 1) and team.holds("m2", 2)


def test_class_probabilities_of_an_ordinal_task_give_the_mean_level():
    team, rng = Team("ordinal"), np.random.default_rng(0)
    oof, test = (rng.dirichlet(np.ones(4), rows) for rows in (300, 100))
    team.comp.add("a", oof=oof, test=test)
    stored = team.store.read(team.store.find("a"))
    np.testing.assert_allclose(stored.test[:, 0], test @ [3, 4, 5, 6])


@pytest.mark.parametrize(
    "strays",
    [
        lambda y, pred: {"y": y},
        lambda y, pred: {"truth": y, "weight": 1.5},
        lambda y, pred: {"y": np.where(y, "yes", "no"), "comment": "fine"},
        lambda y, pred: {"decided": (pred > 0.5).astype(int)},
        lambda y, pred: {"age": pred * 7.3, "height": pred + 1.1},
    ],
)
def test_stray_columns_are_not_models(strays):
    team = Team()
    oof, test = team.frames()
    save([oof.assign(**strays(team.folds.y, oof.pred)), test.assign(y=np.nan)])
    added = team.comp.add("in")
    assert (added.names, added.refused) == (["a"], {})
    assert team.holds("a")


def test_a_column_named_as_the_target_may_be_the_predictions():
    team = Team()
    oof, test = team.frames(names=["y"])
    save([oof.assign(y_true=team.folds.y), test])
    team.comp.add("in")
    assert team.holds("a")


@pytest.mark.parametrize(
    ("scale", "kind"),
    [(lambda p: p, "probability"), (logit, "score"), (lambda p: rankdata(p, axis=0), "rank")],
)
def test_the_kind_is_read_from_the_numbers(scale, kind):
    team = Team(members=3)
    oof, test = map(scale, team.model())
    added = team.comp.add("a", oof=oof, test=test)
    assert (added.added[0].kind, added.findings) == (kind, [])


def at(values, row, value):
    values = values.copy()
    values[row] = value
    return values


@pytest.mark.parametrize(
    ("kind", "spoil", "message"),
    [
        ("binary", lambda a: at(a, 4, np.nan), "missing (NaN) in 1 row (id 4)"),
        ("binary", lambda a: at(a, slice(60), np.nan), "findings.md#empty-fold"),
        ("regression", lambda a: at(a, 4, np.inf), "infinite or beyond 1e38 in 1 row (id 4)"),
        ("multiclass", lambda a: a[:, :2], "a model needs one for each of a, b, c"),
        ("multiclass", lambda a: a.argmax(axis=1), "one column for 3 classes"),
        ("binary", lambda a: np.where(a > 0.5, "yes", "no"), "findings.md#labels"),
        ("binary", lambda a: a.reshape(2, 2, 3, 25), "has the shape (2, 2, 3, 25)"),
        ("binary", lambda a: at(a.astype(object), 7, "oops"), "such as 'oops' in row 8"),
    ],
)
def test_bad_predictions_get_their_message(kind, spoil, message):
    team = Team(kind)
    oof, test = team.model()
    assert message in team.refusal("a", oof=spoil(oof), test=test)


def test_the_labels_are_not_predictions():
    team = Team()
    oof, test = team.frames()
    assert "equal the labels" in team.refusal("a", oof=team.folds.y, test=test)
    assert "has no predictions" in team.refusal(
        "a", oof=oof[["id"]].assign(y=team.folds.y), test=test
    )


def test_columns_named_as_in_the_sample_are_one_model():
    data = synthetic.dataset("multiclass")
    layout = replace(data.folds.layout, header=("id", "y_a", "y_b", "y_c"))
    team = Team("multiclass")
    team.store.set_folds(replace(data.folds, layout=layout))
    save(team.frames(names=layout.header[1:]))
    added = team.comp.add("in")
    assert added.names == ["a"] and not added.refused and team.holds("a")
