"""Bringing a session up to date with a scan: what is new, what is known, and what is no longer found."""

from dataclasses import replace
from functools import partial
from itertools import accumulate

from gitobo import progress
from gitobo.importers import queries
from gitobo.importers.sarif.counts import ScanCounts
from gitobo.importers.sarif.denials import EarlierDenial, earlier_denials, with_denial
from gitobo.importers.sarif.matching import FindingMatcher, KnownFinding, is_same_code
from gitobo.importers.sarif.scan import Scan, group_key
from gitobo.sessions import holds
from gitobo.sessions.approvals import why_approval_is_lacking
from gitobo.sessions.edits import move
from gitobo.sessions.models import CARRIED, NO_LONGER_FOUND, Finding, Item, Session
from gitobo.sessions.new_items import add_items
from gitobo.store import Transaction


def _was_made_by(scan: Scan, item: Item, finding: Finding) -> bool:
    """Whether one of the scanners that went through made this item."""
    if finding.scanner:
        return finding.scanner in scan.complete
    # An item from before scanners were recorded has its tool in the hash that names its group.
    rule, file = str(item.extra.get("rule", "")), str(item.extra.get("file", ""))
    messages = accumulate(item.description.split("\n\n")[:10], "{} {}".format)
    return any(
        group_key(tool, rule, file, text) == finding.group for text in messages for tool in scan.complete
    )


def _has_lapsed(tx: Transaction, item: Item, finding: Finding) -> bool:
    """Whether it carries a denial that has since been taken back."""
    if item.approval is None or item.approval.channel != CARRIED:
        return False
    earlier = tx.get(Item, finding.earlier_denial)
    return earlier is None or earlier.verdict != "denied"


def _found_again(tx: Transaction, known: KnownFinding, scanned: Finding) -> Item:
    item, finding = known.item, known.finding
    if finding.absent_since:
        finding = finding.but(absent_since=None)
    if (
        known.clues.get("place") == scanned.clues.get("line")
        and is_same_code(known.clues, scanned.clues) is False
    ):
        # It was edited in place, so a later verdict is about the new code.
        finding = finding.but(clues=scanned.clues)
    if _has_lapsed(tx, item, finding):
        item = move(tx, item, "pending").but(approval=None)
    elif item.was_fixed and item.verdict != "denied":
        item = move(tx, item, "pending")
    return item if finding is item.finding else item.but(finding=finding)


def _closed(tx: Transaction, item: Item) -> Item:
    """Completed if the policy allows that, and otherwise skipped. Another's work is left to them."""
    if item.awaits or holds.is_anothers(tx, item.hold):
        return item
    if item.verdict == "denied" or why_approval_is_lacking(tx, item):
        return move(tx, item, "skipped").but(skip_reason=NO_LONGER_FOUND)
    return move(tx, item, "completed").but(resolution=NO_LONGER_FOUND)


def _mark_absent(tx: Transaction, known: KnownFinding, close: bool) -> Item:
    item = known.item
    if not known.finding.absent_since:
        item = item.but(finding=known.finding.but(absent_since=tx.now()))
    item = _closed(tx, item) if close else item
    return item if item is known.item else tx.put(item)


def add_scan(
    tx: Transaction, session: Session, scan: Scan, *, close_fixed: bool = False
) -> tuple[list[Item], ScanCounts]:
    """Returns the items that were added."""
    tx.warnings += scan.warnings
    matcher = FindingMatcher(tx, scan)
    with progress.stage("Matching"):
        everything = matcher.locate(list(queries.findings(tx, session.key)))
        pairs, replaced = matcher.match(everything)
        new = [number for number in range(len(scan.drafts)) if number not in pairs]
        denials = earlier_denials(tx, session, matcher) if new else {}
    denials |= {number: EarlierDenial(known.item, still_holds=False) for number, known in replaced.items()}
    denials = {number: denials[number] for number in new if number in denials}
    reopened = 0
    for number, known in pairs.items():
        if (item := _found_again(tx, known, matcher.findings[number])) is not known.item:
            reopened += tx.put(item).is_open and (known.item.is_absent or not known.item.is_open)
    found = {known.item.key for known in pairs.values()}
    absent = [
        _mark_absent(tx, known, close_fixed)
        for known in everything
        if known.item.is_open
        and known.item.key not in found
        and _was_made_by(scan, known.item, known.finding)
    ]
    if scan.warnings and close_fixed:
        tx.warnings.append("A scanner whose scan is incomplete closes nothing.")
    drafts = [
        replace(scan.drafts[n], finish=partial(with_denial, denial=denials[n]))
        if n in denials
        else scan.drafts[n]
        for n in new
    ]
    carried = sum(denial.still_holds for denial in denials.values())
    return add_items(tx, session, drafts), {
        "known_findings": len(pairs),
        "reopened_findings": reopened,
        "carried_denials": carried,
        "changed_since_denial": len(denials) - carried,
        "absent_findings": len(absent),
        "closed_findings": sum(not item.is_open for item in absent),
    }
