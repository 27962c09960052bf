"""What every import does, whatever the tool and the kind of record: compare, add, keep or update.

An importer is a `Source` that offers records under keys derived from the source. This module
decides what becomes of each, and writes the report.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Protocol, TypedDict

from gitobo.errors import InvalidInput
from gitobo.replies import Reply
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
    notes: list[str]


@dataclass(frozen=True)
class Offer(Generic[R]):
    """A record as the source has it, and the `name` that the report calls it by."""

    record: R
    name: str
    # Our record as it would come back from the source's format. What that format cannot hold, such
    # as who holds an item, is then no difference, and survives an update.
    round_trip: Callable[[R], R] | None = None
    # For a field, the others that an update must take with it.
    ties: Mapping[str, Sequence[str]] = field(default_factory=dict)


class Source(Protocol):
    """Another tool's files. They are read when the source is made, outside the writers' queue."""

    @property
    def tool(self) -> str: ...

    @property
    def paths(self) -> Sequence[Path]: ...

    @property
    def size(self) -> int:
        """About how many records it offers."""

    def offers(self, tx: Transaction, note: Callable[[str], None]) -> Iterable[Offer[Any]]:
        """Every record, each key once. `note` takes what the user should know. May be run again."""


def _unlike(tx: Transaction, ours: Record, theirs: Record, names: Iterable[str]) -> list[str]:
    """The fields that would not be stored alike. Compared as JSON, where 1 and true are not equal."""
    left, right = ours.document(), theirs.document()

    def differ(a: object, b: object) -> bool:
        return json.dumps(a, sort_keys=True) != json.dumps(b, sort_keys=True)

    if not differ(left, right):
        return []
    left, right = tx.clean(left, ours), tx.clean(right, ours)
    return [name for name in names if differ(left.get(name), right.get(name))]


def _take(tx: Transaction, offer: Offer[Any], update: bool) -> tuple[str, list[str]]:
    """The outcome for one record, and the fields that differ."""
    theirs = offer.record
    ours = tx.stored(type(theirs), theirs.key)
    if ours is None:
        tx.put(theirs)
        return "added", []
    fields = _unlike(tx, ours, theirs, type(theirs).model_fields)
    if fields and offer.round_trip:
        fields = _unlike(tx, offer.round_trip(ours), theirs, fields)
    if not fields:
        return "same", []
    if not update:
        return "differs", fields
    taken = [*fields, *(tied for name in fields for tied in offer.ties.get(name, ()))]
    tx.put(ours.but(**{name: getattr(theirs, name) for name in taken}))
    return "updated", fields


def reconcile(
    tx: Transaction,
    sources: Sequence[Source],
    *,
    update: bool = False,
    step: Callable[[], None] = lambda: None,
) -> ImportReport:
    """Put what is new, and with `update` what differs. `step` follows each record. Returns the report."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    differences: list[Difference] = []
    notes: list[str] = []
    offered: set[str] = set()
    for source in sources:
        repeats = 0
        for offer in source.offers(tx, notes.append):
            step()
            if offer.record.path in offered:
                repeats += 1
                continue
            offered.add(offer.record.path)
            try:
                outcome, fields = _take(tx, offer, update)
            except InvalidInput as error:
                raise InvalidInput(f"{offer.name}: {error.message}", error.hint) from error
            kind, key = offer.record.folder, offer.record.key
            counts[kind][outcome] += 1
            if fields:
                differences.append({"kind": kind, "key": key, "name": offer.name, "fields": fields})
        if repeats:
            notes.append(
                f"{listed(source.paths)}: left out {counted(repeats, 'record')} that another source has. "
                "To take them, import it by itself with --update."
            )
    totals = sum(counts.values(), Counter[str]())
    done = [f"{counted(totals[each], 'record')} {each}" for each in ("added", "updated") if totals[each]]
    tx.describe("import", f"import: {listed(done)} (from {listed(source.tool for source in sources)})")
    return {
        "sources": [{"tool": source.tool, "path": str(path)} for source in sources for path in source.paths],
        "added": totals["added"],
        "same": totals["same"],
        "differs": totals["differs"],
        "updated": totals["updated"],
        "kinds": {kind: {outcome: each[outcome] for outcome in OUTCOMES} for kind, each in counts.items()},
        "differences": differences,
        "notes": notes,
    }
