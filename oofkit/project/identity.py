"""Which column names the rows, and how the test rows line up with the sample's."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from oofkit import ids
from oofkit.arrays import Ints
from oofkit.errors import OofkitError, count, few
from oofkit.project import templates
from oofkit.project.inputs import Inputs
from oofkit.project.joining import HEAD, is_key, locate, without_point
from oofkit.tables import Table, column_key

SURELY_ID = ("id", "rowid", "编号", "序号")
_LIKE_ID = re.compile(r"(?i:(^|[\W_])(id|index|key|uuid)$|^id[\W_]|^.id$)|[a-z]I[dD]$|编号$")


@dataclass(frozen=True, eq=False, repr=False)
class Identity:
    """``spec`` names rows in the user's tables, and ``in_sample`` does so in the sample."""

    spec: str | None
    train: pa.Array
    test: pa.Array
    in_sample: str | None = None
    sample_row: Ints | None = None


def identify(inputs: Inputs, given: str | None) -> Identity:
    """``given`` is a column or a template, empty for none, or None to work it out."""
    train, test, sample = inputs.train, inputs.test, inputs.sample
    if sample is not None and sample.n_rows > test.n_rows and not sample.n_rows % test.n_rows:
        raise OofkitError(
            f"{sample.name} has {sample.n_rows // test.n_rows} rows for each row of {test.name}, "
            "and oofkit writes one. Give --sample none, and reshape the submission afterwards."
        )
    spec = _guess(inputs) if given is None else given or None
    # An id may be in one table alone, whose fellow then goes by row numbers.
    in_test = spec if test.has_ids(spec) and test is not sample else None
    in_train = spec if train.has_ids(spec) or not test.has_ids(spec) else None
    train_ids, test_ids = unique_ids(train, in_train), unique_ids(test, in_test)
    in_sample = None if sample is None else _sample_column(sample, test, spec)
    order: Ints | slice = slice(None)
    is_example = inputs.has_short_sample and sample is not None and sample.has_ids(in_test)
    if sample is not None and in_sample is not None and not is_example:
        listed = unique_ids(sample, in_sample)
        if in_test is not None:
            order = locate(test_ids, listed, f"Beside {test.name}, {sample.name}")
            listed = without_point(listed) if pa.types.is_integer(test_ids.type) else listed
        test_ids = listed if isinstance(order, slice) else listed.take(order)
    if sample is not None and (in_sample is None or in_test is None):
        _check_lengths(sample, test)
    if pa.types.is_integer(test_ids.type):
        train_ids = without_point(train_ids)
    train_ids, test_ids = ids.narrow(train_ids, test_ids)
    sample_row = None if isinstance(order, slice) else order
    return Identity(spec, train_ids, test_ids, in_sample, sample_row)


def unique_ids(table: Table, spec: str | None) -> pa.Array:
    found = table.ids(spec)
    if len(repeated := ids.repeated(found)):
        raise OofkitError(
            f"{table.name} has {count(len(repeated), 'duplicate id')} in {spec!r} "
            f"({few(repeated[:4].to_pylist())}). Delete the repeated rows, or name what tells rows "
            'apart with --id: a column, a template such as "{store}_{date}", or none.'
        )
    return found


def _guess(inputs: Inputs) -> str | None:
    train, test, sample = inputs.train, inputs.test, inputs.sample
    if sample is not None and sample is not test and len(sample.names) > 1:
        return _from_sample(inputs, sample)
    names = [name for name in train.names if test.find(name) and name not in train.unnamed]
    sure = [name for name in train.names if column_key(name) in SURELY_ID]
    if sure:
        return sure[0]
    likely = [name for name in names if _LIKE_ID.search(name)]
    if len(train.names) > 1 and names[:1] == train.names[:1] and _runs_on(inputs, names[0]):
        likely.append(names[0])
    return next((name for name in likely if is_key(train, name) and is_key(test, name)), None)


