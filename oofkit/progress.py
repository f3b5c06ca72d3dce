"""Notes and progress, on standard error so that results can be piped."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from oofkit.display import paragraph, printable

log = logging.getLogger("oofkit")
_SILENT_SECONDS = 1.0  # work that is done by then shows nothing
_LINE_SECONDS = 15.0  # between lines, where a line cannot be redrawn


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up on each use: notebooks and test runners swap the stream.
        _erase()
        print(paragraph(record.getMessage()), file=sys.stderr, flush=True)


log.addHandler(_Stderr())
log.setLevel(logging.INFO)
log.propagate = False


def note(text: str) -> None:
    """Tell the user something that is not the result."""
    log.info("%s", text)


@contextmanager
def track(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Show how far long work is. Call what this yields with each amount of work done."""
    start = shown = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, shown
        done += amount
        now = time.monotonic()
        if now - start < _SILENT_SECONDS or now - shown < (0.1 if _redraws() else _LINE_SECONDS):
            return
        shown = now
        _draw(label, min(done / total, 1.0) if total else 1.0, now - start)

    try:
        yield advance
    finally:
        if shown > start:
            _erase()


def _redraws() -> bool:
    return sys.stderr.isatty() or "ipykernel" in sys.modules


def _draw(label: str, share: float, seconds: float) -> None:
    if not log.isEnabledFor(logging.INFO):
        return
    bar = ("#" * round(20 * share)).ljust(20, ".")
    line = f"{printable(label)[:36]} [{bar}] {share:4.0%} {seconds:.0f} s"
    print(line.ljust(79) + "\r" if _redraws() else line + "\n", end="", file=sys.stderr, flush=True)


def _erase() -> None:
    if sys.stderr.isatty():
        print(" " * 79, end="\r", file=sys.stderr)
