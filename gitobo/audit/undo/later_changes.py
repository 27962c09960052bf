"""Finding the action to undo, and the later changes that undoing it would overwrite."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gitobo.audit import queries
from gitobo.errors import Ambiguous, InvalidInput, NotFound, Refused
from gitobo.ids import CommitId, Key
from gitobo.kinds import KIND_OF
from gitobo.store import Damaged, Record, Snapshot, clone_of, path_of
from gitobo.store.history import HistoryEntry
from gitobo.store.records import changed_fields
from gitobo.text import listed, one_line, quoted

_LIST_THEM = "Find the commit with `git oboe log --oneline`."


def describe(entry: HistoryEntry) -> str:
    return f"{entry.commit[:8]} ({one_line(entry.subject)})"


def find_action(view: Snapshot, given: str | None) -> HistoryEntry:
    """The commit whose id starts with `given`. By default, this clone's latest action not yet undone."""
    view.need_history()
    if given is None:
        return _latest(view)
    start = given.strip().lower()
    if not re.fullmatch(r"[0-9a-f]{4,40}", start):
        raise InvalidInput(f"{quoted(given)} is not a commit id of 4 to 40 hex digits.", _LIST_THEM)
    found = queries.commits_starting(view, start)
    if not found:
        raise NotFound(f"The state has no commit {start}.", _LIST_THEM)
    if len(found) > 1:
        choices = listed(each.commit[:12] for each in found)
        raise Ambiguous(f"{len(found)} commits start with {start}.", f"Use one of: {choices}.")
    entry = view.entry(found[0].commit)
    if len(found[0].parents) > 1:
        raise Refused(
            f"{describe(entry)} is a merge.", f"Undo one of the actions that it joined. {_LIST_THEM}"
        )
    return entry


def _latest(view: Snapshot) -> HistoryEntry:
    undone = set()
    for _, commit, parents in queries.newest_first(view):
        if commit in undone or len(parents) > 1:
            continue
        entry = view.entry(commit)
        if entry.event.undoes:
            undone.add(entry.event.undoes)
        elif clone_of(entry.event.by.place) == clone_of(view.place):  # after a sync, the latest is anyone's
            return entry
    raise Refused("There is nothing to undo from this clone.", "Name a commit from `git oboe log --oneline`.")


@dataclass(frozen=True)
class RecordEdit:
    """What one commit did to one record."""

    entry: HistoryEntry
    before: Record | None
    after: Record
    # False for an action that was undone, and for the undo that took it back.
    in_effect: bool = True

    @cached_property
    def changed(self) -> set[str]:
        return changed_fields(self.before, self.after) if self.before else set(self.after.document())

    @cached_property
    def fields(self) -> set[str]:
        """The fields that changed, and the others of their groups, since a group is restored as a whole."""
        groups = KIND_OF[self.after.folder].groups.values()
        return self.changed.union(*(each.fields for each in groups if self.changed.intersection(each.fields)))


class LaterChanges:
    """An action, and the commits that it had not seen: those after it, and those merged in from beside it."""

    def __init__(self, view: Snapshot, action: HistoryEntry) -> None:
        self._view, self.action = view, action
        # Merges are left out: they only repeat the changes of their sides, which are listed too.
        later = [each for each in view.beyond([action.commit]) if len(each.parents) < 2]
        self._later = {each.seq: view.entry(each.commit) for each in reversed(later)}
        commits = {each.commit for each in later}
        self._cancelled: set[CommitId] = set()
        for entry in self._later.values():
            target = entry.event.undoes
            if entry.commit in self._cancelled:
                continue
            if target == action.commit:
                raise Refused(
                    f"{describe(action)} was undone already, by {entry.commit[:8]}.",
                    f"To bring it back, run `git oboe undo {entry.commit[:8]}`.",
                )
            if target and target in commits:
                self._cancelled |= {entry.commit, target}

    def _edit(self, entry: HistoryEntry, row: queries.ChangeRow) -> RecordEdit:
        _, folder, key, old, new = row
        try:
            if folder not in KIND_OF or new is None:
                raise Damaged("it was removed, or is of a kind that this version does not know")
            model = KIND_OF[folder].model
            before = self._view.version(model, key, old) if old else None
            return RecordEdit(
                entry, before, self._view.version(model, key, new), entry.commit not in self._cancelled
            )
        except Damaged as error:
            raise Refused(
                f"{path_of(folder, key)} cannot be read in {describe(entry)}: {error}.",
                "Run `git oboe verify`.",
            ) from None

    def own_edits(self) -> list[RecordEdit]:
        return [self._edit(self.action, row) for row in queries.changes_in(self._view, self.action.commit)]

    def edits_to(self, record: Record) -> list[RecordEdit]:
        """The later changes to a record, newest first."""
        rows = queries.changes_to(self._view, record.folder, record.key)
        return [self._edit(self._later[row.seq], row) for row in rows if row.seq in self._later]

    def lost_in_merge(self, other: RecordEdit, own: RecordEdit, now: Record) -> bool:
        """Whether `other` was made beside the action, in another clone, and lost to it in the merge."""
        return (
            not own.fields & changed_fields(own.after, now)
            and bool(own.fields & changed_fields(other.after, now))
            and any(each.commit == self.action.commit for each in self._view.beyond([other.entry.commit]))
        )

    def actions_inside(self, session: Key) -> Iterator[HistoryEntry]:
        """The later actions on a session's items and child sessions that are still in effect."""
        entries = (self._later.get(seq) for seq in queries.commits_inside(self._view, session))
        return (entry for entry in entries if entry and entry.commit not in self._cancelled)
