"""The rows of a competition with their labels and folds: what a team agrees on."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from oofkit import ids
from oofkit.arrays import Array, Floats, Ints, Mask
from oofkit.layout import Layout
from oofkit.task import Task

NEVER = -1  # the fold of a row that is never validated


@dataclass(frozen=True)
class Split:
    """One fit: the positions of its training and validation rows, ascending."""

    repeat: int
    fold: int
    train: Ints
    valid: Ints


@dataclass(frozen=True, eq=False)
class Folds:
    """The contents of the folds file. Every array follows ``train_ids`` or ``test_ids``.

    Attributes
    ----------
    task, layout, metric
        What is predicted, how it is submitted, and the name of a built-in default metric.
    scheme
        The name of the scheme, for people to read. The arrays alone define the splits.
    y
        Labels, shaped as :class:`~oofkit.task.Task` describes.
    fold
        ``(repeats, rows)``: the fold that validates each row, from 0, or ``NEVER``.
    trains_from
        Only for folds forward in time: the first fold that trains on each row, which is the
        number of folds where none does. Otherwise a fold trains on all that it does not validate.
    weight, group, side
        Sample weights, groups as integer codes, and columns for a user's own metric.
    sample_row
        Where each test row stands in the sample submission, if not in the same order.
    """

    task: Task
    layout: Layout
    metric: str
    scheme: str
    train_ids: pa.Array
    test_ids: pa.Array
    y: Array
    fold: Ints
    trains_from: Ints | None = None
    weight: Floats | None = None
    group: Ints | None = None
    side: Mapping[str, Array] = field(default_factory=dict)
    sample_row: Ints | None = None

    def __repr__(self) -> str:
        return f"<Folds: {self.scheme}, {self.n_train:,} train rows, {self.n_test:,} test rows>"

    @property
    def n_train(self) -> int:
        return len(self.train_ids)

    @property
    def n_test(self) -> int:
        return len(self.test_ids)

    @property
    def n_repeats(self) -> int:
        return len(self.fold)

    @cached_property
    def n_folds(self) -> int:
        """The number of folds in each repeat."""
        return int(self.fold.max()) + 1

    @property
    def is_forward(self) -> bool:
        """Whether each fold trains on the past only."""
        return self.trains_from is not None

    @property
    def is_holdout(self) -> bool:
        return self.n_folds == 1

    @cached_property
    def validated(self) -> Mask:
        """The rows that get an out-of-fold prediction, which are the same in every repeat."""
        mask: Mask = self.fold[0] != NEVER
        return mask

    @cached_property
    def train_order(self) -> Ints | slice:
        """The index that sorts train rows by id."""
        return ids.sort_order(self.train_ids)

    @cached_property
    def test_order(self) -> Ints | slice:
        return ids.sort_order(self.test_ids)

    @cached_property
    def splits(self) -> list[Split]:
        """Every fit that a base model needs, repeat after repeat."""
        return [
            Split(repeat, k, *map(np.flatnonzero, self.roles(repeat, k)))
            for repeat in range(self.n_repeats)
            for k in range(self.n_folds)
        ]

    def roles(self, repeat: int, k: int) -> tuple[Mask, Mask]:
        """The rows that a fold trains on, and those that it validates."""
        valid = self.fold[repeat] == k
        return (~valid if self.trains_from is None else self.trains_from <= k), valid

    def reordered(self, train: Ints | slice, test: Ints | slice) -> Self:
        """The same folds with the rows in another order, as :func:`oofkit.ids.locate` gives."""
        if isinstance(train, slice) and isinstance(test, slice):
            return self
        sample_row = np.arange(self.n_test) if self.sample_row is None else self.sample_row
        return replace(
            self,
            train_ids=self.train_ids.take(np.arange(self.n_train)[train]),
            test_ids=self.test_ids.take(np.arange(self.n_test)[test]),
            y=self.y[train],
            fold=self.fold[:, train],
            trains_from=None if self.trains_from is None else self.trains_from[train],
            weight=None if self.weight is None else self.weight[train],
            group=None if self.group is None else self.group[train],
            side={name: column[train] for name, column in self.side.items()},
            sample_row=sample_row[test],
        )
