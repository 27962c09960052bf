"""`Snapshot` reads the state at one commit, and `Transaction` also stages records for the next."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any, cast
from weakref import WeakSet

from gitobo import cut_text
from gitobo.errors import InvalidInput
from gitobo.git.checkout import Checkout
from gitobo.git.objects import Change, Damaged, blob_id
from gitobo.git.repo import Repo
from gitobo.ids import AgentName, CommitId, Key
from gitobo.limits import RECORD_BYTES, STEP_BYTES, past_record_limit
from gitobo.policy import Policy, read_team_file
from gitobo.store import history, queries, rewritten_ids
from gitobo.store.actions import Action
from gitobo.store.events import Actor, Caller, Event
from gitobo.store.kind import Kind, actions_of
from gitobo.store.marks import content_fields
from gitobo.store.records import R, Record, decode, encode, path_of, random_key
from gitobo.store.redact import Redactor
from gitobo.store.repo import StateRepo
from gitobo.times import stamp

_SUBJECT_WIDTH = 100


class Snapshot:
    """The state at one commit. Valid only inside the function that it was passed to."""

    def __init__(
        self,
        repo: StateRepo,
        kinds: Sequence[Kind[Any]],
        db: sqlite3.Connection,
        commit: CommitId | None,
        caller: Caller,
    ) -> None:
        self._repo, self._kinds, self._db = repo, kinds, db
        self.commit = commit
        self.caller = caller.shortened(self.redactor) if caller.has_long_name else caller
        # A cache for values that callers derive from this snapshot.
        self.known: dict[object, Any] = {}
        self._cursors = WeakSet[sqlite3.Cursor]()
        self._loaded: dict[tuple[str, Key], Record | None] = {}
        self._staged: dict[str, dict[Key, Record]] = {}

    def close(self) -> None:
        # A half-read cursor would keep the connection on this snapshot after the rollback.
        for cursor in list(self._cursors):
            cursor.close()
        self._db.rollback()

    def judge(self) -> None:
        """Run the kinds' guards on what has been put. A snapshot that is only read has nothing to judge."""

    def action_named(self, name: str) -> Action:
        """The action with this name. For an unknown name, an action that is allowed to change nothing."""
        return actions_of(self._kinds).get(name) or Action(name)

    @property
    def db(self) -> sqlite3.Connection:
        """For the store's own `queries`."""
        return self._db

    @property
    def repo(self) -> Repo:
        """For reading the user's code."""
        return self._repo

    @property
    def kinds(self) -> Sequence[Kind[Any]]:
        return self._kinds

    @property
    def root(self) -> Path:
        return self._repo.root

    @property
    def local_dir(self) -> Path:
        """The folder for what belongs to this clone alone."""
        return self._repo.local_dir

    @cached_property
    def policy(self) -> Policy:
        """The work tree's copy of the team's rules."""
        return read_team_file(self.root).policy

    @cached_property
    def redactor(self) -> Redactor:
        return Redactor.of(self._repo)

    @cached_property
    def checkout(self) -> Checkout:
        return Checkout(self._repo)

    @cached_property
    def user(self) -> AgentName:
        return AgentName(self._repo.user()[0])

    @cached_property
    def place(self) -> str:
        """The id of this clone and worktree. It is empty in a read-only clone that has never written."""
        with suppress(OSError):
            return self._repo.place()
        return ""

    def setting(self, name: str) -> str | None:
        return self._repo.setting(name)

    def unsynced(self, remote: str, most: int) -> int:
        """How many actions the remote lacked at the last sync, counting no further than `most`."""
        from gitobo.store import ancestry, tracking

        return ancestry.count_up_to(self._repo, tracking.last_seen(self._repo, remote), self.commit, most)

    def query(self, sql: str, *values: object) -> sqlite3.Cursor:
        """Rows of the index. They show the snapshot, without what a transaction has put."""
        cursor = self._db.execute(sql, values)
        self._cursors.add(cursor)
        return cursor

    def row(self, sql: str, *values: object) -> Any:
        return self._db.execute(sql, values).fetchone()

    def scalar(self, sql: str, *values: object) -> Any:
        row = self.row(sql, *values)
        return row[0] if row else None

    def version(self, model: type[R], key: Key, blob: str) -> R:
        """A record as some commit held it."""

        def read() -> tuple[R, int]:
            data = self._repo.objects.read_blob(blob)
            return decode(model, key, data), len(data)

        return self._repo.records.get((model.folder, key, blob), read)

    def stored(self, model: type[R], key: Key) -> R | None:
        """A record as the snapshot holds it, whatever a transaction has put."""
        place = model.folder, key
        if place not in self._loaded:
            blob = queries.blob_of(self._db, model.folder, key)
            self._loaded[place] = None if blob is None else self.version(model, key, blob)
        return cast("R | None", self._loaded[place])

    def get(self, model: type[R], key: Key | None) -> R | None:
        if key is None:
            return None
        return cast("R | None", self._staged.get(model.folder, {}).get(key)) or self.stored(model, key)

    def select(self, model: type[R], clause: str = "", *values: object) -> Iterator[R]:
        """The records that match in the snapshot, read one by one, each with any change put since."""
        staged = self._staged.get(model.folder, {})
        for key, blob in self.query(queries.keys_and_blobs_sql(model.folder, clause), *values):
            yield cast("R | None", staged.get(key)) or self.version(model, key, blob)

    def staged(self, model: type[R]) -> list[R]:
        """The records that a transaction has put, which no query shows yet."""
        return cast(list[R], list(self._staged.get(model.folder, {}).values()))

    def damaged(self) -> dict[str, str]:
        """The records that are left out of every query, by path, with the reason."""
        return queries.damaged(self._db)

    def need_history(self) -> None:
        """Require up-to-date history tables. Call this before any query of `commits` or `changes`.

        It is not needed if the read was started with `history=True`.
        """
        if queries.labels(self._db)[1] != self.commit:
            raise history.HistoryBehind

    def beyond(self, known: Iterable[CommitId], *, only_merges: bool = False) -> Iterator[history.CommitRow]:
        """The commits of the state that none of `known` reaches, parents first."""
        self.need_history()
        return history.beyond(self._db, known, only_merges=only_merges)

    def in_history(self, commits: set[CommitId]) -> set[CommitId]:
        """Those of the commits that the state has, under their new ids if a purge has rewritten them."""

        def has(commit: CommitId) -> bool:
            return queries.has_commit(self._db, commit)

        self.need_history()
        known = set(filter(has, commits))
        if known == commits:
            return known
        return known.union(filter(has, rewritten_ids.latest(self.local_dir, commits - known).values()))

    def at(self, commit: CommitId, model: type[R], key: Key) -> R | None:
        """A record as it was in some commit. None if it was not there, or was damaged."""
        with suppress(Damaged):
            blob = self._repo.objects.find(self._repo.objects.tree_of(commit), path_of(model.folder, key))
            return self.version(model, key, blob) if blob else None
        return None

    def changes(self, old: CommitId | None, new: CommitId | None) -> Iterator[Change]:
        """The files that differ between two commits of the state."""
        return self._repo.objects.diff(self._repo.objects.tree_of(old), self._repo.objects.tree_of(new))

    def entry(self, commit: CommitId) -> history.HistoryEntry:
        return history.read_entry(self._repo, self._repo.objects.read_commit(commit))


