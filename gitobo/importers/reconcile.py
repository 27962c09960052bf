"""The step that every import shares: comparing a source's records with ours, and adding or updating them.

An importer is a `Source`. It gives records whose keys it derives from the source, so that a second import
finds the records of the first. This module decides what becomes of each, and writes the report.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypedDict

from gitobo.errors import InvalidInput
from gitobo.importers.following import FollowedFields
from gitobo.replies import Reply
from gitobo.sessions.handles import session_handle
from gitobo.store import Record, Transaction
from gitobo.store.records import R
from gitobo.text import counted, listed

OUTCOMES = ("added", "same", "differs", "updated")


class SourcePath(TypedDict):
    tool: str
    path: str


class Difference(TypedDict):
    kind: str
    key: str
    name: str
    fields: list[str]


class ImportReport(Reply):
    sources: list[SourcePath]
    added: int
    same: int
    differs: int
    updated: int
    # For each kind of record, how many had each of the outcomes.
    kinds: dict[str, dict[str, int]]
    differences: list[Difference]
    # What was taken from a source that is followed, which needs no `update`.
    followed: list[Difference]
    # The sessions that hold the items of a checklist or a review.
    session_files: list[str]
    notes: list[str]


@dataclass(frozen=True)
class SourceRecord(Generic[R]):
    """A record as the source has it, and the `name` that the report calls it by."""

    record: R
    name: str
    # Our record as it would come back from the source's format. What that format cannot hold, such
    # as who holds an item, is then no difference, and survives an update.
    round_trip: Callable[[R], R] | None = None
    # For a field, the others that an update must take with it.
    ties: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # For a source that people go on editing, the fields in which its later changes are taken.
    following: FollowedFields | None = None
    # It is a session whose name gitobo chose, so the report must give that name.
    is_named_here: bool = False


class Source(Protocol):
    """Another program's files. They are read when the source is made, so no writer waits for that."""

    @property
    def tool(self) -> str: ...

    @property
    def paths(self) -> Sequence[Path]: ...

    @property
    def size(self) -> int:
        """About how many records it has."""

    def source_records(self, tx: Transaction, note: Callable[[str], None]) -> Iterable[SourceRecord[Any]]:
        """Every record, each key once. After a lost race with another writer this is called again."""


def _differing_fields(tx: Transaction, ours: Record, theirs: Record, names: Iterable[str]) -> list[str]:
    """The fields that would not be stored alike. Compared as JSON, where 1 and true are not equal."""
    left, right = ours.document(), theirs.document()

    def differ(a: object, b: object) -> bool:
        return json.dumps(a, sort_keys=True) != json.dumps(b, sort_keys=True)

    if not differ(left, right):
        return []
    left, right = tx.clean(left, ours), tx.clean(right, ours)
    return [name for name in names if differ(left.get(name), right.get(name))]


def _import_record(
    tx: Transaction, given: SourceRecord[Any], update: bool
) -> tuple[str, list[str], list[str]]:
    """The outcome for one record, the fields that differ, and those that followed the source."""
    theirs = given.record
    ours = tx.stored(type(theirs), theirs.key)
    if ours is None:
        tx.put(given.following.start(tx, theirs) if given.following else theirs)
        return "added", [], []
    if given.following:
        record, taken, kept = given.following.catch_up(tx, ours, theirs, prefer_source=update)
        if record is not ours:
            tx.put(record)
        return "updated" if taken else "differs" if kept else "same", kept, taken
    fields = _differing_fields(tx, ours, theirs, type(theirs).model_fields)
    if fields and given.round_trip:
        fields = _differing_fields(tx, given.round_trip(ours), theirs, fields)
    if not fields:
        return "same", [], []
    if not update:
        return "differs", fields, []
    taken = [*fields, *(tied for name in fields for tied in given.ties.get(name, ()))]
    tx.put(ours.but(**{name: getattr(theirs, name) for name in taken}))
    return "updated", fields, []


def reconcile(
    tx: Transaction,
    sources: Sequence[Source],
    *,
    update: bool = False,
    step: Callable[[], None] = lambda: None,
) -> ImportReport:
    """Put the records that are new, and with `update` those that differ. `step` is called for each."""
    tx.describe("import", "import")  # so that the records are taken as history, and get no anchors of today
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    differences: list[Difference] = []
    followed: list[Difference] = []
    session_files: list[str] = []
    notes: list[str] = []
    seen: set[str] = set()
    for source in sources:
        repeats = 0
        for given in source.source_records(tx, notes.append):
            step()
            if given.record.path in seen:
                repeats += 1
                continue
            seen.add(given.record.path)
            try:
                outcome, fields, taken = _import_record(tx, given, update)
            except InvalidInput as error:
                raise InvalidInput(f"{given.name}: {error.message}", error.hint) from error
            kind, key = given.record.folder, given.record.key
            counts[kind][outcome] += 1
            for rows, names in ((differences, fields), (followed, taken)):
                if names:
                    rows.append({"kind": kind, "key": key, "name": given.name, "fields": names})
            if given.is_named_here:
                session_files.append(session_handle(tx, given.record))
        if repeats:
            notes.append(
                f"{listed(source.paths)}: left out {counted(repeats, 'record')} that another source has. "
                "To take them, import it by itself with --update."
            )
    totals = sum(counts.values(), Counter[str]())
    done = [f"{counted(totals[each], 'record')} {each}" for each in ("added", "updated") if totals[each]]
    summary = listed(done) or "the source has caught up"
    tx.describe("import", f"import: {summary} (from {listed(source.tool for source in sources)})")
    return {
        "sources": [{"tool": source.tool, "path": str(path)} for source in sources for path in source.paths],
        "added": totals["added"],
        "same": totals["same"],
        "differs": totals["differs"],
        "updated": totals["updated"],
        "kinds": {kind: {outcome: each[outcome] for outcome in OUTCOMES} for kind, each in counts.items()},
        "differences": differences,
        "followed": followed,
        "session_files": session_files,
        "notes": notes,
    }
