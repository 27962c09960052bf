"""Writes memories, checkpoints and handoffs, and pins, unpins and retracts them."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from gitobo.board import presence, queries, values
from gitobo.board.models import Memory
from gitobo.board.rights import Member
from gitobo.errors import NotFound
from gitobo.ids import Key
from gitobo.store import Snapshot, Transaction
from gitobo.store.prefixes import find_by_prefix
from gitobo.text import quoted
from gitobo.times import stamp

PINNING_PRIORITY = 3
_SUMMARY_WIDTH = 180
_DUPLICATE_WINDOW = timedelta(minutes=10)
_STATE_HEADING = "State"
_VALUES_IN_A_CHECKPOINT = 40
_OPENING = re.compile(r"(?:## Summary\s+)?(.*?)(?:\n+## |\Z)", re.DOTALL)


def find_memory(view: Snapshot, memory_id: str, *, archived: bool = False) -> Memory:
    memory = view.get(Memory, Key(memory_id.strip().lower())) or find_by_prefix(view, Memory, memory_id)
    if memory is None or (memory.archived and not archived):
        raise NotFound(
            f"Memory {memory.key} is archived." if memory else f"There is no memory {quoted(memory_id)}.",
            "Ids are shown by `git oboe memory list` and `git oboe memory search`.",
            "Ids are shown by memory_read and memory_search.",
        )
    return memory


def draft(tx: Transaction, author: str, kind: str, title: str, content: str, **fields: Any) -> Memory:
    """A new entry, not yet put. Priority 3 pins it, unless `pinned` says otherwise."""
    fields.setdefault("pinned", fields.get("priority") == PINNING_PRIORITY)
    summary = fields.pop("pinned_summary", None) or content
    return Memory(
        key=tx.new_key(),
        agent=author,
        type=kind,
        title=tx.clean(title),
        content=tx.clean(content),
        created_at=tx.now(),
        pinned_summary=tx.redactor.one_line(summary, _SUMMARY_WIDTH) if fields["pinned"] else None,
        **tx.clean(fields),
    )


def write(tx: Transaction, memory: Memory) -> Memory:
    """Store a memory, and retract the one that it corrects. A recent duplicate is returned instead."""
    target = find_memory(tx, memory.retracts) if memory.retracts else None
    memory = memory.but(retracts=target and target.key)
    recent = stamp(datetime.now(UTC) - _DUPLICATE_WINDOW)
    for earlier in queries.memories_with_fingerprint(tx, memory.fingerprint, recent):
        if not earlier.archived and not earlier.retracted_by and memory.retracts in (None, earlier.retracts):
            return earlier
    if target:
        target = unpin(tx, memory.agent, target, f"retracted by {memory.key}")
        tx.put(target.but(retracted_by=memory.key, retracted_at=tx.now()))
    return tx.put(memory)


def unpin(tx: Transaction, by: str, memory: Memory, reason: str | None) -> Memory:
    unpinned = memory.but(pinned=False, priority=1, unpinned_by=by, unpin_reason=reason or None)
    return memory if unpinned == memory else tx.put(unpinned.but(unpinned_at=tx.now()))


def compose(summary: str, sections: dict[str, Sequence[str]]) -> str:
    lists = (
        f"## {name}\n" + "\n".join(f"- {line}" for line in lines) for name, lines in sections.items() if lines
    )
    return "\n\n".join([summary, *lists])


def _readable(memory: Memory) -> str:
    """The content. On Board wrote its checkpoints as JSON, and those are laid out as ours are."""
    if memory.type == "checkpoint" and memory.content.startswith("{"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            said = json.loads(memory.content)
            lists = {"Remaining": said.get("remaining_tasks") or [], "Blockers": said.get("blockers") or []}
            return compose(str(said["summary"]), dict(lists))
    return memory.content


def opening(memory: Memory) -> str:
    """The summary with which a handoff or checkpoint begins."""
    found = _OPENING.match(_readable(memory))
    return found[1] if found else memory.content


def handoff_parts(memory: Memory) -> tuple[str, dict[str, str]]:
    """A handoff's summary, and the text under each later heading."""
    _, *parts = re.split(r"(?m)^## (.*)\n?", memory.content.removeprefix("## Summary"))
    by_heading: dict[str, str] = {}
    for heading, text in zip(parts[::2], parts[1::2], strict=True):
        by_heading[heading] = f"{by_heading.get(heading, '')}\n{text}".strip()
    return opening(memory), by_heading


def pin_text(memory: Memory) -> str:
    return (
        opening(memory)
        if memory.type == "checkpoint" and memory.content.startswith("{")
        else memory.pinned_summary or memory.content
    )


def without_state(checkpoint: Memory) -> str:
    return _readable(checkpoint).partition(f"\n\n## {_STATE_HEADING}\n")[0]


def _supersede(tx: Transaction, memory: Memory) -> Memory:
    """Store a memory, and unpin its author's earlier ones of the same type."""
    for earlier in list(queries.pinned_by(tx, memory.agent, memory.type)):
        unpin(tx, memory.agent, earlier, f"superseded by a newer {memory.type}")
    return tx.put(memory)


def checkpoint(tx: Transaction, me: Member, summary: str, sections: dict[str, Sequence[str]]) -> Memory:
    state = [f"{each.name}: {each.value}" for each in values.state(tx)[:_VALUES_IN_A_CHECKPOINT]]
    content = compose(summary, sections | {_STATE_HEADING: state})
    fields = {"priority": 2, "pinned": True, "pinned_summary": summary, "tags": ["checkpoint"]}
    return _supersede(tx, draft(tx, me.name, "checkpoint", f"Checkpoint by {me.name}", content, **fields))


def handoff(
    tx: Transaction, me: Member, summary: str, sections: dict[str, Sequence[str]], files: list[str]
) -> Memory:
    fields = {
        "priority": PINNING_PRIORITY,
        "pinned_summary": summary,
        "tags": ["handoff"],
        "related_files": files,
    }
    memory = draft(tx, me.name, "handoff", f"Handoff from {me.name}", compose(summary, sections), **fields)
    presence.leave(tx, me.agent)
    return _supersede(tx, memory)


def latest(view: Snapshot, kind: str) -> Memory | None:
    return next((memory for memory in queries.newest_of_type(view, kind) if not memory.retracted_by), None)


def latest_handoff(view: Snapshot) -> Memory | None:
    """The latest handoff that someone wrote, or failing that the latest that a submission generated."""
    return next(queries.newest_written_handoffs(view), None) or latest(view, "handoff")


def with_term(view: Snapshot, term: str, archived: bool | None = False) -> Iterator[Memory]:
    """The memories indexed under a term, newest first. A term is "tag NAME", "file PATH" or "ticket ID"."""
    for key in queries.memory_keys_with_term(view, term):
        if (memory := view.get(Memory, key)) and archived in (None, memory.archived):
            yield memory
