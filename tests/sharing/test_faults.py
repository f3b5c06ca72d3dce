"""Disks that fail, users who interrupt, and files past the limits."""

import errno
import io
import os
import zipfile
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.lib import format as npy

import oofkit
from oofkit import limits
from tests.example import write_data
from tests.sharing.team import Team, hashes, save


@pytest.mark.parametrize("verb", ["add", "push", "pull"])
@pytest.mark.parametrize(
    ("fault", "status", "message"),
    [
        (OSError(errno.ENOSPC, "full"), 1, "The disk is full"),
        (OSError(errno.EROFS, "read-only"), 1, "read-only"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_a_failed_write_keeps_earlier_work_and_the_next_call_finishes(
    verb, fault, status, message, cli, monkeypatch
):
    ana, team = Team(members=6, folder="ana"), Team(members=6 if verb == "push" else 1)
    place, before, writes = "shared" if verb == "push" else "ana/artifacts", team.files(), count()

    def fsync(descriptor):
        if next(writes) > 2:
            raise fault

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        run = cli(verb, place)
    assert run.returncode == status and message in run.stderr
    assert before.items() <= team.files().items() and not list(Path().rglob("*.tmp"))
    assert cli(verb, place).returncode == 0
    oofkit.pull(place, "copy")
    assert hashes(oofkit.load(store="copy").store) == hashes(team.store) == hashes(ana.store)


def test_check_and_push_write_nothing_to_the_store():
    team = Team(members=3)
    before = team.files()
    assert team.comp.check().models == team.comp.push("shared").moved == ["m0", "m1", "m2"]
    assert team.files() == before


def bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("oof.npy", bytes(2**26 + 1))


def nested(path):
    content = b""
    for _ in range(limits.ARCHIVE_DEPTH + 2):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            archive.writestr("inner.zip", content)
        content = buffer.getvalue()
    path.write_bytes(content)


def claims_a_terabyte(path):
    with path.open("wb") as file:
        npy.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (2**37,)}
        )


def too_wide(path):
    path.write_text(",".join(f"p{n}" for n in range(limits.COLUMNS + 1)) + "\n")


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("b.zip", bomb, "expands past the limit"),
        ("b.npz", bomb, "expands past the limit"),
        ("b.zip", nested, "zips within zips"),
        ("oof_b.npy", claims_a_terabyte, "damaged"),
        ("oof_b.csv", too_wide, "the limit is 100,000"),
    ],
)
def test_a_file_past_a_limit_is_refused_and_blocks_no_other(name, write, message):
    team = Team()
    save(team.frames())
    write(Path("in", name))
    assert message in team.refusal(f"in/{name}")
    added = team.comp.add("in")
    assert added.names == ["a"] and message in added.refused[name]


def test_a_remote_file_too_large_for_a_model_is_not_fetched():
    Team(members=1, folder="ana").comp.push("shared")
    with Path("shared/models/huge.parquet").open("wb") as file:
        file.truncate(2 * limits.METADATA_BYTES)
    result = oofkit.pull("shared")
    assert result.moved == ["m0"] and "far more than" in result.refused["models/huge.parquet"]


def test_predictions_with_no_ids_follow_the_data_as_it_is_now():
    """The user sorted train.csv after ``init``, and predicted in its new order."""
    oofkit.init(write_data(), metric="auc")
    train = pd.read_csv("data/train.csv").sort_values("income")
    train.to_csv("data/train.csv", index=False)
    comp = oofkit.load()
    comp.add("age", oof=train.age.to_numpy(), test=pd.read_csv("data/test.csv").age.to_numpy())
    np.testing.assert_array_equal(comp.matrices()[0].age.loc[train.id], train.age)
