"""The presets' own models, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier, RandomForestRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import pairwise_distances

from oofkit.presets.forest import _Tree
from oofkit.presets.kernel_machine import KernelRegressor, _Expert
from oofkit.presets.linear import LinearClassifier
from oofkit.presets.neighbours import NeighboursClassifier
from oofkit.presets.network import NetworkClassifier

RNG = np.random.default_rng(0)
X, X_NEW = RNG.normal(size=(2, 400, 3)).astype(np.float32)


def test_a_compact_tree_predicts_as_scikit_learns():
    classes = (np.abs(X[:, 0]) * 3).astype(int)
    for tree in ExtraTreesClassifier(3, random_state=0).fit(X, classes).estimators_:
        assert np.allclose(_Tree.of(tree.tree_).predict(X_NEW), tree.predict_proba(X_NEW))
    for tree in RandomForestRegressor(3, random_state=0).fit(X, X[:, 0]).estimators_:
        assert np.allclose(_Tree.of(tree.tree_).predict(X)[:, 0], tree.predict(X))


def test_a_cell_is_kernel_ridge_regression():
    y = np.sin(X[:, :1] * 2)
    ours = _Expert.fit(X, y, np.full(len(X), 0.1)).predict(X_NEW)
    theirs = KernelRidge(alpha=0.1, kernel="precomputed")
    theirs.fit(np.exp(-pairwise_distances(X)), y - y.mean())
    expected = theirs.predict(np.exp(-pairwise_distances(X_NEW, X))) + y.mean()
    assert np.allclose(ours, expected, atol=2e-3)


def test_cells_lose_little_against_one_exact_solution():
    y, truth = (np.sin(2 * x[:, 0]) + x[:, 1] for x in (X, X_NEW))
    errors = [np.std(KernelRegressor(cell).fit(X, y).predict(X_NEW) - truth) for cell in (150, 400)]
    assert errors[0] < 1.5 * errors[1] < 0.3 * truth.std()


@pytest.mark.parametrize("kind", [LinearClassifier, NeighboursClassifier, NetworkClassifier])
def test_weights_move_the_probabilities(kind):
    y = np.arange(len(X)) % 2
    shares = kind().fit(X, y, sample_weight=1 + 3 * y).predict_proba(X_NEW)[:, 1]
    assert shares.mean() == pytest.approx(0.8, abs=0.07)
