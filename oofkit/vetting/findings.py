"""What vetting can find. ``docs/findings.md`` has a section for each code."""

from dataclasses import dataclass
from enum import Enum, auto

from oofkit.errors import OofkitError

# Each code's likely cause, and its fix.
CODES = {
    "missing-rows": (
        "Rows were dropped or added before training, or the file is for other data.",
        "Predict every row once. If its id column only counts the rows, give --id none.",
    ),
    "swapped": (
        "The two files were saved or given under each other's names.",
        "Check which is which, and give them as `oofkit add OOF --test TEST`.",
    ),
    "constant": (
        "The array was never filled, or the model learned nothing.",
        "Check that the loop writes its predictions, and train again.",
    ),
    "duplicate": (
        "The same predictions were saved under two names.",
        "Remove one of them, or add the right file if it was meant to differ.",
    ),
    "labels": (
        "`predict` was called in place of `predict_proba`, or the predictions were rounded.",
        "Save probabilities, for the out-of-fold and the test rows alike.",
    ),
    "scale": (
        "The model was fitted to a transformed target, and the transform was not undone.",
        "Put the predictions back on the target's own scale, and add them again.",
    ),
    "wrong-class": (
        "The column is the other class's probability, or a score with its sign reversed.",
        "Save the positive class's column, or both columns named for their classes.",
    ),
    "class-order": (
        "The columns are in another order, as when numbers are sorted as text.",
        "Name each column for its class or target, and add the files again.",
    ),
    "empty-fold": (
        "The loop stopped early or skipped a fold, and left its rows as they started.",
        "Train the missing fold, and add the predictions again.",
    ),
    "odd-fold": (
        "One fold failed to train, or its rows were written in another order or scale.",
        "Train that fold again, and check how its predictions are put in place.",
    ),
    "oof-rows": (
        "The out-of-fold rows are shuffled, shifted, joined fold after fold, or swapped with "
        "the test rows.",
        "Save the id beside each prediction, and add the files again.",
    ),
    "test-rows": (
        "The test rows are shuffled or shifted, or hold another class's column.",
        "Save the id beside each prediction, and add the files again.",
    ),
    "test-scale": (
        "The folds' test predictions were summed and not divided, or only one of the two "
        "columns was transformed.",
        "Treat both columns alike, with the test column as the mean over folds.",
    ),
    "test-mismatch": (
        "The test column is from another model, or some of its rows or columns are out of place.",
        "Pair the out-of-fold file with the test file of the same run.",
    ),
    "in-sample": (
        "The model predicted rows that it was trained on, or a feature holds the label, as "
        "target encoding outside the folds does.",
        "Predict each row with a model that never saw its label.",
    ),
    "other-folds": (
        "Stacking across different folds leaks labels, so the ensemble's score is optimistic.",
        "Have it trained again on this store's folds, adopt its folds with `oofkit init DATA "
        "--folds-from FILE`, or add it with --other-folds.",
    ),
}


@dataclass(frozen=True)
class Finding:
    """A fault in one member. ``excludes`` says whether ``combine`` leaves the member out."""

    member: str
    code: str
    excludes: bool
    evidence: str
    cause: str
    fix: str
    anchor: str

    @classmethod
    def of(cls, member: str, code: str, excludes: bool, evidence: str) -> "Finding":
        return cls(member, code, excludes, evidence, *CODES[code], f"docs/findings.md#{code}")

    @property
    def reason(self) -> str:
        return f"{self.code}: {self.evidence}"


class FaultError(OofkitError):
    """A finding that keeps a file from being read as a model at all."""

    def __init__(self, code: str, evidence: str) -> None:
        self.code, self.evidence = code, evidence
        finding = Finding.of("", code, True, evidence)
        super().__init__(f"{evidence}. {finding.cause} {finding.fix} See {finding.anchor}")


class Weight(Enum):
    """How much a piece of evidence proves."""

    DOUBT = auto()  # worth a look, and no more
    LIKELY = auto()  # enough against a stranger's file, not against oofkit's own fold loop
    SURE = auto()


@dataclass(frozen=True)
class Suspicion:
    """What a check reports."""

    code: str
    weight: Weight
    evidence: str
