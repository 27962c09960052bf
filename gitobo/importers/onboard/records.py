"""Turning On Board's memories, agents, digests and state into records."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from gitobo.board.models import IMPORTED, MEMORY_TYPES, Agent, Memory, Value
from gitobo.board.moves import REJECTION_TAG
from gitobo.board.rights import resolve_role
from gitobo.ids import AgentName, Key
from gitobo.importers.fields import NOBODY, AddNote, FieldReader, RawObject, flag, text, texts, whole_number
from gitobo.store import derive_key
from gitobo.times import stamp

_KEY = re.compile("[0-9a-f]{12}")
_WORD = re.compile(r"[\w-]+")
_MEMORY_TEXTS = ("pinned_summary", "unpinned_by", "unpinned_at", "unpin_reason", "retracted_at")
_EARLIEST = datetime.min.replace(tzinfo=UTC)


def sort_time(written: object) -> datetime:
    """For ordering. A time without an offset counts as UTC, so that every machine orders alike."""
    with suppress(ValueError):
        parsed = datetime.fromisoformat(text(written).strip())
        return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    return _EARLIEST


def iso(value: object) -> str:
    if value != "" and sort_time(value) is _EARLIEST:
        raise ValueError("an ISO 8601 time")
    return text(value)


def from_epoch(value: object) -> str:
    """Epoch seconds in UTC, or an ISO time as written. Empty for anything else."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, int | float | str) and not isinstance(value, bool):
            return stamp(datetime.fromtimestamp(float(value), UTC))
    return "" if sort_time(value) is _EARLIEST else text(value)


def created(fields: FieldReader) -> str:
    return fields.take("created_at", iso) or from_epoch(fields.extra.get("timestamp"))


def key_for(folder: str, given: object, prefix: str = "") -> Key:
    """The key that an id stands for: the id itself, if it has On Board's shape."""
    if isinstance(given, str) and given.startswith(prefix) and _KEY.fullmatch(given, len(prefix)):
        return Key(given[len(prefix) :])
    return derive_key(folder, given if isinstance(given, str) else json.dumps(given, sort_keys=True))


def with_keys(folder: str, entries: Iterable[RawObject], prefix: str = "") -> Iterator[tuple[Key, RawObject]]:
    """Each entry with a key of its own. Of those that share an id, the first keeps it; copies are dropped."""
    first: dict[Key, RawObject] = {}
    for entry in entries:
        given = entry.get("id")
        key = key_for(folder, entry if given in (None, "") else given, prefix)
        if key in first and first[key] != entry:
            key = key_for(folder, entry)
        if key not in first:
            first[key] = entry
            yield key, entry


def take_id(fields: FieldReader, ours: str) -> None:
    if (given := fields.take("id", lambda value: value)) not in (None, "", ours):
        fields.note(f"Its id is now {ours}. The source's is kept as {fields.keep('id', given)}.")


def _memory_type(value: object) -> str:
    word = text(value).strip().lower()
    return word if word in MEMORY_TYPES else text(value)


def read_memory(
    key: Key, entry: RawObject, archived: bool, renamed: Mapping[str, str], note: AddNote
) -> Memory:
    """`renamed` gives the new id of each ticket that could not keep its own."""
    fields = FieldReader(entry, note)
    take_id(fields, key)
    title, content = fields.take("title", default=""), fields.take("content", default="")
    tags = fields.take("tags", texts, [])
    tickets = given = fields.take("related_tickets", texts, [])
    if renamed:
        if REJECTION_TAG in tags and not given:  # the id in its text would not find the ticket
            tickets = [word for word in _WORD.findall(f"{title} {content}") if word in renamed][:1]
        tickets = [renamed.get(each, each) for each in tickets]
        if given and tickets != given:
            fields.keep("related_tickets", given)
    links: dict[str, Key] = {}
    for name in ("retracts", "retracted_by"):
        if target := fields.take(name):
            links[name] = key_for(Memory.folder, target)
            if links[name] != target:
                fields.keep(name, target)
    return Memory(
        key=key,
        agent=fields.take("agent_name", default=NOBODY),
        type=fields.take("memory_type", _memory_type, "context"),
        title=title,
        content=content,
        tags=tags,
        related_files=fields.take("related_files", texts, []),
        related_tickets=tickets,
        priority=fields.take("priority", whole_number, 0),
        created_at=created(fields),
        pinned=fields.take("pinned", flag, False),
        archived=archived,
        **{name: fields.take(name) for name in _MEMORY_TEXTS},
        retracts=links.get("retracts"),
        retracted_by=links.get("retracted_by"),
        extra=fields.extra,
    )


def read_digest(key: Key, entry: RawObject, note: AddNote) -> Value:
    fields = FieldReader(entry, note)
    take_id(fields, key)
    return Value(
        key=key,
        space="digest",
        name=fields.take("agent_name", default=NOBODY),
        value=fields.take("summary", default=""),
        at=fields.take("compressed_at", iso, ""),
        extra=fields.extra,
    )


def read_state(name: str, entry: object, note: AddNote) -> Value:
    given = entry if isinstance(entry, dict) else {"value": entry}
    fields = FieldReader(given, note)
    as_json = (
        "" if given.get("value") is None else json.dumps(given["value"], ensure_ascii=False, sort_keys=True)
    )
    return Value(
        key=Value.key_of("state", name),
        space="state",
        name=name,
        value=fields.take("value", default=as_json),
        by=fields.take("updated_by"),
        at=fields.take("updated_at", iso, ""),
        extra=fields.extra,
    )


def read_project(document: RawObject, note: AddNote) -> tuple[list[Value], RawObject]:
    """The description and the stack. The first holds the other keys; with neither, these are returned."""
    fields = FieldReader(document, note)
    given = {name: value for name in ("description", "tech_stack") if (value := fields.take(name))}
    at, values = fields.take("created_at", iso, "") if given else "", []
    for name, value in given.items():
        key = Value.key_of("project", name)
        values.append(Value(key=key, space="project", name=name, value=value, at=at, extra=fields.extra))
        fields.extra = {}
    return values, fields.extra


def session_order(session: RawObject) -> datetime:
    return max(sort_time(session.get("joined_at")), sort_time(from_epoch(session.get("last_activity"))))


def read_agent(name: str, sessions: dict[str, RawObject], note: AddNote) -> Agent:
    """One name as its last session left it. `sessions` are by id, oldest first."""
    last = next(reversed(sessions.values()))
    fields = FieldReader(last, note)
    fields.take("agent_name")
    active = from_epoch(last.get("last_activity"))
    joined, left = fields.take("joined_at", iso) or active, fields.take("handed_off_at", iso)
    status = fields.take("status", default="handed_off" if left else "").strip().lower()
    return Agent(
        key=Agent.key_of(name, IMPORTED),
        name=AgentName(name),
        clone=IMPORTED,
        role=resolve_role(fields.take("agent_role") or "main"),
        platform=fields.take("agent_platform", default=""),
        focus=fields.take("task_focus", default=""),
        joined_at=joined,
        handed_off_at=(left or active or joined) if status in ("handed_off", "completed") else None,
        extra={"sessions": sessions},
    )
