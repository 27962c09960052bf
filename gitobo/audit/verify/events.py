"""Checks that a commit changed only what the action in its event is allowed to change.

The kinds declare what each action may change. This catches edits by hand and careless forgeries. Only a
signature protects against a careful one.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitobo.kinds import KIND_OF, KINDS
from gitobo.links.link import Link
from gitobo.sessions.models import Item
from gitobo.store import Action, Mark, Record, Stamp
from gitobo.store.actions import ANY_FOLDER, UNDO, Changes
from gitobo.store.events import Event
from gitobo.store.records import changed_fields
from gitobo.sync.conflict import Conflict
from gitobo.sync.purge.marker import REPLACEMENT
from gitobo.text import listed, quoted

# What a purge, or git filter-repo, leaves of a secret. The approval is then stale, and counts for nothing.
_PURGED = (REPLACEMENT, "***REMOVED***")
_KIND_NAMED = {kind.model.__name__.lower(): kind for kind in KINDS}


class Edit(NamedTuple):
    before: Record | None
    after: Record


# The front ends that can have been behind each of a person's channels.
_FRONT_ENDS = {"elicitation": ("mcp",), "terminal": ("cli",), "web": ("web",), "signed": ("cli", "web")}


def new_stamps(earlier: Sequence[Record | None], record: Record) -> list[Stamp]:
    """The verdicts in a record that none of its earlier versions held, each as it was when it was given."""
    if not (stamps := record.stamps()):
        return []
    known = {each._replace(is_current=True) for side in earlier if side for each in side.stamps()}
    return [each for each in (stamp._replace(is_current=True) for stamp in stamps) if each not in known]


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
            yield from _false_stamps(action, event, edit)
        for name in kind.marked(Mark.APPEND_ONLY) if before and not action.is_history else ():
            kept = {entry.id: entry for entry in getattr(after, name)}
            if any(kept.get(entry.id) != entry for entry in getattr(before, name)):
                yield f"it rewrites the {name} of {after.path}"
    yield from _wrong_outcome(action, event, edits)


def _false_stamps(action: Action, event: Event, edit: Edit) -> Iterator[str]:
    record = edit.after
    for verdict in new_stamps([edit.before], record):
        if event.by.via not in _FRONT_ENDS.get(verdict.channel, (event.by.via,)):
            yield f"via {quoted(event.by.via)} cannot give {record.path} the channel {verdict.channel}"
        stale = action.outcome == "approved" and isinstance(record, Item) and record.is_stale
        if stale and not any(words in str(record.document()) for words in _PURGED):
            yield f"the approval of {record.path} is for other text"


def _wrong_outcome(action: Action, event: Event, edits: Sequence[Edit]) -> Iterator[str]:
    noun = event.action.partition(".")[0]
    if (kind := _KIND_NAMED.get(noun)) is None or kind.outcomes is None:
        return
    records = [after for _, after in edits if isinstance(after, kind.model)]
    # The trailers of one code commit can close any number of records.
    is_for_commit = event.by.via == "hook" or any(isinstance(after, Link) for _, after in edits)
    if len(records) != 1 and not is_for_commit:
        yield f"it changes {len(records):,} {kind.model.folder}"
    for record in records:
        if action.outcome and action.outcome not in kind.outcomes(record):
            yield f"{record.path} is not {action.outcome}"


def values_from_neither_parent(sides: Sequence[Record | None], merged: Record) -> str | None:
    """What a merge wrote that neither parent had.

    Lists and extra keys are exempt, since a merge joins them.
    """
    known = [side for side in sides if side]
    if not known:
        return None if merged.folder == Conflict.folder else "the record"
    if merged in known:
        return None
    values = merged.document()
    names = set.intersection(*(changed_fields(side, merged) for side in known)) - {"extra"}
    odd = sorted(name for name in names if name in values and not isinstance(values[name], list))
    for name in KIND_OF[merged.folder].marked(Mark.APPEND_ONLY):
        entries = [entry for side in known for entry in getattr(side, name)]
        if any(entry not in entries for entry in getattr(merged, name)):
            odd.append(name)
    return f"its {listed(odd)} in" if odd else None
