"""Roles and rights: who is acting, and the one table that says who may make which move."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gitobo.board import presence
from gitobo.board.models import Agent
from gitobo.board.ticket import UNFINISHED, StoredStatus, Ticket
from gitobo.errors import InvalidInput, Refused
from gitobo.ids import AgentName
from gitobo.sessions import holds
from gitobo.store import Snapshot
from gitobo.text import operand

_ROLES = {
    "main": "",
    "lead": "pm manager orchestrator coordinator",
    "reviewer": "review",
    "planner": "",
    "worker": "coder developer dev builder",
    "tester": "qa test",
    "reporter": "",
    "subagent": "sub-agent sub_agent",
    "utility": "helper cleanup",
}
_COORDINATORS = ("main", "lead", "reviewer")


def resolve_role(word: str) -> str:
    word = word.strip().lower()
    return next((role for role, aliases in _ROLES.items() if word in (role, *aliases.split())), "utility")


@dataclass(frozen=True)
class Member:
    """Whoever is acting on the board. A person or a script has no `agent` record."""

    name: AgentName
    role: str
    agent: Agent | None = None

    @property
    def coordinates(self) -> bool:
        return self.role in _COORDINATORS


def member(view: Snapshot) -> Member:
    """The caller as a member of the board. Raises if it is an agent that is not active there.

    For an agent, this also records a heartbeat.
    """
    if Member not in view.known:  # the same answer holds for the whole write, even one that hands off
        view.known[Member] = _member(view)
    known: Member = view.known[Member]
    return known


def _member(view: Snapshot) -> Member:
    caller = view.caller
    if caller.agent:
        agent = view.get(Agent, presence.key_here(view, caller.agent))
        status = presence.presence(view, agent).status if agent else "unknown"
        if agent is None or status != "active":
            why = {"unknown": "has not joined", "handed_off": "has handed off", "kia": "was silent too long"}
            raise Refused(
                f"NOT ON BOARD: {caller.agent} {why[status]}.",
                f"Run `git oboe agent join {operand(caller.agent)}` first.",
                "Call memory_onboard with this agent_name first.",
            )
        presence.record_heartbeat(view, agent)
        return Member(agent.name, agent.role, agent)
    if caller.via in ("mcp", "api"):
        raise InvalidInput("agent_name is required.", "Give the name that you joined with.")
    if caller.at_terminal or caller.via == "web" or caller.seals:
        return Member(view.user, "lead")
    return Member(script_of(view.user), "utility")


def script_of(user: str) -> AgentName:
    """The name under which this user's scripts act. It is not the user's own, so it lacks their rights."""
    return AgentName(f"{user} (script)")


class _Party(NamedTuple):
    includes: Callable[[Snapshot, Member, Ticket], bool]
    named: Callable[[Ticket], str]


def _is_claimant(view: Snapshot, me: Member, ticket: Ticket) -> bool:
    return ticket.assigned_to in (None, me.name)


def is_holder(view: Snapshot, me: Member, ticket: Ticket) -> bool:
    """Whether the caller holds the ticket already, so that claiming it again only continues that claim."""
    hold = ticket.hold
    return (
        hold is not None
        and (hold.agent, hold.place) == (me.name, view.place)
        and not holds.other_process(view, hold)
    )


def _is_submitter(view: Snapshot, me: Member, ticket: Ticket) -> bool:
    """Whether the caller may submit the ticket as its holder.

    The holder may do so from another place, but not while another running server has the work.
    """
    return me.name == ticket.holder and not (
        ticket.status == "claimed" and holds.other_process(view, ticket.hold)
    )


_COORDINATOR = _Party(
    lambda view, me, t: me.coordinates, lambda t: f"a coordinator ({', '.join(_COORDINATORS)})"
)
_CREATOR = _Party(lambda view, me, t: me.name == t.created_by, lambda t: f"its creator ({t.created_by})")
_HOLDER = _Party(_is_submitter, lambda t: f"its holder ({t.holder or 'it has none'})")
_HOLDERS_NAME = _Party(lambda view, me, t: me.name == t.holder, _HOLDER.named)
_CLAIMANT = _Party(_is_claimant, lambda t: f"its assignee ({t.assigned_to})")
_CLAIMANT_IF_ABANDONED = _Party(
    lambda view, me, t: _is_claimant(view, me, t) and presence.is_absent(view, t.hold),
    lambda t: f"{t.assigned_to or 'anyone'} once {t.holder} has left",
)

Move = Literal["claim", "take over", "release", "submit", "review", "second", "edit", "cancel", "terminate"]
# Each move: the statuses that it starts from, and who may make it.
RIGHTS: dict[Move, tuple[tuple[StoredStatus, ...], tuple[_Party, ...]]] = {
    "claim": (("open",), (_CLAIMANT, _COORDINATOR)),
    "take over": (("claimed",), (_HOLDERS_NAME, _COORDINATOR, _CLAIMANT_IF_ABANDONED)),
    "release": (("claimed",), (_HOLDER, _CREATOR, _COORDINATOR, _CLAIMANT_IF_ABANDONED)),
    "submit": (("claimed", "submitted"), (_HOLDER,)),
    "review": (("submitted",), (_CREATOR, _COORDINATOR)),
    "second": (("closed",), (_CREATOR, _COORDINATOR)),
    "edit": (UNFINISHED, (_CREATOR, _COORDINATOR)),
    "cancel": (UNFINISHED, (_CREATOR, _COORDINATOR, _HOLDER)),
    "terminate": (UNFINISHED, (_CREATOR, _COORDINATOR)),
}
_NEXT_STEP = {
    "open": "It must be claimed first.",
    "claimed": "Its holder must submit it first.",
    "submitted": "It is waiting for a review.",
}


def may(view: Snapshot, me: Member, move: Move, ticket: Ticket) -> bool:
    statuses, parties = RIGHTS[move]
    return ticket.status in statuses and any(party.includes(view, me, ticket) for party in parties)


def require(view: Snapshot, me: Member, move: Move, ticket: Ticket) -> None:
    if ticket.status not in RIGHTS[move][0]:
        raise Refused(
            f"Cannot {move} {ticket.id}: it is {ticket.shown_status}.",
            _NEXT_STEP.get(ticket.status, "A finished ticket stays so; create another."),
        )
    require_party(view, me, move, ticket)


def require_party(view: Snapshot, me: Member, move: Move, ticket: Ticket) -> None:
    """Like `require`, whatever the ticket's status."""
    parties = RIGHTS[move][1]
    if any(party.includes(view, me, ticket) for party in parties):
        return
    if _HOLDER in parties and ticket.hold and me.name == ticket.holder:
        raise Refused(
            f"{ticket.id} is held by {holds.holder(view, ticket.hold)}.",
            "Leave it to that one, or first claim it with take_over=true.",
        )
    only = f"Only {' or '.join(party.named(ticket) for party in parties)} may."
    is_script = me.agent is None and not me.coordinates
    raise Refused(
        f"{me.name}, as {me.role}, may not {move} {ticket.id}.",
        f"{only} Run this at a terminal, or name an agent with --agent." if is_script else only,
    )
