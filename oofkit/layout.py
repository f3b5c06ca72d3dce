"""What a submission looks like."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Form: TypeAlias = Literal["probabilities", "labels", "values", "top-k"]


@dataclass(frozen=True)
class Layout:
    """A submission's columns and spelling, taken from the sample where there is one.

    Attributes
    ----------
    header
        Every column, in order.
    id
        The column of ``header`` that holds the id, a template such as ``{city}_{week}`` over
        several, or None where the submission has no id.
    outputs
        For each other column, in order, the class or target that it is for. A binary task's
        probabilities name classes, so that a sample may ask for either or both.
    form
        What the cells hold.
    spelling
        How the submission writes each of the task's classes, where not as the data does.
    k, separator
        For top-k: how many labels a cell holds, and what stands between them.
    has_header
        Whether the file starts with the header.
    """

    header: tuple[str, ...]
    id: str | None
    outputs: tuple[str, ...]
    form: Form
    spelling: tuple[str, ...] = ()
    k: int = 1
    separator: str = " "
    has_header: bool = True
