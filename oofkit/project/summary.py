"""What ``init`` decided."""

from dataclasses import dataclass, field

from oofkit.display import Block, Command, Result, Table
from oofkit.errors import count, few
from oofkit.folds import Folds
from oofkit.layout import Layout


@dataclass(frozen=True, repr=False)
class Summary(Result):
    """The competition as it was understood, with a remark wherever it could be otherwise."""

    files: dict[str, str]
    id: str | None
    target: tuple[str, ...]
    task: str
    classes: tuple[str, ...]
    metric: str
    features: list[str]
    train_only: list[str]
    n_train: int
    n_test: int
    scheme: str
    n_folds: int
    n_repeats: int
    layout: Layout
    store: str
    remarks: list[str]
    splits: str = field(repr=False)

    def blocks(self) -> list[Block]:
        sizes = {"train": self.n_train, "test": self.n_test}
        rows = [
            (role, f"{name}, {count(sizes[role], 'row')}" if role in sizes else name)
            for role, name in self.files.items()
        ]
        rows += [
            ("id", self.id or "none: rows go by their order"),
            ("target", few(self.target, 8)),
            ("task", self.task + (f": {few(self.classes, 8)}" if self.classes else "")),
            ("metric", self.metric),
            ("features", self._features()),
            ("folds", self.splits),
            ("submission", f"{few(self.layout.header, 6)}: {self._form()}"),
        ]
        step = "oofkit train lgbm" if self.features else "oofkit add PREDICTIONS"
        return [Table((), rows), *self.remarks, f"The store is {self.store}. Next:", Command(step)]

    def without_next_step(self) -> str:
        return repr(self).rsplit("\n\n", 2)[0]

    def _features(self) -> str:
        unused = f"; not {few(self.train_only, 6)}, which test lacks" if self.train_only else ""
        return f"{len(self.features):,}{unused}" if self.features else "none"

    def _form(self) -> str:
        layout = self.layout
        if layout.form == "top-k":
            return f"the top {layout.k} classes"
        if layout.form == "probabilities" and self.task == "binary" and len(layout.outputs) == 1:
            return f"the probability of {layout.outputs[0]}"
        return layout.form + (f", written {few(layout.spelling)}" if layout.spelling else "")


def in_words(folds: Folds, basis: str = "") -> str:
    """The scheme, as in ``stratified-group, 5 folds by product``."""
    size = count(folds.n_folds, "fold")
    if folds.is_holdout:
        size = count(int(folds.validated.sum()), "row")
    repeats = f", {folds.n_repeats} times" if folds.n_repeats > 1 else ""
    return f"{folds.scheme}, {size}{f' by {basis}' if basis else ''}{repeats}"
