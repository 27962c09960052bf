"""Marks a scan's new finding as denied if the same finding was denied in an earlier session.

A carried denial is not a verdict of its own. It has the channel `carried`, which never counts as a person's,
and it names nobody. Who denied the finding, and through which channel, is read from the earlier item that it
points at. Only verdicts of their own are carried, so a carried one can never vouch for another.
"""

from collections import defaultdict
from typing import NamedTuple

from gitobo.ids import Key
from gitobo.importers import queries
from gitobo.importers.sarif.matching import FindingMatcher, KnownFinding, is_same_code
from gitobo.sessions.approvals import stored_digest
from gitobo.sessions.edits import move
from gitobo.sessions.models import CARRIED, Approval, Item, Session
from gitobo.sessions.privacy import is_private
from gitobo.store import Snapshot, Transaction
from gitobo.times import sortable


class EarlierDenial(NamedTuple):
    item: Item
    # If not, the code has changed since, and the denial is only shown beside the finding.
    still_holds: bool


def _holds_for(known: KnownFinding, matcher: FindingMatcher, number: int) -> bool:
    """Whether an earlier denial applies to this finding: the code is the same, and the item was not edited.

    An edit to a denied item's `file` or `line` would move its anchor to code that nobody has judged.
    """
    item, scanned = known.item, matcher.findings[number].clues
    is_same = is_same_code(known.clues, scanned)
    if is_same is None:
        is_same = "fingerprint" in scanned and scanned["fingerprint"] == known.clues.get("fingerprint")
    return is_same and item.approval is not None and item.approval.digest == item.digest


def _decided_at(denial: EarlierDenial) -> str:
    return sortable(denial.item.approval.at if denial.item.approval else None)


def earlier_denials(view: Snapshot, session: Session, matcher: FindingMatcher) -> dict[int, EarlierDenial]:
    """For each finding whose latest verdict in another session is a denial, by its place in the scan."""
    groups: dict[Key, set[str]] = defaultdict(set)
    for other, group in queries.groups_with_verdicts(view, apart_from=session.key):
        groups[other].add(group)
    # For each finding, the verdicts on it, and the denials of code that stood in its place.
    verdicts: dict[int, list[EarlierDenial]] = defaultdict(list)
    nearby: dict[int, list[EarlierDenial]] = defaultdict(list)
    for other, each in groups.items():
        # The undecided ones too, or a denial could pass to a copy of its code that was there all along.
        items = [item for group in sorted(each) for item in queries.findings_in_group(view, other, group)]
        pairs, replaced = matcher.match(matcher.locate(items))
        for number, known in pairs.items():
            if known.item.is_decided_finding:
                verdicts[number].append(EarlierDenial(known.item, _holds_for(known, matcher, number)))
            elif earlier := view.get(Item, known.finding.earlier_denial):
                nearby[number].append(EarlierDenial(earlier, still_holds=False))
        for number, known in replaced.items():
            if known.item.is_decided_finding:
                nearby[number].append(EarlierDenial(known.item, still_holds=False))
    latest = {number: max(each, key=_decided_at) for number, each in (nearby | verdicts).items()}
    return {number: denial for number, denial in latest.items() if denial.item.verdict == "denied"}


def with_denial(tx: Transaction, item: Item, denial: EarlierDenial) -> Item:
    """A new item that points at an earlier denial, and is denied and skipped if that still holds."""
    earlier = denial.item
    assert item.finding and earlier.approval
    # The reason is shown with this item, so it is as private as the earlier one.
    item = item.but(finding=item.finding.but(earlier_denial=earlier.key), private=is_private(tx, earlier))
    if not denial.still_holds:
        return item
    note, at = earlier.approval.note, tx.now()
    carried = Approval(status="denied", note=note, at=at, channel=CARRIED, digest=stored_digest(tx, item))
    return move(tx, item, "skipped").but(approval=carried)
