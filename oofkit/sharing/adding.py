"""Taking in files: read, pair, store, and then vet among the models that are already here."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from oofkit import threads
from oofkit.errors import OofkitError, few
from oofkit.metrics import Metric, evaluate, score_of
from oofkit.progress import track
from oofkit.sharing.added import Added, Model, listed
from oofkit.sharing.building import build, fold_status
from oofkit.sharing.checking import vet_newcomers
from oofkit.sharing.gathering import Item, gather
from oofkit.sharing.options import Home, Options
from oofkit.sharing.pairing import Pair, file_key, pair_up
from oofkit.sharing.reading import Half, Haul, folds_in
from oofkit.sharing.remote import without_hash
from oofkit.store import Artifact, Entry, Store
from oofkit.store.artifact import FoldStatus
from oofkit.store.names import check_name, safe_name
from oofkit.vetting import FaultError, Finding


@dataclass(frozen=True, eq=False)
class _Offer:
    """A model that may go in, and in words where each part of it comes from."""

    name: str
    make: Callable[[], Artifact]
    oof: str
    test: str


def add(items: list[Item], store: Store, home: Home, metric: Metric, options: Options) -> Added:
    """Store every sound model among some files. With none, raise the reasons."""
    if options.name is not None:
        check_name(options.name)
    stated = _stated_folds(home, options)
    haul, artifacts = gather(items, home, options)
    pairs, unpaired = pair_up(haul.halves, options.name)
    _check_options(haul, pairs, stated, options)
    offers = [_of_pair(pair, haul, stated, home, options) for pair in pairs]
    for origin, artifact in artifacts.items():
        name = safe_name(without_hash(origin.path.name, artifact.meta.hash).partition("@")[0])
        name = options.name if options.name and len(artifacts) + len(pairs) == 1 else name
        offers.append(_Offer(name, partial(artifact.with_meta), origin.label, origin.label))
    refused = {origin.label: error for origin, error in haul.refused.items()}
    skipped = {origin.label: reason for origin, reason in haul.skipped.items()}
    skipped |= {origin.label: f"folds: {status}" for origin, status in haul.folds.items()}
    _explain_unpaired(unpaired, haul, refused, skipped)
    return _store(offers, store, metric, options, refused, skipped)


def _stated_folds(home: Home, options: Options) -> FoldStatus | None:
    """``folds`` is a file or an array, unless it names a column of the OOF files."""
    given = options.folds
    is_column = isinstance(given, str) and not Path(given).suffix and not Path(given).exists()
    return None if given is None or is_column else folds_in(given, home, options)


def _check_options(
    haul: Haul, pairs: list[Pair], stated: FoldStatus | None, options: Options
) -> None:
    """An option that changed nothing was probably misspelled."""
    unknown = pairs and all(pair.oof.fold_status == "unknown" for pair in pairs)
    if options.folds is not None and stated is None and unknown:
        raise OofkitError(f"There is no file or column of folds {options.folds!r}. Check the name.")
    if options.columns and haul.halves and not any(half.block.chosen for half in haul.halves):
        raise OofkitError(f"No file has a column {few(options.columns)}. Check the spelling.")


def _of_pair(
    pair: Pair, haul: Haul, stated: FoldStatus | None, home: Home, options: Options
) -> _Offer:
    def make() -> Artifact:
        status, source = (stated, "--folds") if stated else fold_status(pair, haul.folds)
        if status == "different" and not options.other_folds:
            raise FaultError("other-folds", f"{source} shows other folds than ours")
        return build(pair, home.folds, status, options)

    return _Offer(pair.name, make, _described(pair.oof), _described(pair.test))


def _described(half: Half) -> str:
    """Where a file holds several models, their names say which column each was."""
    column = f" [{half.block.how}]" if half.alone and half.block.how != "0" else ""
    return f"{half.origin.label}{column} {'by id' if half.by_id else 'in row order'}"


def _explain_unpaired(
    halves: list[Half], haul: Haul, refused: dict[str, OofkitError], skipped: dict[str, str]
) -> None:
    failed = {file_key(origin): origin.label for origin in haul.refused}
    for half in halves:
        label = half.origin.label + ("" if half.alone else f" [{half.block.name}]")
        if partner := failed.get(file_key(half.origin)):
            skipped[half.origin.label] = f"its partner {partner} was refused"
            continue
        lacking, fix = ("test", "") if half.part == "oof" else ("out-of-fold", _AVERAGE)
        refused[label] = OofkitError(
            f"{label} has no {lacking} predictions that match it by name. Give a pair as "
            f"`oofkit add OOF --test TEST`, with --column where they hold several.{fix}"
        )


_AVERAGE = " Submissions alone can be blended with `oofkit average`."


def _store(
    offers: list[_Offer],
    store: Store,
    metric: Metric,
    options: Options,
    refused: dict[str, OofkitError],
    skipped: dict[str, str],
) -> Added:
    listing = store.scan()
    with track("Scoring", len(offers)) as advance:
        made = threads.each(partial(_finished, metric, options, advance), offers)
    new: dict[str, tuple[_Offer, Artifact]] = {}
    present = {}
    for offer, artifact in zip(offers, made, strict=True):
        if isinstance(artifact, OofkitError):
            refused[offer.name] = artifact
        elif entry := listing.by_hash.get(artifact.meta.hash):
            present[offer.name] = entry.name
        elif (first := new.setdefault(artifact.meta.hash, (offer, artifact))[0]) is not offer:
            evidence = f"the predictions of {offer.name} equal those of {first.name}"
            refused[offer.name] = FaultError("duplicate", evidence)
    if not new and not present:
        raise _nothing(refused, skipped)
    entries = _adopt(store, list(new.values()))
    arrivals = list(zip(entries, (artifact for _, artifact in new.values()), strict=True))
    findings, blind = vet_newcomers(store, listing, arrivals)
    findings += [
        Finding.of(name, error.code, True, error.evidence)
        for name, error in refused.items()
        if isinstance(error, FaultError)
    ]
    models = [Model.of(e, o.oof, o.test) for e, (o, _) in zip(entries, new.values(), strict=True)]
    reasons = {name: str(error) for name, error in refused.items()}
    return Added(metric.name, models, present, reasons, skipped, findings, blind)


def _finished(
    metric: Metric, options: Options, advance: Callable[[float], None], offer: _Offer
) -> Artifact | OofkitError:
    """Scored by us: a score that came with a file is only a claim, except an ensemble's."""
    try:
        made = offer.make()
        parts = made.folds, made.oof, made.meta.kind
        stored = made.meta.score
        score = (
            score_of(metric, stored, lambda: parts)
            if made.meta.is_ensemble
            else evaluate(metric, *parts)
        )
        tags = tuple(dict.fromkeys((*made.meta.tags, *options.tag)))
        return made.with_meta(score=score, tags=tags, author=options.author or made.meta.author)
    except OofkitError as error:
        return error
    finally:
        advance(1)


def _adopt(store: Store, new: list[tuple[_Offer, Artifact]]) -> list[Entry]:
    with track("Writing", len(new)) as advance:

        def adopt(pair: tuple[_Offer, Artifact]) -> Entry:
            entry = store.adopt(pair[0].name, pair[1])
            advance(1)
            return entry

        return threads.each(adopt, new)


def _nothing(refused: dict[str, OofkitError], skipped: dict[str, str]) -> OofkitError:
    if len(refused) == 1:
        return next(iter(refused.values()))
    if not refused:
        seen = few((f"{name} ({reason})" for name, reason in skipped.items()), 8) or "no files"
        return OofkitError(
            f"Found no predictions, only {seen}. Give CSV, Parquet, .npy or .npz files, or name a "
            "pair with `oofkit add OOF --test TEST`."
        )
    reasons = {name: str(error) for name, error in refused.items()}
    return OofkitError(listed("Nothing was added", reasons)[0])
