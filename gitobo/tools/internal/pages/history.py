"""What the pages of conflicts and of the timeline show."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from gitobo.audit.log import Log, LogEntry, RecordChange
from gitobo.sessions.models import Item
from gitobo.store import Snapshot
from gitobo.sync.anomalies import Anomaly, find_anomalies
from gitobo.sync.conflict_views import ShownConflict, unsettled
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.paging import PAGE_SIZE, Page, Query

_SHOWN_CHANGES = 5


def _session_keys(view: Snapshot, records: Iterable[ShownConflict | RecordChange]) -> dict[str, str]:
    """The key of each item's session, by the item's. An item is shown on its session's page."""
    items = (view.get(Item, each["key"]) for each in records if each["kind"] == "item")
    return {item.key: item.session for item in items if item}


@dataclass(frozen=True)
class ConflictsPage:
    page: Page[ShownConflict]
    anomalies: list[Anomaly]
    session_keys: dict[str, str]


@page
def conflicts(view: Snapshot, query: Query) -> ConflictsPage:
    shown = query.paged(each.shown() for each in islice(unsettled(view), query.offset, None))
    return ConflictsPage(shown, list(find_anomalies(view))[:PAGE_SIZE], _session_keys(view, shown.entries))


@dataclass(frozen=True)
class TimelinePage:
    page: Page[LogEntry]
    session_keys: dict[str, str]


@page
def timeline(view: Snapshot, query: Query) -> TimelinePage:
    view.need_history()
    log = Log(view, agent=query.q or None)
    shown = query.paged(log.entries(query.offset, _SHOWN_CHANGES), log.count())
    changes = (change for entry in shown.entries for change in entry["changes"])
    return TimelinePage(shown, _session_keys(view, changes))
