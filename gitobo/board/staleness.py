"""Memories whose code has changed or gone: finding them, and confirming, replacing or archiving one."""

from collections.abc import Iterable, Iterator, Sequence

from gitobo.board import memories
from gitobo.board.models import Memory
from gitobo.code.anchor import CodeLocation, spelled
from gitobo.code.anchoring import anchored_anew
from gitobo.code.locations import is_stale, located_ahead, locations_of
from gitobo.code.texts import Texts
from gitobo.errors import Refused
from gitobo.store import Snapshot, Transaction

# A list shows only its start, so no more than this many stale memories are passed over to fill it.
_MOST_PUT_BACK = 50


def fresh_first(view: Snapshot, found: Iterable[Memory]) -> Iterator[Memory]:
    stale: list[Memory] = []
    for memory in located_ahead(view, found):
        if len(stale) < _MOST_PUT_BACK and is_stale(view, memory):
            stale.append(memory)
        else:
            yield memory
    yield from stale


def stale_among(view: Snapshot, found: Iterable[Memory]) -> Iterator[Memory]:
    standing = (
        memory for memory in found if memory.related_files and not (memory.retracted_by or memory.resolved)
    )
    return (memory for memory in located_ahead(view, standing) if is_stale(view, memory))


def _as_it_is_now(view: Snapshot, name: str, location: CodeLocation) -> str | None:
    if location.state == "gone":
        return location.path if Texts.of(view).files.exists(location.path) else None
    if location.state == "unknown":
        return name
    return spelled(location.path, location.line, location.end_line)


def present_files(view: Snapshot, memory: Memory) -> list[str]:
    """Its related files as they would be written today. Of lines that are gone, only the file is kept."""
    pairs = zip(memory.references(), locations_of(view, memory), strict=True)
    return list(dict.fromkeys(filter(None, (_as_it_is_now(view, each.name, now) for each, now in pairs))))


def _check_not_retracted(memory: Memory) -> None:
    if successor := memory.retracted_by:
        raise Refused(
            f"Memory {memory.key} has already been replaced by {successor}.",
            f"Confirm or replace that one instead. `git oboe memory show {successor}` shows it.",
            f'Confirm or replace that one instead. memory_read with memory_id="{successor}" shows it.',
        )


def confirm(tx: Transaction, memory: Memory, files: Sequence[str]) -> Memory:
    """Mark a memory as true of today's code, at `files` or else wherever its code has been found."""
    _check_not_retracted(memory)
    confirmed = memory.but(related_files=tx.clean(list(files) or present_files(tx, memory)))
    return tx.put(anchored_anew(tx, confirmed, from_root=not files))


def replace(
    tx: Transaction, author: str, memory: Memory, title: str | None, content: str, files: Sequence[str]
) -> Memory:
    """Retract a memory, and write a successor with the same type, tags, tickets and priority."""
    _check_not_retracted(memory)
    kept = memory.model_dump(include={"tags", "related_tickets", "priority"})
    related = list(files) or present_files(tx, memory)
    successor = memories.draft(
        tx,
        author,
        memory.type,
        title or memory.title,
        content,
        related_files=related,
        retracts=memory.key,
        **kept,
    )
    return memories.write(tx, anchored_anew(tx, successor, from_root=not files))


def archive(tx: Transaction, by: str, memory: Memory) -> Memory:
    unpinned = memories.unpin(tx, by, memory, "archived") if memory.pinned else memory
    return tx.put(unpinned.but(archived=True))
