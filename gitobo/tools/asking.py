"""Putting an item to the person. No argument carries an answer: that comes from the client or the state."""

from dataclasses import dataclass

from pydantic import Field

from gitobo.ids import Key
from gitobo.policy import POLICY_FILE, strength
from gitobo.replies import Reply
from gitobo.sessions import views
from gitobo.sessions.answers import Answer, answer_on, by_key, record_answer
from gitobo.sessions.approvals import approve_command, as_stored, shortfall
from gitobo.sessions.approved_text import Covered, covered
from gitobo.sessions.handles import item_handle
from gitobo.sessions.models import Item
from gitobo.sessions.questions import AnswerWatch, Question, QuestionFile
from gitobo.store import Snapshot, Transaction
from gitobo.text import one_line
from gitobo.tools.arguments import OnItem, WithAgentName
from gitobo.tools.common import item_of
from gitobo.tools.context import Context
from gitobo.tools.declare import waits
from gitobo.tools.parking import Parked

_LONGEST = 3600
_NEXT_STEPS = {
    "approved": "Do the item now.",
    "approved_for_later": "Do not do it now. Go on with oboe_next.",
    "denied": "Do not do it. Go on with oboe_next.",
    "next": "Leave it as it is. Go on with oboe_next, giving this id as after.",
    "edited": "Its text has changed. Read it, and ask again.",
    "unanswered": "The user did not answer, so do not do it. Ask in the chat how to go on.",
    "waiting": "No answer yet. Remind the user of the command, and call this again to go on waiting.",
}


class RequestApproval(WithAgentName, OnItem):
    timeout_s: float = Field(50, ge=0, le=_LONGEST)

    @property
    def only_reads(self) -> bool:
        return True


@dataclass(frozen=True)
class Asking:
    """What a client's form shows, and the context of the call that is waiting for the answer."""

    context: Context
    heading: str
    text: Covered


class Prompts(Reply, total=False):
    # What the user can run to answer.
    command: str
    user_note: str


class Outcome(Prompts, views.VerdictView):
    outcome: str
    item_id: int | str
    action_required: str


def _reply(view: Snapshot, key: Key, outcome: str, next_step: str = "") -> Outcome:
    session, item = by_key(view, key)
    prompts: Prompts = {}
    if outcome in ("cannot_ask", "waiting", "unanswered"):
        prompts["command"] = approve_command(view, session, item)
    return {
        "outcome": outcome,
        "item_id": item_handle(view, item),
        **views.verdict_view(item),
        "action_required": next_step or _NEXT_STEPS.get(outcome, "Go on with oboe_next."),
        **prompts,
    }


def _cannot_ask(view: Snapshot, item: Item) -> Outcome:
    level = view.policy.approval
    why = f"{POLICY_FILE} asks for a signature" if level == "signed" else "This client cannot ask the user"
    way = (
        "show the user the command, to run at their own terminal (or `git oboe review`), then call this "
        "again to wait for the answer. Never run it yourself."
    )
    if view.policy.accepts("agent"):
        way = f"ask with your own question tool and record the answer with oboe_set_approval; or {way}"
    said = f"{why}, so {way}"
    by_person = item.approval and strength(item.approval.channel) > strength("agent")
    if by_person and (answer := answer_on(item)) and (answer == "denied" or not shortfall(view, item)):
        said = f"The user has answered before. {_NEXT_STEPS[answer]} Only if a new answer is needed, {way}"
        return _reply(view, item.key, answer, said) | {
            "command": approve_command(view, *by_key(view, item.key))
        }
    return _reply(view, item.key, "cannot_ask", said)


@waits("oboe_request_approval")
def request_approval(context: Context, args: RequestApproval) -> Parked[Outcome]:
    """Ask the user to approve an item now or for later, deny it, or go to the next; records the answer.
    If it cannot ask, it returns a command for the user: show it, then call again to wait."""
    key, file = context.read(lambda v: (key := item_of(v, args)[1].key, QuestionFile(v.local_dir, key)))
    question = file.read()
    latest = context.read(lambda view: _reply(view, key, "waiting"))

    def look(view: Snapshot) -> bool:
        nonlocal latest
        asked = file.read() or question
        outcome = asked and asked.outcome(view, by_key(view, key)[1])
        latest = _reply(view, key, outcome or "waiting")
        return outcome is not None

    def delivered() -> None:
        (file.renew if latest["outcome"] == "waiting" else file.clear)()

    def ask(view: Snapshot) -> Outcome:
        item = by_key(view, key)[1]
        file.write(Question.about(item))
        return _cannot_ask(view, item)

    watch, ended = AnswerWatch(context.store().repo.common_dir, file), context.read(look)
    if ended and latest["outcome"] != "edited":
        return Parked.ready(watch, latest, delivered)
    # The first reply must not wait: until it arrives, nobody has the command that would end the wait.
    if question is None or ended or not file.is_recent:
        return Parked.ready(watch, context.read(ask), lambda: None)
    file.renew()
    notice = f"Waiting for you to run `{latest['command']}`"
    return Parked(watch, args.timeout_s, lambda: context.read(look), lambda waited: latest, delivered, notice)


def prepare(context: Context, args: RequestApproval) -> Asking | None:
    """The question for a client's form. None if an answer given there would not count."""
    context = context.for_call(args.origin)

    def look(tx: Transaction) -> Asking | None:
        session, item = item_of(tx, args)
        if not tx.policy.accepts("elicitation"):
            return None
        facts = f"{item.status}, score {item.score}, {one_line(item.category, 40)}"
        heading = f"{item.label} of {one_line(session.title, 80)} ({facts})"
        return Asking(context, heading, covered(as_stored(tx, item)))

    return context.rehearse(look)


def conclude(context: Context, asking: Asking, answer: Answer, note: str | None) -> Outcome:
    """Record what the person chose in the client's form."""

    def change(tx: Transaction) -> Outcome:
        record_answer(tx, asking.text.key, asking.text.digest, answer, note)
        return _reply(tx, asking.text.key, answer)

    return asking.context.on_thread_of(context).with_caller(elicited=True).write(change)


def leave(context: Context, asking: Asking, outcome: str, note: str | None = None) -> Outcome:
    """The reply when the person gave no verdict."""
    reply = asking.context.on_thread_of(context).read(lambda view: _reply(view, asking.text.key, outcome))
    return reply | {"user_note": note} if note else reply
