"""A small real competition, from the data that scikit-learn ships."""

import os
from dataclasses import dataclass
from pathlib import Path

from oofkit.competition.opening import init
from oofkit.display import Block, Result
from oofkit.errors import OofkitError
from oofkit.files import replacing, write_text
from oofkit.portfolio import Finished

_GUIDE = """\
# oofkit's demo

Handwritten digits of 8 x 8 pixels, from the UCI Machine Learning Repository (E. Alpaydin and
C. Kaynak, 1998), as scikit-learn ships them. The metric is log loss.

    data/                      the competition, laid out as Kaggle would
    oofkit.toml                what `oofkit init` made of it
    artifacts/folds.parquet    the folds that every model uses
    artifacts/models/          each model's out-of-fold and test predictions
    submission.csv             the ensemble's submission
    report.html                open this in a browser

In this folder, try:

    oofkit list
    oofkit train knn svm
    oofkit combine
    oofkit run --time-limit 60
"""


@dataclass(frozen=True, repr=False)
class Demo(Result):
    folder: Path
    run: Finished

    def blocks(self) -> list[Block]:
        return [
            *self.run.ensemble.blocks()[:-2],
            f"The submission and all other files are in {self.folder}. Open report.html there in "
            "a browser, and see README.md for what to try next.",
        ]


def demo(folder: str | os.PathLike[str] = "oofkit-demo") -> Demo:
    """Run a competition on handwritten digits in ``folder``, offline, and write its report."""
    root = Path(folder)
    guide = root / "README.md"
    is_ours = guide.is_file() and guide.read_bytes().startswith(b"# oofkit's demo")
    if not is_ours and root.exists() and (root.is_file() or any(root.iterdir())):
        raise OofkitError(f"{root} is already in use. Name a new folder: `oofkit demo FOLDER`.")
    if not is_ours:
        write_text(guide, _GUIDE)
    _write_digits(root / "data")
    comp = init(root / "data", path=root, metric="logloss")
    finished = comp.run(path=root / "submission.csv")
    comp.report(root / "report.html")
    return Demo(root, finished)


def _write_digits(data: Path) -> None:
    from sklearn.datasets import load_digits

    table = load_digits(as_frame=True).frame.astype(int).rename(columns={"target": "digit"})
    table = table.rename_axis("id")
    is_test = table.index % 4 == 0
    parts = {
        "train": table[~is_test],
        "test": table[is_test].drop(columns="digit"),
        "sample_submission": table[is_test][[]].assign(**{f"digit_{d}": 0.1 for d in range(10)}),
    }
    for name, part in parts.items():
        with replacing(data / f"{name}.csv") as draft:
            part.to_csv(draft)
