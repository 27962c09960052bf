"""The part of `verify` that checks each commit's format, records and event, read from git's objects."""

from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import closing
from functools import lru_cache

from pydantic import ValidationError

from gitobo import progress
from gitobo.audit.verify import events
from gitobo.audit.verify.events import Edit
from gitobo.audit.verify.problems import HistoryProblem
from gitobo.audit.verify.revivals import Revivals
from gitobo.errors import StorageError
from gitobo.git.objects import Change, Commit
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.kinds import KIND_OF, KINDS
from gitobo.sessions.models import Item
from gitobo.store import Damaged, Record, Stamp, bulk, rewrite, split_path
from gitobo.store.actions import FIRST_SYNC, MERGE, REPAIR
from gitobo.store.events import Event
from gitobo.store.kind import actions_of
from gitobo.store.records import EVENT_FILE, FORMAT_FILE, check_format, decode
from gitobo.sync.purge.history import name_of
from gitobo.sync.purge.spans import Spans
from gitobo.text import listed

_CACHED_RECORDS = 1024


class CommitCheck:
    """Checks each commit's format, records and event, and collects what the other checks need."""

    def __init__(self, repo: Repo) -> None:
        self.repo = repo
        self.problems: list[HistoryProblem] = []
        self.parents: dict[CommitId, list[CommitId]] = {}
        self.event_blobs: set[str] = set()
        # Each verdict that claims to be signed, with the commit and path at which it first appears.
        self.signed: dict[Stamp, tuple[CommitId, str]] = {}
        self.revivals = Revivals()
        self.unknown_actions: set[str] = set()
        # The commits with which doctor ended a history that it rebuilt.
        self.rebuilds: list[CommitId] = []
        # By path, the places in `problems` of damage that no repair has followed yet.
        self._damage: dict[str, list[int]] = {}
        self._purged = Spans(())
        self._actions = actions_of(KINDS)
        self._record = lru_cache(_CACHED_RECORDS)(self._read_record)

    def run(self, commits: Sequence[Commit], purged: Spans) -> None:
        """Check the commits, parents first.

        Raises Damaged at an unreadable object, keeping what was found.
        """
        self._purged = purged
        with (
            progress.stage("Verifying", len(commits)) as step,
            closing(bulk.against_parents(self.repo, commits)) as diffs,
        ):
            for commit, sides in zip(commits, diffs, strict=True):
                self._check(commit, [{change.path: change for change in side} for side in sides])
                step()
        self._excuse_rebuilt()

    def _read_record(self, path: str, blob: str | None) -> Record | Damaged | None:
        """None for no file, and for one of a kind that this version does not know."""
        place = split_path(path)
        if blob is None or place is None or place[0] not in KIND_OF:
            return None
        data = self.repo.objects.read(blob)
        try:
            record: Record = decode(KIND_OF[place[0]].model, place[1], data)
        except Damaged as error:
            return error
        return record

    def readable(self, path: str, blob: str | None) -> Record | None:
        record = self._record(path, blob)
        return None if isinstance(record, Damaged) else record

    def _check(self, commit: Commit, sides: list[dict[str, Change]]) -> None:
        """`sides` hold the commit's changes against each of its parents, by path."""
        self.parents[commit.id] = commit.parents
        event = self._event(commit, [side.pop(EVENT_FILE, None) for side in sides])
        changes = {path: change for side in sides for path, change in side.items()}
        if not commit.parents or FORMAT_FILE in changes:
            try:
                check_format(self.repo.objects.read_file(commit.tree, FORMAT_FILE))
            except StorageError as error:
                self.problems.append(HistoryProblem("format", error.message, commit.id, FORMAT_FILE))
        edits = []
        for path, change in changes.items():
            olds = [side[path].old if path in side else change.new for side in sides]
            if edit := self._check_record(commit, event, change, olds):
                edits.append(edit)
        if event is None:
            return
        if self._purged and len(commit.parents) == 1:
            edits += self._emptied_by_purge(commit, changes.keys())
        if event.action == REPAIR.name and not sides[0]:
            self.rebuilds.append(commit.id)
        if (action := self._actions.get(event.action)) is None:
            self.unknown_actions.add(event.action)
        elif len(commit.parents) > 1:
            if action not in (MERGE, FIRST_SYNC):
                self._mismatch(commit, event, ["it is a merge"])
        elif not (changes or edits) and action is not REPAIR:
            self._mismatch(commit, event, ["it changes nothing"])
        elif reasons := list(events.mismatches(action, event, edits)):
            self._mismatch(commit, event, reasons)

    def _emptied_by_purge(self, commit: Commit, changed: Set[str]) -> Iterator[Edit]:
        """The records that a commit wrote, and that a purge has made the same as they were before it."""
        event = self.repo.objects.read_file(commit.tree, EVENT_FILE) or b""
        for path in self._purged.of(name_of(rewrite.read_commit(self.repo, commit.id).people, event)):
            if path not in changed and (
                record := self.readable(path, self.repo.objects.find(commit.tree, path))
            ):
                yield Edit(record, record)

    def _event(self, commit: Commit, changes: list[Change | None]) -> Event | None:
        blob = changes[0].new if changes[0] else None
        try:
            if blob and all(changes):
                self.event_blobs.add(blob)
                return Event.model_validate_json(self.repo.objects.read(blob))
            why = "has no event of its own"
        except ValidationError:
            why = f"has an {EVENT_FILE} that cannot be read"
        self.problems.append(
            HistoryProblem("events", f"It {why}, so gitobo did not make it as it is.", commit.id)
        )
        return None

    def _mismatch(self, commit: Commit, event: Event, reasons: Iterable[str]) -> None:
        message = f"It says {event.action}, but {listed(reasons, 3)}."
        self.problems.append(HistoryProblem("events", message, commit.id))

    def _check_record(
        self, commit: Commit, event: Event | None, change: Change, olds: list[str | None]
    ) -> Edit | None:
        """`olds` are the record's blobs in each parent."""
        path, blob = change.path, change.new
        if blob is None:
            if split_path(path):
                self.problems.append(HistoryProblem("records", f"It removes {path}.", commit.id, path))
            return None
        record = self._record(path, blob)
        if isinstance(record, Damaged):
            if blob not in olds:
                self._damage.setdefault(path, []).append(len(self.problems))
                message = f"It damages {path}: {record}."
                self.problems.append(HistoryProblem("format", message, commit.id, path))
            return None
        if record is None:
            return None
        if event and event.action == REPAIR.name:
            for index in self._damage.pop(path, []):
                self.problems[index] = self.problems[index].excused("Doctor has restored it since.")
        earlier = [self.readable(path, old) for old in olds]
        for stamp in events.new_stamps(earlier, record):
            if stamp.channel == "signed":
                self.signed.setdefault(stamp, (commit.id, path))
        if len(olds) > 1 and (invented := events.values_from_neither_parent(earlier, record)):
            message = f"It merges, but neither side has {invented} {path}."
            self.problems.append(HistoryProblem("events", message, commit.id, path))
        if isinstance(record, Item):
            self.revivals.add(record, commit.id, olds, blob, earlier)
        return Edit(earlier[0], record)

    def _excuse_rebuilt(self) -> None:
        """Turn into notes the event problems of commits that a repair has rebuilt.

        A repair replays only what it can read, so an event there may be missing or may not cover its whole
        diff.
        """
        rebuilt = set(self.rebuilds)
        for commit in reversed(self.parents):
            if commit in rebuilt:
                rebuilt.update(self.parents[commit])
        for index, problem in enumerate(self.problems):
            if problem.check == "events" and problem.commit in rebuilt:
                self.problems[index] = problem.excused("Doctor has rebuilt this part of the history.")
