"""What other packages call to locate a record's code, in the caller's work tree or in a `commit`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from gitobo.code.anchor import Anchor, Anchored, CodeLocation
from gitobo.code.anchoring import A, anchors_of
from gitobo.code.locator import locate
from gitobo.code.texts import Texts
from gitobo.ids import CommitId
from gitobo.store import Snapshot

_FIRST_BATCH = 8


def locate_anchors(
    view: Snapshot, anchors: Sequence[Anchor], commit: CommitId | None = None
) -> list[CodeLocation]:
    """Each anchor is located once in a call, however often it is asked for."""
    known: dict[Anchor, CodeLocation] = view.known.setdefault((locate_anchors, commit), {})
    if new := [anchor for anchor in dict.fromkeys(anchors) if anchor not in known]:
        known.update(zip(new, locate(Texts.of(view, commit), new), strict=True))
    return [known[anchor] for anchor in anchors]


def locations_of_each(
    view: Snapshot, records: Iterable[Anchored], commit: CommitId | None = None
) -> list[list[CodeLocation]]:
    """For each record, one location for each of its references. This is quicker than asking one by one."""
    anchors = [anchors_of(view, record) for record in records]
    found = iter(locate_anchors(view, [anchor for each in anchors for anchor in each], commit))
    return [list(islice(found, len(each))) for each in anchors]


def locations_of(view: Snapshot, record: Anchored, commit: CommitId | None = None) -> list[CodeLocation]:
    return locations_of_each(view, [record], commit)[0]


def location_of(view: Snapshot, record: Anchored, commit: CommitId | None = None) -> CodeLocation | None:
    """For an item, which has one reference at most."""
    return next(iter(locations_of(view, record, commit)), None)


def is_stale(view: Snapshot, record: Anchored) -> bool:
    """Whether any of its code has changed or gone."""
    return any(location.is_stale for location in locations_of(view, record))


def located_ahead(view: Snapshot, records: Iterable[A]) -> Iterator[A]:
    """The same records, for a list that asks for each one's location. They are located in growing batches."""
    rest, size = iter(records), _FIRST_BATCH
    while batch := list(islice(rest, size)):
        locations_of_each(view, batch)
        yield from batch
        size *= 4
