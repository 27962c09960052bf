"""Whether a commit's event tells the truth about its diff.

`_ACTIONS` says what each action may touch. It catches edits by hand, and a forger who is careless;
only a signature stands against one who is not.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gitobo.audit.undo_later import changed_fields
from gitobo.board.ticket import TICKETS, Review, Ticket
from gitobo.sessions.models import ITEMS, Approval, Item
from gitobo.store import Record
from gitobo.store.events import Event
from gitobo.sync.purge.marker import ACTION as PURGE
from gitobo.sync.purge.marker import REPLACEMENT
from gitobo.text import listed, quoted

MERGES = ("sync.merge", "sync.first")
REPAIR = "state.repair"
# What a purge, or git filter-repo, leaves of a secret. The approval is then stale, and counts for nothing.
_PURGED = (REPLACEMENT, "***REMOVED***")


class Edit(NamedTuple):
    before: Record | None
    after: Record


class _May(NamedTuple):
    """In one folder: whether records may be added, and which fields may change (None is any)."""

    add: bool = False
    fields: Iterable[str] | None = ()


_ADD, _CHANGE, _ANY = _May(add=True), _May(fields=None), _May(True, None)
_MOVE_ITEM = _May(fields=ITEMS.groups["status"].fields)
_DECIDE = _May(fields=(*ITEMS.groups["status"].fields, "approval"))
_TICKET_STATUS = TICKETS.groups["status"].fields
_UNPIN = ("pinned", "priority", "unpinned_by", "unpinned_at", "unpin_reason", "resolved")
_REMEMBER = _May(True, (*_UNPIN, "retracted_by", "retracted_at"))
_LEAVE = _May(fields=("handed_off_at",))
_END_SESSION = _May(fields=("closed_at", "returned", "cancelled", "cancelled_at", "cancel_reason"))
_ANY_FOLDER = "*"


def _each(actions: str, **folders: _May) -> dict[str, Mapping[str, _May]]:
    return dict.fromkeys(actions.split(), folders)


_ACTIONS: dict[str, Mapping[str, _May]] = {
    **_each("item.start item.skip item.defer item.block", items=_MOVE_ITEM),
    **_each("item.complete", items=_MOVE_ITEM, links=_ANY),  # a commit's trailer can close an item
    **_each("item.approve item.deny item.withdraw", items=_DECIDE),
    **_each("item.update items.update", items=_CHANGE),
    **_each("session.create", sessions=_ADD, items=_ADD),
    **_each("session.merge", items=_ADD),
    **_each("child.create", sessions=_ADD, items=_MOVE_ITEM._replace(add=True)),
    **_each(
        "session.complete session.cancel child.complete child.cancel", sessions=_END_SESSION, items=_MOVE_ITEM
    ),
    **_each("session.trim", sessions=_May(fields=("trimmed_at",))),
    **_each("ticket.create", tickets=_ADD, items=_MOVE_ITEM),
    **_each("ticket.claim ticket.start ticket.take_over", tickets=_May(fields=_TICKET_STATUS)),
    **_each("ticket.release ticket.assign ticket.update", tickets=_CHANGE),
    **_each("ticket.note", tickets=_May(fields=("notes",))),
    **_each(
        "ticket.submit", tickets=_May(fields=(*_TICKET_STATUS, "submissions")), memories=_ADD, agents=_LEAVE
    ),
    **_each(
        "ticket.approve ticket.reject ticket.cancel ticket.terminate",
        tickets=_May(fields=(*_TICKET_STATUS, "reviews")),
        memories=_REMEMBER,
        items=_MOVE_ITEM,
    ),
    **_each("memory.write memory.unpin agent.checkpoint", memories=_REMEMBER),
    **_each("memory.compact", memories=_May(fields=("archived",)), values=_ADD),
    **_each("agent.handoff", memories=_REMEMBER, agents=_LEAVE),
    **_each("agent.join", agents=_ANY),
    **_each("project.init project.bootstrap", values=_ANY, memories=_ADD, agents=_ANY),
    **_each("state.set", values=_ANY),
    **_each("link.add link.remove link.rewrite", links=_ANY),
    **_each("fork.adopt", sessions=_ADD, items=_ADD, tickets=_ADD, links=_ADD),
    **_each(PURGE, purges=_ADD),
    "undo": {_ANY_FOLDER: _CHANGE},
    **{action: {_ANY_FOLDER: _ANY} for action in ("import", "conflict.settle", REPAIR)},
    **{action: {} for action in MERGES},  # with one parent, there is nothing to merge
}
# Where an action leaves its one item or ticket: a status, or a verdict.
_OUTCOMES = {
    "item.start": "in_progress",
    "item.skip": "skipped",
    "item.defer": "deferred",
    "item.block": "blocked",
    "item.complete": "completed",
    "item.approve": "approved",
    "item.deny": "denied",
    "item.withdraw": "unreviewed",
    "ticket.create": "open",
    "ticket.claim": "claimed",
    "ticket.start": "claimed",
    "ticket.take_over": "claimed",
    "ticket.submit": "submitted",
    "ticket.approve": "closed",
    "ticket.reject": "open",
    "ticket.cancel": "canceled",
    "ticket.terminate": "terminated",
}
# These copy verdicts that were stamped elsewhere or earlier.
_COPYING = ("import", "conflict.settle", "undo", REPAIR)
# The front ends that can have been behind each of a person's channels.
_FRONT_ENDS = {"elicitation": ("mcp",), "terminal": ("cli",), "web": ("web",), "signed": ("cli", "web")}


def is_known(action: str) -> bool:
    return action in _ACTIONS


def new_verdicts(edit: Edit) -> Sequence[Approval | Review]:
    before, after = edit
    if isinstance(after, Ticket):
        earlier = {review.id for review in before.reviews} if isinstance(before, Ticket) else set()
        return [review for review in after.reviews if review.id not in earlier]
    if isinstance(after, Item) and after.approval:
        old = before.approval if isinstance(before, Item) else None
        labels = {"note": None, "mode": None, "approved_at": None}  # callers may edit these
        return [] if old and old.but(**labels) == after.approval.but(**labels) else [after.approval]
    return []


def mismatches(event: Event, edits: Sequence[Edit]) -> Iterator[str]:
    """What the commit did that its action cannot do. Each completes "It says ACTION, but …"."""
    action, allowed = event.action, _ACTIONS[event.action]
    if action == "undo" and not event.undoes:
        yield "it names no commit"
    for edit in edits:
        before, after = edit
        may = allowed.get(after.folder) or allowed.get(_ANY_FOLDER) or _May()
        if before is None and not may.add:
            yield f"it adds {after.path}"
        if before and may.fields is not None:
            # A later version may write fields that this one does not know.
            known = changed_fields(before, after) & type(after).model_fields.keys()
            if beyond := sorted(known.difference(may.fields)):
                yield f"it changes {listed(beyond)} in {after.path}"
        if action not in _COPYING:
            yield from _false_stamps(event, edit)
        if isinstance(before, Ticket) and isinstance(after, Ticket) and action not in ("import", REPAIR):
            for name in ("submissions", "reviews", "notes"):
                kept = {entry.id: entry for entry in getattr(after, name)}
                if any(kept.get(entry.id) != entry for entry in getattr(before, name)):
                    yield f"it rewrites the {name} of {after.path}"
    yield from _wrong_outcome(event, edits)


def _false_stamps(event: Event, edit: Edit) -> Iterator[str]:
    record = edit.after
    for verdict in new_verdicts(edit):
        if event.by.via not in _FRONT_ENDS.get(verdict.channel, (event.by.via,)):
            yield f"via {quoted(event.by.via)} cannot give {record.path} the channel {verdict.channel}"
        stale = event.action == "item.approve" and isinstance(record, Item) and record.is_stale
        if stale and not any(words in str(record.document()) for words in _PURGED):
            yield f"the approval of {record.path} is for other text"


def _wrong_outcome(event: Event, edits: Sequence[Edit]) -> Iterator[str]:
    noun = event.action.partition(".")[0]
    if noun not in ("item", "ticket"):
        return
    counts = Counter(edit.after.folder for edit in edits)
    if (number := counts[f"{noun}s"]) != 1 and not (counts["links"] or event.by.via == "hook"):
        yield f"it changes {number:,} {noun}s"
    if wanted := _OUTCOMES.get(event.action):
        for _, after in edits:
            if isinstance(after, Item | Ticket) and after.folder == f"{noun}s":
                reached = (after.status, after.verdict) if isinstance(after, Item) else (after.status,)
                if wanted not in reached:
                    yield f"{after.path} is not {wanted}"


def invented(sides: Sequence[Record | None], merged: Record) -> str | None:
    """What a merge wrote that it can only have taken from a side. Lists and extra keys are joined."""
    known = [side for side in sides if side]
    if not known:
        return None if merged.folder == "conflicts" else "the record"
    if merged in known:
        return None
    values = merged.document()
    names = set.intersection(*(changed_fields(side, merged) for side in known)) - {"extra"}
    odd = sorted(name for name in names if name in values and not isinstance(values[name], list))
    if isinstance(merged, Ticket):
        rounds = [review for side in known if isinstance(side, Ticket) for review in side.reviews]
        if any(review not in rounds for review in merged.reviews):
            odd.append("reviews")
    return f"its {listed(odd)} in" if odd else None
