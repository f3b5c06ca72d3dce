"""Making an ordinary artifact of a pair of foreign predictions."""

import numpy as np

from oofkit.arrays import Floats
from oofkit.errors import OofkitError, count
from oofkit.folds import Folds
from oofkit.sharing.naming import loose_key, words
from oofkit.sharing.options import Options
from oofkit.sharing.pairing import Pair
from oofkit.sharing.reading import Half, Origin
from oofkit.sharing.their_folds import names_folds
from oofkit.store import Artifact
from oofkit.store.artifact import FoldStatus
from oofkit.task import PredictionKind
from oofkit.vetting import FaultError
from oofkit.vetting.scales import looks_ranked


def build(pair: Pair, folds: Folds, status: FoldStatus, options: Options) -> Artifact:
    oof, test = _values(pair.oof), _values(pair.test)
    scored = oof if folds.validated.all() else oof[folds.validated]
    _check_filled(scored, pair)
    kind = options.kind or _kind(scored, test, folds)
    if kind == ("value" if folds.task.is_classification else "probability"):
        raise OofkitError(f"The predictions of a {folds.task.kind} task cannot be of kind {kind}.")
    files = {half.part: half.origin.label.split("/")[-1] for half in (pair.oof, pair.test)}
    meta = {"fold_status": status, "test_from": "unknown", "params": files}
    return Artifact.of(folds, oof, test, kind, **meta)


def fold_status(pair: Pair, fold_files: dict[Origin, FoldStatus]) -> tuple[FoldStatus, str]:
    """What the model's fold column says, or else a fold file beside it; and which of them."""
    if pair.oof.fold_status != "unknown":
        return pair.oof.fold_status, f"the fold column of {pair.oof.origin.label}"
    ours = pair.oof.origin.path
    for model in loose_key(words(ours.name)), ():
        for origin, status in fold_files.items():
            if origin.path.parent == ours.parent and _model_of(origin) == model:
                return status, origin.label
    return "unknown", ""


def _model_of(fold_file: Origin) -> tuple[str, ...]:
    name = loose_key(words(fold_file.path.name))
    return tuple(word for word in name if not names_folds((word,)) and word not in ("id", "ids"))


def _values(half: Half) -> Floats:
    if isinstance(half.block.values, OofkitError):
        raise half.block.values
    return half.block.values


def _check_filled(oof: Floats, pair: Pair) -> None:
    """A few NaN are refused as such when the artifact is made. A fold's worth has its own cause."""
    missing = int(np.isnan(oof[:, 0]).sum())
    if missing >= max(0.03 * len(oof), 5):
        evidence = f"{pair.oof.origin.label} is missing (NaN) in {count(missing, 'row')}"
        raise FaultError("empty-fold", evidence)


def _kind(oof: Floats, test: Floats, folds: Folds) -> PredictionKind:
    if not folds.task.is_classification:
        return "value"
    parts = [part for part in (oof, test) if len(part)]
    if folds.task.kind != "multiclass" and all(map(looks_ranked, parts)):
        return "rank"
    within_unit = all(part.min() >= -1e-6 and part.max() <= 1 + 1e-6 for part in parts)
    return "probability" if within_unit else "score"
