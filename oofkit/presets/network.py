"""Scikit-learn's neural network, trained for as long as it gains and then annealed."""

from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor

from oofkit.arrays import Array, Floats, Ints
from oofkit.presets.learner import Learner, Probabilistic, Regressor, output_of

_PATIENCE = 6  # stages without a gain
_ANNEALING = (0.3, 0.1, 0.02)  # shares of the learning rate


class _Network(Learner):
    """Trains in stages until held-out rows stop gaining, or for about ``steps`` batches. It then
    goes back to the best stage and anneals on all rows, so that none is wasted."""

    def __init__(
        self,
        layers: tuple[int, ...] = (128, 128),
        learning_rate: float = 0.003,
        alpha: float = 0.01,
        steps: int = 3000,
        random_state: int | None = 0,
    ) -> None:
        self.layers = layers
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.steps = steps
        self.random_state = random_state

    def _fit(self, X: Floats, y: Array, weight: Floats) -> None:
        train, held = self._inner_split(y, 0.1, self.random_state)
        batch = int(np.clip(len(train) // 40, 32, 256))
        stage = int(np.clip(len(train) // batch // 2, 15, max(15, self.steps // 30)))
        rng = np.random.default_rng(self.random_state)
        classes = {"classes": np.arange(self.n_classes_)} if self.n_classes_ else {}

        def advance(model: Any, rows: Ints, steps: int) -> None:
            order = _draw(rng, rows, weight, steps * batch)
            model.partial_fit(X[order], y[order], **classes)

        model = self._model(batch)
        advance(model, train, stage)
        # A running average of the weights shows progress that single steps are too noisy to.
        average, self.model_ = deepcopy(model), deepcopy(model)
        best_loss, best_steps = np.inf, 0
        for steps in range(2 * stage, self.steps * 3 // 4 + 2 * stage, stage):
            advance(model, train, stage)
            _follow(average, model)
            loss = self._loss(output_of(average, X[held]), y[held], weight[held])
            if loss < best_loss:
                best_loss, best_steps, self.model_ = loss, steps, deepcopy(model)
                _follow(self.model_, average, 1.0)
            elif steps - best_steps >= max(_PATIENCE * stage, best_steps / 2):
                break
        for share in _ANNEALING:
            # Scikit-learn has no public way to change Adam's rate between calls.
            self.model_._optimizer.learning_rate_init = self.learning_rate * share
            advance(self.model_, np.arange(len(y)), max(best_steps // 9, 8))

    def _model(self, batch: int) -> Any:
        kind = MLPClassifier if self.n_classes_ else MLPRegressor
        return kind(
            hidden_layer_sizes=tuple(self.layers),
            alpha=self.alpha,
            batch_size=batch,
            beta_2=0.99,
            shuffle=False,
            learning_rate_init=self.learning_rate,
            random_state=self.random_state,
        )

    def _output(self, X: Floats) -> Floats:
        return output_of(self.model_, X)


def _follow(average: Any, model: Any, share: float = 0.3) -> None:
    ours, theirs = (net.coefs_ + net.intercepts_ for net in (average, model))
    for mean, latest in zip(ours, theirs, strict=True):
        mean += share * (latest - mean)


def _draw(rng: np.random.Generator, rows: Ints, weight: Floats, size: int) -> Ints:
    """Rows in random order, each about as often as its weight says."""
    edges = np.cumsum(weight[rows])
    evenly = (np.arange(size) + rng.random(size)) * (edges[-1] / size)
    return rng.permutation(rows[np.searchsorted(edges, evenly).clip(max=len(rows) - 1)])


class NetworkClassifier(_Network, Probabilistic):
    pass


class NetworkRegressor(_Network, Regressor):
    pass
