import json

import numpy as np
import pytest
from sklearn.metrics import root_mean_squared_error as rmse

from oofkit import OofkitError
from oofkit.store import Artifact
from tests import synthetic
from tests.submission.stores import competition, dataset


def test_the_difference_fold_by_fold_and_the_blend():
    data = dataset("regression", rows=2000)
    comp, y, fold = competition(data, members=4), data.folds.y, data.folds.fold[0]
    a, b = (comp.store.read(comp.store.find(name)).oof[:, 0] for name in ("m0", "m3"))
    result = comp.compare("m0", "m3")
    assert result.difference.difference == pytest.approx(rmse(y, b) - rmse(y, a))
    assert result.difference.clear
    leads = [rmse(y[rows], b[rows]) - rmse(y[rows], a[rows]) for rows in fold == np.c_[:5]]
    assert [each.difference for each in result.folds] == pytest.approx(leads)
    assert result.correlation == pytest.approx(np.corrcoef(a - y, b - y)[0, 1])
    assert len(comp.store.scan().entries) == 4
    combined = comp.combine(["m0", "m3"])
    assert result.blend.score == pytest.approx(combined.score, rel=1e-4)
    assert result.blend.weights == pytest.approx(combined.weights, abs=1e-3)
    assert repr(result).startswith("m0 is clearly better than m3: by 0.")
    assert repr(comp.compare("m3", "m0")).startswith("m3 is clearly worse than m0: by 0.")


@pytest.mark.parametrize(
    ("kind", "scheme"),
    list(
        zip(synthetic.TASKS, ["time", "holdout", "group", "repeated", "time", "kfold"], strict=True)
    ),
)
def test_every_task_and_scheme(kind, scheme):
    comp = competition(dataset(kind, scheme=scheme), members=2)
    result, back = comp.compare("m0", "m1"), comp.compare("m1", "m0")
    assert result.difference.low == pytest.approx(-back.difference.high)
    assert abs(result.difference.difference) == pytest.approx(np.ptp(list(result.scores.values())))
    assert max(map(len, repr(result).splitlines())) <= 80


def test_equals_are_within_the_noise():
    data = dataset()
    comp = competition(data, members=1)
    comp.store.save("twin", synthetic.member(data, noise=0.8, seed=0))
    comp.store.save("peer", synthetic.member(data, noise=0.8, seed=1))
    assert repr(comp.compare("m0", "twin")).startswith("m0 scores exactly as well as twin.")
    assert "within the noise" in " ".join(repr(comp.compare("m0", "peer")).split())


def test_a_fault_is_named():
    data = dataset()
    comp, good = competition(data, members=1), synthetic.member(data)
    comp.store.save(
        "leak", Artifact.of(data.folds, data.folds.y[:, None] * 1.0, good.test, "probability")
    )
    assert "leak has a fault, so the scores may mislead" in repr(comp.compare("leak", "m0"))


def test_the_command(cli):
    comp = competition(dataset(), members=2)
    said = json.loads(cli("compare", "m0", "M1", "--metric", "logloss", "--json").stdout)
    assert (said["b"], said["metric"], len(said["folds"])) == ("m1", "logloss", 5)
    assert "Unknown model 'm7'" in cli("compare", "m0", "m7").stderr
    with pytest.raises(OofkitError, match=r"Both are m0\. Name two different models"):
        comp.compare("m0", "M0")
