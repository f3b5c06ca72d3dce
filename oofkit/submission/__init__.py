"""Writing, checking, averaging and remembering submission files."""

from oofkit.submission.building import Written, write
from oofkit.submission.choosing import ModelRef, check_output, latest_ensemble, named_model
from oofkit.submission.records import Record, Submissions, note_score, read_records
from oofkit.submission.submitted import Submitted, submit

__all__ = [
    "ModelRef",
    "Record",
    "Submissions",
    "Submitted",
    "Written",
    "check_output",
    "latest_ensemble",
    "named_model",
    "note_score",
    "read_records",
    "submit",
    "write",
]
