"""The state as it stood at an earlier time, read from today's index."""

import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, cast

from gitobo.audit import queries
from gitobo.audit.queries import VersionRow
from gitobo.git.ranges import Graph
from gitobo.ids import Key
from gitobo.kinds import KIND_OF
from gitobo.store import Damaged, Record, Snapshot, Store
from gitobo.store.queries import keys_and_blobs_sql
from gitobo.store.records import R, decode, encode
from gitobo.sync.rules import Past, merge_record
from gitobo.times import sortable

_FOLDERS = tuple(KIND_OF)


class PastState(Snapshot):
    """The records as they were at an earlier time, counting the actions that any clone had taken by then.

    Clones sync at different times, so there may be no single commit that holds that state. Each record is
    therefore taken from its own versions.

    A query sees only the commits and records that existed at that time, but it tests a record's indexed
    columns as they are today. It is exact for columns that never change, such as a link's work and commit,
    and the gate searches only by those.
    """

    def __init__(self, store: Store, today: Snapshot, code: Graph, before: str) -> None:
        super().__init__(store.repo, store.kinds, today.db, today.commit, today.caller)
        self.before, self._today, self._code = before, today, code
        self._records: dict[tuple[str, Key], Record | None] = {}

    def query(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._today.query(queries.as_it_stood(sql, len(values), _FOLDERS), *values, self.before)

    def row(self, sql: str, *values: object) -> Any:
        return self.query(sql, *values).fetchone()

    def select(self, model: type[R], clause: str = "", *values: object) -> Iterator[R]:
        rows = self.query(keys_and_blobs_sql(model.folder, clause), *values)
        return (record for key, _ in rows if (record := self.stored(model, key)))

    def stored(self, model: type[R], key: Key) -> R | None:
        if (model.folder, key) not in self._records:
            record = self._as_it_stood(model, key)
            # What has been made private since must stay out of reports on the past too.
            if (
                record
                and "private" in model.model_fields
                and getattr(self._today.get(model, key), "private", False)
            ):
                record = record.but(private=True)
            self._records[model.folder, key] = record
        return cast(R | None, self._records[model.folder, key])

    def _read(self, model: type[R], key: Key, row: VersionRow) -> R | None:
        with suppress(Damaged):
            return self.version(model, key, row.new) if row.new else None
        return None

    def _as_it_stood(self, model: type[R], key: Key) -> R | None:
        rows = [row for row in queries.versions_of(self._today, model.folder, key) if row.at < self.before]
        # Anyone can write an event's time, but the time in a signed verdict is the signer's own word.
        while rows and any(self._is_signed_later(self._read(model, key, row)) for row in self._latest(rows)):
            rows.pop()
        if not rows:
            return None
        last, *others = reversed(self._latest(rows))
        record = self._read(model, key, last)
        for other in others:
            shared = (row for row in reversed(rows) if self._follows(last, row) and self._follows(other, row))
            base = next((self._read(model, key, row) for row in shared), None)
            record = _merged(base, record, self._read(model, key, other))
        return record

    def _is_signed_later(self, record: Record | None) -> bool:
        stamps = record.stamps() if record else ()
        return any(stamp.channel == "signed" and sortable(stamp.at) >= self.before for stamp in stamps)

    def _follows(self, row: VersionRow, earlier: VersionRow) -> bool:
        return row.old == earlier.new or self._code.reaches(row.commit, earlier.commit)

    def _latest(self, rows: list[VersionRow]) -> list[VersionRow]:
        """The versions that no other has replaced. There are several if clones had not synced yet."""
        latest: list[VersionRow] = []
        for row in rows:
            latest = [*(each for each in latest if not self._follows(row, each)), row]
        return latest


def _merged(base: R | None, one: R | None, other: R | None) -> R | None:
    """What a sync would have made of two versions."""
    if one is None or other is None:
        return one or other
    earlier = [base.document()] if base else []
    document, _ = merge_record(
        KIND_OF[one.folder], one.folder, one.key, Past(earlier, earlier), one.document(), other.document()
    )
    return decode(type(one), one.key, encode(document))
