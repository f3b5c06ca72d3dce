"""Damage files at random, and report each that is neither refused clearly nor read as it says.

Run as ``python -m tests.sharing.mutations FIRST_SEED COUNT`` in an empty folder. It caps its own
memory and time, which is why it is a process of its own.
"""

import faulthandler
import io
import json
import shutil
import sys
import traceback
import zipfile
import zlib
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from oofkit import OofkitError
from oofkit.store import Store
from tests import synthetic
from tests.sharing.team import Team, save

SECONDS, EXTRA_BYTES = 30, 2 * 2**30
ODD_VALUES = [
    None,
    -1,
    1e308,
    10**30,
    "",
    "../x",
    "\x1b[2J",
    [],
    {},
    [[1]],
    {"a": 1},
    True,
    "é" * 9999,
]
ODD_CELLS = ["", "nan", "inf", "1e999", "-0", "0x10", "1,5", '"', "9" * 400, "=A1", "\0", "١٢"]
FORMS = ["artifact", "metadata", "table", "folds", "csv", "cells", "parquet", "npy", "npz", "zip"]


def damaged(content, rng):
    content = bytearray(content)
    # Half of the damage goes to the ends, where formats keep their structure.
    ends = [rng.integers(len(content)), rng.integers(130), len(content) - 1 - rng.integers(900)]
    at, size = int(rng.choice(ends, p=[0.5, 0.2, 0.3])) % len(content), int(rng.integers(1, 40))
    match rng.integers(6):
        case 0:
            content[at] ^= 1 << rng.integers(8)
        case 1:
            del content[at:]
        case 2:
            del content[at : at + size]
        case 3:
            content[at:at] = rng.bytes(size)
        case 4:
            content[at : at + 4] = b"\xff\xff\xff\x7f"
        case 5:
            content[at] = rng.integers(256)
    return bytes(content)


def forged(path, rng, change_table):
    """An artifact whose checksums are right, so that what lies behind them is reached."""
    table, meta = pq.read_table(path), json.loads(pq.read_metadata(path).metadata[b"oofkit"])
    if change_table:
        at = int(rng.integers(table.num_columns))
        odd = [None, "x", 1, 0.5, True, [1], b"\xff", {"a": 1}][rng.integers(8)]
        table = table.set_column(at, table.column_names[at], pa.array([odd] * len(table)))
    else:
        meta[rng.choice(list(meta))] = ODD_VALUES[rng.integers(len(ODD_VALUES))]
    text = json.dumps(meta).encode()
    stamps = {"oofkit": text, "oofkit.crc32": str(zlib.crc32(text))}
    pq.write_table(table.replace_schema_metadata(stamps), path)


def write_case(team, form, rng):
    """Write one damaged model into ``in/``, and give the path of the damaged file."""
    frames = team.frames(names=team.folds.task.columns)
    if form in ("artifact", "metadata", "table", "folds"):
        theirs = synthetic.store(Path("in"), team.data)
        path = theirs.save("a", synthetic.member(team.data, seed=50)).path
        path = theirs.folds_path if form == "folds" else path
    elif form in ("npz", "zip"):
        path = Path(f"in/a.{form}")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, values in zip(("oof", "test"), team.model(), strict=True):
                np.save(buffer := io.BytesIO(), values)
                archive.writestr(f"{name}.npy", buffer.getvalue())
    else:
        suffix = form.replace("cells", "csv")
        path = Path(f"in/oof_a.{suffix}")
        save(team.model() if form == "npy" else frames, path, f"in/test_a.{suffix}")
    if form in ("metadata", "table"):
        forged(path, rng, form == "table")
    elif form == "cells":
        rows = [line.split(",") for line in path.read_text().splitlines()]
        rows[rng.integers(4)][rng.integers(len(rows[0]))] = rng.choice(ODD_CELLS)
        path.write_text("\n".join(map(",".join, rows)), encoding="utf-8")
    else:
        path.write_bytes(damaged(path.read_bytes(), rng))
    return path


def is_faithful(team, name, form, path):
    """Files with checksums must give the original. Others must give what another reader sees."""
    if team.holds(name):
        return True
    stored = team.store.read(team.store.find(name)).oof
    if form == "npy":
        return np.array_equal(np.load(path).reshape(stored.shape), stored)
    if form not in ("csv", "cells", "parquet"):
        return False
    table = pd.read_parquet(path) if form == "parquet" else pd.read_csv(path)
    seen = table.iloc[:, 1:].astype(str).apply(lambda c: c.str.replace(",", ".")).to_numpy(float)
    return np.allclose(seen, stored, rtol=1e-9, atol=0)


def outcome(team, seed):
    rng, form = np.random.default_rng(seed), FORMS[seed % len(FORMS)]
    shutil.rmtree("in", ignore_errors=True)
    Path("in").mkdir()
    path, before = write_case(team, form, rng), team.files()
    try:
        if form == "folds":
            theirs = Store(Path("in/artifacts")).folds
            return "read" if np.array_equal(theirs.fold, team.folds.fold) else "MISREAD"
        added = team.comp.add("in")
    except OofkitError as error:
        return "refused" if team.files() == before and len(str(error)) < 3000 else "UNCLEAR"
    faithful = all(is_faithful(team, name, form, path) for name in added.names)
    repr(added), repr(team.comp.check()), repr(team.comp.list())
    for name in added.names:
        team.store.remove(name)
    return "read" if faithful else "MISREAD"


def main(first, number):
    teams = [Team(kind, 2, kind) for kind in ("binary", "multiclass", "regression")]
    for team in teams:
        outcome(team, 4)  # threads and libraries take their address space before the cap is set
    process = psutil.Process()
    if hasattr(process, "rlimit"):
        process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + EXTRA_BYTES,) * 2)
    counts = Counter()
    for seed in range(first, first + number):
        faulthandler.dump_traceback_later(SECONDS, exit=True)
        try:
            result = outcome(teams[seed % len(teams)], seed)
        except Exception:
            result = "CRASH"
            traceback.print_exc(limit=-3)
        counts[result] += 1
        if result.isupper():
            print(result, seed, FORMS[seed % len(FORMS)], file=sys.stderr)
    print(json.dumps(counts))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
