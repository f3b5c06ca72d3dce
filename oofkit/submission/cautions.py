"""What to know before trusting a stored model's score."""

from oofkit.errors import few
from oofkit.store import Entry, Listing


def cautions(listing: Listing, entry: Entry) -> list[str]:
    meta, found = entry.meta, []
    if meta.fold_status == "different":
        found.append("It rests on other folds than ours, so its CV score may be too good.")
    if not meta.is_ensemble or entry.superseded:
        return found
    newer = [
        other.name
        for other in listing.current
        if not other.meta.is_ensemble and other.meta.created > meta.created
    ]
    if listing.is_stale(entry):
        found.append("It is stale: a member has changed since. `oofkit combine` renews it.")
    elif newer:
        found.append(f"It is older than {few(newer)}. `oofkit combine` renews it.")
    return found
