"""Taking in, checking and exchanging teammates' models."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oofkit.competition.workspace import Workspace
from oofkit.errors import OofkitError
from oofkit.store import Store

if TYPE_CHECKING:
    from oofkit.sharing.added import Added
    from oofkit.sharing.checking import Checked
    from oofkit.sharing.exchange import Exchanged


class Sharing(Workspace):
    """Taking in, checking and exchanging teammates' models."""

    def add(
        self,
        *paths: str | os.PathLike[str],
        oof: Any = None,
        test: Any = None,
        name: str | None = None,
        **options: Any,
    ) -> "Added":
        """Take in teammates' artifacts, or anyone's out-of-fold and test predictions.

        Parameters
        ----------
        *paths
            Files (Parquet, CSV, .npy, .npz), folders or zips. Files are paired by their names.
            With ``oof``, the one positional argument is the model's name.
        oof, test
            One pair, each a file, a frame or an array. Frames that have the id column are joined
            on it; all else follows the row order of the data files.
        name
            What to call the model, or what to put before the names of several.
        folds : file, array or column name, optional
            The folds that the predictions were made on. A column named ``fold`` is found anyway.
        other_folds : bool, default False
            Take models that were made on other folds. They stay marked.
        id : str, optional
            The id column or template, or ``"none"`` for row order.
        columns : list of str, optional
            The columns that hold predictions, where a file has others that look alike.
        kind : {"probability", "score", "value", "rank"}, optional
            What the numbers are, if not what they look like.
        author, tag, encoding : str, optional
            Who made the models, a tag for them, and the encoding of CSV files.

        Examples
        --------
        >>> comp = example()
        >>> A, B = comp.matrices()
        >>> comp.add("public", oof=A.mean(axis=1).to_numpy(), test=B.mean(axis=1).to_numpy()).names
        ['public']
        """
        from oofkit.sharing import adding, gathering
        from oofkit.sharing.options import Home, Options

        if oof is not None and test is not None and len(paths) + (name is not None) <= 1:
            name = str(paths[0]) if paths else name
            items = [gathering.item_of(oof, "oof"), gathering.item_of(test, "test")]
        elif oof is None and test is not None and len(paths) == 1:
            items = [gathering.item_of(paths[0], "oof"), gathering.item_of(test, "test")]
        elif oof is None and test is None and paths:
            items = gathering.items_in(paths)
        else:
            raise OofkitError(
                "Give files or folders, or one OOF file with its --test file. In Python, a pair "
                "is `comp.add(NAME, oof=..., test=...)`."
            )
        home = Home(self.store.folds, self.id, lambda: self.folds)
        return adding.add(items, self.store, home, self.metric, Options.of(name=name, **options))

    def check(self) -> "Checked":
        """Verify every model's file, and look for faults in its predictions.

        Examples
        --------
        >>> example().check().excluded
        {}
        """
        from oofkit.sharing.checking import check

        return check(self.store)

    def push(self, url: str | os.PathLike[str]) -> "Exchanged":
        """Send the folds, and the models that are missing there, to a folder or an fsspec URL.

        Nothing under ``local/`` is sent. The folds file holds the training labels.

        Examples
        --------
        >>> example().push("shared").moved
        ['linear', 'tree']
        """
        from oofkit.sharing.exchange import push

        return push(self.store, os.fspath(url))

    def pull(self, url: str | os.PathLike[str]) -> "Exchanged":
        """Take the models that are missing here from a folder or an fsspec URL, and verify them.

        Examples
        --------
        >>> comp = example()
        >>> comp.pull(comp.push("shared").url).present
        2
        """
        return pull(url, self.store.path)


def pull(url: str | os.PathLike[str], store: str | os.PathLike[str] = "artifacts") -> "Exchanged":
    """Take a team's folds and models where there is no competition yet.

    Examples
    --------
    >>> import oofkit
    >>> _ = example().push("shared")
    >>> oofkit.pull("shared", store="copy").moved
    ['linear', 'tree']
    """
    from oofkit.sharing import exchange

    return exchange.pull(Store(Path(store)), os.fspath(url))
