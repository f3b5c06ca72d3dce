"""Random competitions, from their files through init, record, add and combine to a submission.

Every row's predictions are known beforehand, so each answer is worked out without oofkit.
"""

import csv
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import accuracy_score, log_loss, root_mean_squared_error

import oofkit
from tests.submission.stores import cells

MISSING_LIKE = ["NA", "nan", "None", "null", "N/A"]
IDS = {
    "007": lambda n: f"{n:04}",
    "0013_01": lambda n: f"{n // 3:04}_{n % 3:02}",
    "12E3": lambda n: f"{n // 9}E{n % 9}",
    "20 digits": lambda n: str(10**19 + n),
    "NA": lambda n: MISSING_LIKE[n] if n < len(MISSING_LIKE) else f"N{n}",
    "timestamp": lambda n: str(pd.Timestamp("2011-01-20") + pd.Timedelta(hours=n)),
    "integer": lambda n: str(7 * n - 20),
}
LABELS = [
    ("0", "1", "10", "2"),
    ("-1", "1", "3", "12"),
    ("No", "Yes", "Maybe", "Ask again"),
    ("False", "True"),
    ("01", "02", "007", "1"),
    ("否", "是", "Zürich", "São Paulo"),
    ('a,"b"', "c;d", "e'f", "<g>"),
    ("NA", "EU", "None", "AS"),
]
METRICS = "logloss", "accuracy", "rmse"
WEIGHTS = {"own": 0.5, "with_ids": 0.3, "in_order": 0.2}


