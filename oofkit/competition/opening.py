"""Starting a competition, and opening it again."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from oofkit.competition.front import Competition
from oofkit.errors import OofkitError
from oofkit.metrics import MetricSpec
from oofkit.progress import note
from oofkit.project.options import FilePath, Options
from oofkit.project.settings import FILE, STORE, read_settings
from oofkit.store import Store

if TYPE_CHECKING:
    from oofkit.project.summary import Summary


class NoCompetitionError(OofkitError):
    """There is no competition in a folder or above it."""


def init(
    data: Any = None,
    *,
    path: FilePath = ".",
    store: FilePath | None = None,
    **options: Unpack[Options],
) -> Competition:
    """Start a competition: work out its task, make its folds, and write both down.

    It prints what it decided. Calling it again is harmless: what is not given stays as it was,
    and folds that models depend on are never replaced.

    Parameters
    ----------
    data : path or frames, optional
        A folder or zip of CSV or Parquet files, or the frames ``(train, test, sample)``.
    path : path
        The folder that gets ``oofkit.toml``.
    store : path, optional
        The folder for the folds and the models. By default, ``artifacts`` in ``path``.
    train, test, sample, labels : path or frame, optional
        The tables, where their names do not say. ``labels`` is for a target in a file of its own.
    encoding : str, optional
        The encoding of text files that are not UTF-8.
    dates : {"dmy", "mdy"}, optional
        How to read ``01/02/2024``, where no other date settles it.
    id : str, optional
        A column, a template such as ``"{store}_{date}"``, or ``"none"``.
    target : str or list of str, optional
        The column or columns to predict.
    task : str, optional
        ``binary``, ``multiclass``, ``ordinal``, ``regression``, ``multilabel`` or ``multitarget``.
    classes : list, optional
        The classes in order: from low to high, or with the positive one last.
    metric : str or function, optional
        A built-in name, a function, or ``FILE.py:FUNCTION``.
    weight, group, time : str, optional
        The columns of sample weights, of groups to keep together, and of time.
    side : list of str, optional
        Columns for a metric of your own to read.
    scheme : str, optional
        ``kfold``, ``stratified``, ``group``, ``stratified-group``, ``time`` or ``holdout``.
    folds, repeats, seed : int, default 5, 1 and 42
        The number of folds, how often to draw them, and from which seed.
    holdout : float, default 0.1
        The share of the rows that the holdout scheme validates.
    gap : str or float, optional
        The time left out before each fold, such as ``"7d"``.
    folds_from : path, column or array, optional
        A teammate's ``folds.parquet``, or fold numbers with ids or in row order.

    Examples
    --------
    >>> import oofkit, pandas as pd
    >>> train = pd.DataFrame({"id": range(10), "x": range(10), "sold": [0, 1] * 5})
    >>> oofkit.init((train, pd.DataFrame({"id": [10, 11], "x": [3, 4]})), metric="auc")
    <Competition: binary on sold, 10 train rows, stratified folds>
    """
    competition, summary = start(data, path=path, store=store, **options)
    note(summary.without_next_step())
    return competition


def start(
    data: Any = None,
    *,
    path: FilePath = ".",
    store: FilePath | None = None,
    **options: Unpack[Options],
) -> tuple[Competition, "Summary"]:
    """As :func:`init`, but hand over what was decided and print nothing."""
    from oofkit.project import starting

    root = Path(path).resolve()
    if data is None and all(options.get(name) is None for name in ("train", "folds_from")):
        root = next((folder for folder in _upwards(root) if (folder / FILE).is_file()), root)
    folder = _store(root, store)
    project, summary = starting.start(root, folder, data, options)
    return Competition(root, folder, options.get("metric"), project), summary


def load(
    path: FilePath = ".",
    *,
    store: FilePath | None = None,
    data: Any = None,
    metric: MetricSpec | None = None,
) -> Competition:
    """Open the competition in a folder or above it. Nothing is written.

    Parameters
    ----------
    path : path
        Where to start looking for ``oofkit.toml``, or for a store that stands alone.
    store : path, optional
        Another store than ``artifacts``.
    data : path or frames, optional
        The data, as for :func:`init`, if it has moved or was given as frames.
    metric : str or function, optional
        A metric to use in place of the competition's.

    Examples
    --------
    >>> import oofkit
    >>> _ = example()
    >>> oofkit.load().data.X.shape
    (600, 4)
    """
    root, folder = _find(Path(path).resolve(), store)
    if data is None:
        return Competition(root, folder, metric)
    from oofkit.project.merging import relocated

    project = relocated(read_settings(root, folder), data, root, folder.path)
    return Competition(root, folder, metric, project)


def _find(here: Path, store: FilePath | None) -> tuple[Path, Store]:
    for folder in _upwards(here):
        if (folder / FILE).is_file() or _store(folder, None).folds_path.is_file():
            return folder, _store(folder, store)
        if folder == here and folder.name != STORE and Store(folder).folds_path.is_file():
            return folder, _store(folder, store or folder)
    if store is None:
        raise NoCompetitionError(
            f"There is no competition in {here} or above it. Start one with `oofkit init DATA`, "
            "or join a teammate's with `oofkit init --folds-from folds.parquet`."
        )
    return here, _store(here, store)


def _upwards(folder: Path) -> list[Path]:
    return [folder, *folder.parents]


def _store(root: Path, given: FilePath | None) -> Store:
    return Store(root / STORE if given is None else Path(given).expanduser().absolute())
