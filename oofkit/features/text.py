"""Free text as numbers."""

from collections.abc import Hashable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import Ridge

from oofkit.arrays import Floats
from oofkit.features.frames import (
    Transformer,
    categories,
    extended,
    few_outcomes,
    inner_folds,
    some_rows,
)

# Words, and the single characters of Chinese and Japanese, which are written without spaces.
_TOKEN = r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+"
_MOST_ROWS = 50_000  # that the n-grams' weights are learnt from
_TOPICS = 8


def text_columns(X: pd.DataFrame) -> list[Hashable]:
    """The columns whose values are mostly different from each other and run to several words."""
    sample = X.iloc[some_rows(len(X), 1000)]
    values = {name: sample[name].dropna().astype(str) for name in categories(X)}
    return [
        name
        for name, text in values.items()
        if text.nunique() > max(20, len(text) / 3)
        and text.astype(object).str.count(_TOKEN).mean() >= 3
    ]


class NGrams(Transformer):
    """Replace text by its length, its topics, and a cross-fitted linear model of its n-grams."""

    def __init__(self, columns: Sequence[Hashable] = ()) -> None:
        self.columns = columns

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any) -> pd.DataFrame:
        Y = few_outcomes(y, 16)
        self.models_ = {name: _TextModel() for name in self.columns}
        return self._extended(X, {n: m.fit_transform(X[n], Y) for n, m in self.models_.items()})

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return self._extended(X, {n: m.transform(X[n]) for n, m in self.models_.items()})

    def _extended(self, X: pd.DataFrame, blocks: dict[Hashable, Floats]) -> pd.DataFrame:
        new = {f"{n}_text{i}": v for n, block in blocks.items() for i, v in enumerate(block.T)}
        return extended(X, new, list(blocks))


class _TextModel:
    def fit_transform(self, column: pd.Series, Y: Floats) -> Floats:
        counts, lengths = _count(column)
        rows = some_rows(len(Y), _MOST_ROWS)
        # An n-gram in a single row cannot carry anything over to another.
        common = np.flatnonzero(counts[rows].getnnz(axis=0) > 1)
        self.used = np.union1d(common, np.arange(_TOPICS + 1))
        self.idf = TfidfTransformer(sublinear_tf=True).fit(counts[rows][:, self.used])
        terms = self.idf.transform(counts[:, self.used])
        with np.errstate(invalid="ignore"):  # a fold's text may all be the same
            self.topics = TruncatedSVD(_TOPICS, n_iter=2, random_state=0).fit(terms[rows])
        self.ridge = _ridge(terms[rows], Y[rows])
        guess = self.ridge.predict(terms).reshape(Y.shape)
        fold = inner_folds(len(rows), 5)
        for k in np.unique(fold):
            train, held = rows[fold != k], rows[fold == k]
            guess[held] = _ridge(terms[train], Y[train]).predict(terms[held]).reshape(len(held), -1)
        return np.column_stack([lengths, self.topics.transform(terms), guess])

    def transform(self, column: pd.Series) -> Floats:
        counts, lengths = _count(column)
        terms = self.idf.transform(counts[:, self.used])
        return np.column_stack([lengths, self.topics.transform(terms), self.ridge.predict(terms)])


def _count(column: pd.Series) -> tuple[sparse.csr_matrix, Floats]:
    """Word and word-pair counts, and lengths. Each different text is read once."""
    codes, found = pd.factorize(column)
    texts = [*map(str, found), ""]  # missing has the code -1
    vectorizer = HashingVectorizer(
        token_pattern=_TOKEN, ngram_range=(1, 2), alternate_sign=False, norm=None
    )
    return vectorizer.transform(texts)[codes], np.array([len(t) for t in texts], float)[codes]


def _ridge(terms: sparse.csr_matrix, Y: Floats) -> Ridge:
    return Ridge(alpha=2.0, solver="lsqr", tol=1e-3).fit(terms, Y)
