"""What a filter finds in one snapshot: pages of records of any kind, and groups of items."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from gitobo.code.lookup import records_at, target_named
from gitobo.errors import OboeError
from gitobo.ids import Key
from gitobo.search.filters import KINDS, Filter, Kind, Term, Value, as_term, fault
from gitobo.search.queries import KEYS, SESSION_KEYS, ItemRow, Query
from gitobo.sessions.handles import find_session
from gitobo.sessions.models import OFFERED, Session
from gitobo.store import Snapshot

GroupBy = Literal["rule", "file"]


def _resolved(view: Snapshot, term: Term) -> Term:
    """A term that names code or a session, as one that lists keys."""
    names = [value.text for value in term.values]
    try:
        if term.field == "path":
            found = records_at(view, [target_named(view, name) for name in names])
            return term._replace(field=KEYS, values=tuple(Value(each.record.key) for each in found))
        if term.field == "session":
            keys = tuple(Value(find_session(view, name).key) for name in names)
            return term._replace(field=SESSION_KEYS, values=keys)
    except OboeError as error:
        raise fault(term.written, error.message.rstrip("."), error.hint) from error
    return term


def in_sessions(*sessions: Session) -> Term:
    return Term(SESSION_KEYS, tuple(Value(session.key) for session in sessions))


class Found(NamedTuple):
    """One page of keys, and how many records of each kind match in all."""

    keys: list[tuple[Kind, Key]]
    counts: dict[Kind, int]


class Matches:
    def __init__(self, view: Snapshot, terms: Filter) -> None:
        self._view = view
        self._terms = tuple(_resolved(view, term) for term in terms)

    def of_kind(self, kind: Kind, *more: Term) -> Query:
        return Query(self._view, kind, (*self._terms, *more))

    def page(self, offset: int, most: int | None, kinds: Sequence[Kind] = KINDS) -> Found:
        """Tickets come first, then memories and then items, since items are usually the most."""
        found = Found([], {})
        for kind in kinds:
            query, start = self.of_kind(kind), max(offset - sum(found.counts.values()), 0)
            room = -1 if most is None else most - len(found.keys)
            keys = query.keys(start, room) if room else []
            is_last_page = len(keys) != room and (keys or not start)
            found.counts[kind] = start + len(keys) if is_last_page else query.count()
            found.keys.extend((kind, key) for key in keys)
        return found


class ItemGroup(NamedTuple):
    """Items of one session that share a rule or a file. An item that has none is alone, with no `name`."""

    session: Key
    name: str | None
    rows: list[ItemRow]

    def term(self, by: GroupBy) -> str:
        """The filter term that selects the group."""
        return as_term(by, self.name or "")


def grouped(rows: Iterable[ItemRow], by: GroupBy | None) -> list[ItemGroup]:
    """Session by session, in the order in which `next` would reach them. Among equals, the largest first."""
    rows = list(rows)
    sessions = {key: number for number, key in enumerate(dict.fromkeys(row.session for row in rows))}

    def place(row: ItemRow) -> tuple[int, int, int]:
        return sessions[row.session], (*OFFERED, row.status).index(row.status), row.cost

    groups: dict[tuple[Key, str | None, Key | None], ItemGroup] = {}
    for row in sorted(rows, key=place):
        name = row.rule if by == "rule" else row.file if by == "file" else None
        which = row.session, name, None if name else row.key
        groups.setdefault(which, ItemGroup(row.session, name, [])).rows.append(row)
    return sorted(groups.values(), key=lambda group: (place(group.rows[0]), -len(group.rows)))
