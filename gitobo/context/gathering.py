"""Gathering the records about some code, and putting the most useful first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from gitobo.board.models import Memory
from gitobo.board.ticket import Ticket
from gitobo.code.anchor import Anchor, Anchored, CodeLocation, State
from gitobo.code.lookup import records_at
from gitobo.code.paths import Target
from gitobo.code.texts import Texts
from gitobo.context.entries import Known, Topic, topic_of
from gitobo.context.held_work import Tie, Work, held_by_others, uncommitted_files
from gitobo.ids import CommitId
from gitobo.links import queries as link_queries
from gitobo.sessions.models import Item
from gitobo.store import Snapshot
from gitobo.times import sortable

# A record this close to a line that was asked for goes ahead of the rest of its file's.
_NEAR_LINES = 10
_TOPICS, _TIES = get_args(Topic), ("blame", "named", "uncommitted", "commit")

Found = tuple[Anchored, CodeLocation, Tie]


def _at(path: str, state: State = "current", line: int = 0) -> CodeLocation:
    """A location that no anchor stands behind."""
    return CodeLocation(Anchor(source=""), state, path, line)


def blamed(work: Work, path: str, line: int) -> Found:
    return work, _at(path, line=line), "blame"


def _linked(view: Snapshot, targets: Sequence[Target], commit: CommitId | None) -> Iterator[Found]:
    """The work whose commits changed these files. It is `current` if the file is still as they left it."""
    files = Texts.of(view, commit).files
    for target in targets:
        prefix = ("" if target.folder == "." else f"{target.folder}/") if target.is_area else None
        for link in link_queries.changing(view, target.path, prefix):
            work = view.get(Item, link.work) or view.get(Ticket, link.work)
            if work and not link.unlinked and (path := next(filter(target.covers, link.files), None)):
                is_same = files.blob_in(files.tree, path) == link.files[path]
                yield (
                    work,
                    _at(path, "current" if is_same else "changed" if files.exists(path) else "gone"),
                    "commit",
                )


def gather(
    view: Snapshot, targets: Sequence[Target], commit: CommitId | None = None, also: Iterable[Found] = ()
) -> list[Known]:
    """Each record once, at its most useful location. With `commit`, the locations are in that commit."""
    whole = list(dict.fromkeys(each._replace(line=0, end_line=0) for each in targets))
    found: list[Found] = [*also, *_linked(view, whole, commit)]
    found += [(record, location, "named") for record, location in records_at(view, whole, commit)]
    found += [
        (w, _at(path), "uncommitted") for w, path in uncommitted_files(view, held_by_others(view), whole)
    ]
    known = [
        Known(record, topic, location, tie)
        for record, location, tie in found
        if isinstance(record, Item | Ticket | Memory) and (topic := topic_of(view, record))
    ]
    best: dict[str, Known] = {}
    for each in _best_first(known, targets):
        best.setdefault(each.record.path, each)
    return list(best.values())


def _time(record: Item | Ticket | Memory) -> str:
    if isinstance(record, Item):
        return sortable(record.closed_at or (record.approval.at if record.approval else None)) or ""
    return sortable(record.created_at) or ""


def _best_first(known: Sequence[Known], targets: Sequence[Target]) -> list[Known]:
    ranges = defaultdict(list)
    for target in targets:
        if target.line:
            ranges[target.path].append(
                (target.line - _NEAR_LINES, max(target.line, target.end_line) + _NEAR_LINES)
            )

    def order(each: Known) -> tuple[object, ...]:
        record, at = each.record, each.location
        last = max(at.line, at.end_line)
        is_near = at.line and any(start <= last and at.line <= end for start, end in ranges.get(at.path, ()))
        # A file that has moved on since a commit says nothing against the work.
        is_stale = at.is_stale and each.tie == "named"
        weight = (
            record.score if isinstance(record, Item) else record.priority if isinstance(record, Memory) else 0
        )
        rank = _TOPICS.index(each.topic)
        return (
            each.topic != "held",
            not is_near,
            is_stale,
            rank,
            _TIES.index(each.tie),
            at.anchor.is_area,
            -weight,
        )

    by_place = sorted(known, key=lambda each: (each.location.path, each.location.line, each.record.key))
    return sorted(sorted(by_place, key=lambda each: _time(each.record), reverse=True), key=order)
