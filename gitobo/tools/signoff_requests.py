"""Asking a person to sign off the code, and waiting for it. No argument carries an answer."""

from pydantic import Field

from gitobo.git.repo import Repo
from gitobo.replies import Reply
from gitobo.signoff.requests import Request, Requests
from gitobo.store import Snapshot, Watch
from gitobo.times import now
from gitobo.tools.arguments import InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import waits
from gitobo.tools.system_text import SystemText
from gitobo.tools.waiting_call import WaitingCall

_LONGEST = 3600
_NEXT_STEPS = {
    "approved": "The code is signed off. A rebase or squash keeps that; any other change needs a new one.",
    "overridden": "The policy was overridden for this code. Any further change needs a new verdict.",
    "rejected": "Do not merge it. Act on the reason, commit, and ask again.",
    "not_needed": "Nothing in this range needs a sign-off. If you expected one, commit your work first.",
    "asked": "Show the user the command, to run at their own terminal, then call this again to wait for "
    "the answer. Never run it yourself.",
    "waiting": "No answer yet. Remind the user of the command, and call this again to go on waiting.",
}


class RequestSignoff(InRepository):
    range: SystemText | None = Field(None, description="BASE..HEAD; default: this branch")
    timeout_s: float = Field(50, ge=0, le=_LONGEST)

    @property
    def only_reads(self) -> bool:
        return True


class SignoffOutcome(Reply):
    outcome: str
    range: str
    # Who has decided what, and what the diff still needs.
    verdicts: list[str]
    lacking: list[str]
    command: str
    action_required: str


def _look(repo: Repo, view: Snapshot, given: str | None) -> tuple[Request, SignoffOutcome]:
    # The gate is slow to import, and a server lists this tool at its start.
    from gitobo.signoff.giving import require_signable
    from gitobo.signoff.wording import verdict_line
    from gitobo.tools.internal import signoffs

    with signoffs.open_range(repo, view, given) as found:
        base, head = found.range.base, found.range.head
        standing = signoffs.signoff_status(found)
        if standing.outcome == "waiting":
            require_signable(found.judge.diff(base.commit, head.commit), str(found.range))
        # A name such as HEAD~2 would mean another commit in the person's worktree.
        names = [end.name if found.judge.code.branch_named(end.name) else end.commit for end in (base, head)]
    by = view.caller.agent or view.caller.client or view.user
    request = Request(base=names[0], head=names[1], commit=head.commit, by=by, at=now())
    return request, {
        "outcome": standing.outcome,
        "range": request.range,
        "verdicts": list(map(verdict_line, standing.verdicts)),
        "lacking": standing.lacking,
        "command": request.command,
        "action_required": _NEXT_STEPS[standing.outcome],
    }


@waits("oboe_request_signoff")
def request_signoff(context: Context, args: RequestSignoff) -> WaitingCall[SignoffOutcome]:
    """Ask the user to sign off the committed diff. Returns a command: show it, then call again to wait."""
    repo = context.store().repo
    watch, requests = Watch(repo.common_dir), Requests(repo.local_dir)
    request, latest = context.read(lambda view: _look(repo, view, args.range))

    def is_answered() -> bool:
        nonlocal latest
        latest = context.read(lambda view: _look(context.store().repo, view, request.range))[1]
        return latest["outcome"] != "waiting"

    def delivered() -> None:
        (requests.add if latest["outcome"] == "waiting" else requests.remove)(request)

    if latest["outcome"] != "waiting":
        return WaitingCall.ready(watch, latest, delivered)
    # The first reply must not wait: until it arrives, nobody has the command that would end the wait.
    if requests.add(request):
        asked = latest | {"outcome": "asked", "action_required": _NEXT_STEPS["asked"]}
        return WaitingCall.ready(watch, asked, lambda: None)
    notice = f"Waiting for you to run `{request.command}`"
    return WaitingCall(watch, args.timeout_s, is_answered, lambda waited: latest, delivered, notice)
