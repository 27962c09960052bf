"""Tools for agents to join the board, get a briefing, checkpoint and hand off."""

from collections.abc import Callable
from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from gitobo.board import briefing, markdown, memories, presence, views
from gitobo.board.budget import tokens_in
from gitobo.board.rights import Member, member, resolve_role
from gitobo.board.waiting import reset_idle_time
from gitobo.errors import InvalidInput
from gitobo.store import Transaction
from gitobo.sync.conflict_views import losses
from gitobo.sync.notices import sync_notes
from gitobo.text import budget_length
from gitobo.tools.arguments import NotBlank, Word
from gitobo.tools.board.common import MESSAGE, BoardArguments, ByMember, TextReply, Texts, text
from gitobo.tools.context import Context
from gitobo.tools.declare import tool, writes

_ADVICE = (
    "Keep this name. Write what the next agent will need, checkpoint every 10 to 15 minutes, "
    "and hand off before you leave."
)
_LEAST_TOKENS, _MOST_TOKENS = 500, 50_000
_BETWEEN_BLOCKS = len("\n\n")
# The part of a reply that a ticket may take, where it comes with a briefing.
_TICKET_SHARE = 0.6


class Joining(ByMember):
    base_dir: str | None = Field(None, description="The project folder; your later calls go there too")


class Join(Joining):
    agent_platform: str | None = text(50, None)
    agent_role: str | None = text(
        50, None, "Coordinators: main (default), lead, reviewer. Others: planner, worker, tester, utility"
    )
    task_focus: str | None = text(500, None)


def join_board(
    tx: Transaction, role: str | None, platform: str | None = None, focus: str | None = None
) -> Member:
    if not tx.caller.agent:
        raise InvalidInput("agent_name is required.", "Choose a name, and keep it for every call.")
    agent = presence.join(tx, tx.caller.agent, resolve_role(role) if role else None, platform, focus)
    reset_idle_time(tx, agent.name)
    tx.describe("agent.join", f"agent {agent.name}: joined as {agent.role}")
    return Member(agent.name, agent.role, agent)


class Joined(TextReply):
    agent_name: str
    agent_role: str
    repository: str


def _joined(tx: Transaction, me: Member, welcome: Callable[[int], str]) -> Joined:
    """`welcome` is given the length of the notes that follow it."""
    lost = markdown.section("Overruled in a sync", (f"- {each}" for each in islice(losses(tx, me.name), 3)))
    notes = markdown.blocks(lost, *sync_notes(tx))
    message = markdown.blocks(welcome(budget_length(notes) + _BETWEEN_BLOCKS), notes)
    return {"agent_name": me.name, "agent_role": me.role, "repository": str(tx.root), "message": message}


@tool("memory_agent_join", render=MESSAGE)
def agent_join(context: Context, args: Join) -> Joined:
    """Join the board, with a shorter welcome than memory_onboard."""

    def change(tx: Transaction) -> Joined:
        me = join_board(tx, args.agent_role, args.agent_platform, args.task_focus)
        wanted = briefing.BriefingOptions(most_chars=context.reply_chars)
        return _joined(tx, me, lambda reserved: briefing.on_joining(tx, me, wanted, reserved))

    reply = context.write(change, often_unchanged=True)
    context.bind()
    return reply


class Focused(BoardArguments):
    ticket_id: Annotated[str | None, NotBlank] = Field(None, description="Add this ticket in full")
    focus_area: str | None = text(500, None, "Add memories on this topic")

    def wanted(self, context: Context, tokens: int | None) -> briefing.BriefingOptions:
        def render(ticket: views.TicketView) -> str:
            return context.fitted(ticket, markdown.ticket_page, _TICKET_SHARE)

        return briefing.BriefingOptions(self.ticket_id, self.focus_area, tokens, context.reply_chars, render)


