"""Whether a commit's event tells the truth about its diff.

The kinds declare what each action may change. That catches edits by hand, and a forger who is careless;
only a signature stands against one who is not.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitobo.board.ticket import Review, Ticket
from gitobo.kinds import KIND_OF
from gitobo.sessions.models import Approval, Item
from gitobo.store import Action, Mark, Record
from gitobo.store.actions import ANY_FOLDER, UNDO, Changes
from gitobo.store.events import Event
from gitobo.store.records import changed_fields
from gitobo.sync.purge.marker import REPLACEMENT
from gitobo.text import listed, quoted

# What a purge, or git filter-repo, leaves of a secret. The approval is then stale, and counts for nothing.
_PURGED = (REPLACEMENT, "***REMOVED***")


class Edit(NamedTuple):
    before: Record | None
    after: Record


# The front ends that can have been behind each of a person's channels.
_FRONT_ENDS = {"elicitation": ("mcp",), "terminal": ("cli",), "web": ("web",), "signed": ("cli", "web")}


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


def mismatches(action: Action, event: Event, edits: Sequence[Edit]) -> Iterator[str]:
    """What the commit did that its action cannot do. Each completes "It says ACTION, but …"."""
    if action is UNDO and not event.undoes:
        yield "it names no commit"
    for edit in edits:
        before, after = edit
        kind = KIND_OF[after.folder]
        allowed = action.changes.get(after.folder) or action.changes.get(ANY_FOLDER) or Changes()
        if before is None and not allowed.add:
            yield f"it adds {after.path}"
        if before and allowed.groups is not None:
            # A later version may write fields that this one does not know.
            known = changed_fields(before, after) & kind.model.model_fields.keys()
            if beyond := sorted(known.difference(*(kind.group(name).fields for name in allowed.groups))):
                yield f"it changes {listed(beyond)} in {after.path}"
        if not (action.is_history or action.restores):  # those copy verdicts that were stamped earlier
            yield from _false_stamps(event, edit)
        for name in kind.marked(Mark.APPEND_ONLY) if before and not action.is_history else ():
            kept = {entry.id: entry for entry in getattr(after, name)}
            if any(kept.get(entry.id) != entry for entry in getattr(before, name)):
                yield f"it rewrites the {name} of {after.path}"
    yield from _wrong_outcome(action, event, edits)


def _false_stamps(event: Event, edit: Edit) -> Iterator[str]:
    record = edit.after
    for verdict in new_verdicts(edit):
        if event.by.via not in _FRONT_ENDS.get(verdict.channel, (event.by.via,)):
            yield f"via {quoted(event.by.via)} cannot give {record.path} the channel {verdict.channel}"
        stale = event.action == "item.approve" and isinstance(record, Item) and record.is_stale
        if stale and not any(words in str(record.document()) for words in _PURGED):
            yield f"the approval of {record.path} is for other text"


def _wrong_outcome(action: Action, event: Event, edits: Sequence[Edit]) -> Iterator[str]:
    noun = event.action.partition(".")[0]
    if noun not in ("item", "ticket"):
        return
    counts = Counter(edit.after.folder for edit in edits)
    if (number := counts[f"{noun}s"]) != 1 and not (counts["links"] or event.by.via == "hook"):
        yield f"it changes {number:,} {noun}s"
    if wanted := action.outcome:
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
