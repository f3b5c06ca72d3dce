"""Writing a table as plain CSV, quoted only where it must be."""

from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from oofkit import files, threads

_CELLS_AT_ONCE = 250_000


def write_csv(path: Path, table: pa.Table, *, has_header: bool = True) -> None:
    """Write the whole file or none of it. A name that ends in ``.gz`` gets it compressed.

    Arrow's own writer quotes every header and all text, which some graders do not undo, and it
    formats numbers on one thread.
    """
    batches = table.to_batches(max(1, _CELLS_AT_ONCE // table.num_columns))
    if has_header:
        batches.insert(
            0, pa.record_batch([[name] for name in table.column_names], table.column_names)
        )
    compression = "gzip" if path.suffix.lower() == ".gz" else None
    step = 2 * threads.budget()  # the text of the whole file is never in memory
    with files.replacing(path) as draft, pa.output_stream(draft.open("wb"), compression) as file:
        for start in range(0, len(batches), step):
            for text in threads.each(_lines, batches[start : start + step]):
                file.write(text)


def _lines(batch: pa.RecordBatch) -> pa.Buffer:
    *cells, last = map(_as_cells, batch.columns)
    lines = pc.binary_join_element_wise(*cells, pc.binary_join_element_wise(last, "", "\n"), ",")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_buffer()


def _as_cells(column: pa.Array) -> pa.Array:
    text = column.cast(pa.string())
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return text
    special = pc.match_substring_regex(text, '[",\r\n]')
    if not pc.any(special).as_py():
        return text
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(text, '"', '""'), '"', "")
    return pc.if_else(special, quoted, text)
