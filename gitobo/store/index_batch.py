"""Turning changed files into rows of the index, a batch at a time.

Nothing here touches SQLite, so a thread can read the next batch while SQLite takes in the last one.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from typing import Any

from gitobo.git.objects import Change, Damaged, ObjectReader
from gitobo.ids import Key
from gitobo.limits import MB
from gitobo.store.kind import Kind
from gitobo.store.queries import Row
from gitobo.store.records import Record, decode, split_path

# Each batch adds a segment to the full-text tables, and many small segments cost more to merge.
_MOST_CHANGES, _MOST_BYTES = 8000, 16 * MB

# Chooses a record's rowid from its folder and key. With None, SQLite does.
RowidOf = Callable[[str, Key], int | None]


class Batch:
    """What some changed files take out of the index, and what they put into it."""

    def __init__(self) -> None:
        self.changes = 0
        # The folder, key and path of each record whose earlier version must go.
        self.removed: list[tuple[str, Key | None, str]] = []
        # The reason why a record cannot be indexed, by path.
        self.damaged: dict[str, str] = {}
        # By folder, and then by path.
        self.rows: dict[str, dict[str, Row]] = defaultdict(dict)
        # The values for the kinds' `distinct` tables, by table.
        self.distinct: dict[str, set[str]] = defaultdict(set)


def read_batch(
    objects: ObjectReader,
    kinds: Mapping[str, Kind[Any]],
    waiting: deque[Change],
    in_hand: Mapping[str, Record],
    rowid_of: RowidOf,
) -> Batch:
    """Take the next changes off `waiting`. `in_hand` has records that need not be read, by blob id."""
    batch, size = Batch(), 0
    while waiting and batch.changes < _MOST_CHANGES and size < _MOST_BYTES:
        path, old, new = waiting.popleft()
        batch.changes += 1
        folder, key = split_path(path) or (path.partition("/")[0], None)
        if (kind := kinds.get(folder)) is None:
            continue
        if old:
            batch.removed.append((folder, key, path))
        if not new:
            continue
        try:
            if key is None:
                raise Damaged("its path is not that of a record")
            record = in_hand.get(new)
            if record is None or record.path != path:
                record = decode(kind.model, key, data := objects.read_blob(new))
                size += len(data)
            row = kind.row(record)
        except (Damaged, OverflowError) as problem:
            batch.damaged[path] = str(problem)
            continue
        batch.rows[folder][path] = (rowid_of(folder, key), key, new, *row)
        for table, values in kind.distinct.items():
            batch.distinct[table].update(values(row))
    return batch
