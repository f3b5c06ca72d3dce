"""The time and the memory that another process takes."""

import subprocess
import sys
import time
from contextlib import suppress

import psutil


def memory(process):
    """The resident megabytes of a process and its children."""
    with suppress(psutil.Error):  # one of them has just ended
        return sum(p.memory_info().rss for p in (process, *process.children(True))) / 1e6
    return 0.0


def peak_memory(process, has_ended):
    """``has_ended`` takes the seconds that it may wait."""
    peak = 0.0
    while not has_ended(0.02):
        peak = max(peak, memory(process))
    return peak


def command(folder, *words):
    """Of one oofkit command: the seconds from its start to its end, and its peak megabytes."""

    def has_ended(seconds):
        time.sleep(seconds)
        return process.poll() is not None

    start, line = time.perf_counter(), [sys.executable, "-m", "oofkit", *words]
    with (
        (folder / "output.txt").open("w+") as output,
        subprocess.Popen(line, cwd=folder, stdout=output, stderr=output) as process,
    ):
        peak = peak_memory(psutil.Process(process.pid), has_ended)
    assert process.returncode == 0, (folder / "output.txt").read_text()
    return time.perf_counter() - start, peak
