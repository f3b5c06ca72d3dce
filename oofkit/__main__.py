"""``python -m oofkit`` is the ``oofkit`` command."""

from oofkit.cli import main

if __name__ == "__main__":
    main()
