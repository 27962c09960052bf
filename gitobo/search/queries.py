"""A filter as SQL on the index. A field that a kind of record lacks matches none of that kind."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gitobo.board.queries import LIST_ORDER, NEEDS_REVIEW, NEWEST, channels_not_accepted
from gitobo.board.search.entry_ids import ROW_MASK
from gitobo.board.ticket import settled_before
from gitobo.ids import Key
from gitobo.search.filters import WORDS, Filter, Kind, Term, Value
from gitobo.sessions.undecided import policy_level
from gitobo.store import Snapshot
from gitobo.store.searchable import tag_marker
from gitobo.words import split

# Up to this many changes are listed first. Beyond that, it is quicker to look up each candidate's own.
_FEW_CHANGES = 5000
# Up to this many records with the words are looked up. Beyond that, it is quicker to scan the list.
_FEW_WITH_WORDS = 10_000
# A field whose values are keys, which `path:` and `session:` become before they get here.
KEYS, SESSION_KEYS = "key", "session_key"


class Sql(NamedTuple):
    text: str
    values: tuple[object, ...] = ()


_NEVER = Sql("0")
Condition = Callable[[Snapshot, Value], Sql]


def _joined(operator: str, parts: Iterable[Sql], if_none: str) -> Sql:
    parts = list(parts)
    text = f" {operator} ".join(f"({part.text})" for part in parts)
    return Sql(text or if_none, tuple(value for part in parts for value in part.values))


def _phrase(value: Value) -> str:
    # Words hold no punctuation, so in quotes none of them is an operator. The index lists the characters
    # of an unspaced script both singly and in pairs, so their order cannot be asked for.
    words = split(value.text.lower(), for_query=True)
    return '"' + (" " if value.text.isascii() else '" AND "').join(words) + '"' + "*" * value.is_prefix


def _named(column: str) -> Condition:
    def condition(view: Snapshot, value: Value) -> Sql:
        if value.is_prefix:
            return Sql(f"substr({column}, 1, ?) = ? COLLATE NOCASE", (len(value.text), value.text))
        return Sql(f"{column} = ? COLLATE NOCASE", (value.text,))

    return condition


def _by_word(conditions: Mapping[str, str], column: str = "") -> Condition:
    """A word with no condition of its own is compared with the column, if there is one."""

    def condition(view: Snapshot, value: Value) -> Sql:
        if value.text in conditions:
            return Sql(conditions[value.text])
        return Sql(f"{column} = ?", (value.text,)) if column else _NEVER

    return condition


def _tagged(view: Snapshot, value: Value) -> Sql:
    return Sql("instr(r.tags, ?) > 0", (tag_marker(value.text, is_prefix=value.is_prefix),))


def _changed_in(view: Snapshot, commits: Sql) -> Sql:
    """The records that one of these commits has added or changed."""
    view.need_history()
    in_them = f"seq IN (SELECT seq FROM commits WHERE {commits.text})"
    counting = f"SELECT count(*) FROM (SELECT 1 FROM changes WHERE {in_them} LIMIT {_FEW_CHANGES})"
    if view.scalar(counting, *commits.values) < _FEW_CHANGES:
        return Sql(f"r.key IN (SELECT key FROM changes WHERE {in_them})", commits.values)
    own = "changes c INDEXED BY changes_by_record WHERE c.key = r.key"
    return Sql(f"EXISTS (SELECT 1 FROM {own} AND +{in_them})", commits.values)


def _changed_by(view: Snapshot, value: Value) -> Sql:
    return _changed_in(view, Sql("who = ? COLLATE NOCASE", (value.text,)))


def _changed_since(view: Snapshot, value: Value) -> Sql:
    return _changed_in(view, Sql("at >= ?", (value.text,)))


def _item_approval(view: Snapshot, value: Value) -> Sql:
    if value.text == "needed":
        return Sql("r.review_level <= ? AND NOT s.cancelled", (policy_level(view),))
    return _by_word({"stale": "r.stale", "changes_requested": "r.sent_back"}, "r.verdict")(view, value)


def _ticket_status(view: Snapshot, value: Value) -> Sql:
    if value.text in ("claimed", "in_progress"):
        age = ">" if value.text == "claimed" else "<="
        return Sql(f"r.status = 'claimed' AND r.claimed {age} ?", (settled_before(),))
    return Sql("r.status = ?", (value.text,))


def _ticket_approval(view: Snapshot, value: Value) -> Sql:
    if value.text == "needed":
        return Sql(NEEDS_REVIEW, (json.dumps(channels_not_accepted(view)),))
    conditions = {
        "approved": "r.status = 'closed'",
        "denied": "r.verdict = 'rejected' AND r.status != 'submitted'",
        "unreviewed": "r.verdict IS NULL OR r.status = 'submitted'",
    }
    return _by_word(conditions)(view, value)


def _ticket_agent(view: Snapshot, value: Value) -> Sql:
    parties = (_named(f"r.{column}")(view, value) for column in ("creator", "assignee", "holder"))
    return _joined("OR", [*parties, _changed_by(view, value)], "0")


def _memory_tag(view: Snapshot, value: Value) -> Sql:
    # SQLite folds the case of ASCII only, so the tags are compared here.
    rows = view.query("SELECT DISTINCT term FROM memory_terms WHERE term >= 'tag ' AND term < 'tag!'")
    marker = tag_marker(value.text, is_prefix=value.is_prefix)
    terms = [term for (term,) in rows if marker in tag_marker(term.removeprefix("tag "))]
    having = "SELECT key FROM memory_terms WHERE term IN (SELECT value FROM json_each(?))"
    return Sql(f"r.key IN ({having})", (json.dumps(terms),))


class _Table(NamedTuple):
    """Its rows are `r`. `with_words` selects the rowids that match a full-text query.

    `scanned` and `looked_up` join the same rows. The first walks all of them in order, and the second lets
    SQLite start from the few that a term names.
    """

    scanned: str
    looked_up: str
    order: str
    with_words: str
    fields: Mapping[str, Condition]


_CLOSED = "r.status IN ('completed', 'skipped')"
_TABLES: dict[Kind, _Table] = {
    # The SQL index holds every column that a filter reads, in the order of a list, so no row is fetched.
    "item": _Table(
        """sessions s INDEXED BY sessions_by_age
            CROSS JOIN items r INDEXED BY items_for_filters ON r.session = s.key AND s.trimmed = 0""",
        "items r CROSS JOIN sessions s ON r.session = s.key AND s.trimmed = 0",
        "s.created DESC, s.name DESC, s.key DESC, r.cost, r.number, r.id, r.key",
        "SELECT rowid FROM items_text WHERE items_text MATCH ?",
        {
            "status": _by_word({"open": f"NOT {_CLOSED}", "closed": _CLOSED}, "r.status"),
            "approval": _item_approval,
            "tag": _tagged,
            "rule": _named("r.rule"),
            "file": _named("r.file"),
            "category": _named("r.category"),
            "agent": _changed_by,
            "since": _changed_since,
            SESSION_KEYS: lambda view, value: Sql("s.key = ?", (value.text,)),
        },
    ),
    "ticket": _Table(
        "tickets r",
        "tickets r",
        f"finished, {LIST_ORDER}",
        "SELECT rowid FROM tickets_text WHERE tickets_text MATCH ?",
        {
            "status": _ticket_status,
            "approval": _ticket_approval,
            "tag": _tagged,
            "agent": _ticket_agent,
            "since": _changed_since,
        },
    ),
    "memory": _Table(
        "memories r",
        "memories r",
        f"archived, {NEWEST}",
        f"SELECT rowid & {ROW_MASK} FROM memory_text WHERE memory_text MATCH ?",
        {
            "status": _by_word(
                {
                    "live": "NOT r.archived",
                    "archived": "r.archived",
                    "pinned": "r.pin_rank IS NOT NULL",
                    "retracted": "r.retracted_by IS NOT NULL",
                }
            ),
            "tag": _memory_tag,
            "type": _named("r.type"),
            "agent": _named("r.agent"),
            "since": lambda view, value: Sql("r.created >= ?", (value.text,)),
        },
    ),
}
# Conditions are tried in the order in which they are written, so the dearest go last.
_COSTS = {WORDS: 1, KEYS: 2, "agent": 3, "since": 3}


def _all_words(term: Term) -> str:
    """The full-text query. Unlike those of other terms, these values are not alternatives."""
    return " AND ".join(map(_phrase, term.values))


def _names_few(view: Snapshot, table: _Table, term: Term) -> bool:
    """Whether a term allows so few records that SQLite should start from those."""
    if term.is_negated or term.field not in (WORDS, KEYS):
        return False
    if term.field == KEYS:
        return True
    counting = f"SELECT count(*) FROM ({table.with_words} LIMIT {_FEW_WITH_WORDS})"
    return bool(view.scalar(counting, _all_words(term)) < _FEW_WITH_WORDS)


def _condition(view: Snapshot, kind: Kind, term: Term, looks_up: bool) -> Sql:
    table = _TABLES[kind]
    if term.field == WORDS:  # a plus keeps SQLite from starting with this condition
        sql = Sql(f"{'' if looks_up else '+'}r.rowid IN ({table.with_words})", (_all_words(term),))
    elif term.field == KEYS:
        sql = Sql("r.key IN (SELECT value FROM json_each(?))", (json.dumps([v.text for v in term.values]),))
    elif term.field == "kind":
        sql = Sql("1") if Value(kind) in term.values else _NEVER
    elif term.field in table.fields:
        sql = _joined("OR", (table.fields[term.field](view, value) for value in term.values), "0")
    else:
        sql = _NEVER
    # A comparison with an empty column is neither true nor false, and its negation must count as true.
    return Sql(f"NOT ifnull({sql.text}, 0)", sql.values) if term.is_negated else sql


class ItemRow(NamedTuple):
    """What is needed to group items, with no record loaded. `cost` is the score with its sign reversed."""

    key: Key
    session: Key
    status: str
    cost: int
    rule: str | None
    file: str | None


class Query:
    """The records of one kind that match a filter, in the order of that kind's lists."""

    def __init__(self, view: Snapshot, kind: Kind, terms: Filter) -> None:
        self._view, self._table = view, _TABLES[kind]
        # One full-text query for all the words, since FTS5 intersects them faster than SQL does.
        wanted = [term for term in terms if term.field == WORDS and not term.is_negated]
        rest = [term for term in terms if term not in wanted]
        rest += [Term(WORDS, tuple(term.values[0] for term in wanted))] if wanted else []
        rest.sort(key=lambda term: _COSTS.get(term.field, 0))
        few = next((term for term in rest if _names_few(view, self._table, term)), None)
        self._source = self._table.looked_up if few else self._table.scanned
        conditions = [_condition(view, kind, term, term is few) for term in rest]
        self._where = None if _NEVER in conditions else _joined("AND", conditions, "1")

    def _rows(self, columns: str, end: str = "") -> Iterator[Sequence[object]]:
        if self._where is None:
            return iter(())
        sql = f"SELECT {columns} FROM {self._source} WHERE {self._where.text} {end}"
        return self._view.query(sql, *self._where.values)

    def count(self) -> int:
        return next((int(str(number)) for (number,) in self._rows("count(*)")), 0)

    def keys(self, offset: int = 0, most: int = -1) -> list[Key]:
        rows = self._rows("r.key", f"ORDER BY {self._table.order} LIMIT {most:d} OFFSET {offset:d}")
        return [Key(str(key)) for (key,) in rows]

    def item_rows(self) -> list[ItemRow]:
        rows = self._rows(
            "r.key, r.session, r.status, r.cost, r.rule, r.file", f"ORDER BY {self._table.order}"
        )
        return list(map(ItemRow._make, rows))
