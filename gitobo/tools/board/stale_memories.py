"""Tools for the memories whose code has changed or gone."""

from itertools import islice
from typing import Annotated, Literal

from pydantic import Field

from gitobo.board import markdown, memories, queries, staleness, views
from gitobo.board.rights import member
from gitobo.errors import InvalidInput
from gitobo.replies import Reply
from gitobo.store import Snapshot, Transaction
from gitobo.text import listed, one_line
from gitobo.tools.arguments import Count, Word
from gitobo.tools.board.common import MESSAGE, BoardArguments, ByMember, Required, Texts, shown, text
from gitobo.tools.board.memories import MemoryChanged
from gitobo.tools.common import damage
from gitobo.tools.declare import reads, writes

_PREVIEW = 200


class Stale(BoardArguments):
    limit: Count = 15
    offset: Count = 0


class StaleList(Reply):
    next_offset: int | None
    entries: list[views.MemoryView]


@shown
def _text(reply: StaleList) -> str:
    lines = (
        f"{markdown.memory_line(each, each['content'], _PREVIEW)}\n  {listed(markdown.files_of(each), 5)}"
        for each in reply["entries"]
    )
    more = f"There are more: pass offset={reply['next_offset']}." if reply["next_offset"] else None
    return markdown.blocks("\n".join(lines), more) or "No memory is stale."


@reads("memory_stale", render=_text)
def stale(view: Snapshot, args: Stale) -> StaleList:
    """Memories whose code has changed or gone."""
    rest = islice(staleness.stale_among(view, queries.live_memories_about_code(view)), args.offset, None)
    entries = [views.memory_view(view, memory) for memory in islice(rest, args.limit or None)]
    next_offset = args.offset + len(entries) if next(rest, None) else None
    return {"next_offset": next_offset, "entries": entries, **damage(view)}


class Revise(ByMember):
    memory_id: Required
    action: Annotated[Literal["confirm", "replace", "archive"], Word]
    title: str | None = text(200, None)
    content: str | None = text(10_000, None)
    related_files: Texts = Field([])


@writes("memory_revise", render=MESSAGE)
def revise(tx: Transaction, args: Revise) -> MemoryChanged:
    """Confirm a memory for today's code, replace it with new content, or archive it."""
    me, old = member(tx).name, memories.find_memory(tx, args.memory_id)
    if (args.action == "replace") != bool(args.content or args.title):
        raise InvalidInput(
            "A title or content goes with the action replace, which needs one of them.",
            "To change what the memory says, replace it. Otherwise leave them out.",
        )
    if args.action == "replace":
        memory = staleness.replace(
            tx, me, old, args.title, args.content or args.title or "", args.related_files
        )
        action, outcome = "write", f"replaces {old.key}"
    elif args.action == "confirm":
        memory = staleness.confirm(tx, old, args.related_files)
        action, outcome = "confirm", f"is confirmed, for {listed(memory.related_files) or 'no file'}"
    else:
        memory = staleness.archive(tx, me, old)
        action, outcome = "archive", "is archived"
    done = {"write": memory.type, "confirm": "confirmed", "archive": "archived"}[action]
    tx.describe(f"memory.{action}", f"memory: {done} ({memory.title})")
    return {
        **views.memory_brief(tx, memory),
        "message": one_line(f"Memory {memory.key} {outcome}: {memory.title}."),
    }
