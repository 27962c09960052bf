"""Reads conflict records for display: both values, who wrote each, and which one the record has now."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypedDict

from gitobo.board.events import BoardEvent
from gitobo.board.rights import Member
from gitobo.errors import Ambiguous, NotFound
from gitobo.ids import CommitId, Key
from gitobo.kinds import KIND_OF
from gitobo.record_names import RecordNames, record_names
from gitobo.store import CommitRow, Damaged, Kind, Record, Snapshot
from gitobo.sync import queries
from gitobo.sync.conflict import Conflict
from gitobo.sync.rules import Document, canonical, flatten, group_of, part
from gitobo.text import listed, one_line, quoted


class Author(TypedDict):
    by: str | None
    at: str | None
    commit: CommitId | None


_UNKNOWN = Author(by=None, at=None, commit=None)


class ShownSide(Author):
    number: int
    current: bool
    value: dict[str, Any]


class ShownConflict(TypedDict):
    id: Key
    kind: str
    key: Key
    record: RecordNames
    group: str
    sides: list[ShownSide]


@dataclass(frozen=True)
class Dispute:
    """A conflict record together with a snapshot, from which its record and its authors are looked up."""

    view: Snapshot
    conflict: Conflict

    @property
    def kind(self) -> Kind[Any] | None:
        return KIND_OF.get(self.conflict.record_folder)

    @property
    def record(self) -> Record | None:
        return self.view.get(self.kind.model, self.conflict.record) if self.kind else None

    def value_in(self, record: Record) -> Document:
        """The disputed fields, as a version of the record has them."""
        return part(flatten(record.document()), group_of(self.kind, self.conflict.group))

    @property
    def is_overtaken(self) -> bool:
        """Whether a later decision has replaced both sides, so that neither may be put back."""
        is_decision = self.conflict.group in ("status", "approval", "cancellation")
        return is_decision and self.side_of(self.record) is None

    def side_of(self, record: Record | None) -> int | None:
        """Which side a version of the record holds, if either."""
        held = record and canonical(self.value_in(record))
        return next((n for n, side in enumerate(self.conflict.sides) if canonical(side) == held), None)

    def _version(self, blob: str | None) -> Record | None:
        with suppress(Damaged):
            if blob and self.kind:
                version: Record = self.view.version(self.kind.model, self.conflict.record, blob)
                return version
        return None

    def authors(self) -> dict[int, Author]:
        """For each side, the last action before the merge that wrote it."""
        view = self.view
        found: dict[int, Author] = {}
        for commit, old, new in queries.changes_before(view, self.conflict):
            side = self.side_of(self._version(new))
            if side is not None and side not in found and side != self.side_of(self._version(old)):
                entry = view.entry(commit)
                found[side] = {
                    "by": entry.event.by.agent or entry.user,
                    "at": entry.event.at,
                    "commit": commit,
                }
                if len(found) == len(self.conflict.sides):
                    break
        return found

    def shown(self) -> ShownConflict:
        conflict, record, authors = self.conflict, self.record, self.authors()
        current = self.side_of(record)
        return {
            "id": conflict.key,
            "kind": self.kind.model.__name__.lower() if self.kind else conflict.record_folder,
            "key": conflict.record,
            "record": record_names(self.view, record),
            "group": conflict.group,
            "sides": [
                {"number": n + 1, "current": n == current, "value": side, **authors.get(n, _UNKNOWN)}
                for n, side in enumerate(conflict.sides)
            ],
        }

    def loss_of(self, name: str, record: Record | None) -> str | None:
        """The message for the agent of this name, if the value that it wrote has lost to the other side."""
        if record is None or (kept := self.side_of(record)) is None:
            return None
        authors = self.authors()
        if authors.get(1 - kept, _UNKNOWN)["by"] != name:
            return None
        winner = authors.get(kept, _UNKNOWN)["by"] or "another clone"
        side = self.conflict.sides[kept]
        now = side["status"] if "status" in side else quoted(side)
        if holder := (side.get("hold") or {}).get("agent"):
            now += f", held by {holder}"
        what = f"{record.label} ({getattr(record, 'title', self.conflict.record_folder)})"
        return one_line(
            f"In a sync, your {self.conflict.group} of {what} lost to {winner}'s. It is now {now}."
        )


def unsettled(view: Snapshot) -> Iterator[Dispute]:
    return (Dispute(view, conflict) for conflict in queries.open_conflicts(view))


def losses(view: Snapshot, name: str) -> Iterator[str]:
    return filter(None, (each.loss_of(name, each.record) for each in unsettled(view)))


def losses_in(view: Snapshot, me: Member, logged: CommitRow) -> Iterator[BoardEvent]:
    """The messages for an agent whose changes a merge has overruled."""
    for key in queries.conflicts_changed_in(view, logged.seq) if len(logged.parents) > 1 else ():
        conflict = view.at(logged.commit, Conflict, key)
        dispute = Dispute(view, conflict) if conflict and not conflict.settled else None
        if dispute and dispute.kind:
            record = view.at(logged.commit, dispute.kind.model, dispute.conflict.record)
            if text := dispute.loss_of(me.name, record):
                yield BoardEvent("conflict", text, facts={"conflict_id": key})


def find_dispute(view: Snapshot, start: str) -> Dispute:
    found = [each for each in unsettled(view) if each.conflict.key.startswith(start.strip().lower())]
    if not found:
        raise NotFound(f"There is no open conflict {quoted(start)}.", "List them with `git oboe conflicts`.")
    if len(found) > 1:
        raise Ambiguous(
            f"{quoted(start)} fits {len(found)} conflicts.",
            f"Use one of: {listed(e.conflict.key for e in found)}.",
        )
    return found[0]
