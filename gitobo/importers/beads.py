"""Importing beads' `issues.jsonl` as tickets, with their dependencies and comments."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitobo.board.models import IMPORTED
from gitobo.board.ticket import Ending, Note, Priority, Ticket
from gitobo.errors import InvalidInput
from gitobo.graph import cycle_members
from gitobo.ids import Key
from gitobo.importers.fields import (
    NOBODY,
    AddNote,
    FieldReader,
    RawObject,
    flag,
    objects,
    prefixed,
    prose,
    texts,
    whole_number,
    word,
)
from gitobo.importers.following import FollowedFields
from gitobo.importers.reconcile import SourceRecord
from gitobo.sessions import checks
from gitobo.sessions.models import Hold
from gitobo.store import Transaction, derive_key
from gitobo.text import listed

FOLDER, FILE = ".beads", "issues.jsonl"

_PRIORITIES: tuple[Priority, ...] = ("critical", "high", "medium", "low", "low")
_SECTIONS = {"design": "Design", "acceptance_criteria": "Acceptance criteria", "notes": "Notes"}
_BLOCKING = ("blocks", "conditional_blocks", "waits_for")
_STARTED = ("in_progress", "hooked")
_DELETED = "tombstone"
# A child waits for what its ancestors wait for, up to this many levels.
_MOST_ANCESTORS = 50
_FOLLOWING = FollowedFields(
    ("title", "description", "priority", "tags", "depends_on", "assigned_to", "status", "notes", "extra")
)


def _key(beads_id: str) -> Key:
    return derive_key(Ticket.folder, "beads", beads_id)


def _priority(value: object) -> Priority:
    """An issue's priority, which `bd` shows as P0 to P4."""
    with suppress(ValueError):
        level = whole_number(value.strip().upper().removeprefix("P") if isinstance(value, str) else value)
        if 0 <= level < len(_PRIORITIES):
            return _PRIORITIES[level]
    raise ValueError("a number from 0 to 4")


def _status(entry: RawObject) -> str:
    return word(given) if isinstance(given := entry.get("status"), str) else ""


def _is_set(entry: RawObject, name: str) -> bool:
    with suppress(ValueError):
        return flag(entry.get(name))
    return False


def _links(entry: RawObject, kinds: tuple[str, ...]) -> list[str]:
    """The ids that an issue's dependencies of these types lead to."""
    links = entry.get("dependencies")
    return [
        str(link["depends_on_id"]).strip()
        for link in (links if isinstance(links, list) else [])
        if isinstance(link, dict)
        and link.get("depends_on_id")
        and word(str(link.get("type") or "blocks")) in kinds
    ]


def _waits(issues: Mapping[str, RawObject]) -> dict[str, list[str]]:
    """What each issue waits for. In beads a child is held back while its parent is, but not by the parent."""
    own = {name: _links(entry, _BLOCKING) for name, entry in issues.items()}
    parents = {name: _links(entry, ("parent_child",)) for name, entry in issues.items()}
    # An epic often waits for its own children, and that must not make them wait for each other.
    passed_down = {name: [each for each in own[name] if name not in parents.get(each, ())] for name in issues}

    def inherited(name: str) -> list[str]:
        ancestors = [name]
        for ancestor in ancestors:  # it grows as it is read
            above = (each for each in parents.get(ancestor, ()) if each not in ancestors)
            ancestors += list(above)[: _MOST_ANCESTORS + 1 - len(ancestors)]
        return [blocker for ancestor in ancestors[1:] for blocker in passed_down.get(ancestor, ())]

    more = {name: inherited(name) for name in issues}
    cyclic = cycle_members({name: own[name] + more[name] for name in issues})
    return {
        name: [*own[name], *(each for each in more[name] if not {name, each} <= cyclic)] for name in issues
    }


def _status_fields(status: str, assignee: str | None, fields: FieldReader) -> dict[str, Any]:
    at = fields.take("updated_at", checks.time, "")
    if status == _DELETED:
        return {"status": "canceled", "ended": Ending(by=NOBODY, at=at, reason="It was deleted in beads.")}
    if status in _STARTED and assignee:
        hold = Hold.model_validate({"agent": assignee, "place": IMPORTED, "at": at})
        return {"status": "claimed", "started": True, "hold": hold}
    return {"status": "closed" if status == "closed" else "open"}


