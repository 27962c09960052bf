"""What the page of conflicts shows."""

from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from gitobo.audit.log import LogEntry, StateLog
from gitobo.audit.queries import commits_starting
from gitobo.store import Snapshot
from gitobo.sync.anomalies import Anomaly, find_anomalies
from gitobo.sync.conflict_views import Dispute, ShownConflict, unsettled
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.paging import PAGE_SIZE, ListPage, PageQuery


class ConflictRow(NamedTuple):
    conflict: ShownConflict
    # The record's present value, if it has changed since and is neither side's.
    later: dict[str, Any] | None
    can_keep_a_side: bool
    # The action that wrote each side, by the side's number, where it is known.
    events: dict[int, LogEntry]


def _row(dispute: Dispute) -> ConflictRow:
    record = dispute.record
    has_moved_on = record is not None and dispute.side_of(record) is None
    later = dispute.value_in(record) if record and has_moved_on else None
    shown, log = dispute.shown(), StateLog(dispute.view, record=record)
    events = {
        side["number"]: log.entry(logged.seq, logged.commit, most_changes=1)
        for side in shown["sides"]
        for logged in (commits_starting(dispute.view, side["commit"]) if side["commit"] else ())
    }
    return ConflictRow(shown, later, not dispute.is_overtaken, events)


@dataclass(frozen=True)
class ConflictsPage:
    page: ListPage[ConflictRow]
    anomalies: list[Anomaly]


@page
def conflicts(view: Snapshot, query: PageQuery) -> ConflictsPage:
    shown = query.paged(map(_row, islice(unsettled(view), query.offset, None)))
    return ConflictsPage(shown, list(islice(find_anomalies(view), PAGE_SIZE)))
