"""The tool with which an agent asks a person for a verdict on an item, and waits for the answer.

No argument of the tool can carry an answer. It comes from the client's form or from the state.
"""

from dataclasses import dataclass

from pydantic import Field

from gitobo.ids import Key
from gitobo.policy import POLICY_FILE, is_a_persons
from gitobo.replies import Reply
from gitobo.sessions import views
from gitobo.sessions.answers import Answer, answer_on, by_key, record_answer
from gitobo.sessions.approvals import approve_command, as_stored, why_approval_is_lacking
from gitobo.sessions.approved_text import CoveredText, covered, visible
from gitobo.sessions.handles import item_handle
from gitobo.sessions.models import Item
from gitobo.sessions.questions import RECENT_SECONDS, AnswerWatch, Question, QuestionFile
from gitobo.sessions.revisions import revision
from gitobo.store import Snapshot, Transaction
from gitobo.text import one_line
from gitobo.tools.arguments import OnItem, WithAgentName
from gitobo.tools.common import item_of
from gitobo.tools.context import Context
from gitobo.tools.declare import waits
from gitobo.tools.waiting_call import WaitingCall

_LONGEST = 3600
_COMMENTS_IN_A_FORM = 5
_NEXT_STEPS = {
    "approved": "Do the item now.",
    "approved_for_later": "Do not do it now. Go on with oboe_next.",
    "denied": "Do not do it. Go on with oboe_next.",
    "changes_requested": "Do not do it yet. Revise the item as user_note asks, with oboe_update_field, or "
    "answer with oboe_comment. Then ask again.",
    "commented": "Do not do it yet. Answer user_note with oboe_comment or revise the item, then ask again.",
    "skipped": "Do not do it. Go on with oboe_next.",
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


class AnswerDetails(Reply, total=False):
    # What the user can run to answer.
    command: str
    # The user's own words: what to change, their comments, or why the item was denied, skipped or blocked.
    user_note: str


class ApprovalOutcome(AnswerDetails, views.VerdictView):
    outcome: str
    item_id: int | str
    action_required: str


def _users_words(item: Item, question: Question | None) -> str:
    comments = question.new_comments(item) if question else []
    if (request := item.change_request) and request not in comments:
        comments.insert(0, request)
    denial = item.approval.note if item.approval and item.verdict == "denied" else None
    reasons = [denial, item.skip_reason, (item.blocker or {}).get("summary")]
    words = [*(comment.text for comment in comments), *(str(reason) for reason in reasons if reason)]
    return "\n\n".join(dict.fromkeys(words))


def _reply(
    view: Snapshot, key: Key, outcome: str, question: Question | None = None, next_step: str = ""
) -> ApprovalOutcome:
    session, item = by_key(view, key)
    prompts: AnswerDetails = {}
    if outcome in ("cannot_ask", "waiting", "unanswered"):
        prompts["command"] = approve_command(view, session, item)
    if words := _users_words(item, question):
        prompts["user_note"] = words
    return {
        "outcome": outcome,
        "item_id": item_handle(view, item),
        **views.verdict_view(item),
        "action_required": next_step or _NEXT_STEPS.get(outcome, "Go on with oboe_next."),
        **prompts,
    }


def _cannot_ask(view: Snapshot, item: Item) -> ApprovalOutcome:
    level = view.policy.approval
    why = f"{POLICY_FILE} asks for a signature" if level == "signed" else "This client cannot ask the user"
    way = (
        "show the user the command, to run at their own terminal (or `git oboe review`), then call this "
        "again to wait for the answer. Never run it yourself."
    )
    if view.policy.accepts("agent"):
        way = f"ask with your own question tool and record the answer with oboe_set_approval; or {way}"
    by_person = item.approval and is_a_persons(item.approval.channel)
    if (
        by_person
        and (answer := answer_on(item))
        and (answer == "denied" or not why_approval_is_lacking(view, item))
    ):
        said = f"The user has answered before. {_NEXT_STEPS[answer]} Only if a new answer is needed, {way}"
        command = approve_command(view, *by_key(view, item.key))
        return _reply(view, item.key, answer, next_step=said) | {"command": command}
    return _reply(view, item.key, "cannot_ask", next_step=f"{why}, so {way}")


def _undelivered(view: Snapshot, item: Item, question: Question | None) -> str | None:
    """An answer that the agent has yet to act on.

    A request for changes counts even if it was not asked for.
    """
    outcome = (question or Question.about(view, item)).outcome(view, item)
    return None if outcome == "edited" else outcome


@waits("oboe_request_approval")
def request_approval(context: Context, args: RequestApproval) -> WaitingCall[ApprovalOutcome]:
    """Ask the user to approve an item now or for later, deny or change it; records the answer.
    If it cannot ask, it returns a command for the user: show it, then call again to wait."""
    key, file = context.read(lambda v: (key := item_of(v, args)[1].key, QuestionFile(v.local_dir, key)))
    watch, question = AnswerWatch(context.store().repo.common_dir, file), file.read()

    def reply_at_once(view: Snapshot) -> WaitingCall[ApprovalOutcome] | None:
        item = by_key(view, key)[1]
        if outcome := _undelivered(view, item, question):
            return WaitingCall.ready(watch, _reply(view, key, outcome, question), file.clear)
        is_same = question and question.digest == item.digest and not question.in_form
        if is_same and file.age < RECENT_SECONDS:
            return None
        # The first reply must not wait: until it arrives, nobody has the command that would end the wait.
        reply = _cannot_ask(view, item)
        file.write(Question.about(view, item).but(answered_before=reply["outcome"] != "cannot_ask"))
        return WaitingCall.ready(watch, reply, lambda: None)

    if ready := context.read(reply_at_once):
        return ready
    latest = context.read(lambda view: _reply(view, key, "waiting"))

    def look(view: Snapshot) -> bool:
        nonlocal latest
        asked = file.read() or question
        outcome = asked and asked.outcome(view, by_key(view, key)[1])
        latest = _reply(view, key, outcome or "waiting", asked)
        return outcome is not None

    def delivered() -> None:
        (file.renew if latest["outcome"] == "waiting" else file.clear)()

    file.renew()
    return WaitingCall(
        watch,
        args.timeout_s,
        lambda: context.read(look),
        lambda waited: latest,
        delivered,
        notice=f"Waiting for you to run `{latest['command']}`",
        while_waiting=file.waiting,
    )


@dataclass(frozen=True)
class ApprovalForm:
    """A question that is shown in a client's form, with the context of the call that waits for its answer."""

    context: Context
    heading: str
    text: CoveredText
    # The latest comments, and what has changed since the text was last judged, as labels and values.
    conversation: list[tuple[str, str]]
    question: Question
    file: QuestionFile
    watch: AnswerWatch


def _conversation(view: Snapshot, item: Item) -> list[tuple[str, str]]:
    comments = item.standing_comments[-_COMMENTS_IN_A_FORM:]
    said = [(each.heading, visible(each.text)) for each in comments]
    changes = found.marked() if (found := revision(view, item)) else {}
    return said + [(f"Changed in {label}", text) for label, text in changes.items()]


def prepare(context: Context, args: RequestApproval) -> ApprovalForm | None:
    """The form to show in the client.

    None if the policy would not accept its answer, or one exists already.
    """
    context = context.for_call(args.origin)
    # The watch starts before the state is read, so that no answer can fall between the two.
    file = context.read(lambda view: QuestionFile(view.local_dir, item_of(view, args)[1].key))
    watch = AnswerWatch(context.store().repo.common_dir, file)

    def look(tx: Transaction) -> ApprovalForm | None:
        session, item = item_of(tx, args)
        if not tx.policy.accepts("elicitation") or _undelivered(tx, item, file.read()):
            return None
        facts = f"{item.status}, score {item.score}, {one_line(item.category, 40)}"
        heading = f"{item.label} of {one_line(session.title, 80)} ({facts})"
        shown = covered(as_stored(tx, item)), _conversation(tx, item)
        file.write(question := Question.about(tx, item).but(in_form=True))
        return ApprovalForm(context, heading, *shown, question, file, watch)

    return context.rehearse(look)


def answer_from_elsewhere(context: Context, form: ApprovalForm) -> ApprovalOutcome | None:
    """The reply, if the person has answered at a terminal or on the web page while the form was open."""

    def look(view: Snapshot) -> ApprovalOutcome | None:
        question = form.file.read() or form.question
        outcome = _undelivered(view, by_key(view, form.text.key)[1], question)
        return _reply(view, form.text.key, outcome, question) if outcome else None

    return form.context.on_thread_of(context).read(look)


def record_form_answer(
    context: Context, form: ApprovalForm, answer: Answer, note: str | None
) -> ApprovalOutcome:
    """Record what the person chose in the client's form."""

    def change(tx: Transaction) -> ApprovalOutcome:
        record_answer(tx, form.text.key, form.text.digest, answer, note)
        return _reply(tx, form.text.key, answer, form.question)

    return form.context.on_thread_of(context).with_caller(elicited=True).write(change)


def reply_without_verdict(
    context: Context, form: ApprovalForm, outcome: str, note: str | None = None
) -> ApprovalOutcome:
    """The reply when the form gave no verdict. The person may have given one elsewhere, and closed it."""
    reply = answer_from_elsewhere(context, form) or form.context.on_thread_of(context).read(
        lambda view: _reply(view, form.text.key, outcome)
    )
    words = "\n\n".join(filter(None, [reply.get("user_note"), note]))
    return reply | {"user_note": words} if words else reply
