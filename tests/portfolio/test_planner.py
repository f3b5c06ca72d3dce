from pathlib import Path

import pytest

from oofkit import OofkitError, metrics
from oofkit.portfolio.candidates import Trial, read_candidates, trial_named
from oofkit.portfolio.planner import Planner
from oofkit.presets.design import Problem
from tests import synthetic


@pytest.fixture
def problem():
    data = synthetic.dataset(rows=5000)
    return Problem(data, metrics.get("auc", data.folds.task))


@pytest.fixture
def planner(problem):
    return Planner(read_candidates(None, problem), problem)


def begun(planner, trials, usual=5):
    for _ in range(trials):
        planner.begin(planner.choose(usual, 100))
    return list(planner.shares)[-trials:]


def test_the_first_trials_are_of_different_kinds(planner):
    assert len({trial.preset for trial in begun(planner, 4)}) >= 3


def test_no_trial_is_made_twice_and_each_is_known_again_by_its_name(planner):
    trials = begun(planner, 80)
    assert len({trial.name for trial in trials}) == 80
    assert [trial_named(trial.name, planner.candidates) for trial in trials] == trials


@pytest.mark.parametrize("winner", ["lgbm", "mlp"])
def test_time_goes_to_the_kind_that_carries_the_ensemble(planner, winner):
    planner.weigh({trial.name: float(trial.preset == winner) for trial in begun(planner, 8)}, {})
    assert [trial.preset for trial in begun(planner, 4)].count(winner) >= 3


def test_more_time_buys_more_effort(problem):
    def first(usual):
        return Planner(read_candidates(None, problem), problem).choose(usual, 1000)

    assert first(100).effort > first(1).effort


def test_nothing_is_begun_that_cannot_end(planner):
    assert planner.choose(5, 0.01) is None


def test_a_first_booster_is_begun_though_only_part_of_it_fits(planner):
    booster = planner.quickest()
    whole = planner.costs.seconds(booster)
    parts = [planner.part_of_a_booster(whole * share) for share in (0.1, 0.5, 2)]
    assert parts == [None, booster, None]
    planner.begin(booster)
    assert planner.part_of_a_booster(whole / 2) is None


def test_a_measured_time_corrects_the_guess(planner):
    trial = Trial(planner.candidates[0])
    planner.costs.observe(trial, 123.0)
    assert planner.costs.seconds(trial) == pytest.approx(123)


def test_a_view_with_nothing_to_work_on_gives_no_second_copy(planner):
    names = {candidate.name for candidate in planner.candidates}
    assert "lgbm_arithmetic" in names
    assert not {"lgbm_screened", "lgbm_log"} & names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[candidates]\nmine = { preset = 'lgmb' }", r"lgmb.*lgbm"),
        ("[candidates]\nmine = { preset = 'lgbm', views = ['count'] }", r"count.*counts"),
        ("[candidates]\nmine = { preset = 'lgbm', promis = 1 }", r"candidates\.mine\.promis"),
        ("[candidates]\n'a/b' = { preset = 'lgbm' }", "not a name"),
        ("[variations.lgbm]\nnum_leaves = []", "empty list"),
        ("[candidates", "Cannot use the candidates"),
    ],
)
def test_a_faulty_list_is_refused(problem, text, message):
    Path("own.toml").write_text(text)
    with pytest.raises(OofkitError, match=message):
        read_candidates(Path("own.toml"), problem)