@dataclass
class Case:
    """``table``, ``truth`` and each of ``models`` have a row for every train and test row."""

    rng: np.random.Generator
    metric: str
    id: str
    target: str
    classes: list[str]
    table: pd.DataFrame
    truth: np.ndarray
    models: dict[str, np.ndarray]
    train: np.ndarray
    test: np.ndarray
    sample: np.ndarray

    @classmethod
    def draw(cls, rng, spell, metric):
        size = rng.integers(150, 300)
        labels = LABELS[rng.integers(len(LABELS))]
        classes = [] if metric == "rmse" else list(labels[: rng.integers(2, len(labels) + 1)])
        signal = 2 * rng.normal(size=(size, max(len(classes), 1)))
        latent, *blurred = signal + 0.7 * rng.normal(size=(4, *signal.shape))
        if classes:
            truth, models = latent.argmax(axis=1), [softmax(z, axis=1) for z in blurred]
        else:
            scale = 10.0 ** rng.integers(-3, 6)
            truth, models = scale * latent[:, 0], [scale * z for z in blurred]
        id, target = (str(rng.choice(n)) for n in (["id", "Row ID", "编号"], ["y", "Price (€)"]))
        table = pd.DataFrame(
            {
                id: [spell(int(n)) for n in rng.permutation(size)],
                "x": np.where(rng.random(size) < 0.1, np.nan, signal[:, 0]),
                "city": rng.choice(["Lima", "NA", "two\nlines", ""], size),
                target: np.array(classes)[truth] if classes else truth,
            }
        )
        train, test = np.split(np.arange(size), [int(size * rng.uniform(0.6, 0.8))])
        named = dict(zip(WEIGHTS, models, strict=True))
        parts = train, test, rng.permutation(test)
        return cls(rng, metric, id, target, classes, table, truth, named, *parts)

    @property
    def outputs(self):
        """The sample's columns of predictions, and where each is among a model's."""
        if self.metric == "logloss":
            return {f"{self.target}_{label}": at for at, label in enumerate(self.classes)}
        return {self.target: 0}

    def write(self, path, table):
        """With the columns in any order, in one of the ways that tools save a table."""
        table = table[self.rng.permutation(table.columns)]
        table.to_csv(
            path,
            index=False,
            lineterminator=self.rng.choice(["\n", "\r\n"]),
            encoding=self.rng.choice(["utf-8", "utf-8-sig"]),
            quoting=int(self.rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        )

    def start(self):
        Path("data").mkdir()
        filler = self.classes[0] if self.metric == "accuracy" else 0.5
        sample = self.table.loc[self.sample, [self.id]].assign(
            **dict.fromkeys(self.outputs, filler)
        )
        self.write("data/train.csv", self.table.loc[self.train])
        self.write("data/test.csv", self.table.loc[self.test].drop(columns=self.target))
        self.write("data/sample_submission.csv", sample)
        scheme = self.rng.choice(["kfold", "stratified"]) if self.classes else "kfold"
        folds = {"folds": int(self.rng.integers(2, 6)), "repeats": int(self.rng.integers(1, 3))}
        return oofkit.init("data", metric=self.metric, scheme=str(scheme), **folds)

    def in_class_order(self, comp, name):
        """A model's predictions as an array must have them: in the competition's class order."""
        task = comp.folds.task
        assert sorted(task.classes) == sorted(self.classes)
        return self.models[name][:, [self.classes.index(c) for c in task.classes] or [0]]

    def fill(self, comp):
        """One model from a loop, one from shuffled files with ids, and one from bare arrays."""
        own = self.in_class_order(comp, "own")
        with comp.record("own") as run:
            for fold in run:
                fold.save(own[self.train][fold.valid], own[self.test])
        Path("public").mkdir()
        frame = pd.DataFrame(self.models["with_ids"], columns=self.classes or ["pred"])
        frame[self.id] = self.table[self.id]
        for part, rows in ("oof", self.train), ("test", self.test):
            self.write(f"public/{part}_with_ids.csv", frame.loc[self.rng.permutation(rows)])
            np.save(f"public/{part}_in_order.npy", self.in_class_order(comp, "in_order")[rows])
        assert sorted(comp.add("public").names) == ["in_order", "with_ids"]

    def score(self, rows, pred):
        if self.metric == "logloss":
            return log_loss(self.truth[rows], pred, labels=range(len(self.classes)))
        if self.metric == "accuracy":
            return accuracy_score(self.truth[rows], pred.argmax(axis=1))
        return root_mean_squared_error(self.truth[rows], pred[:, 0])

    def submitted(self, comp, model):
        """What a grader would read, as a model's predictions, once the layout is as it must be."""
        path = comp.submission(model).path
        written, sample = cells(path), cells("data/sample_submission.csv")
        assert written.columns.tolist() == sample.columns.tolist()
        assert written[self.id].tolist() == self.table[self.id][self.sample].tolist()
        assert comp.check_submission(path).valid
        if self.metric == "accuracy":
            return np.eye(len(self.classes))[list(map(self.classes.index, written[self.target]))]
        return written[list(self.outputs)].to_numpy(float)


@pytest.fixture(params=[(kind, metric) for kind in IDS for metric in METRICS], ids="-".join)
def case(request):
    kind, metric = request.param
    return Case.draw(np.random.default_rng(request.param_index), IDS[kind], metric)


def test_every_row_keeps_its_id_its_label_and_its_predictions(case):
    comp = case.start()
    case.fill(comp)
    A, B = comp.matrices()
    for table, rows in (A, case.train), (B, case.test):
        assert list(map(str, table.index)) == case.table[case.id][rows].tolist()

    mean = sum(weight * case.models[name] for name, weight in WEIGHTS.items())
    blend = comp.combine(method="mean", weights=WEIGHTS, name="blend")
    written = case.submitted(comp, blend)
    if case.metric == "accuracy":  # a fitted threshold may move the close calls
        sure = mean[case.sample].max(axis=1) > 0.85
        assert sure.any()
        assert (written.argmax(axis=1) == mean[case.sample].argmax(axis=1))[sure].all()
    else:
        assert blend.score == pytest.approx(case.score(case.train, mean[case.train]), rel=1e-5)
        np.testing.assert_allclose(written, mean[case.sample], atol=1e-6 * abs(mean).max())

    ensemble = comp.combine()
    assert ensemble.excluded == {}
    written, sign = case.submitted(comp, ensemble), 1 if case.metric == "accuracy" else -1
    moved = np.roll(written, 1, axis=0)
    ours, chance, plain = (
        sign * case.score(case.sample, pred) for pred in (written, moved, mean[case.sample])
    )
    assert ours - chance > 0.6 * (plain - chance) > 0

    # A teammate who has only the Parquet files writes the same bytes.
    shutil.copytree("artifacts", "mate/artifacts", ignore=shutil.ignore_patterns("local"))
    theirs = oofkit.load("mate").submission(path="theirs.csv").path
    assert theirs.read_bytes() == Path("submission.csv").read_bytes()
