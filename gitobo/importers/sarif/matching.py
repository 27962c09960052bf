"""Which findings of a later scan a session has seen before.

A line number does not identify a finding, since lines move, and neither does a hash of the code,
since code repeats. So findings of one tool, rule, file and message form a group, and within it each
known finding is paired with at most one of the scan's, by the best clue that the two share.
"""

from collections import defaultdict
from collections.abc import Sequence

from gitobo.importers import queries
from gitobo.sessions.models import Session
from gitobo.sessions.new_items import Draft
from gitobo.store import Snapshot

Clues = dict[str, str]

# `layout` stands for all the lines of a group. It recognises a scan that is merged again after its
# files were edited, when the code now on its lines would mislead.
_PASSES = (("fingerprint",), ("layout", "line"), ("code", "context"), ("code", "line"), ("code",), ("line",))


def _pair(known: dict[int, Clues], scanned: dict[int, Clues], names: Sequence[str]) -> None:
    """Remove from both sides the pairs that agree on these clues, taking equals in order."""
    waiting = defaultdict(list)
    for number, clues in reversed(known.items()):
        if all(name in clues for name in names):
            waiting[tuple(clues[name] for name in names)].append(number)
    for number, clues in list(scanned.items()):
        if matches := waiting.get(tuple(clues.get(name, "") for name in names)):
            del known[matches.pop()], scanned[number]


def _unpaired(known: dict[int, Clues], scanned: dict[int, Clues]) -> list[int]:
    for names in _PASSES:
        if known and scanned:
            _pair(known, scanned, names)
    # What is left is paired by order, except where the code of both is known and so says otherwise.
    blind = sum("code" not in clues for clues in known.values())
    sighted = len(known) - blind
    fresh = []
    for number, clues in scanned.items():
        if sighted and "code" not in clues:
            sighted -= 1
        elif blind:
            blind -= 1
        else:
            fresh.append(number)
    return fresh


def new_findings(tx: Snapshot, session: Session, drafts: Sequence[Draft]) -> list[Draft]:
    """The drafts that the session has no item for, whatever that item's status."""
    groups: dict[str, dict[int, Clues]] = defaultdict(dict)
    for number, draft in enumerate(drafts):
        if draft.finding:
            groups[draft.finding.group][number] = draft.finding.clues
    fresh = []
    for group, scanned in groups.items():
        items = queries.findings_in_group(tx, session.key, group)
        fresh += _unpaired(dict(enumerate(item.finding.clues for item in items if item.finding)), scanned)
    return [drafts[number] for number in sorted(fresh)]
