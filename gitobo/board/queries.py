"""The SQL for agents, values, memories and tickets. That of the text search is in `search.queries`.

A query reads the index, so it does not find records that the current transaction has added.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from gitobo.board.models import IMPORTED, Agent, Memory, Value
from gitobo.board.ticket import Ticket, settled_before
from gitobo.ids import AgentName, CommitId, Key
from gitobo.store import Snapshot
from gitobo.store.records import R

# The order of lists of memories and of tickets. The index has an SQL index for each.
NEWEST = "created DESC, key DESC"
LIST_ORDER = "rank, created DESC, key"
# The memories that name a file. A tag can pass for one, so a reader must check.
ABOUT_CODE = """instr(terms, '"file ')"""

_IN_JSON = "IN (SELECT value FROM json_each(?))"


def _passing(view: Snapshot, model: type[R], filters: Mapping[str, object], order: str) -> Iterator[R]:
    """The records that pass each condition whose value is not None."""
    given = {sql: value for sql, value in filters.items() if value is not None}
    return view.select(model, f"WHERE {' AND '.join(given) or 1} ORDER BY {order}", *given.values())


def has_records(view: Snapshot) -> bool:
    """Whether there is any agent, memory or ticket."""
    sql = "SELECT 1 FROM agents UNION ALL SELECT 1 FROM memories UNION ALL SELECT 1 FROM tickets"
    return bool(view.scalar(sql))


# History


class ChangedRecord(NamedTuple):
    """`old` and `new` are blob ids."""

    folder: str
    key: Key
    old: str | None
    new: str | None


def changed_tickets_and_memories(view: Snapshot, seq: int) -> list[ChangedRecord]:
    sql = "SELECT folder, key, old, new FROM changes WHERE seq = ? AND folder IN ('tickets', 'memories')"
    return list(map(ChangedRecord._make, view.query(sql, seq)))


def commit_that_added(view: Snapshot, key: Key) -> CommitId | None:
    sql = "SELECT id FROM commits WHERE seq = (SELECT min(seq) FROM changes WHERE key = ?)"
    commit: CommitId | None = view.scalar(sql, key)
    return commit


def last_commit_time(view: Snapshot, name: str, clone: str) -> str:
    """Empty if this name has made no commit in that clone."""
    view.need_history()
    return view.scalar("SELECT max(at) FROM commits WHERE who = ? AND clone = ?", name, clone) or ""


# Agents and values


def agents_named(view: Snapshot, name: str) -> Iterator[Agent]:
    """One record for each clone in which the name has joined, the latest first."""
    return view.select(Agent, "WHERE name = ? ORDER BY joined DESC", name)


def state_values(view: Snapshot) -> Iterator[Value]:
    return view.select(Value, "WHERE space = 'state' ORDER BY name")


def digests(view: Snapshot) -> tuple[int, Iterator[Value]]:
    """How many digests compaction has written, and those, newest first."""
    count = view.scalar("""SELECT count(*) FROM "values" WHERE space = 'digest'""")
    return count, view.select(Value, "WHERE space = 'digest' ORDER BY at DESC, key")


# Memories


def has_memories(view: Snapshot) -> bool:
    return bool(view.scalar("SELECT 1 FROM memories"))


def memory_counts(view: Snapshot, *, archived: bool = False, pinned: bool | None = None) -> Counter[str]:
    """By type."""
    sql = """SELECT type, sum(n) FROM memory_counts WHERE archived = ?1 AND (?2 IS NULL OR pinned = ?2) AND n
        GROUP BY type"""
    return Counter(dict(view.query(sql, archived, pinned)))


def memory_chars(view: Snapshot, *, archived: bool) -> int:
    """The total length of titles and contents, as the search index holds them."""
    return int(view.scalar("SELECT total(chars) FROM memory_counts WHERE archived = ?", archived))


def memories_with_fingerprint(view: Snapshot, fingerprint: str, since: str) -> Iterator[Memory]:
    return view.select(Memory, "WHERE fingerprint = ? AND created > ?", fingerprint, since)


def newest_of_type(view: Snapshot, kind: str, *, unpinned: bool = False) -> Iterator[Memory]:
    clause = f"WHERE archived = 0 AND type = ? {'AND pin_rank IS NULL' if unpinned else ''} ORDER BY {NEWEST}"
    return view.select(Memory, clause, kind)


def newest_written_handoffs(view: Snapshot) -> Iterator[Memory]:
    """The newest handoffs, without those that a submission generated here or in On Board.

    Generated ones are recognised by their titles.
    """
    clause = f"""WHERE archived = 0 AND type = 'handoff' AND retracted_by IS NULL
        AND in_title NOT LIKE 'submitted tk %' AND in_title NOT LIKE 'auto handoff after submitting tk %'
        ORDER BY {NEWEST}"""
    return view.select(Memory, clause)


_PINNED = "INDEXED BY memories_pinned WHERE archived = 0 AND pin_rank IS NOT NULL"


def pinned_by(view: Snapshot, author: str, kind: str) -> Iterator[Memory]:
    return view.select(Memory, f"{_PINNED} AND type = ? AND agent = ?", kind, author)


def pins(view: Snapshot) -> tuple[int, Iterator[Memory]]:
    """How many memories other than handoffs are pinned, and those, the most urgent type first."""
    pinned = memory_counts(view, pinned=True)
    clause = f"{_PINNED} AND type != 'handoff' ORDER BY pin_rank, {NEWEST}"
    return pinned.total() - pinned["handoff"], view.select(Memory, clause)


def memory_keys_with_term(view: Snapshot, term: str) -> Iterator[Key]:
    rows = view.query(f"SELECT key FROM memory_terms WHERE term = ? ORDER BY {NEWEST}", term)
    return (key for (key,) in rows)


def live_memories(
    view: Snapshot,
    *,
    kind: str | None = None,
    tag: str | None = None,
    author: str | None = None,
    since: str | None = None,
    pinned: bool = False,
    offset: int = 0,
) -> Iterator[Memory]:
    """Those that are not archived and pass every filter, newest first."""
    given = {"term = ?": tag and f"tag {tag}", "type = ?": kind, "agent = ?": author, "m.created >= ?": since}
    filters = {condition: value for condition, value in given.items() if value}
    source, by = "memories m INDEXED BY memories_pinned" if pinned else "memories m", "m"
    if tag:
        source, by = "memory_terms t CROSS JOIN memories m USING (key)", "t"
    conditions = " AND ".join(["archived = 0", *filters, *(["pin_rank IS NOT NULL"] if pinned else [])])
    sql = f"""SELECT m.key, blob FROM {source} WHERE {conditions}
        ORDER BY {by}.created DESC, {by}.key DESC LIMIT -1 OFFSET ?"""
    return (view.version(Memory, key, blob) for key, blob in view.query(sql, *filters.values(), offset))


def memories_by_author_and_file(
    view: Snapshot, author: str | None, file: str | None, archived: bool | None
) -> Iterator[Memory]:
    """Newest first. `file` is any part of a path, and None matches everything."""
    naming_file = """key IN (SELECT key FROM memory_terms
        WHERE term >= 'file ' AND term < 'file!' AND instr(substr(term, 6), ?))"""
    # With the plus, SQLite starts from the memories that name the file, and not from all that are live.
    tier = "+archived = ?" if file else "archived = ?"
    return _passing(view, Memory, {tier: archived, "agent = ?": author, naming_file: file}, NEWEST)


def memories_to_keep_live(view: Snapshot, fresh_since: str, most: int) -> set[Key]:
    """The best `most` of the live memories that are fresh, pinned, a handoff or of priority 2 or more."""
    sql = f"""SELECT key FROM memories WHERE archived = 0
        AND (created >= ?1 OR pin_rank IS NOT NULL OR type = 'handoff' OR priority >= 2)
        ORDER BY pin_rank IS NULL, created < ?1, priority DESC, {NEWEST} LIMIT ?2"""
    return {key for (key,) in view.query(sql, fresh_since, most)}


def live_memories_about_code(view: Snapshot) -> Iterator[Memory]:
    """Newest first."""
    clause = f"INDEXED BY memories_about_code WHERE archived = 0 AND {ABOUT_CODE} ORDER BY {NEWEST}"
    return view.select(Memory, clause)


def unpinned_live_memories(view: Snapshot) -> Iterator[tuple[Key, str]]:
    """The key and author of each, newest first."""
    sql = f"SELECT key, agent FROM memories WHERE archived = 0 AND pin_rank IS NULL ORDER BY {NEWEST}"
    return view.query(sql)


def live_digests(view: Snapshot, since: str) -> Iterator[Memory]:
    """The memories whose title begins with "Digest:", as an agent writes one before a compaction."""
    found = view.select(Memory, "WHERE archived = 0 AND created >= ? AND in_title LIKE 'digest%'", since)
    return (memory for memory in found if memory.title.startswith("Digest:"))


# Tickets


class Tickets(NamedTuple):
    """One page of the tickets that a query matches, critical first and then newest, with their total."""

    total: int
    rest: Iterator[Ticket]


def _tickets(view: Snapshot, condition: str, *values: object, offset: int = 0) -> Tickets:
    count = view.scalar(f"SELECT count(*) FROM tickets WHERE {condition}", *values)
    clause = f"WHERE {condition} ORDER BY {LIST_ORDER} LIMIT -1 OFFSET {offset:d}"
    return Tickets(count, view.select(Ticket, clause, *values) if count else iter(()))


def tickets(
    view: Snapshot,
    status: str | None = None,
    person: str | None = None,
    finished: bool = False,
    offset: int = 0,
) -> Tickets:
    """`person` is any part of the assignee's or holder's name, in any case."""
    condition, values = "1" if finished else "finished = 0", []
    if status in ("claimed", "in_progress"):
        condition = f"status = 'claimed' AND claimed {'>' if status == 'claimed' else '<='} ?"
        values = [settled_before()]
    elif status:
        condition, values = "status = ?", [status]
    if person:
        # SQLite folds the case of ASCII only, so the names are compared here.
        rows = view.query(f"SELECT DISTINCT assignee, holder FROM tickets WHERE {condition}", *values)
        names = [name for row in rows for name in row if name and person.casefold() in name.casefold()]
        condition += f" AND (assignee {_IN_JSON} OR holder {_IN_JSON})"
        values += [json.dumps(names)] * 2
    return _tickets(view, condition, *values, offset=offset)


def ticket_counts(view: Snapshot) -> dict[str, int]:
    """By the status that lists show."""
    found = dict(view.query("SELECT status, count(*) FROM tickets GROUP BY status"))
    if started := tickets(view, "in_progress").total:
        found |= {"claimed": found["claimed"] - started, "in_progress": started}
    return {status: number for status, number in found.items() if number}


def channels_not_accepted(view: Snapshot) -> list[str]:
    """The channels through which tickets were closed although the policy asks for a stronger one.

    Imported approvals are left out, since they are history.
    """
    sql = "SELECT DISTINCT approved_through FROM tickets WHERE approved_through IS NOT NULL"
    return [each for (each,) in view.query(sql) if each != IMPORTED and not view.policy.accepts(each)]


# The one parameter of each is the JSON list of `channels_not_accepted`.
_LACKS_APPROVAL = f"approved_through {_IN_JSON}"
NEEDS_REVIEW = f"(status = 'submitted' OR {_LACKS_APPROVAL})"
COLUMNS = ("open", "in_progress", "to_review", "finished")


def in_column(
    view: Snapshot, name: str, offset: int = 0, first: Iterable[Key] = (), among: list[Key] | None = None
) -> Tickets:
    """The tickets in one column of the board, limited to `among` if given, with those in `first` on top."""
    condition = {
        "open": "status = 'open'",
        "in_progress": "status = 'claimed'",
        "to_review": NEEDS_REVIEW,
        "finished": f"finished = 1 AND ({_LACKS_APPROVAL}) IS NOT 1",
    }[name]
    values = [json.dumps(channels_not_accepted(view))] if _LACKS_APPROVAL in condition else []
    if among is not None:
        condition, values = f"{condition} AND key {_IN_JSON}", [*values, json.dumps(among)]
    total = view.scalar(f"SELECT count(*) FROM tickets WHERE {condition}", *values)
    order = "finished_at DESC, key" if name == "finished" else LIST_ORDER
    if keys := list(first):
        order, values = f"key NOT {_IN_JSON}, {order}", [*values, json.dumps(keys)]
    clause = f"WHERE {condition} ORDER BY {order} LIMIT -1 OFFSET {offset:d}"
    return Tickets(total, view.select(Ticket, clause, *values))


def tickets_of(view: Snapshot, name: str) -> Iterator[Ticket]:
    """The unfinished tickets that this name holds or is assigned."""
    return _tickets(view, "finished = 0 AND ? IN (assignee, holder)", name).rest


def own_and_other_tickets(view: Snapshot, name: str, reviews_all: bool) -> tuple[Tickets, Tickets]:
    """The unfinished tickets that this name holds, is assigned or should review, and then the others."""
    own = "(assignee IS ?1 OR holder IS ?1 OR (status = 'submitted' AND (?2 OR creator = ?1)))"
    return (
        _tickets(view, f"finished = 0 AND {own}", name, reviews_all),
        _tickets(view, f"finished = 0 AND NOT {own}", name, reviews_all),
    )


def owes_review(view: Snapshot, creator: str, apart_from: Key) -> bool:
    """Whether another ticket that this name created has been submitted."""
    sql = "SELECT 1 FROM tickets WHERE status = 'submitted' AND creator = ? AND key != ?"
    return bool(view.scalar(sql, creator, apart_from))


def open_tickets_for(view: Snapshot, name: str) -> Iterator[Ticket]:
    """Those that this name may take: its own rejected ones, then by priority, assignment and age."""
    clause = """WHERE status = 'open' AND (assignee IS NULL OR assignee = ?1)
        ORDER BY submitter IS NOT ?1, rank, assignee IS NULL, created, key"""
    return view.select(Ticket, clause, name)


def tickets_by_person_and_file(view: Snapshot, person: str | None, file: str | None) -> Iterator[Ticket]:
    """Unfinished first. `person` created or holds them, `file` is any part of a path, None matches all."""
    naming_file = "rowid IN (SELECT rowid FROM tickets WHERE files IS NOT NULL AND instr(files, ?))"
    return _passing(
        view, Ticket, {"? IN (creator, holder)": person, naming_file: file}, f"finished, {LIST_ORDER}"
    )


def ticket_for(view: Snapshot, item_key: Key) -> Ticket | None:
    """The unfinished ticket that was made from an item."""
    return next(_tickets(view, "from_item = ? AND finished = 0", item_key).rest, None)


def holders(view: Snapshot) -> list[AgentName]:
    """The names that hold a claimed ticket."""
    sql = "SELECT DISTINCT holder FROM tickets WHERE status = 'claimed' AND holder IS NOT NULL"
    return [name for (name,) in view.query(sql)]


def claimed_by_others_than(view: Snapshot, names: Iterable[str]) -> Iterator[Ticket]:
    condition = f"status = 'claimed' AND (holder IS NULL OR holder NOT {_IN_JSON})"
    return _tickets(view, condition, json.dumps(list(names))).rest


def held_tickets(view: Snapshot) -> dict[AgentName | None, list[Key]]:
    """The keys of the claimed and then the submitted tickets, by holder."""
    keys = defaultdict(list)
    sql = f"""SELECT holder, key FROM tickets WHERE status IN ('claimed', 'submitted')
        ORDER BY status, {LIST_ORDER}"""
    for holder, key in view.query(sql):
        keys[holder].append(key)
    return keys


def dependency_graph(view: Snapshot) -> dict[Key, list[Key]]:
    """The keys that each unfinished ticket depends on, for the tickets that have dependencies."""
    sql = """SELECT key, needs FROM tickets INDEXED BY tickets_with_needs
        WHERE finished = 0 AND needs IS NOT NULL"""
    return {key: json.loads(needs) for key, needs in view.query(sql)}


def dependents(view: Snapshot, key: Key) -> list[Key]:
    """The tickets that depend on this one."""
    return [each for (each,) in view.query("SELECT key FROM ticket_needs WHERE need = ?", key)]
