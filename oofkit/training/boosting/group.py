"""The folds of one repeat, seed and target, which choose their rounds together."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from oofkit.arrays import Ints
from oofkit.training.boosting.lanes import Lanes
from oofkit.training.boosting.library import Library
from oofkit.training.boosting.stopping import inner_split
from oofkit.training.fold_model import Fit
from oofkit.training.plan import Part, Plan
from oofkit.training.recipe import Budget
from oofkit.training.shelf import Shelf


@dataclass
class Group(ABC):
    """``cut_short`` is set once the deadline has had a say in any fold's rounds."""

    plan: Plan
    library: Library
    shelf: Shelf
    lanes: Lanes
    advance: Callable[[float], None]
    cut_short: bool = False

    @abstractmethod
    def choose(self, parts: Sequence[Part], inner: bool, budget: Budget) -> dict[Part, int]:
        """Each fold's rounds: from the other folds' curves, or from a split of its own rows."""

    @abstractmethod
    def complete(self, rounds: Mapping[Part, int], budget: Budget) -> None:
        """Put each fold on the shelf, with that many rounds if time allows."""

    def prepare(self, part: Part, inner: bool) -> tuple[Fit, Library, Ints]:
        """A fit, its own copy of the estimator, and the rows that it may watch."""
        plan = self.plan
        train, watched = (
            inner_split(plan, part) if inner else (plan.train_rows(part), plan.valid_rows(part))
        )
        fit = Fit(plan, part, train, self.lanes.threads)
        return fit, type(self.library)(fit.estimator, fit.params), watched
