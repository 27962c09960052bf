"""The tool with which an agent waits for the next event on the board."""

from typing import Literal, NotRequired

from pydantic import Field

from gitobo.board.events import KINDS, EventFacts
from gitobo.board.rights import member
from gitobo.board.waiting import Wait
from gitobo.store import Watch
from gitobo.sync.conflict_views import losses_in
from gitobo.text import counted
from gitobo.tools.board.common import MESSAGE, ByMember, TextReply, Texts
from gitobo.tools.context import Context
from gitobo.tools.declare import waits
from gitobo.tools.waiting_call import WaitingCall

_LONGEST, _LONGEST_IF_ASKED = 200, 3600


class WaitForEvent(ByMember):
    nullable = ("idle_budget_min",)

    kinds: Texts = Field([], description=f"Of {', '.join(KINDS)}; default: the first three")
    timeout_s: float = Field(50, description=f"Up to {_LONGEST}, or {_LONGEST_IF_ASKED} with long_wait")
    only_mine: bool = Field(True, description="Skip tickets assigned to others")
    long_wait: bool = False
    idle_budget_min: float | None = Field(
        15, description="Stand down after this long with no event; 0 for never"
    )


class EventView(EventFacts):
    kind: str
    text: str


class Waited(TextReply):
    outcome: Literal["events", "idle", "stand_down"]
    events: list[EventView]
    has_more: NotRequired[bool]


def _settle(wait: Wait, waited: float, budget_minutes: float) -> Waited:
    wait.end(waited)
    if wait.found:
        head = counted(len(wait.found), "event") + (", and more are waiting" if wait.has_more else "")
        return {
            "outcome": "events",
            "events": [{"kind": each.kind, **each.facts, "text": each.text} for each in wait.found],
            "has_more": wait.has_more,
            "message": "\n".join([f"{head}:", *(f"- {each.text}" for each in wait.found)]),
        }
    left = budget_minutes - wait.idle_seconds / 60
    if budget_minutes > 0 >= left:
        message = f"STAND-DOWN: nothing has happened in {wait.idle_seconds / 60:.1f} minutes of waiting."
        return {
            "outcome": "stand_down",
            "events": [],
            "message": message,
            "advice": "Stop, and tell the human.",
        }
    message = "Idle: nothing happened."
    if budget_minutes > 0:
        message += f" {left:.1f} minutes of the idle budget are left."
    return {
        "outcome": "idle",
        "events": [],
        "message": message,
        "advice": "Call this again to go on waiting.",
    }


@waits("memory_wait_for_event", read_only=True, render=MESSAGE)
def wait_for_event(context: Context, args: WaitForEvent) -> WaitingCall[Waited]:
    """Sleep until another agent acts on a ticket that concerns you. Returns every event since your
    last wait, once and in order."""
    kinds = [kind for kind in KINDS if kind in {each.lower() for each in args.kinds}] or KINDS[:3]
    wait = Wait(kinds, args.only_mine, context.reply_chars, losses_in)
    store = context.store()
    seconds = min(max(args.timeout_s, 1), _LONGEST_IF_ASKED if args.long_wait else _LONGEST)
    return WaitingCall(
        Watch(store.repo.common_dir),
        seconds,
        check=lambda: context.read(lambda view: wait.look(view, member(view)), history=True),
        settle=lambda waited: _settle(wait, waited, args.idle_budget_min or 0),
        delivered=wait.save,
    )
