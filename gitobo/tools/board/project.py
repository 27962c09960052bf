"""Tools on the project as a whole: setting up, state, health, compaction and context files."""

from itertools import islice
from typing import Any, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from gitobo.board import (
    briefing,
    compaction,
    context_files,
    markdown,
    memories,
    presence,
    queries,
    queue,
    settings,
    values,
    views,
)
from gitobo.board.bootstrap import scan_repository
from gitobo.board.budget import CHARS_A_TOKEN, tokens_in
from gitobo.board.models import Memory
from gitobo.board.rights import Member, member
from gitobo.errors import InvalidInput, Refused
from gitobo.ids import Key
from gitobo.store import REF, Snapshot, Transaction
from gitobo.sync.notices import WithSyncStatus, sync_notes, sync_status
from gitobo.text import counted, listed, one_line
from gitobo.tools.board.agents import Joining, join_board
from gitobo.tools.board.common import MESSAGE, BoardArguments, TextReply, Texts, text
from gitobo.tools.context import Context
from gitobo.tools.declare import reads, tool, writes

_SHOWN_AGENTS = _SHOWN_FILES = 20
_SHOWN_TITLES = 5


def _memories(number: int) -> str:
    return counted(number, "memory", "memories")


def _tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items()) or "none"


class Init(BoardArguments):
    description: str = text(1000)
    tech_stack: str = ""


class Described(TextReply):
    description: str | None
    tech_stack: str
    changed: bool


@writes("memory_init", render=MESSAGE)
def init(tx: Transaction, args: Init) -> Described:
    """Describe the project, once."""
    fresh = values.describe_project(tx, args.description, args.tech_stack)
    tx.describe("project.init", f"project: described ({args.description})")
    description, stack = values.project(tx)
    message = f"The project is {'now' if fresh else 'already'} described as: {description}"
    return {"description": description, "tech_stack": stack, "changed": fresh, "message": message}


class Bootstrap(Joining, Init):
    scan_readme: bool = True
    scan_git: bool = True
    scan_structure: bool = True
    scan_config: bool = True
    extra_context: str = text(5000, "")
    current_task: str = text(1000, "")
    known_warnings: Texts = []


class Bootstrapped(TextReply):
    written: int


@tool("memory_bootstrap", render=MESSAGE)
def bootstrap(context: Context, args: Bootstrap) -> Bootstrapped:
    """Start an empty board: describe the project, join, and seed memory from the repository."""
    parts = [part for part in ("readme", "git", "structure", "config") if getattr(args, f"scan_{part}")]
    found = context.read(lambda view: scan_repository(view, parts))

    def change(tx: Transaction) -> Bootstrapped:
        if queries.has_memories(tx):
            raise Refused(
                "The board already has memory, so there is nothing to bootstrap.",
                "Read it with `git oboe brief`.",
                "Join with memory_onboard.",
            )
        me = join_board(tx, None) if tx.caller.agent else member(tx)
        stack = args.tech_stack or found.stack
        values.describe_project(tx, args.description, stack)
        seeds = [
            *(("context", title, note) for title, note in found.notes(tx).items()),
            ("context", "Background", args.extra_context),
            ("decision", f"Stack: {stack}", stack),
            *(("warning", warning, warning) for warning in args.known_warnings),
            ("todo", args.current_task, args.current_task),
            ("checkpoint", "Memory was bootstrapped", args.description),
        ]
        for kind, title, content in (seed for seed in seeds if seed[2]):
            title, priority = tx.redactor.one_line(title, 200), 1 if kind == "context" else 2
            tx.put(memories.draft(tx, me.name, kind, title, content, tags=["bootstrap"], priority=priority))
        written = len(tx.staged(Memory))
        tx.describe("project.bootstrap", f"project: bootstrapped with {_memories(written)}")
        joined = f" {me.name} is on board as {me.role}." if me.agent else ""
        return {"written": written, "message": f"Bootstrapped {tx.root} with {_memories(written)}.{joined}"}

    reply = context.write(change)
    context.bind()
    return reply


