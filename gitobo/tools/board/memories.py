"""Tools that write, read and search memory."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Annotated, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypeIs

from gitobo.board import links, markdown, memories, queries, queue, settings, views
from gitobo.board.models import Memory, MemoryType
from gitobo.board.rights import member
from gitobo.board.search import ranking, semantic
from gitobo.code.locations import located_ahead
from gitobo.errors import NotFound
from gitobo.replies import Reply
from gitobo.store import Snapshot, Transaction
from gitobo.text import budget_length, counted, one_line
from gitobo.times import stamp
from gitobo.tools.arguments import MaybeChoice, MaybeWord, NotBlank, Word
from gitobo.tools.board.common import (
    MESSAGE,
    BoardArguments,
    ByAuthor,
    ByMember,
    MemoryPaging,
    Required,
    TextReply,
    Texts,
    shown,
    text,
)
from gitobo.tools.common import damage
from gitobo.tools.context import Context
from gitobo.tools.declare import as_text, reads, tool, writes

_PREVIEW = 300


class Write(ByMember):
    memory_type: Annotated[MemoryType, Word]
    title: str = text(200)
    content: str = text(10_000)
    tags: Texts = []
    related_files: Texts = []
    related_tickets: Texts = []
    priority: int = Field(0, ge=0, le=3, description="3 pins it into every briefing")
    pinned_summary: str | None = text(500, None, "What briefings show of a pin")
    retracts: Annotated[str | None, NotBlank] = Field(None, description="Id of the memory that this corrects")


class MemoryChanged(views.MemoryBrief, TextReply):
    pass


class Written(MemoryChanged):
    duplicate: bool


@writes("memory_write", render=MESSAGE)
def write(tx: Transaction, args: Write) -> Written:
    """Record something that other agents, or you after a restart, will need."""
    fields = args.model_dump(exclude={"agent_name", "base_dir", "memory_type", "title", "content"})
    draft = memories.draft(tx, member(tx).name, args.memory_type, args.title, args.content, **fields)
    memory = memories.write(tx, draft)
    tx.describe("memory.write", f"memory: {memory.type} ({memory.title})")
    repeated = memory.key != draft.key
    outcome = (
        "was already written" if repeated else "is written and pinned" if memory.pinned else "is written"
    )
    retracts = f" It retracts {memory.retracts}." if memory.retracts else ""
    message = f"Memory {memory.key} {outcome}: {one_line(memory.title)}.{retracts}"
    return {**views.memory_brief(tx, memory), "duplicate": repeated, "message": message}


class Unpin(ByMember):
    memory_id: Required
    reason: str | None = text(500, None)


@writes("memory_unpin", render=MESSAGE)
def unpin(tx: Transaction, args: Unpin) -> MemoryChanged:
    """Take a memory out of briefings' pins. It stays readable."""
    memory = memories.unpin(tx, member(tx).name, memories.find_memory(tx, args.memory_id), args.reason)
    tx.describe("memory.unpin", f"memory: unpinned ({memory.title})")
    return {**views.memory_brief(tx, memory), "message": f"Memory {memory.key} is unpinned."}


Entry = views.MemoryView | views.MemoryBrief


def is_whole(entry: Entry) -> TypeIs[views.MemoryView]:
    return "content" in entry


class Entries(Reply):
    next_offset: int | None
    entries: list[Entry]


class MemoryList(Entries):
    format: Literal["markdown", "json"]


class FoundMemories(Entries):
    searched: NotRequired[bool]
    notice: NotRequired[str]


def _entries(
    view: Snapshot, found: Iterable[Memory], args: MemoryPaging, limit: int, room: int | None = None
) -> Entries:
    """One page of memories for a reply.

    `found` starts at the offset, and holds one more than the limit if there is one.
    """
    entries: list[Entry] = []
    used = 0
    for memory in located_ahead(view, found):
        used += budget_length(memory.title + ("" if args.brief else memory.content)) + 200
        if len(entries) == limit or (entries and room and used > room):
            return {"next_offset": args.offset + len(entries), "entries": entries}
        entries.append(views.memory_brief(view, memory) if args.brief else views.memory_view(view, memory))
    return {"next_offset": None, "entries": entries}


def _heading(reply: Entries) -> str:
    more = f" There are more: pass offset={reply['next_offset']}." if reply["next_offset"] is not None else ""
    return f"{counted(len(reply['entries']), 'memory', 'memories')}.{more}"


@shown
def _pages(reply: Entries) -> str:
    pages = (markdown.memory_page(e) if is_whole(e) else markdown.memory_line(e) for e in reply["entries"])
    return markdown.blocks(_heading(reply), *pages)


class Read(MemoryPaging, ByAuthor):
    memory_id: Annotated[str | None, NotBlank] = None
    memory_type: Annotated[MemoryType | None, MaybeWord] = None
    tag: str | None = None
    since_minutes: int | None = Field(None, ge=1, le=10**9)
    pinned_only: bool = False
    limit: int = Field(50, ge=1, le=500)
    response_format: Annotated[Literal["markdown", "json"], Word] = "markdown"

    @property
    def caller_limits(self) -> Literal["entries", "length"] | None:
        # A bare JSON list has no way to say that entries were left out, so none ever is.
        return "entries" if self.response_format == "json" else super().caller_limits


