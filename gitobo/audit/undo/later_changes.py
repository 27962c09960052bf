"""Which action an undo means, and what has been done since that it would trample."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from gitobo.errors import Ambiguous, InvalidInput, NotFound, Refused
from gitobo.kinds import KIND_OF
from gitobo.store import Damaged, Record, Snapshot, clone_of, path_of
from gitobo.store.history import Entry
from gitobo.store.records import changed_fields
from gitobo.text import listed, one_line, quoted

_LIST_THEM = "Find the commit with `git oboe log --oneline`."


def named(entry: Entry) -> str:
    return f"{entry.commit[:8]} ({one_line(entry.subject)})"


def find_action(view: Snapshot, given: str | None) -> Entry:
    """The commit that starts so. By default, this clone's latest that is no undo or merge, and stands."""
    view.need_history()
    if given is None:
        return _latest(view)
    start = given.strip().lower()
    if not re.fullmatch(r"[0-9a-f]{4,40}", start):
        raise InvalidInput(f"{quoted(given)} is not a commit id of 4 to 40 hex digits.", _LIST_THEM)
    found = view.query("SELECT id, parents FROM commits WHERE id >= ?1 AND id < ?1 || 'g'", start).fetchall()
    if not found:
        raise NotFound(f"The state has no commit {start}.", _LIST_THEM)
    if len(found) > 1:
        choices = listed(commit[:12] for commit, _ in found)
        raise Ambiguous(f"{len(found)} commits start with {start}.", f"Use one of: {choices}.")
    entry = view.entry(found[0][0])
    if " " in found[0][1]:
        raise Refused(f"{named(entry)} is a merge.", f"Undo one of the actions that it joined. {_LIST_THEM}")
    return entry


def _latest(view: Snapshot) -> Entry:
    undone = set()
    for commit, parents in view.query("SELECT id, parents FROM commits ORDER BY seq DESC"):
        if commit in undone or " " in parents:
            continue
        entry = view.entry(commit)
        if entry.event.undoes:
            undone.add(entry.event.undoes)
        elif clone_of(entry.event.by.place) == clone_of(view.place):  # after a sync, the latest is anyone's
            return entry
    raise Refused("There is nothing to undo from this clone.", "Name a commit from `git oboe log --oneline`.")


@dataclass(frozen=True)
class Step:
    """What one commit did to one record."""

    entry: Entry
    before: Record | None
    after: Record
    # False for an action that was undone, and for the undo that took it back.
    stands: bool = True

    @cached_property
    def changed(self) -> set[str]:
        return changed_fields(self.before, self.after) if self.before else set(self.after.document())

    @cached_property
    def fields(self) -> set[str]:
        """What changed, each with the rest of its group: half a status move is no state."""
        groups = KIND_OF[self.after.folder].groups.values()
        return self.changed.union(*(each.fields for each in groups if self.changed.intersection(each.fields)))


class Since:
    """An action, and the commits that it had not seen: those after it, and those merged in from beside it."""

    def __init__(self, view: Snapshot, action: Entry) -> None:
        self._view, self.action = view, action
        self._seq = view.scalar("SELECT seq FROM commits WHERE id = ?", action.commit)
        # A merge only joins what its sides did, and they are here themselves.
        later = [each for each in view.beyond([action.commit]) if len(each.parents) < 2]
        self._later = {each.seq: view.entry(each.commit) for each in reversed(later)}
        commits = {each.commit for each in later}
        self._void: set[str] = set()
        for entry in self._later.values():
            target = entry.event.undoes
            if entry.commit in self._void:
                continue
            if target == action.commit:
                raise Refused(
                    f"{named(action)} was undone already, by {entry.commit[:8]}.",
                    f"To bring it back, run `git oboe undo {entry.commit[:8]}`.",
                )
            if target and target in commits:
                self._void |= {entry.commit, target}

    def _step(self, entry: Entry, folder: str, key: str, old: str | None, new: str | None) -> Step:
        try:
            if folder not in KIND_OF or new is None:
                raise Damaged("it was removed, or is of a kind that this version does not know")
            model = KIND_OF[folder].model
            before = self._view.version(model, key, old) if old else None
            return Step(entry, before, self._view.version(model, key, new), entry.commit not in self._void)
        except Damaged as error:
            raise Refused(
                f"{path_of(folder, key)} cannot be read in {named(entry)}: {error}.", "Run `git oboe verify`."
            ) from None

    def own_steps(self) -> list[Step]:
        rows = self._view.query("SELECT folder, key, old, new FROM changes WHERE seq = ?", self._seq)
        return [self._step(self.action, *row) for row in rows]

    def steps_on(self, record: Record) -> list[Step]:
        """The later changes to a record, newest first."""
        sql = "SELECT seq, old, new FROM changes WHERE key = ? AND folder = ? ORDER BY seq DESC"
        return [
            self._step(self._later[seq], record.folder, record.key, old, new)
            for seq, old, new in self._view.query(sql, record.key, record.folder)
            if seq in self._later
        ]

    def overruled(self, other: Step, own: Step, now: Record) -> bool:
        """Whether `other` was made beside the action, in another clone, and lost to it in the merge."""
        return (
            not own.fields & changed_fields(own.after, now)
            and bool(own.fields & changed_fields(other.after, now))
            and any(each.commit == self.action.commit for each in self._view.beyond([other.entry.commit]))
        )

    def work_in(self, session: str) -> Iterator[Entry]:
        """The later actions that stand, on a session's items and children."""
        sql = """SELECT DISTINCT seq FROM changes WHERE key IN
            (SELECT key FROM items WHERE session = ?1 UNION ALL SELECT key FROM sessions WHERE parent = ?1)
            ORDER BY seq DESC"""
        entries = (self._later.get(seq) for (seq,) in self._view.query(sql, session))
        return (entry for entry in entries if entry and entry.commit not in self._void)