class UpdateState(BoardArguments):
    key: str = text(100)
    value: str = Field(max_length=5000)
    agent_name: str | None = text(100, None)


def _writer(tx: Transaction) -> Member:
    if tx.caller.agent or tx.caller.via not in ("mcp", "api"):
        return member(tx)
    active = [each.agent for each in presence.everyone(tx) if each.status == "active" and each.is_here]
    if not active:
        raise Refused("NOT ON BOARD: no agent is active.", "Call memory_onboard first.")
    if len(active) > 1:
        raise InvalidInput(
            f"agent_name is required: {listed(each.name for each in active)} are active.", "Give yours."
        )
    presence.record_heartbeat(tx, active[0])
    return Member(active[0].name, active[0].role, active[0])


class StateUpdated(TextReply):
    key: str
    value: str
    updated_by: str | None


@writes("memory_update_state", render=MESSAGE)
def update_state(tx: Transaction, args: UpdateState) -> StateUpdated:
    """Set a shared value. The last write wins; briefings hide keys that start with _."""
    value = values.set_value(tx, "state", args.key, args.value, _writer(tx).name)
    tx.describe("state.set", f"state: {value.name} set")
    message = f"{one_line(value.name)} = {value.value} (set by {value.by})"
    return {"key": value.name, "value": value.value, "updated_by": value.by, "message": message}


class BoardStatus(TextReply, WithSyncStatus):
    agents: list[views.AgentView]
    memories: dict[str, int]
    tickets: dict[str, int]
    latest: views.MemoryBrief | None


@reads("memory_status", render=MESSAGE)
def status(view: Snapshot, args: BoardArguments) -> BoardStatus:
    """Who is here, and how many memories and tickets there are."""
    agents = [views.agent_view(each) for each in presence.everyone(view)]
    counts, tickets = queries.memory_counts(view), queries.ticket_counts(view)
    latest = next((views.memory_brief(view, each) for each in queries.live_memories(view)), None)
    lines = [f"{_memories(counts.total())}: {_tally(counts)}", f"Tickets: {_tally(tickets)}"]
    message = markdown.blocks(
        markdown.section(f"Agents ({len(agents)})", map(markdown.agent_line, agents[:_SHOWN_AGENTS])),
        "\n".join(lines),
        markdown.section("Latest memory", [markdown.memory_line(latest)] if latest else []),
        *sync_notes(view),
    )
    return {
        "agents": agents,
        "memories": dict(counts),
        "tickets": tickets,
        "latest": latest,
        **sync_status(view),
        **TextReply(message=message),
    }


class BoardHealth(TextReply):
    stranded: list[views.TicketRow]


@reads("memory_doctor", render=MESSAGE)
def doctor(view: Snapshot, args: BoardArguments) -> BoardHealth:
    """Check the board, and name tickets whose holder has left."""
    waits = queue.TicketDependencies(view)
    stranded = [views.ticket_row(view, each, waits, brief=True) for each in queue.stranded(view)]
    folders = context_files.context_folders(view.root)
    active = sum(each.status == "active" for each in presence.everyone(view))
    live, archived = (queries.memory_counts(view, archived=tier).total() for tier in (False, True))
    checks = {
        "Repository": view.root,
        "State": f"{REF} at {view.commit[:10]}" if view.commit else "none yet; the first write makes it",
        "Project": "described" if values.project(view)[0] else "not described yet",
        "Active agents": active,
        "Memories": f"{live:,} live, {archived:,} archived",
        "Tickets": _tally(queries.ticket_counts(view)),
        "Missing context folders": listed(folder for folder in folders if not folder.is_dir()) or "none",
        "Damaged records": listed(view.damaged()) or "none",
    }
    report = "\n".join(f"- {name}: {found}" for name, found in checks.items())
    message = markdown.blocks(
        report, markdown.section("Holder has left", map(markdown.ticket_line, stranded))
    )
    return {"stranded": stranded, "message": message}


