"""Composes the text of a briefing, of onboarding and of the welcome on joining, from shared sections."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple

from gitobo.board import links, markdown, memories, presence, queries, queue, rights, staleness, values, views
from gitobo.board.budget import CHARS_A_TOKEN, Section, fit
from gitobo.board.models import Memory
from gitobo.board.rights import Member
from gitobo.board.search import ranking
from gitobo.board.ticket import Ticket
from gitobo.sessions.models import Session
from gitobo.sessions.session_status import rows_under_way, summarize
from gitobo.sessions.views import session_brief
from gitobo.store import Snapshot
from gitobo.text import budget_length, one_line

Mode = Literal["handoff-only", "brief", "normal", "deep"]
_ALL = 10**9


class _Depth(NamedTuple):
    tokens: int
    # How many of the newest unpinned memories, in the order of _TYPES.
    caps: tuple[int, ...] = ()


_TYPES = {
    "blocker": "Blockers",
    "warning": "Warnings",
    "decision": "Decisions",
    "todo": "To do",
    "discovery": "Discoveries",
    "context": "Context",
    "file_change": "File changes",
    "progress": "Progress",
}
MODES: dict[Mode, _Depth] = {
    "handoff-only": _Depth(1500),
    "brief": _Depth(2500, (6, 6, 6, 6, 4, 3, 3, 2)),
    "normal": _Depth(4000, (_ALL, _ALL, _ALL, 10, 10, 8, 8, 5)),
    "deep": _Depth(8000, (_ALL, _ALL, _ALL, 20, 20, 15, 15, 10)),
}
_ONBOARDING_CHARS = 7500  # under the shortest limit that a client puts on a reply
_RELATED = 8
_LEAST_FOR_TICKETS = 1500
# The parts of a handoff that a successor must see, by a word of their heading, here or in On Board.
_URGENT_PARTS = {"next steps": "Next steps", "warnings": "Warnings"}


@dataclass(frozen=True)
class BriefingOptions:
    """What the caller wants added to a briefing, and the limits on its length."""

    ticket_id: str | None = None
    focus: str | None = None
    # The caller's own budget. A ticket counts against this, but comes on top of a default budget.
    tokens: int | None = None
    # The most that the client takes in a reply. It limits a default budget.
    most_chars: int | None = None
    render_ticket: Callable[[views.TicketView], str] = markdown.ticket_page

    def chars(self, default: int, ticket: Section) -> int:
        if self.tokens:
            return self.tokens * CHARS_A_TOKEN
        return min(default + budget_length(ticket.text), self.most_chars or _ALL)


def _memory_lines(view: Snapshot, found: Iterable[Memory], width: int = 0) -> Iterator[str]:
    return (
        markdown.memory_line(views.memory_brief(view, each), each.content if width else "", width)
        for each in staleness.fresh_first(view, found)
    )


def _project(view: Snapshot) -> Section:
    description, stack = values.project(view)
    return Section("Project", text=(description or "") + (f"\nStack: {stack}" if stack else ""), share=0.1)


def _tickets(
    view: Snapshot, title: str, total: int, found: Iterable[Ticket], most: int | None = None
) -> Section:
    waits = queue.TicketDependencies(view)
    lines = (markdown.ticket_line(views.ticket_row(view, each, waits, brief=True)) for each in found)
    return Section(title, lines, total, most, share=0.3 if most is None else 0.15, least=_LEAST_FOR_TICKETS)


def _handoff(view: Snapshot, whole: bool) -> list[Section]:
    """The sections for the latest handoff.

    Next steps and warnings each get a share of the budget, so that a long summary cannot crowd them out.
    """
    memory = memories.latest_handoff(view)
    if memory is None:
        return []
    summary, parts = memories.handoff_parts(memory)
    source = f"memory_read memory_id={memory.key}"
    title = one_line(f"Latest handoff: from {memory.agent}, {markdown.minute(memory.created_at)}")
    sections = [Section(title, text=summary or memory.title, share=0.3 if whole else 0.15, source=source)]
    urgent, other = defaultdict(list), []
    for heading, text in parts.items():
        if name := next(
            (name for word, name in _URGENT_PARTS.items() if heading.lower().endswith(word)), None
        ):
            urgent[name].append(text)
        else:
            other.append(f"{heading}:\n{text}")
    shares = dict.fromkeys(urgent, 0.12) | ({"More": 0} if whole else {})
    for name, share in shares.items():
        text, label = "\n".join(urgent.get(name, other)), f"handoff {name.lower()}"
        sections.append(Section(name, text=text, share=share, level=3, name=label, source=source))
    if (newest := memories.latest(view, "handoff")) and newest.key != memory.key:
        line = one_line(f"- {newest.agent}: {memories.opening(newest)}", 200)
        sections.append(Section("Submitted since", [line], 1, level=3))
    return sections


def _agents(title: str, found: list[presence.Presence], most: int) -> Section:
    return Section(
        title, (markdown.agent_line(views.agent_view(each)) for each in found), len(found), most, share=0.1
    )


def _pins(view: Snapshot, most: int) -> Section:
    total, found = queries.pins(view)
    lines = (
        markdown.memory_line(views.memory_brief(view, m), memories.pin_text(m), 180)
        for m in staleness.fresh_first(view, found)
    )
    return Section("Pinned", lines, total, most, share=0.15)


def _sessions(view: Snapshot) -> Section:
    keys = [each.key for each in rows_under_way(view)][::-1]
    rows = (
        session_brief(view, summarize(view, session)) for key in keys if (session := view.get(Session, key))
    )
    lines = (one_line(f"- {s['file']} [{s['status']}, {s['open']} open] {s['title']}", 200) for s in rows)
    return Section("Unfinished review sessions", lines, len(keys), 5, share=0.1)


def _asked_for(view: Snapshot, wanted: BriefingOptions) -> tuple[Section, list[Section]]:
    """The ticket that the caller named, and the memories related to it and to their focus."""
    asked, found = Section("Ticket", share=0.3 if wanted.tokens else 1), {}
    if wanted.ticket_id:
        ticket = queue.find_ticket(view, wanted.ticket_id)
        asked.text = wanted.render_ticket(views.ticket_view(view, ticket)).removeprefix("## ")
        asked.source = "memory_get_ticket"
        found["Related to the ticket"] = list(islice(links.related(view, ticket, None, _RELATED), _RELATED))
    if wanted.focus:
        found["Related to the focus"] = ranking.search(view, wanted.focus, _RELATED, archived=None)
    return asked, [
        Section(title, _memory_lines(view, each), len(each), share=0.1) for title, each in found.items()
    ]


def _recent(view: Snapshot, mode: Mode) -> Iterator[Section]:
    yield _pins(view, 8)
    if checkpoint := memories.latest(view, "checkpoint"):
        yield Section(
            one_line(f"Latest checkpoint: by {checkpoint.agent}"),
            text=markdown.demoted(memories.without_state(checkpoint)),
            share=0.1,
        )
    if mode != "brief":
        state = values.state(view)
        yield Section(
            "State", (one_line(f"- {each.name}: {each.value}", 500) for each in state), len(state), share=0.05
        )
    counts = queries.memory_counts(view, pinned=False)
    for (kind, title), most in zip(_TYPES.items(), MODES[mode].caps, strict=True):
        lines = _memory_lines(view, queries.newest_of_type(view, kind, unpinned=True), 120)
        yield Section(title, lines, counts[kind], most, share=0.04)
    if mode != "brief":
        total, digests = queries.digests(view)
        yield Section(
            "Digests", (one_line(f"- {each.name}: {each.value}", 300) for each in digests), total, 5
        )


def briefing(
    view: Snapshot, mode: Mode, wanted: BriefingOptions, *, full_history: bool = False, advice: str = ""
) -> str:
    ticket, related = _asked_for(view, wanted)
    sections = [
        _project(view),
        ticket,
        *_handoff(view, whole=True),
        _tickets(view, "Unfinished tickets", *queries.tickets(view)),
        _sessions(view),
        _agents("Agents", presence.everyone(view), 10),
        *related,
        *(_recent(view, mode) if mode != "handoff-only" else ()),
    ]
    if full_history or mode == "deep":
        sections.append(
            Section(
                "Full history",
                _memory_lines(view, queries.live_memories(view)),
                queries.memory_counts(view).total(),
            )
        )
    chars = wanted.chars(MODES[mode].tokens * CHARS_A_TOKEN, ticket)
    return fit(f"# Briefing ({mode})", sections, advice, chars)


def _welcome(view: Snapshot, me: Member) -> str:
    return f"# {me.name} is on board as {me.role}\nRepository: {view.root}"


def _others(view: Snapshot, me: Member) -> dict[str, list[presence.Presence]]:
    found = [each for each in presence.everyone(view) if each.agent.name != me.name]
    return {status: [each for each in found if each.status == status] for status in ("active", "kia")}


def on_joining(view: Snapshot, me: Member, wanted: BriefingOptions, reserved: int) -> str:
    waits = queue.TicketDependencies(view)
    unclaimed = queries.tickets(view, "open").rest
    claimable = [each for each in unclaimed if rights.may(view, me, "claim", each) and not waits.of(each)]
    sections = [
        _agents("Other agents", _others(view, me)["active"], 10),
        *_handoff(view, whole=False),
        _tickets(view, "Tickets that you may claim", len(claimable), claimable),
    ]
    return fit(_welcome(view, me), sections, "", wanted.chars(_ONBOARDING_CHARS, Section("")) - reserved)


def onboarding(
    view: Snapshot, me: Member, wanted: BriefingOptions, reserved: int, tickets: bool, health: bool
) -> str:
    """The text for `memory_onboard`. `reserved` is the length of everything else in the reply."""
    others = _others(view, me)
    ticket, related = _asked_for(view, wanted)
    sections = [_project(view), ticket, *_handoff(view, whole=False)]
    if tickets:
        own, other = queries.own_and_other_tickets(view, me.name, me.coordinates)
        sections += [_tickets(view, "Your tickets", *own, 5), _tickets(view, "Other tickets", *other, 3)]
    sections += [_sessions(view), _pins(view, 5), *related, _agents("Other agents", others["active"], 5)]
    if health:
        stranded = [each for each in queue.stranded(view) if tickets and each.holder != me.name]
        sections.append(_tickets(view, "Tickets to take over", len(stranded), stranded, 5))
        sections.append(_agents("Silent agents (KIA)", others["kia"], 5))
    return fit(_welcome(view, me), sections, "", wanted.chars(_ONBOARDING_CHARS, ticket) - reserved)