def _note(key: Key, comment: RawObject, note: AddNote) -> Note:
    fields = FieldReader(comment, note)
    by, at = fields.take("author", prose) or NOBODY, fields.take("created_at", checks.time, "")
    text = fields.take("text", prose, "")
    # Older versions of beads number comments in each clone's database, so their ids are not stable.
    return Note(id=derive_key(key, by, at, text), by=by, at=at, text=text)


def _ticket(tx: Transaction, name: str, entry: RawObject, waits: list[Key], note: AddNote) -> Ticket:
    fields, key = (
        FieldReader({each: value for each, value in entry.items() if each != "_type"}, note),
        _key(name),
    )
    fields.keep("id", fields.extra.pop("id"))
    status, assignee = fields.take("status", word, "open"), fields.take("assignee", prose) or None
    status_fields = _status_fields(status, assignee, fields)
    # A status that the board has no word for, such as deferred, stays in sight as a tag.
    other_status = status if status_fields["status"] == "open" and status != "open" else None
    tags = [name, fields.take("issue_type", word), other_status, *fields.take("labels", texts, [])]
    sections = [(heading, fields.take(each, prose)) for each, heading in _SECTIONS.items()]
    paragraphs = [fields.take("description", prose), *(f"## {h}\n\n{text}" for h, text in sections if text)]
    notes = (_note(key, each, note) for each in tx.clean(fields.take("comments", objects, [])))
    if links := fields.take("dependencies", objects):
        fields.keep("dependencies", links)
    return Ticket(
        key=key,
        title=fields.take("title", prose) or name,
        description="\n\n".join(filter(None, paragraphs)),
        priority=fields.take("priority", _priority, "medium"),
        tags=list(dict.fromkeys(tag.strip() for tag in tags if tag and tag.strip())),
        depends_on=waits,
        created_by=fields.take("created_by", prose) or NOBODY,
        created_at=fields.take("created_at", checks.time, ""),
        assigned_to=assignee,
        notes=list({each.id: each for each in notes}.values()),
        **status_fields,
        extra=fields.extra,
    )


@dataclass(frozen=True)
class Beads:
    path: Path
    # By id.
    issues: dict[str, RawObject]
    # How many entries of each sort are not lasting work.
    left_out: Counter[str]
    tool: str = "beads"

    @property
    def paths(self) -> list[Path]:
        return [self.path]

    @property
    def size(self) -> int:
        return len(self.issues)

    def source_records(self, tx: Transaction, note: AddNote) -> Iterator[SourceRecord[Ticket]]:
        if self.left_out:
            sorts = listed(f"{sort} ({count:,})" for sort, count in self.left_out.items())
            note(f"{self.path}: these entries are not lasting work, and were left out: {sorts}.")
        # A deleted issue matters only if an earlier import made a ticket of it.
        issues = {
            name: entry
            for name, entry in self.issues.items()
            if _status(entry) != _DELETED or tx.stored(Ticket, _key(name))
        }
        waits = _waits(issues)
        if cyclic := cycle_members(waits):
            note(f"These issues wait in a cycle, so none is held back: {listed(sorted(cyclic))}.")
        for name, entry in issues.items():
            wanted = dict.fromkeys(waits[name])
            here = [each for each in wanted if each in issues or tx.stored(Ticket, _key(each))]
            if unknown := sorted(wanted.keys() - set(here) - self.issues.keys()):
                note(f"{name} depends on {listed(unknown)}, which is not here and was left out.")
            ticket = _ticket(tx, name, entry, [_key(each) for each in here], prefixed(note, name))
            yield SourceRecord(ticket, f"{name} ({ticket.id})", following=_FOLLOWING)


def read_beads(path: Path, entries: list[RawObject]) -> Beads:
    """A git merge can leave two lines with one id. The later line counts."""
    issues, left_out = {}, Counter[str]()
    for number, entry in enumerate(entries, 1):
        if (sort := word(str(entry.get("_type") or "issue"))) != "issue":
            left_out[sort] += 1
        elif marks := [name for name in ("ephemeral", "is_template") if _is_set(entry, name)]:
            left_out[marks[0].removeprefix("is_")] += 1
        elif isinstance(name := entry.get("id"), str) and name.strip():
            issues[name.strip()] = entry
        else:
            raise InvalidInput(
                f'{path}: entry {number} has no text under "id".',
                "Make the file again with `bd export`; nothing was imported.",
            )
    return Beads(path, issues, left_out)
