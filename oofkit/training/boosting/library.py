"""What training needs from a boosting library."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from oofkit.arrays import Array, Floats
from oofkit.training.boosting.encoding import Encoder
from oofkit.training.boosting.forest import Forest
from oofkit.training.boosting.links import Link
from oofkit.training.fold_model import Fit
from oofkit.training.matrix import Matrix

# The libraries' names for the metrics that oofkit computes itself.
METRICS = {
    "auc": "auc",
    "average_precision": "average_precision",
    **dict.fromkeys(("logloss", "binary_logloss", "mlogloss", "multi_logloss"), "logloss"),
    **dict.fromkeys(("error", "binary_error", "merror", "multi_error"), "accuracy"),
    **dict.fromkeys(("l2", "mse", "mean_squared_error"), "mse"),
    **dict.fromkeys(("rmse", "l2_root", "root_mean_squared_error"), "rmse"),
    **dict.fromkeys(("l1", "mae", "mean_absolute_error"), "mae"),
}


@dataclass(frozen=True, eq=False)
class Watched:
    """The rows that a library's own early stopping scores."""

    X: Matrix
    y: Array
    weight: Floats | None
    margin: Floats | None


class Engine(Protocol):
    """A booster on the fast path. Margins are ``(outputs, rows)``."""

    link: Link
    leaves: int
    least_rounds: int  # between restarts

    def step(self) -> None:
        """Boost for one round."""

    def harvest(self) -> Forest:
        """The trees that are new since the last call."""

    def intercept(self, forest: Forest) -> Floats:
        """What the first trees are added to, where no margin was given."""

    def train_margin(self) -> Floats:
        """The sums for the training rows. The booster is of no use after this."""

    def restart(self, margin: Floats | None, rounds: int) -> None:
        """Begin a new booster from a margin, with a seed that depends on the rounds so far."""


class Library(ABC):
    """One estimator with its fit parameters, read in the terms of its library."""

    single: ClassVar[bool] = False  # whether it works in single precision
    absent: ClassVar[float] = 0.0  # what it reads where a sparse matrix has nothing

    def __init__(self, estimator: Any, fit_params: Mapping[str, Any]) -> None:
        self.estimator, self.fit_params = estimator, fit_params
        self.params: dict[str, Any] = estimator.get_params()

    rounds: int
    patience: int | None = None  # where the estimator itself asks for early stopping
    metric: Any = None  # where it names one
    can_stop = True
    on_cpu = True

    def check(self) -> None:  # noqa: B027
        """Refuse what the library would silently ignore."""

    def is_plain(self, n_classes: int) -> bool:
        """Whether the fast path can honour every parameter."""
        return False

    def engine(self, fit: Fit, X: Matrix, encoder: Encoder) -> Engine:
        raise NotImplementedError

    def table(self, X: Matrix, encoder: Encoder) -> Matrix:
        """Features as the estimator's own ``fit`` and ``predict`` should get them."""
        return encoder.encode(X)

    @abstractmethod
    def fit(self, fit: Fit, encoder: Encoder, **options: Any) -> list[float]:
        """Fit the estimator itself, and give the loss of the watched rows after each round.

        The options are ``rounds``, ``margin``, ``watched``, ``patience`` and ``is_late``, a
        function that ends boosting once it gives True.
        """

    @abstractmethod
    def predict(self, X: Matrix, rounds: int | None, raw: bool) -> Any:
        """Probabilities or values from the first rounds, or with ``raw`` their sums."""

    def gives_sums(self) -> bool:
        """Whether its predictions are sums even for classes, as under a custom objective."""
        return False

    @abstractmethod
    def fitted_rounds(self) -> int: ...


def in_fit_terms(curve: list[float], greater_is_better: bool) -> list[float]:
    return [-value if greater_is_better else value for value in curve]
