"""The steps of `git oboe review`: which item comes next, and what each choice does to it."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice

from gitobo.audit.log import Log, LogEntry
from gitobo.code.excerpt import ExcerptLine, excerpt
from gitobo.code.locations import location_of
from gitobo.errors import OboeError, Refused
from gitobo.ids import Key
from gitobo.replies import Reply, warnings_of
from gitobo.sessions import queries, questions, views
from gitobo.sessions.answers import Answer, by_key, record_answer
from gitobo.sessions.approvals import as_stored, shortfall
from gitobo.sessions.approved_text import Covered, covered
from gitobo.sessions.edits import edit
from gitobo.sessions.handles import find_item, find_session
from gitobo.sessions.models import Item
from gitobo.sessions.session_status import SessionSummary, summarize
from gitobo.sessions.undecided import is_undecided, undecided
from gitobo.store import Snapshot, Transaction
from gitobo.tools.arguments import session_name
from gitobo.tools.context import Context
from gitobo.tools.internal import signing
from gitobo.tools.undo import undo_action

_SHOWN_EVENTS = 4
_SHOWN_RESTORABLE = 15
_RESTORABLE = ("completed", "skipped", "blocked")


@dataclass(frozen=True)
class Overview:
    summary: SessionSummary
    undecided: list[Item]
    # The approval that the policy asks for.
    level: str


@dataclass(frozen=True)
class ItemScreen:
    """One item at one moment. An answer is bound to `text`."""

    item: Item
    # Why this item is shown now, or its place in the queue.
    caption: str
    text: Covered
    fields: views.ItemView
    # Why its approval does not satisfy the policy.
    shortfall: str | None
    events: list[LogEntry]
    total_events: int
    code: list[ExcerptLine]


@dataclass(frozen=True)
class Step:
    """What one choice did to an item. Passing over it makes no commit."""

    item: Item
    outcome: str
    commit: str | None = None
    warnings: list[str] = field(default_factory=list)
    signed: bool = False
    signer_problem: OboeError | None = None


@dataclass(frozen=True)
class Undone:
    step: Step
    notes: list[str]
    warnings: list[str]


class ReviewSummary(Reply):
    session_file: str
    outcomes: dict[str, int]
    undecided: int


def awaited_session(context: Context) -> str | None:
    """The key of the session in which agents are waiting for an answer, if there is exactly one."""
    keys = context.read(lambda view: {item.session for item in questions.awaited(view)})
    return keys.pop() if len(keys) == 1 else None


def _screen(tx: Transaction, key: Key, caption: str) -> ItemScreen:
    tx.need_history()
    session, item = by_key(tx, key)
    item, log = as_stored(tx, item), Log(tx, session, item)
    lacks = shortfall(tx, item) if item.verdict == "approved" and not item.is_stale else None
    events = list(islice(log.entries(most_changes=0), _SHOWN_EVENTS))
    return ItemScreen(
        item,
        caption,
        covered(item),
        views.item_with_revision(tx, item),
        lacks,
        events,
        log.count(),
        excerpt(tx, location_of(tx, item)),
    )


class Review:
    """One person's pass through a session. Each step is a commit, so stopping loses nothing."""

    def __init__(self, context: Context, session_file: str) -> None:
        self._context = context
        self._session = context.read(lambda view: find_session(view, session_name(session_file)))
        self._queue: deque[Key] = deque()
        # The items that the person has dealt with, and the one to show again first.
        self._seen: set[Key] = set()
        self._again: Key | None = None
        self._steps: list[Step] = []

    def needs_signature(self) -> bool:
        return self._context.read(lambda view: view.policy.approval == "signed")

    def overview(self) -> Overview:
        session = self._session
        return self._context.read(
            lambda view: Overview(summarize(view, session), undecided(view, session), view.policy.approval)
        )

    def summary(self) -> ReviewSummary:
        return {
            "session_file": self._session.name,
            "outcomes": dict(Counter(step.outcome for step in self._steps)),
            "undecided": self._context.read(lambda view: len(undecided(view, self._session))),
        }

    def next_screen(self) -> ItemScreen | None:
        picked = self._context.read(self._pick)
        return self._context.rehearse(lambda tx: _screen(tx, *picked)) if picked else None

    def _pick(self, view: Snapshot) -> tuple[Key, str] | None:
        """The next item's key and caption. Others go on working, so this is worked out anew each time."""
        asked = {
            each.item.key: "an agent is waiting" if each.is_waiting else "an agent has asked"
            for each in questions.open_questions(view)
            if each.session.key == self._session.key
        }
        if key := self._again or next(iter(asked), None):
            return key, asked.get(key, "again")
        while self._queue and not self._is_due(view, self._queue[0]):
            self._queue.popleft()
        if not self._queue:
            self._queue += (item.key for item in undecided(view, self._session) if item.key not in self._seen)
        if not self._queue:
            return None
        left = sum(key not in self._seen for key in self._queue)
        return self._queue[0], f"{len(self._seen) + 1:,} of {len(self._seen) + left:,}"

    def _is_due(self, view: Snapshot, key: Key) -> bool:
        item = view.get(Item, key)
        return key not in self._seen and item is not None and is_undecided(view, item)

    def repeat_if_changed(self, screen: ItemScreen) -> bool:
        """If the item's text is no longer what was shown, make it the next one."""
        key = screen.item.key
        changed = self._context.read(lambda view: by_key(view, key)[1].digest) != screen.text.digest
        if changed:
            self._again = key
        return changed

    def answer(self, screen: ItemScreen, answer: Answer, note: str | None = None) -> Step:
        text, signs = screen.text, answer != "denied" and self.needs_signature()
        context = signing.sign(self._context, text, "approved") if signs else self._context
        step = _commit(context, answer, lambda tx: record_answer(tx, text.key, text.digest, answer, note))
        return self._leave(step)

    def skip(self, item: Item, reason: str | None) -> Step:
        return self._leave(
            self._edit(item, "item.skip", "skipped", {"status": "skipped", "skip_reason": reason})
        )

    def block(self, item: Item, blocker: str) -> Step:
        return self._leave(
            self._edit(item, "item.block", "blocked", {"status": "blocked", "blocker": blocker})
        )

    def pass_over(self, item: Item) -> Step:
        return self._leave(Step(item, "passed"))

    def reorder(self, item: Item, factors: Mapping[str, object]) -> Step:
        step = self._edit(item, "item.update", "reordered", factors)
        self._steps.append(step)
        self._requeue(item, again=False)
        return step

    def restorable(self) -> list[views.ItemBrief]:
        """The items that were last closed or blocked."""

        def look(view: Snapshot) -> list[views.ItemBrief]:
            items = queries.last_closed(view, self._session, _RESTORABLE, _SHOWN_RESTORABLE)
            return [views.item_brief(view, item) for item in items]

        return self._context.read(look)

    def restore(self, item_id: str) -> Step:
        item = self._context.read(lambda view: find_item(view, self._session, item_id))
        if item.status not in _RESTORABLE:
            raise Refused(f"{item.label} is {item.status}, so there is nothing to restore.")
        step = self._edit(item, "item.update", "restored", {"status": "pending"})
        self._steps.append(step)
        self._seen.add(item.key)
        self._again = item.key
        return step

    def undo(self) -> Undone | None:
        """Take back this review's own last step: the latest action in the state may well be an agent's."""
        if not self._steps:
            return None
        step = self._steps[-1]
        undone = Undone(step, [], [])
        if step.commit:
            reply = undo_action.call(self._context, {"commit": step.commit})
            undone = Undone(step, reply["notes"], warnings_of(reply))
        self._steps.pop()
        self._requeue(step.item, again=True)
        return undone

    def _edit(self, item: Item, action: str, outcome: str, changes: Mapping[str, object]) -> Step:
        def change(tx: Transaction) -> Item:
            edited = edit(tx, *by_key(tx, item.key), dict(changes))
            tx.describe(action, f"item {edited.id}: {outcome} ({edited.title})")
            return edited

        return _commit(self._context, outcome, change)

    def _leave(self, step: Step) -> Step:
        """Go on to the next item."""
        self._steps.append(step)
        self._seen.add(step.item.key)
        self._again = None
        # An agent that waits finds a verdict in the state. This ends its wait where there was none.
        questions.QuestionFile(self._context.store().repo.local_dir, step.item.key).pass_over()
        return step

    def _requeue(self, item: Item, *, again: bool) -> None:
        self._seen.discard(item.key)
        self._queue.clear()
        self._again = item.key if again else None


def _commit(context: Context, outcome: str, change: Callable[[Transaction], Item]) -> Step:
    # Undo needs the commit's id, which `Context.write` does not give. No step takes hold of an item, so
    # none needs the remote.
    receipt = context.store().write(context.caller, change, context.policy)
    signed = context.caller.seal is not None
    return Step(
        receipt.value, outcome, receipt.commit, receipt.warnings, signed, signing.signer_problem(context)
    )