class TokenUsage(TextReply):
    tiers: dict[str, int]
    briefings: dict[str, int]


@reads("memory_token_usage", render=MESSAGE)
def token_usage(view: Snapshot, args: BoardArguments) -> TokenUsage:
    """Estimate the tokens in live memory, the archive and each briefing mode."""
    chars = {
        "live": queries.memory_chars(view, archived=False),
        "archive": queries.memory_chars(view, archived=True),
    }
    chars["digests"] = sum(len(each.value) for each in queries.digests(view)[1])
    tiers = {name: number // CHARS_A_TOKEN for name, number in chars.items()}
    modes = {
        str(mode): tokens_in(briefing.briefing(view, mode, briefing.BriefingOptions()))
        for mode in briefing.MODES
    }
    return {
        "tiers": tiers,
        "briefings": modes,
        "message": f"Stored tokens: {_tally(tiers)}.\nBriefings: {_tally(modes)}.",
    }


class Compaction(TextReply):
    total: int


def _overflow(view: Snapshot, moved: dict[str, list[Key]], verb: str) -> Compaction:
    total = sum(map(len, moved.values()))
    authors = (
        markdown.section(
            one_line(f"{author} ({len(keys):,})"),
            (
                markdown.memory_line(views.memory_brief(view, memory))
                for key in keys[:_SHOWN_TITLES]
                if (memory := view.get(Memory, key))
            ),
        )
        for author, keys in moved.items()
    )
    head = (
        f"{verb} {_memories(total)}."
        if total
        else f"Nothing to archive; {settings.most_live()} may stay live."
    )
    return {"total": total, "message": markdown.blocks(head, *authors)}


@reads("memory_prepare_compaction", render=MESSAGE)
def prepare_compaction(view: Snapshot, args: BoardArguments) -> Compaction:
    """Show what memory_compact would archive, so that you can first write a "Digest: …" memory."""
    return _overflow(view, compaction.overflow(view), "Compaction would archive")


class Compact(BoardArguments):
    force: SkipJsonSchema[Any] = None  # On Board takes this and ignores it


@writes("memory_compact", render=MESSAGE)
def compact(tx: Transaction, args: Compact) -> Compaction:
    """Archive old and surplus memories. Pins and the latest handoff stay; nothing is deleted."""
    reply = _overflow(tx, compaction.compact(tx), "Archived")
    tx.describe("memory.compact", f"memory: {reply['total']:,} archived")
    return reply


class ContextFolders(TextReply):
    folders: dict[str, list[str]]


@reads("memory_context_dirs", render=MESSAGE)
def context_dirs(view: Snapshot, args: BoardArguments) -> ContextFolders:
    """List the folders of AGENT_MEM_CONTEXT_DIRS and their files."""
    folders = {
        str(f): list(islice(context_files.files_in(f), _SHOWN_FILES))
        for f in context_files.context_folders(view.root)
    }
    lists = (
        markdown.section(f, [one_line(f"- {n}") for n in names] or ["No files."])
        for f, names in folders.items()
    )
    return {
        "folders": folders,
        "message": markdown.blocks(*lists) or "AGENT_MEM_CONTEXT_DIRS names no folder.",
    }


class ContextRead(BoardArguments):
    filename: str = text(500)
    max_chars: int = Field(3000, ge=100, le=50_000)

    @property
    def caller_limits(self) -> Literal["length"] | None:
        return "length" if "max_chars" in self.model_fields_set else None


class ContextFile(TextReply):
    path: str
    truncated: bool


@reads("memory_context_read", render=MESSAGE)
def context_read(view: Snapshot, args: ContextRead) -> ContextFile:
    """Read a file from those folders, by relative path or base name."""
    path = context_files.find_context_file(view.root, args.filename)
    content, cut = context_files.read_start(path, args.max_chars)
    advice = f"Cut at {args.max_chars:,} characters; raise max_chars for more." if cut else ""
    return {"path": str(path), "truncated": cut, "message": content or "The file is empty.", "advice": advice}