class Transaction(Snapshot):
    """A snapshot and the changes to make to it. Nothing is written until the function has returned."""

    def __init__(
        self,
        repo: StateRepo,
        kinds: Sequence[Kind[Any]],
        db: sqlite3.Connection,
        commit: CommitId | None,
        caller: Caller,
    ) -> None:
        super().__init__(repo, kinds, db, commit, caller)
        self.files: dict[str, bytes] = {}
        self.action, self.subject = Action(""), ""
        # The caller has asked to take work that another holds.
        self.takes_over = False
        self.undoes: CommitId | None = None
        self.warnings: list[str] = []
        self._last_time = datetime.min.replace(tzinfo=UTC)
        self._restored: dict[str, Record] = {}

    def _new_changes(self) -> Iterator[tuple[Record | None, Record]]:
        """Each changed record, before and after. There are none if the action only imports history."""
        for records in () if self.action.is_history else self._staged.values():
            yield from ((self.stored(type(each), each.key), each) for each in records.values())

    def judge(self) -> None:
        guards = {kind.model: kind.guard for kind in self._kinds}
        for before, after in self._new_changes():
            if cut_text.SIGN in self.files[after.path]:
                _refuse_cut_text(before, after)
            guards[type(after)](before, after, self)

    @property
    def takes_hold(self) -> bool:
        """Whether the transaction claims an item or a ticket, which two clones must not both do."""
        return any(after.takes_hold(before) for before, after in self._new_changes())

    def written(self) -> dict[str, Record]:
        """The records that were put, by the ids of their blobs."""
        records = (record for staged in self._staged.values() for record in staged.values())
        return {blob_id(self.files[record.path]): record for record in records}

    def now(self) -> str:
        self._last_time = max(datetime.now(UTC), self._last_time + timedelta(microseconds=1))
        return stamp(self._last_time)

    def new_key(self) -> Key:
        return random_key()

    @property
    def redacted(self) -> set[str]:
        """The kinds of secret that this transaction has left out."""
        return self.redactor.found

    def clean(self, value: Any, owner: Record | None = None) -> Any:
        """A JSON value as it would be stored: without secrets, except in text that `owner` holds already."""

        def stored() -> list[dict[str, Any]]:
            return [version.document() for version in self._earlier(owner)] if owner else []

        return self.redactor.clean(value, stored)

    def _earlier(self, record: Record) -> list[Record]:
        versions = self.stored(type(record), record.key), self._restored.get(record.path)
        return [version for version in versions if version]

    def restoring(self, earlier: R) -> R:
        """Declare that an earlier version of a record is being restored, so its text is not redacted anew."""
        self._restored[earlier.path] = earlier
        return earlier

    def put(self, record: R) -> R:
        """Stage a record, and return it as it will be read back."""
        model = type(record)
        for kind in () if self.action.is_history else self._kinds:
            if kind.model is model:
                record = kind.complete(record, self._earlier(record), self)
        data = encode(self.clean(record.document(), record))
        before = self.stored(model, record.key)
        if before and cut_text.SIGN in data:
            data = encode(self.clean(cut_text.uncut(record.document(), before.document()), record))
        if len(data) > RECORD_BYTES and not (before and _is_workflow_step(before, record)):
            raise past_record_limit(f"{record.label} would take {len(data):,} bytes")
        record = decode(model, record.key, data)
        staged = self._staged.setdefault(model.folder, {})
        # Compared as bytes, because Python holds 1, 1.0 and True to be equal.
        if before and encode(before.document()) == data:
            staged.pop(record.key, None)
            self.files.pop(record.path, None)
        else:
            staged[record.key] = record
            self.files[record.path] = data
        return record

    def describe(self, action: str, subject: str) -> None:
        """Set the commit's `action`, which programs read, and its `subject`, which people read."""
        # What this redactor finds is not reported. A subject only quotes records, and a reply must not
        # say that a secret was left out of a record that has held it since before.
        redactor = Redactor(self.redactor.enabled)
        self.action, self.subject = self.action_named(action), redactor.one_line(subject, _SUBJECT_WIDTH)

    def event(self) -> bytes:
        place = self.place or self._repo.place()  # which raises why there is none
        event = event_of(self.checkout, place, self.caller, self.action.name, self.now(), self.undoes)
        return encode(self.clean(event))


def _refuse_cut_text(before: Record | None, after: Record) -> None:
    if cut_text.has_new_cut(after.document(), before.document() if before else {}):
        raise InvalidInput(
            f"{after.label} was given a text that a reply had cut short, which would lose the rest of it.",
            "Give the whole text, without the notice of the cut. oboe_read_more reads the rest.",
        )


def _is_workflow_step(before: Record, after: Record) -> bool:
    """Whether a change is small and adds nothing to the record's content.

    Such a change is allowed even in a record that has reached the size limit.
    """
    old, new = before.document(), after.document()
    growth = {name: len(encode(value)) - len(encode(old.get(name))) for name, value in new.items()}
    grown = {name: size for name, size in growth.items() if size > 0}
    return content_fields(type(after)).isdisjoint(grown) and sum(grown.values()) <= STEP_BYTES


def event_of(
    checkout: Checkout, place: str, caller: Caller, action: str, at: str, undoes: CommitId | None = None
) -> dict[str, Any]:
    who = {"via": caller.via, "agent": caller.agent, "client": caller.client, "model": caller.model}
    by = Actor.model_validate(who | {"place": place, "branch": checkout.branch, "head": checkout.commit})
    return Event(action=action, at=at, by=by, undoes=undoes).document()