@tool(
    "memory_read",
    read_only=True,
    render=lambda r: as_text(r["entries"]) if r["format"] == "json" else _pages(r),
)
def read(context: Context, args: Read) -> MemoryList:
    """Live memories in full, newest first; or any one by memory_id."""
    since = stamp(datetime.now(UTC) - timedelta(minutes=args.since_minutes)) if args.since_minutes else None

    def look(view: Snapshot) -> MemoryList:
        found = queries.live_memories(
            view,
            kind=args.memory_type,
            tag=args.tag,
            author=args.agent_name,
            since=since,
            pinned=args.pinned_only,
            offset=args.offset,
        )
        if args.memory_id:
            found = iter([memories.find_memory(view, args.memory_id, archived=True)])
        entries = _entries(view, found, args, args.limit, None if args.caller_limits else context.reply_chars)
        return {"format": args.response_format, **entries, **damage(view)}

    return context.read(look)


@shown
def _hits(reply: FoundMemories) -> str:
    lines = (
        markdown.memory_line(each, each["content"] if is_whole(each) else "", _PREVIEW)
        for each in reply["entries"]
    )
    head = _heading(reply) if reply["entries"] else "No memory matches."
    is_cut = any(is_whole(each) and len(each["content"]) > _PREVIEW for each in reply["entries"])
    return markdown.blocks(
        reply.get("notice"),
        head if reply.get("searched", True) else None,
        "\n".join(lines),
        "Read one in full with memory_read and its memory_id." if is_cut else None,
    )


class SearchMemories(MemoryPaging, BoardArguments):
    query: str = text(200)
    limit: int = Field(20, ge=1, le=100)


def _found(
    view: Snapshot, args: SearchMemories, rounds: Iterable[dict[int, float]], archived: bool
) -> FoundMemories:
    hits = islice(ranking.ranked(view, rounds, archived), args.offset, None)
    reply = _entries(view, (hit.read(view) for hit in islice(hits, args.limit)), args, args.limit)
    return {
        "next_offset": args.offset + args.limit if next(hits, None) else None,
        "entries": reply["entries"],
    }


def _by_keyword(view: Snapshot, args: SearchMemories, archived: bool) -> FoundMemories:
    return _found(view, args, ranking.keyword_rounds(view, args.query, archived), archived)


@reads("memory_search", render=_hits)
def search_live(view: Snapshot, args: SearchMemories) -> FoundMemories:
    """Find live memories by words, a question, a path or part of a word. Best first."""
    return _by_keyword(view, args, archived=False)


@reads("memory_search_archive", render=_hits)
def search_archive(view: Snapshot, args: SearchMemories) -> FoundMemories:
    """Like memory_search, among the memories that compaction archived."""
    return _by_keyword(view, args, archived=True)


class SearchVector(SearchMemories):
    backend: Annotated[Literal["none", "local"] | None, MaybeChoice] = Field(
        None, description="none turns it off"
    )


@tool("memory_search_vector", read_only=True, render=_hits)
def search_vector(context: Context, args: SearchVector) -> FoundMemories:
    """Find live memories by meaning as well as by words."""
    if (args.backend or settings.text("VECTOR_BACKEND").lower()) == "none":
        notice = "Semantic search is off. Use the backend local, or search by keyword."
        return {"next_offset": None, "entries": [], "searched": False, "notice": notice}

    def instead(reason: str) -> FoundMemories:
        notice = f"These are keyword results. {reason}"
        return {**context.read(lambda view: _by_keyword(view, args, False)), "notice": notice}

    context.store()  # outside a repository, fail before any download
    if not semantic.in_latin_letters(args.query):
        return instead("Search by meaning needs a query in English.")
    try:
        meaning = semantic.SemanticSearch.load(patient=context.caller.via != "mcp")
    except NotFound as missing:
        return instead(f"{missing.message} {missing.hint}")

    def look(view: Snapshot) -> FoundMemories:
        cosines, left = meaning.cosines(view, args.query)
        reply = _found(view, args, semantic.fused_rounds(view, args.query, cosines), False)
        older = counted(left, "older memory", "older memories")
        notice = f"Not embedded yet, and so found by keyword only: {older}. Search again to embed more."
        return {**reply, "notice": notice} if left else reply

    return context.read(look)


class Links(ByAuthor):
    ticket_id: Annotated[str | None, NotBlank] = None
    file: str | None = Field(None, description="Any part of a path")
    include_archive: bool = False
    limit: int = Field(20, ge=1, le=100)


@reads("memory_links", render=shown(markdown.links_page))
def linked(view: Snapshot, args: Links) -> views.LinkedRecords:
    """The tickets, memories, files and tags around a ticket, agent or file."""
    wanted = (args.ticket_id, args.agent_name or None, args.file or None, args.include_archive, args.limit)
    tickets, found = links.linked(view, *wanted)
    waits = queue.TicketDependencies(view)
    lists = [(each.related_files, each.tags) for each in tickets] + [
        (each.related_files, each.tags) for each in found
    ]
    return {
        "tickets": [views.ticket_row(view, each, waits, brief=True) for each in tickets],
        "memories": [views.memory_brief(view, each) for each in found],
        "files": sorted({path for files, _ in lists for path in files}),
        "tags": sorted({tag for _, tags in lists for tag in tags}),
    }
