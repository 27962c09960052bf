"""Merges a source's later edits into imported records, for a checklist or tracker that is imported again.

Work happens on both sides between two imports, so a later import is a three-way merge. Its base is the
record's `source_hashes`, which hold a hash of each field as the last import found it in the source:

- A field that the source has not changed is left alone, whatever was done to it here.
- One that only the source has changed is taken.
- One that both have changed is kept and reported, unless the caller prefers the source.
- A list that only grows, such as a ticket's notes, gains the source's new entries. None is ever changed.
"""

import json
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeVar

from gitobo.board.ticket import Ticket
from gitobo.sessions.models import Item
from gitobo.store import Mark, Transaction, derive_key
from gitobo.store.marks import groups_of, marked

W = TypeVar("W", Item, Ticket)


def value_hash(value: object) -> str:
    """The hash of a JSON value as it is stored, which is after redaction."""
    return derive_key(json.dumps(value, sort_keys=True))


def _hashes(tx: Transaction, record: W, names: Sequence[str]) -> dict[str, str]:
    values = tx.clean(record.model_dump(include=set(names)), record)
    sets = marked(type(record), Mark.SET)
    return {
        name: value_hash(sorted(map(str, values[name])) if name in sets else values[name]) for name in names
    }


def _with_field(ours: W, theirs: W, name: str) -> W:
    if name in marked(type(ours), Mark.APPEND_ONLY):
        known = {each.id for each in getattr(ours, name)}
        added: list[object] = [each for each in getattr(theirs, name) if each.id not in known]
        return ours.but(**{name: [*getattr(ours, name), *added]}) if added else ours
    # A status takes along the fields that go with it, such as who holds the work.
    group = groups_of(type(ours)).get(name)
    return ours.but(**{each: getattr(theirs, each) for each in (group.fields if group else [name])})


class FollowedFields(NamedTuple):
    """The fields that follow a source. `not_given` names those that the source has left out this time."""

    fields: Sequence[str]
    not_given: Collection[str] = ()

    def start(self, tx: Transaction, theirs: W) -> W:
        return theirs.but(source_hashes=_hashes(tx, theirs, self.fields))

    def catch_up(
        self, tx: Transaction, ours: W, theirs: W, *, prefer_source: bool
    ) -> tuple[W, list[str], list[str]]:
        """Our record with the source's changes, the fields that were taken, and those that were not."""
        base = ours.source_hashes
        given = _hashes(tx, theirs, [name for name in self.fields if name not in self.not_given])
        if not (changed := [name for name in given if given[name] != base.get(name)]):
            return ours, [], []
        here = _hashes(tx, ours, changed)
        merged, taken, kept = ours, [], []
        for name in changed:
            if here[name] == given[name]:
                continue
            if prefer_source or here[name] == base.get(name) or name in marked(type(ours), Mark.APPEND_ONLY):
                before, merged = merged, _with_field(merged, theirs, name)
                taken += [] if merged is before else [name]
            else:
                kept.append(name)
        hashes = base | {name: given[name] for name in changed if name not in kept}
        return merged if hashes == base else merged.but(source_hashes=hashes), taken, kept
