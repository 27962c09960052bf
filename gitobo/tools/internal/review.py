"""The steps of `git oboe review`: which item or group comes next, and what each choice does to it."""

from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from gitobo.audit.log import LogEntry, StateLog
from gitobo.code.excerpt import ExcerptLine, excerpt
from gitobo.code.locations import location_of
from gitobo.errors import OboeError, Refused
from gitobo.ids import Key
from gitobo.replies import Reply, warnings_of
from gitobo.search.filters import Filter, parse_filter
from gitobo.search.matches import GroupBy, ItemGroup, Matches, grouped, in_sessions
from gitobo.sessions import queries, questions, triage, views
from gitobo.sessions.answers import by_key, record_answer
from gitobo.sessions.approvals import as_stored, why_approval_is_lacking
from gitobo.sessions.approved_text import CoveredText, covered
from gitobo.sessions.comments import add_comment
from gitobo.sessions.edits import edit
from gitobo.sessions.handles import find_item, find_session
from gitobo.sessions.models import Item, Session
from gitobo.sessions.session_status import SessionSummary, live_sessions, summarize
from gitobo.sessions.triage import Action, Decision
from gitobo.sessions.undecided import is_undecided
from gitobo.store import Snapshot, Transaction
from gitobo.text import counted
from gitobo.tools.arguments import session_name
from gitobo.tools.context import Context
from gitobo.tools.internal import signing
from gitobo.tools.undo import undo_action

_SHOWN_EVENTS = 4
_EXAMPLES = 2
_SHOWN_RESTORABLE = 15
_RESTORABLE = ("completed", "skipped", "blocked")


@dataclass(frozen=True)
class Overview:
    summary: SessionSummary
    undecided: list[Item]
    # How many decisions that takes, with the items in their groups.
    decisions: int
    # The approval that the policy asks for.
    level: str


@dataclass(frozen=True)
class ItemScreen:
    """An item as it is shown for review. An answer is refused if its `text` has changed since."""

    item: Item
    # Why this item is shown now, or its place in the queue.
    caption: str
    text: CoveredText
    fields: views.ItemView
    # Why its approval does not satisfy the policy.
    shortfall: str | None
    events: list[LogEntry]
    total_events: int
    code: list[ExcerptLine]


@dataclass(frozen=True)
class GroupScreen:
    """The undecided items that share a rule or a file. An answer is refused if `fingerprint` has changed."""

    by: GroupBy
    name: str
    caption: str
    items: list[Item]
    fingerprint: str
    # A few of the items, each with its code.
    examples: list[tuple[Item, list[ExcerptLine]]]


Screen = ItemScreen | GroupScreen


@dataclass(frozen=True)
class Step:
    """What one choice did to an item or a group. Passing over it makes no commit."""

    items: list[Item]
    outcome: str
    commit: str | None = None
    warnings: list[str] = field(default_factory=list)
    signed: bool = False
    signer_problem: OboeError | None = None

    @property
    def label(self) -> str:
        return self.items[0].label if len(self.items) == 1 else counted(len(self.items), "item")


@dataclass(frozen=True)
class Undone:
    step: Step
    notes: list[str]
    warnings: list[str]


class ReviewSummary(Reply):
    # The session that was shown last.
    session_file: str | None
    outcomes: dict[str, int]
    undecided: int


