"""The file format and the folder that holds the files."""

from oofkit.store.artifact import Artifact, Member, Meta
from oofkit.store.folder import Entry, Listing, Store
from oofkit.store.matrices import Matrices, load_matrices

__all__ = ["Artifact", "Entry", "Listing", "Matrices", "Member", "Meta", "Store", "load_matrices"]
