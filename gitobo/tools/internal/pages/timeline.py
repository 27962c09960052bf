"""What the timeline and the page of one action show."""

from dataclasses import dataclass

from gitobo.audit import queries
from gitobo.audit.log import LogEntry, RecordChange, StateLog
from gitobo.errors import NotFound
from gitobo.store import Snapshot
from gitobo.text import quoted
from gitobo.tools.internal.pages.common import page
from gitobo.tools.internal.pages.paging import PAGE_SIZE, ListPage, PageQuery

_SHOWN_CHANGES = 5


@dataclass(frozen=True)
class TimelinePage:
    page: ListPage[LogEntry]


@page
def timeline(view: Snapshot, query: PageQuery) -> TimelinePage:
    view.need_history()
    log = StateLog(view, agent=query.q or None)
    return TimelinePage(query.paged(log.entries(query.offset, _SHOWN_CHANGES), log.count()))


@dataclass(frozen=True)
class ActionPage:
    event: LogEntry
    page: ListPage[RecordChange]


@page
def action(view: Snapshot, query: PageQuery) -> ActionPage:
    view.need_history()
    found = queries.commits_starting(view, query.key.lower())
    if len(found) != 1:
        raise NotFound(f"No one action has the id {quoted(query.key)}.", "Choose one in the timeline.")
    event = StateLog(view).entry(found[0].seq, found[0].commit, PAGE_SIZE, query.offset)
    return ActionPage(event, query.paged(event["changes"], event["total_changes"]))