def _runs_on(inputs: Inputs, name: str) -> bool:
    """Whether a first column is what the sample lists, a short code, or a count of the rows."""
    if inputs.test is inputs.sample:
        return len(inputs.sample.names) > 1
    head = inputs.train.take(slice(HEAD))
    if head.holds_numbers(name):
        return bool((np.diff(head.numbers(name)) == 1).all())
    return not pc.any(pc.match_substring(head.text(name), " ")).as_py()


def _from_sample(inputs: Inputs, sample: Table) -> str | None:
    test = inputs.test
    if copied := templates.copied_columns(sample, test):
        return copied
    named = [test.require(name) for name in sample.names if test.find(name)]
    named = [name for name in named if not test.is_blank(name)]
    named.sort(key=lambda name: (name in test.unnamed, not _LIKE_ID.search(name)))
    keys = [name for name in named if is_key(sample, name)]
    listed = _first_key(sample)
    if keys and keys[0] not in test.unnamed:
        # A sample may give a column's name to ids that hold more than that column.
        cells = sample.text(keys[0])
        is_more = not pc.any(pc.equal(cells, test.take(slice(1)).text(keys[0])[0])).as_py()
        spec = (is_more and templates.spelling(test, cells)) or keys[0]
        return inputs.train.find(spec) or spec
    if named and named[0] not in test.unnamed and _LIKE_ID.search(named[0]):
        return named[0]  # its faults will be named
    if listed is None:
        return None
    found = templates.spelling(test, sample.text(listed))
    if found is None and not _counts_rows(sample.ids(listed)):
        found = next((name for name in test.names if column_key(name) in SURELY_ID), None)
        if found is None and not _is_ascending(sample.ids(listed)):
            raise OofkitError(
                f"No column of {test.name} gives the ids of {sample.name}, such as "
                f"{sample.text(listed)[0].as_py()!r}. Name them with --id, as a column or a "
                'template such as "{store}_{date}", or give --id none to go by row order.'
            )
    return found and (inputs.train.find(found) or found)


def _sample_column(sample: Table, test: Table, spec: str | None) -> str | None:
    if spec and (found := sample.find(spec)):
        return found
    if spec and sample.has_ids(spec):
        templates.check_separable(sample, spec)
        return spec
    if len(sample.names) == 1:  # the values alone, or ids whose values were left out
        is_ids = spec and test.has_ids(spec) and _same_ids(sample, test, spec)
        return sample.names[0] if is_ids else None
    return _first_key(sample)


def _same_ids(sample: Table, test: Table, spec: str) -> bool:
    name = sample.names[0]
    return is_key(sample, name) and not ids.mismatch(*ids.narrow(test.ids(spec), sample.ids(name)))


def _first_key(sample: Table) -> str | None:
    """The sample's id, going by its name, or else by its place. Fractions are predictions."""
    names = [name for name in sample.names if name not in sample.unnamed]
    likely = [name for name in sample.names if _LIKE_ID.search(name)] + names[:1] + sample.unnamed
    head = sample.take(slice(HEAD))
    for name in likely:
        is_value = head.holds_numbers(name) and bool(np.any(head.numbers(name) % 1 > 0))
        if not is_value and is_key(sample, name):
            return name
    return None


def _counts_rows(found: pa.Array) -> bool:
    return _is_ascending(found) and found[0].as_py() in (0, 1) and found[-1].as_py() <= len(found)


def _is_ascending(found: pa.Array) -> bool:
    return pa.types.is_integer(found.type) and isinstance(ids.sort_order(found), slice)


def _check_lengths(sample: Table, test: Table) -> None:
    if sample.n_rows != test.n_rows:
        raise OofkitError(
            f"{sample.name} has {count(sample.n_rows, 'row')} and {test.name} has "
            f"{test.n_rows:,}. They need one each for every test row: check --sample and --test."
        )
