"""The trees of any boosting library in one layout, and their predictions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from oofkit.arrays import Array, Floats, Ints, Mask
from oofkit.kernel import kernel
from oofkit.training.matrix import Matrix

_BLOCK = 4096  # rows whose positions stay in the fastest cache
_DENSE_CELLS = 2**23
_U: Any = np.uint64
_ONE = _U(1)


class Forest(NamedTuple):
    """Arrays with an item for each tree, split, leaf or word, tree after tree.

    A row goes left if its value is at most the threshold. Where a split has words, it goes left
    if the bit of its category is set in them. A child is a split's position in its tree, or the
    bitwise complement of a leaf's.
    """

    n_splits: Ints
    n_leaves: Ints
    output: Ints
    feature: Ints
    threshold: Floats
    left: Ints
    right: Ints
    missing_left: Mask
    n_words: Ints
    gain: Floats
    leaf: Floats
    words: Array

    @classmethod
    def of(cls, **arrays: Any) -> "Forest":
        """With fixed types, so that the kernel is compiled once."""
        types = {"missing_left": np.bool_, "gain": np.float32, "words": np.uint32}
        types |= {"threshold": np.float64, "leaf": np.float64}
        return cls(*(np.array(arrays[name], types.get(name, np.int32)) for name in cls._fields))

    @classmethod
    def joined(cls, forests: Sequence["Forest"]) -> "Forest":
        return cls(*map(np.concatenate, zip(*forests, strict=True)))

    def first(self, trees: int) -> "Forest":
        splits, leaves = int(self.n_splits[:trees].sum()), int(self.n_leaves[:trees].sum())
        ends = [trees] * 3 + [splits] * 7 + [leaves, int(self.n_words[:splits].sum())]
        return Forest(*(array[:end] for array, end in zip(self, ends, strict=True)))

    def is_sound(self, width: int, outputs: int) -> bool:
        """Whether the kernel, which checks no index, may be given arrays that came from a file."""
        if len({len(a) for a in self[:3]}) > 1 or {len(a) for a in self[3:10]} != {
            self.n_splits.sum()
        }:
            return False
        if (self.n_splits < 0).any() or (self.n_leaves <= self.n_splits).any():
            return False
        splits, leaves = (np.repeat(sizes, self.n_splits) for sizes in self[:2])
        own = np.arange(len(splits)) - np.repeat(
            np.cumsum(self.n_splits) - self.n_splits, self.n_splits
        )
        children = np.stack([self.left, self.right])
        return bool(
            (len(self.leaf), len(self.words)) == (self.n_leaves.sum(), self.n_words.sum())
            and np.where(
                children < 0, ~children < leaves, (own < children) & (children < splits)
            ).all()
            and ((self.feature >= 0) & (self.feature < width) & (self.n_words >= 0)).all()
            and ((self.output >= 0) & (self.output < outputs)).all()
        )

    def add(self, X: Matrix, margin: Floats, absent: float) -> None:
        """Add each tree's values to ``margin``, which is ``(outputs, rows)``.

        ``absent`` is the value of what a sparse matrix leaves out.
        """
        if not sparse.issparse(X):
            cells = np.ascontiguousarray(X.T).reshape(-1)
            cells.flags.writeable = False  # pandas' arrays are, and each kind is compiled anew
            _walk(cells, margin, *self)
            return
        used, feature = np.unique(self.feature, return_inverse=True)
        narrow, X = self._replace(feature=feature.astype(np.int32)), X[:, used]
        step = max(1, _DENSE_CELLS // max(1, len(used)))
        for start in range(0, X.shape[0], step):
            cells, part = X[start : start + step].tocoo(), margin[:, start : start + step].copy()
            block = np.full(cells.shape, absent, X.dtype, order="F")
            block[cells.row, cells.col] = cells.data
            narrow.add(block, part, absent)
            margin[:, start : start + step] = part


@kernel
def _walk(
    X: Floats,
    margin: Floats,
    n_splits: Ints,
    n_leaves: Ints,
    output: Ints,
    feature: Ints,
    threshold: Floats,
    left: Ints,
    right: Ints,
    missing_left: Mask,
    n_words: Ints,
    _gain: Floats,
    leaf: Floats,
    words: Array,
) -> None:
    """Send a block of rows down a tree together, parting their positions at each split.

    Walking row by row mispredicts a branch at every other split, and this has none to predict.
    Positions are unsigned, so that indexing needs no check for negative ones.
    """
    rows, word_ends = margin.shape[1], np.cumsum(n_words)
    order = np.empty(2 * _BLOCK, np.uint16)  # two halves, which take turns as source and target
    todo = np.empty((n_leaves.max() + 2 if len(n_leaves) else 1, 3), np.int64)
    for first in range(0, rows, _BLOCK):
        size, splits, leaves = min(_BLOCK, rows - first), 0, 0
        for tree in range(len(n_splits)):
            for i in range(size):
                order[i] = i
            sums, depth = margin[output[tree], first:], 1
            todo[0, 0], todo[0, 1], todo[0, 2] = 0 if n_splits[tree] else -1, 0, size
            while depth:
                depth -= 1
                node, begin, end = todo[depth, 0], todo[depth, 1], todo[depth, 2]
                if node < 0:
                    value = margin.dtype.type(leaf[leaves + ~node])
                    for i in range(_U(begin), _U(end)):
                        sums[order[i]] += value
                elif begin < end:
                    node += splits
                    start = (begin + _BLOCK) % (2 * _BLOCK)
                    span = (
                        _U(np.int64(feature[node]) * rows + first),
                        _U(begin),
                        _U(end),
                        _U(start),
                    )
                    if n_words[node]:
                        bits = (_U(word_ends[node] - n_words[node]), 32 * n_words[node])
                        middle = _by_category(X, order, span, missing_left[node], words, bits)
                    else:
                        middle = _by_value(X, order, span, missing_left[node], threshold[node])
                    todo[depth, 0], todo[depth, 1], todo[depth, 2] = left[node], start, middle
                    todo[depth + 1, 0], todo[depth + 1, 1] = right[node], middle
                    todo[depth + 1, 2] = start + end - begin
                    depth += 2
            splits, leaves = splits + n_splits[tree], leaves + n_leaves[tree]


@kernel
def _by_value(X: Floats, order: Ints, span: Any, missing_left: bool, limit: float) -> Any:
    """Each row is written at both ends of the target, and the end where it belongs moves on."""
    column, begin, end, low = span
    high = low + end - begin - _ONE
    if missing_left:
        for i in range(begin, end):
            row = order[i]
            stays = _U(X[column + row] > limit)
            order[low] = order[high] = row
            low, high = low + _ONE - stays, high - stays
    else:
        for i in range(begin, end):
            row = order[i]
            goes = _U(X[column + row] <= limit)
            order[low] = order[high] = row
            low, high = low + goes, high + goes - _ONE
    return np.int64(low)


@kernel
def _by_category(
    X: Floats, order: Ints, span: Any, missing_left: bool, words: Array, bits: Any
) -> Any:
    (column, begin, end, low), (at, size) = span, bits
    high = low + end - begin - _ONE
    for i in range(begin, end):
        row = order[i]
        x = X[column + row]
        known = (x >= 0) & (x < size)
        code = _U(np.int64(x if known else 0.0))
        goes = (_U(words[at + (code >> _U(5))]) >> (code & _U(31))) & _U(known)
        goes |= _U((x != x) & missing_left)
        order[low] = order[high] = row
        low, high = low + goes, high + goes - _ONE
    return np.int64(low)
