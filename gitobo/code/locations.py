"""Where a record's code is now: in the caller's work tree, or with `commit` in that commit."""

from collections.abc import Iterable
from itertools import islice

from gitobo.code.anchor import Anchored, CodeLocation
from gitobo.code.anchoring import anchors_of
from gitobo.code.locator import locate
from gitobo.code.texts import Texts
from gitobo.ids import CommitId
from gitobo.store import Snapshot


def locations_of_each(
    view: Snapshot, records: Iterable[Anchored], commit: CommitId | None = None
) -> list[list[CodeLocation]]:
    """For each record, one location for each of its references. This is quicker than asking one by one."""
    anchors = [anchors_of(view, record) for record in records]
    if not any(anchors):
        return [[] for _ in anchors]
    found = iter(locate(Texts.of(view, commit), [anchor for each in anchors for anchor in each]))
    return [list(islice(found, len(each))) for each in anchors]


def locations_of(view: Snapshot, record: Anchored, commit: CommitId | None = None) -> list[CodeLocation]:
    return locations_of_each(view, [record], commit)[0]


def location_of(view: Snapshot, record: Anchored, commit: CommitId | None = None) -> CodeLocation | None:
    """For an item, which has one reference at most."""
    return next(iter(locations_of(view, record, commit)), None)