def _screen(tx: Transaction, key: Key, caption: str) -> ItemScreen:
    tx.need_history()
    session, item = by_key(tx, key)
    item, log = as_stored(tx, item), StateLog(tx, session, item)
    lacks = why_approval_is_lacking(tx, item) if item.verdict == "approved" and not item.is_stale else None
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


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """A sample of items from all over a group, since its first ones tend to be alike."""
    count = min(most, len(items))
    return [items[number * len(items) // count] for number in range(count)]


def _items_of(screen: Screen) -> list[Item]:
    return screen.items if isinstance(screen, GroupScreen) else [screen.item]


class InteractiveReview:
    """A person's pass through one session or all. Each step is a commit, so stopping loses nothing."""

    def __init__(self, context: Context, session_file: str | None, where: str, by: GroupBy | None) -> None:
        self._context, self._filter, self.by = context, parse_filter(where), by
        self._named = context.read(
            lambda v: find_session(v, session_name(session_file)) if session_file else None
        )
        self._queue: deque[ItemGroup] = deque()
        # The items that the person has dealt with, and the one to show again first.
        self._seen: set[Key] = set()
        self._again: Key | None = None
        self._steps: list[Step] = []
        sessions = context.read(self._sessions)
        self._has_several = len(sessions) > 1
        # The session on the screen.
        self._session = self._named or next(iter(sessions), None)

    def _undecided(self, view: Snapshot) -> list[ItemGroup]:
        scope: Filter = (in_sessions(self._named),) if self._named else ()
        matches = Matches(view, (*self._filter, *scope, *parse_filter("approval:needed")))
        return grouped(
            (row for row in matches.of_kind("item").item_rows() if row.key not in self._seen), self.by
        )

    def _questions(self, view: Snapshot) -> list[questions.OpenQuestion]:
        found = [] if self._filter else questions.open_questions(view)
        return [each for each in found if self._named is None or each.session.key == self._named.key]

    def _sessions(self, view: Snapshot) -> list[Session]:
        """Those with something to review. If there are none, the only one under way will do."""
        keys = [
            *(each.session.key for each in self._questions(view)),
            *(g.session for g in self._undecided(view)),
        ]
        found = [session for key in dict.fromkeys(keys) if (session := view.get(Session, key))]
        return found or (live if len(live := live_sessions(view)) == 1 else [])

    @property
    def has_session(self) -> bool:
        return self._session is not None

    def needs_signature(self) -> bool:
        return self._context.read(lambda view: view.policy.approval == "signed")

    def has_question(self) -> bool:
        return bool(self._context.read(self._questions))

    def overview(self) -> Overview | None:
        """None unless the review is of one session."""
        if self._has_several or (session := self._session) is None:
            return None

        def look(view: Snapshot) -> Overview:
            groups = self._undecided(view)
            items = [item for group in groups for row in group.rows if (item := view.get(Item, row.key))]
            return Overview(summarize(view, session), items, len(groups), view.policy.approval)

        return self._context.read(look)

    def summary(self) -> ReviewSummary:
        outcomes = Counter(step.outcome for step in self._steps for _ in step.items)
        self._seen.clear()
        return {
            "session_file": self._session.name if self._session else None,
            "outcomes": dict(outcomes),
            "undecided": sum(len(group.rows) for group in self._context.read(self._undecided)),
        }

    def next_screen(self) -> Screen | None:
        """The item or group to show next. It is chosen anew each time, since others go on working."""
        picked = self._context.read(self._pick)
        if isinstance(picked, tuple):
            return self._context.rehearse(lambda tx: _screen(tx, *picked))
        return picked

    def _pick(self, view: Snapshot) -> tuple[Key, str] | GroupScreen | None:
        """A group, or an item's key and caption."""
        asked = {
            each.item.key: "an agent is waiting" if each.is_waiting else "an agent has asked"
            for each in self._questions(view)
        }
        if key := self._again or next(iter(asked), None):
            return key, self._caption(view, key, asked.get(key, "again"))
        while self._queue and not self._due(view, self._queue[0]):
            self._queue.popleft()
        self._queue = self._queue or deque(self._undecided(view))
        if not self._queue:
            return None
        group, done = self._queue[0], len(self._seen)
        items = self._due(view, group)
        total = done + sum(row.key not in self._seen for each in self._queue for row in each.rows)
        if len(items) == 1 or self.by is None or group.name is None:
            return items[0].key, self._caption(view, items[0].key, f"{done + 1:,} of {total:,}")
        caption = self._caption(view, items[0].key, f"{done + 1:,} to {done + len(items):,} of {total:,}")
        examples = [(item, excerpt(view, location_of(view, item))) for item in spread(items, _EXAMPLES)]
        return GroupScreen(self.by, group.name, caption, items, triage.fingerprint(view, items), examples)

    def _caption(self, view: Snapshot, key: Key, text: str) -> str:
        earlier, self._session = self._session, by_key(view, key)[0]
        self._has_several |= earlier is not None and earlier.key != self._session.key
        return f"{text} · {self._session.title}" if self._has_several else text

    def _due(self, view: Snapshot, group: ItemGroup) -> list[Item]:
        items = (view.get(Item, row.key) for row in group.rows if row.key not in self._seen)
        return [item for item in items if item and is_undecided(view, item)]

    def repeat_if_changed(self, screen: Screen) -> bool:
        """If what is stored is no longer what was shown, make it the next to be shown."""
        if isinstance(screen, GroupScreen):
            return (
                self._context.read(lambda view: triage.fingerprint(view, screen.items)) != screen.fingerprint
            )
        key = screen.item.key
        changed = self._context.read(lambda view: by_key(view, key)[1].digest) != screen.text.digest
        if changed:
            self._again = key
        return changed

    def regroup(self, by: GroupBy | None) -> None:
        self.by = by
        self._queue.clear()

    def split(self) -> None:
        """Show the items of the group on the screen one by one."""
        group = self._queue.popleft()
        self._queue.extendleft(ItemGroup(group.session, None, [row]) for row in reversed(group.rows))

    def to_sign(self, screen: Screen) -> signing.ToSign:
        """The texts that an approval covers, as they were when the screen was made."""
        if isinstance(screen, ItemScreen):
            return signing.ToSign([(screen.item.label, screen.text)], "approved")
        return self._context.rehearse(lambda tx: signing.texts_of(tx, screen.items, "approved"))

    def decide(self, screen: Screen, action: Action, note: str | None = None) -> Step:
        decision = Decision(action, note or None)

        def change(tx: Transaction) -> list[Item]:
            if isinstance(screen, GroupScreen):
                triage.require_unchanged(tx, screen.items, screen.fingerprint)
                return decision.apply(tx, screen.items, f"{screen.by} {screen.name}")
            if action in triage.ANSWERS:
                return [record_answer(tx, screen.text.key, screen.text.digest, triage.ANSWERS[action], note)]
            return decision.apply(tx, [screen.item], screen.item.label)

        signs = action in ("approve", "approve_for_later") and self.needs_signature()
        context = signing.sign(self._context, self.to_sign(screen)) if signs else self._context
        return self._leave(_commit(context, triage.ANSWERS.get(action) or decision.outcome, change))

    def comment(self, item: Item, text: str) -> Step:
        """Add a comment to the item, which stays on the screen."""

        def change(tx: Transaction) -> list[Item]:
            return [add_comment(tx, by_key(tx, item.key)[1], text)]

        self._steps.append(step := _commit(self._context, "commented", change))
        self._again = item.key
        return step

    def block(self, item: Item, blocker: str) -> Step:
        return self._leave(
            self._edit(item, "item.block", "blocked", {"status": "blocked", "blocker": blocker})
        )

    def pass_over(self, screen: Screen) -> Step:
        return self._leave(Step(_items_of(screen), "passed"))

    def reorder(self, item: Item, factors: Mapping[str, object]) -> Step:
        step = self._edit(item, "item.update", "reordered", factors)
        self._steps.append(step)
        self._requeue([item], again=False)
        return step

    def restorable(self) -> list[views.ItemBrief]:
        """The items of the session on the screen that were last closed or blocked."""

        def look(view: Snapshot) -> list[views.ItemBrief]:
            session = self._session
            items = queries.last_closed(view, session, _RESTORABLE, _SHOWN_RESTORABLE) if session else ()
            return [views.item_brief(view, item) for item in items]

        return self._context.read(look)

    def restore(self, item_id: str) -> Step:
        session = self._session
        assert session, "only what `restorable` has listed can be restored"
        item = self._context.read(lambda view: find_item(view, session, item_id))
        if item.status not in _RESTORABLE:
            raise Refused(f"{item.label} is {item.status}, so there is nothing to restore.")
        step = self._edit(item, "item.update", "restored", {"status": "pending"})
        self._steps.append(step)
        self._seen.add(item.key)
        self._again = item.key
        return step

    def undo(self) -> Undone | None:
        """Undo this review's own last step, since the latest action in the state may be an agent's."""
        if not self._steps:
            return None
        step = self._steps[-1]
        undone = Undone(step, [], [])
        if step.commit:
            reply = undo_action.call(self._context, {"commit": step.commit})
            undone = Undone(step, reply["notes"], warnings_of(reply))
        self._steps.pop()
        self._requeue(step.items, again=len(step.items) == 1)
        return undone

    def _edit(self, item: Item, action: str, outcome: str, changes: Mapping[str, object]) -> Step:
        def change(tx: Transaction) -> list[Item]:
            edited = edit(tx, *by_key(tx, item.key), dict(changes))
            tx.describe(action, f"item {edited.id}: {outcome} ({edited.title})")
            return [edited]

        return _commit(self._context, outcome, change)

    def _leave(self, step: Step) -> Step:
        """Go on to what comes next."""
        self._steps.append(step)
        self._seen.update(item.key for item in step.items)
        self._again = None
        # An agent that waits finds a verdict in the state. This ends its wait where there was none.
        local_dir = self._context.store().repo.local_dir
        for item in step.items:
            questions.QuestionFile(local_dir, item.key).pass_over()
        return step

    def _requeue(self, items: Sequence[Item], *, again: bool) -> None:
        self._seen.difference_update(item.key for item in items)
        self._queue.clear()
        self._again = items[0].key if again else None


def _commit(context: Context, outcome: str, change: Callable[[Transaction], list[Item]]) -> Step:
    # Undo needs the commit's id, which `Context.write` does not give. No step takes hold of an item, so
    # none needs the remote.
    receipt = context.store().write(context.caller, change, context.policy)
    signed = bool(context.caller.seals)
    return Step(
        receipt.value, outcome, receipt.commit, receipt.warnings, signed, signing.signer_problem(context)
    )