class Onboard(Join, Focused):
    # On Board takes any value for these two. `mode` is ignored, and so is a budget that is not a number.
    mode: SkipJsonSchema[Any] = None
    token_budget: SkipJsonSchema[Any] = None
    include_tickets: bool = True
    include_health: bool = Field(True, description="Silent agents and their tickets")

    @property
    def tokens(self) -> int | None:
        is_number = type(self.token_budget) is int and self.token_budget > 0
        return min(max(self.token_budget, _LEAST_TOKENS), _MOST_TOKENS) if is_number else None


@tool("memory_onboard", render=MESSAGE)
def onboard(context: Context, args: Onboard) -> Joined:
    """Call this first, and after a restart: join, and get the latest handoff, your tickets,
    unfinished sessions, pins and who is here."""

    def change(tx: Transaction) -> Joined:
        me = join_board(tx, args.agent_role, args.agent_platform, args.task_focus)

        def welcome(reserved: int) -> str:
            wanted, reserved = args.wanted(context, args.tokens), reserved + len(_ADVICE) + _BETWEEN_BLOCKS
            return briefing.onboarding(tx, me, wanted, reserved, args.include_tickets, args.include_health)

        return {**_joined(tx, me, welcome), "advice": _ADVICE}

    reply = context.write(change, often_unchanged=True)
    context.bind()
    return reply


class Briefing(Focused):
    mode: Annotated[briefing.Mode, Word] = "normal"
    include_full_history: bool = False
    token_budget: int | None = Field(None, ge=_LEAST_TOKENS, le=_MOST_TOKENS)
    suppress_protocol: bool = Field(False, description="No closing advice")

    @property
    def caller_limits(self) -> Literal["length"] | None:
        return "length" if self.token_budget else None


class Briefed(TextReply):
    mode: briefing.Mode
    tokens: int


@tool("memory_get_briefing", read_only=True, render=MESSAGE)
def get_briefing(context: Context, args: Briefing) -> Briefed:
    """The project's state within a token budget: handoff, tickets, agents, pins and recent memory."""
    wanted, everything = args.wanted(context, args.token_budget), args.include_full_history
    advice = "" if args.suppress_protocol else f"Join with memory_onboard before you write. {_ADVICE}"
    message = context.read(
        lambda view: briefing.briefing(view, args.mode, wanted, full_history=everything, advice=advice)
    )
    return {"mode": args.mode, "tokens": tokens_in(message), "message": message}


class Pinned(views.MemoryBrief, TextReply):
    pass


class Checkpoint(ByMember):
    summary: str = text(5000)
    remaining_tasks: Texts = []
    active_branch: str | None = None
    blockers: Texts = []


@writes("memory_checkpoint", render=MESSAGE)
def checkpoint(tx: Transaction, args: Checkpoint) -> Pinned:
    """Pin where your work stands, in case you are cut off."""
    me, branch = member(tx), args.active_branch or tx.checkout.branch
    sections = {
        "Remaining": args.remaining_tasks,
        "Blockers": args.blockers,
        "Branch": [branch] if branch else [],
    }
    memory = memories.checkpoint(tx, me, args.summary, dict(sections))
    tx.describe("agent.checkpoint", f"agent {me.name}: checkpoint ({args.summary})")
    return {**views.memory_brief(tx, memory), "message": f"Checkpoint {memory.key} is pinned."}


class Handoff(ByMember):
    summary: str = text(5000)
    next_steps: Texts = Field(min_length=1)
    warnings: Texts = []
    files_modified: Texts = []
    files_created: Texts = []


@writes("memory_handoff", render=MESSAGE)
def handoff(tx: Transaction, args: Handoff) -> Pinned:
    """Leave the board, with what the next agent needs."""
    me = member(tx)
    sections = {
        "Next steps": args.next_steps,
        "Warnings": args.warnings,
        "Modified": args.files_modified,
        "Created": args.files_created,
    }
    memory = memories.handoff(
        tx, me, args.summary, dict(sections), [*args.files_modified, *args.files_created]
    )
    tx.describe("agent.handoff", f"agent {me.name}: handed off ({args.summary})")
    left = f" {me.name} has left the board." if me.agent else ""
    return {**views.memory_brief(tx, memory), "message": f"Handoff {memory.key} is pinned.{left}"}
