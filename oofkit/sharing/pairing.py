"""Matching out-of-fold predictions with the test predictions of the same model, by their names."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from oofkit.sharing.naming import Key, loose_key, model_name, strict_key, words
from oofkit.sharing.reading import Half, Origin
from oofkit.store.names import name_key, safe_name


@dataclass(frozen=True, eq=False)
class Pair:
    name: str
    oof: Half
    test: Half


def pair_up(halves: list[Half], name: str | None) -> tuple[list[Pair], list[Half]]:
    """The models, and the halves that are left over. A match counts only if it is the only one."""
    found: list[tuple[Half, Half]] = []
    left = halves
    for key in _KEYS:
        groups: dict[Hashable, list[Half]] = defaultdict(list)
        for half in left:
            groups[key(half)].append(half)
        matched = [sorted(group, key=lambda half: half.part) for group in groups.values()]
        found += [(g[0], g[1]) for g in matched if [half.part for half in g] == ["oof", "test"]]
        used = {half for pair in found for half in pair}
        left = [half for half in left if half not in used]
    found += _alone_in_folder(halves, left)
    used = {half for pair in found for half in pair}
    place = {half: at for at, half in enumerate(halves)}
    found.sort(key=lambda pair: place[pair[0]])
    return _named(found, name), [half for half in left if half not in used]


def file_key(origin: Origin) -> Key:
    return () if origin.part else loose_key(words(str(origin.path)))


def _strict(half: Half) -> Key:
    return () if half.origin.part else strict_key(words(str(half.origin.path)), half.part)


def _column(half: Half) -> Key:
    return () if half.alone else loose_key(words(half.block.name))


def _spelled(half: Half) -> str:
    return "" if half.alone else half.block.name


def _model(half: Half) -> Key:
    return loose_key(words(half.origin.path.name)) if half.alone else _column(half)


def _without_scores(key: Key) -> Key:
    return tuple(word for word in key if "." not in word and word not in ("lb", "score"))


# From the strictest reading of two names to the loosest.
_KEYS: tuple[Callable[[Half], Hashable], ...] = (
    lambda half: (half.origin, _spelled(half)),
    lambda half: (_strict(half), half.origin.suffix, _spelled(half)),
    lambda half: (_strict(half), _spelled(half)),
    lambda half: (file_key(half.origin), _column(half)),
    lambda half: (file_key(half.origin), loose_key(words(half.block.name))),
    lambda half: (_without_scores(file_key(half.origin)), _column(half)),
    # One wide file of OOF columns, and a submission named after each; or each part in a folder.
    lambda half: (half.origin.path.parent, _model(half) or half),
    lambda half: _model(half) or half,
)


def _alone_in_folder(halves: list[Half], left: list[Half]) -> list[tuple[Half, Half]]:
    """``oof_lgb.csv`` and ``submission.csv``, where a folder has nothing else."""
    sizes = Counter(half.origin.path.parent for half in halves)
    by_folder = defaultdict(list)
    for half in sorted(left, key=lambda half: half.part):
        by_folder[half.origin.path.parent].append(half)
    return [
        (group[0], group[1])
        for folder, group in by_folder.items()
        if sizes[folder] == 2
        and [half.part for half in group] == ["oof", "test"]
        and not all(map(_model, group))
    ]


def _named(found: list[tuple[Half, Half]], given: str | None) -> list[Pair]:
    if given is not None and len(found) == 1:
        return [Pair(given, *found[0])]
    names = [_names(*pair) for pair in found]
    uses = Counter(name_key(short) for short, _ in names)
    pairs = [
        Pair(short if uses[name_key(short)] == 1 else long, *pair)
        for (short, long), pair in zip(names, found, strict=True)
    ]
    return [replace(pair, name=safe_name(_joined(given or "", pair.name))) for pair in pairs]


def _names(oof: Half, test: Half) -> tuple[str, str]:
    """A model's name, and a longer one for when another model would have that too."""
    ours, theirs = oof.origin.path, test.origin.path
    file = model_name(ours.name, theirs.name if ours != theirs else "")
    file = file or (model_name(theirs.name, "") if oof.alone else "")
    folders = (model_name(folder, "") for folder in reversed(ours.parent.parts))
    folder = next(filter(None, folders), "")
    if oof.alone:
        return file or folder, _joined(folder, file)
    column = model_name(oof.block.name, test.block.name) or oof.block.name
    short = _joined(file, column) if column.isdecimal() else column
    return short, _joined(file or folder, column)


def _joined(*names: str) -> str:
    return "_".join(filter(None, names))
