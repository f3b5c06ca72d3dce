"""Each fault is found in the member that has it, under its own code, and in no other."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logit
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

from oofkit.vetting import CODES, panel
from tests.vetting.library import (
    data_of,
    excluded,
    features,
    findings,
    fold_loop,
    learners,
    library,
    predict,
)

ALL = ["binary", "multiclass", "regression"]
CLASSES = ALL[:2]


def mixed(values):
    return np.random.default_rng(0).permutation(values)


def in_fold(folds, oof, values):
    return np.where(folds.fold[0][:, None] == 2, values, oof)


def labels(folds):
    return np.eye(3)[folds.y] if folds.task.kind == "multiclass" else folds.y[:, None] * 1.0


FAULTS = {
    "oof shuffled": (ALL, "oof-rows", lambda f, a, b: (mixed(a), b)),
    "oof shifted": (ALL, "oof-rows", lambda f, a, b: (np.roll(a, 1, axis=0), b)),
    "fold after fold": (ALL, "oof-rows", lambda f, a, b: (a[np.argsort(f.fold[0])], b)),
    "test shuffled": (ALL, "test-rows", lambda f, a, b: (a, mixed(b))),
    "test half shuffled": (
        ALL,
        "test-mismatch",
        lambda f, a, b: (a, np.r_[b[:500], mixed(b[500:])]),
    ),
    "the label": (ALL, "in-sample", lambda f, a, b: (labels(f), b)),
    "half the label": (ALL, "in-sample", lambda f, a, b: ((a + labels(f)) / 2, b)),
    "wrong class": (["binary"], "wrong-class", lambda f, a, b: (1 - a, 1 - b)),
    "wrong class in test": (["binary"], "test-rows", lambda f, a, b: (a, 1 - b)),
    "class order": (["multiclass"], "class-order", lambda f, a, b: (a[:, ::-1], b[:, ::-1])),
    "decided": (CLASSES, "labels", lambda f, a, b: (a.round(), b.round())),
    "decided in test": (CLASSES, "labels", lambda f, a, b: (a, b.round())),
    "other units": (["regression"], "scale", lambda f, a, b: (a + 30, b + 30)),
    "summed": (ALL, "test-scale", lambda f, a, b: (a, 5 * b)),
    "logit in oof": (["binary"], "test-scale", lambda f, a, b: (logit(a.clip(0.01, 0.99)), b)),
    "test ranked": (["regression"], "test-scale", lambda f, a, b: (a, rankdata(b, axis=0))),
    "empty fold": (ALL, "empty-fold", lambda f, a, b: (in_fold(f, a, 0), b)),
    "fold shuffled": (ALL, "odd-fold", lambda f, a, b: (in_fold(f, a, mixed(a)), b)),
    "constant": (ALL, "constant", lambda f, a, b: (0 * a + 0.3, 0 * b + 0.3)),
    "test never filled": (ALL, "constant", lambda f, a, b: (a, 0 * b)),
}


@pytest.mark.parametrize(
    ("kind", "fault"), [(kind, fault) for fault, (kinds, *_) in FAULTS.items() for kind in kinds]
)
def test_a_fault_is_found(kind, fault):
    folds, members = data_of(kind).folds, library(kind)
    _, code, spoil = FAULTS[fault]
    assert excluded(folds, members | {"extra": spoil(folds, *members["extra"])}) == {"extra": code}


@pytest.mark.parametrize("kind", ALL)
def test_models_that_predict_their_own_training_rows_do_not_hide_each_other(kind):
    data = data_of(kind)
    tables = features(data.X), features(data.X_test)
    forest = learners(kind)["forest"]
    leaky = {
        f"leaky{seed}": predict(data, type(forest)(30, random_state=seed), slice(None), *tables)
        for seed in range(3)
    }
    assert excluded(data.folds, library(kind) | leaky) == dict.fromkeys(leaky, "in-sample")


@pytest.mark.parametrize("kind", ALL)
def test_witnesses_with_shuffled_test_rows_do_not_hide_a_leak(kind):
    data, members = data_of(kind), dict(library(kind))
    for name in "forest", "extra":
        members[name] = members[name][0], mixed(members[name][1])
    model = clone(learners(kind)["extra"]).set_params(min_samples_leaf=2, n_estimators=30)
    members["leaky"] = predict(data, model, slice(None), features(data.X), features(data.X_test))
    expected = {"forest": "test-rows", "extra": "test-rows", "leaky": "in-sample"}
    assert excluded(data.folds, members) == expected


def test_a_row_among_its_own_neighbours_is_found():
    data = data_of("binary", rows=6000)
    honest = {name: fold_loop(data, learners("binary")[name]) for name in ("linear", "stumps")}
    tables = features(data.X), features(data.X_test)
    leaky = predict(data, KNeighborsClassifier(8), slice(None), *tables)
    (finding,) = findings(data.folds, honest | {"leaky": leaky})
    assert (finding.member, finding.code) == ("leaky", "in-sample")
    assert "never gets less than 0.125" in finding.evidence


def test_a_share_of_the_label_is_found_in_a_model_that_never_says_zero():
    data = data_of("binary", rows=6000)
    honest = {name: fold_loop(data, learners("binary")[name]) for name in ("linear", "stumps")}
    oof, test = (0.01 + 0.98 * part for part in fold_loop(data, KNeighborsClassifier(8)))
    assert excluded(data.folds, honest | {"timid": (oof, test)}) == {}
    leaky = 0.95 * oof + 0.05 * data.folds.y[:, None]
    assert excluded(data.folds, honest | {"timid": (leaky, test)}) == {"timid": "in-sample"}


def test_a_floor_that_only_the_sample_keeps_is_no_leak(monkeypatch):
    monkeypatch.setattr(panel, "_MEMBER_CELLS", (5000, 5000))
    data = data_of("binary", rows=6000)
    honest = {name: fold_loop(data, learners("binary")[name]) for name in ("linear", "stumps")}
    oof, test = (0.01 + 0.98 * part for part in fold_loop(data, KNeighborsClassifier(8)))
    oof = 0.95 * oof + 0.05 * data.folds.y[:, None]
    assert excluded(data.folds, honest | {"lucky": (oof, test)}) == {"lucky": "in-sample"}
    sampled = panel._thinned(np.arange(6000)[data.folds.train_order], 5000)
    unseen = np.setdiff1d(np.arange(6000), sampled)[:5]
    oof[unseen, 0] = 1 - data.folds.y[unseen]
    assert excluded(data.folds, honest | {"lucky": (oof, test)}) == {}


def test_a_test_column_from_another_model_is_found():
    members = dict(library("regression"))
    members["crowd"] = members["crowd"][0], members.pop("stumps")[1]
    assert excluded(data_of("regression").folds, members) == {"crowd": "test-mismatch"}


def test_a_log_scale_is_named():
    data = data_of("regression")
    folds = replace(data.folds, y=np.exp(data.folds.y / 3 + 5))
    oof, test = (part / 3 + 5 for part in library("regression")["linear"])
    (finding,) = findings(folds, {"log": (oof, test), "undone": (np.exp(oof), np.exp(test))})
    assert (finding.member, finding.code) == ("log", "scale") and "a log" in finding.evidence


def test_of_two_copies_the_strangers_is_left_out():
    members = library("binary")
    twice = members | {"copy": members["forest"]}
    assert excluded(data_of("binary").folds, twice, own=["forest"]) == {"copy": "duplicate"}


def test_two_models_that_disagree_are_both_doubted_unless_one_is_ours():
    folds, members = data_of("binary").folds, library("binary")
    pair = {"a": members["linear"], "b": (members["crowd"][0], mixed(members["crowd"][1]))}
    assert [(f.code, f.excludes) for f in findings(folds, pair)] == [("test-rows", False)] * 2
    assert excluded(folds, pair, own=["a"]) == {"b": "test-rows"}


def test_several_faults_are_found_at_once_whatever_the_order():
    folds, members = data_of("binary").folds, dict(library("binary"))
    planted = {"forest": "oof shuffled", "extra": "summed", "stumps": "test shuffled"}
    for name, fault in planted.items():
        members[name] = FAULTS[fault][2](folds, *members[name])
    assert excluded(folds, members) == {name: FAULTS[fault][1] for name, fault in planted.items()}
    assert findings(folds, members) == findings(folds, dict(reversed(members.items())))


def test_every_code_has_its_anchor_in_the_docs():
    page = (Path(__file__).parents[2] / "docs" / "findings.md").read_text(encoding="utf-8")
    assert set(CODES) <= set(re.findall(r"^#+ (.+)$", page, re.MULTILINE))
