"""What a status says about sync: unsynced changes, open conflicts, and state that may lie on a remote."""

from typing import TypedDict

from gitobo.store import Snapshot
from gitobo.sync import queries
from gitobo.text import counted

_MOST_COUNTED = 1000


class SyncStatus(TypedDict):
    remote: str | None
    unsynced: int
    conflicts: int
    notes: list[str]


class WithSyncStatus(TypedDict, total=False):
    """A base for the replies that report on sync."""

    sync: SyncStatus


def sync_status(view: Snapshot) -> WithSyncStatus:
    """The `sync` key to add to a reply. Empty if no remote is chosen and there is nothing to report."""
    remote = view.setting("oboe.remote") or None
    conflicts = queries.count_open_conflicts(view)
    unsynced = view.unsynced(remote, _MOST_COUNTED) if remote else 0
    notes = []
    if unsynced:
        several = "or more changes are" if unsynced == _MOST_COUNTED else "changes are"
        count = counted(unsynced, "change is", several)
        notes.append(f"{count} not yet synced to {remote}. Run `git oboe sync`.")
    if conflicts:
        notes.append(f"{counted(conflicts, 'conflict is', 'conflicts are')} open. See `git oboe conflicts`.")
    if view.commit is None and (remote or view.setting("remote.origin.url")):
        notes.append(
            f"This clone has no state, but {remote or 'origin'} may have. Get it with `git oboe sync`."
        )
    if not (remote or notes):
        return {}
    return {"sync": {"remote": remote, "unsynced": unsynced, "conflicts": conflicts, "notes": notes}}


def sync_notes(view: Snapshot) -> list[str]:
    status = sync_status(view).get("sync")
    return status["notes"] if status else []
