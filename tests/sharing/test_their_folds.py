"""A stranger's folds are ours by whatever numbers, or unknown, or refused."""

import numpy as np
import pandas as pd
import pytest

from tests.sharing.team import Team, save, shuffled

RENUMBERED = np.array([3, 5, 1, 2, 4])


def statuses(added):
    return [model.folds for model in added.added]


@pytest.mark.parametrize("column", ["fold", "kfold", "Fold ID"])
@pytest.mark.parametrize("spell", [int, float, "fold_{}".format])
def test_a_fold_column_is_compared_whatever_the_numbering(column, spell):
    team = Team()
    oof, test = team.frames()
    theirs = [spell(fold) for fold in RENUMBERED[team.folds.fold[0]]]
    save([shuffled(oof.assign(**{column: theirs})), test])
    assert statuses(team.comp.add("in")) == ["verified"]
    assert team.holds("a")


@pytest.mark.parametrize(
    "change",
    [
        lambda fold: np.roll(fold, 1),
        lambda fold: np.minimum(fold, 3),
        lambda fold: fold + 5 * (np.arange(len(fold)) % 2),
        lambda fold: np.r_[(fold[0] + 1) % 5, fold[1:]],
    ],
    ids=["others", "merged", "split", "one row"],
)
def test_other_folds_are_refused_unless_asked_for_and_then_stay_marked(change):
    team = Team()
    oof, test = team.frames()
    save([oof.assign(fold=change(team.folds.fold[0])), test])
    message = team.refusal("in")
    assert "other folds" in message and "--other-folds" in message
    assert statuses(team.comp.add("in", other_folds=True)) == ["different"]
    assert [(f.code, f.excludes) for f in team.comp.check().findings] == [("other-folds", False)]


@pytest.mark.parametrize("scheme", ["repeated", "holdout", "time"])
def test_any_scheme_can_be_verified(scheme):
    team = Team(scheme=scheme)
    oof, test = team.frames()
    save([oof.assign(fold=team.folds.fold[-1]).dropna(), test])
    assert statuses(team.comp.add("in")) == ["verified"]


def test_folds_may_be_given_as_a_file_an_array_or_a_column():
    team = Team()
    fold = RENUMBERED[team.folds.fold[0]]
    shuffled(pd.DataFrame({"id": range(300), "cv": fold})).to_csv("theirs.csv", index=False)
    for seed, folds in enumerate(["theirs.csv", fold, team.store.folds_path, "part_no"]):
        oof, test = team.frames(seed)
        added = team.comp.add(f"m{seed}", oof=oof.assign(part_no=fold), test=test, folds=folds)
        assert statuses(added) == ["verified"]
    oof, test = team.model()
    assert "--folds shows other folds" in team.refusal(
        "a", oof=oof, test=test, folds=np.roll(fold, 1)
    )


def test_a_fold_file_speaks_for_the_models_beside_it_only():
    team = Team()
    save(team.frames(1), "in/one/oof_a.csv", "in/one/test_a.csv")
    save(team.frames(2), "in/one/oof_b.csv", "in/one/test_b.csv")
    save(team.frames(3), "in/two/oof_5fold_c.csv", "in/two/test_5fold_c.csv")
    np.save("in/one/cv_id.npy", team.folds.fold[0])
    np.save("in/one/folds_b.npy", np.roll(team.folds.fold[0], 1))
    added = team.comp.add("in")
    assert {m.name: m.folds for m in added.added} == {"a": "verified", "5fold_c": "unknown"}
    assert "one/folds_b.npy shows other folds" in added.refused["b"]
