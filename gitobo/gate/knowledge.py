"""Adds to a report where each piece of work's code is now, and other records about the changed files."""

from collections import Counter

from gitobo.board.ticket import Ticket
from gitobo.code.locations import locations_of_each
from gitobo.context.changes import changed_lines
from gitobo.context.entries import entry
from gitobo.context.gathering import gather
from gitobo.gate.commit_range import CommitRange
from gitobo.gate.document import Knowledge, Report
from gitobo.sessions.models import Item
from gitobo.sessions.privacy import is_private
from gitobo.store import Snapshot

_ALWAYS_SHOWN = ("warning", "decision")
# A finding that is open or was denied may be a vulnerability, so only a full report lists these.
_COUNTED = ("held", "denied", "open")
_MOST_SHOWN = 50


def with_code_context(view: Snapshot, report: Report, commit_range: CommitRange | None, full: bool) -> Report:
    """The report with its work's locations, and for a range the records about its files.

    Locations are those at the head of the range. Nothing is said of a private record's code.
    """
    found = ((each, view.get(Item, each["key"]) or view.get(Ticket, each["key"])) for each in report["work"])
    shown = [(each, work) for each, work in found if work and not is_private(view, work)]
    head = commit_range.head.commit if commit_range else None
    located = locations_of_each(view, (work for _, work in shown), head)
    for (each, _), locations in zip(shown, located, strict=True):
        if locations:
            each["locations"] = [location.view() for location in locations]
    if commit_range:
        report["knowledge"] = _knowledge(view, report, commit_range, full)
    return report


def _knowledge(view: Snapshot, report: Report, commit_range: CommitRange, full: bool) -> Knowledge:
    head = commit_range.head.commit
    reported = {each["key"] for work in report["work"] for each in (work, work["from_item"]) if each}
    known = [
        each
        for each in gather(view, changed_lines(view, commit_range.base.commit, head), head)
        if each.tie == "named" and each.record.key not in reported and not is_private(view, each.record)
    ]
    listed = [each for each in known if each.topic in (*_ALWAYS_SHOWN, *(_COUNTED if full else ()))]
    withheld = Counter[str](each.topic for each in known if each.topic in _COUNTED and not full)
    return {
        "records": [entry(view, each) for each in listed[:_MOST_SHOWN]],
        "total": len(listed),
        "withheld": dict(withheld),
    }
