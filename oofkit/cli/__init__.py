"""The ``oofkit`` command. Each subcommand parses, makes one call of the API, and renders."""

import io
import sys

# Importing a module registers its commands, in the order that help lists them.
# isort: off
from oofkit.cli import running, project, training, combining, submitting, sharing, reporting  # noqa: F401

# isort: on
from oofkit.cli.frame import app
from oofkit.errors import OofkitError


def main() -> None:
    """Exit with 0 when done, 1 when refused with a reason, 2 on wrong usage, 130 on Ctrl-C."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # the terminal may be ASCII only
    try:
        app(prog_name="oofkit")
    except (OofkitError, OSError) as error:
        from oofkit.display import paragraph

        sys.exit(paragraph(f"Error: {error}"))
