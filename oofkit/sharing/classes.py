"""Grouping a table's columns into models that have a column for each class or target."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from oofkit.folds import Folds
from oofkit.sharing.naming import WORD
from oofkit.tables import column_key, id_columns
from oofkit.task import Task

_WORDS = 24  # a class is looked for among this many words of a name


def by_name(names: Sequence[str], folds: Folds) -> dict[str, list[str]]:
    """For each model, its columns in our order: those whose names differ only in the class.

    A model is called by what is left of the names: ``lgb`` for ``lgb_cat`` and ``lgb_dog``.
    """
    task = folds.task
    outputs = task.outputs if task.width > 1 else task.classes
    places = {column_key(output): at for at, output in enumerate(outputs)}
    if task.class_values is not None and outputs == task.classes:
        places |= {str(value): at for at, value in enumerate(task.class_values.tolist())}
    keys = id_columns(folds.layout.id, folds.layout.header)
    submitted = [name for name in folds.layout.header if name not in keys]
    sample = {
        column_key(name): outputs.index(output)
        for name, output in zip(submitted, folds.layout.outputs, strict=False)
        if output in outputs and len(submitted) == len(outputs)
    }
    as_sample = _complete(names, sample, len(outputs))
    taken = {name for columns in as_sample.values() for name in columns}
    return as_sample | _complete([n for n in names if n not in taken], places, len(outputs))


def by_number(names: Sequence[str], task: Task) -> dict[str, list[str]]:
    """As :func:`by_name`, for columns that count the classes from 0, or else from 1."""
    width = task.width if task.width > 1 else len(task.classes)
    counted = ({str(at + first): at for at in range(width)} for first in (0, 1))
    return next(filter(None, (_complete(names, places, width) for places in counted)), {})


def _complete(names: Sequence[str], places: dict[str, int], width: int) -> dict[str, list[str]]:
    found: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for name in names if places else ():
        for start, end in _stretches(name):
            at = places.get(column_key(name[start:end]))
            if at is not None:
                found[name[:start], name[end:]].setdefault(at, name)
    models, taken = {}, set[str]()
    # In `m1_0`, the class is more likely the last number than the first.
    for (before, after), columns in sorted(found.items(), key=lambda item: len(item[0][1])):
        if len(columns) == width and taken.isdisjoint(columns.values()):
            model = f"{before.rstrip(' _.-')}_{after.lstrip(' _.-')}".strip("_")
            models[model] = [columns[at] for at in range(width)]
            taken.update(columns.values())
    return models


def _stretches(name: str) -> Iterator[tuple[int, int]]:
    """Every run of whole words, with any signs around it, as in ``>50K`` and ``-1``."""
    spans = [match.span() for match in WORD.finditer(name)][-_WORDS:]
    starts = {0, *(start for start, _ in spans)}
    starts |= {at + 1 for at, letter in enumerate(name) if letter in "_ "}
    ends = {len(name), *(end for _, end in spans)}
    for start in sorted(starts)[-2 * _WORDS :]:
        yield from ((start, end) for end in sorted(ends) if end > start)
