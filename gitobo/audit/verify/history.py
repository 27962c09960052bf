"""Checking the whole history of the state, in one pass over git's own objects. The index is not used."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal, TypedDict, cast

from pydantic import ValidationError

from gitobo.audit.verify import events as verify_events
from gitobo.audit.verify import signed_verdicts
from gitobo.audit.verify.events import Edit
from gitobo.errors import StorageError
from gitobo.git.objects import Change, Commit
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.kinds import KINDS
from gitobo.replies import Reply
from gitobo.sessions.models import Item
from gitobo.signing.signers import Signers, signers_here
from gitobo.store import Damaged, Record, Stamp, Store, rewrite, split_path, tracking, walk
from gitobo.store.actions import FIRST_SYNC, MERGE, REPAIR
from gitobo.store.events import Event
from gitobo.store.kind import actions_of
from gitobo.store.records import EVENT_FILE, FORMAT_FILE, check_format, decode
from gitobo.sync.purge.history import markers_at, name_of
from gitobo.sync.purge.spans import Spans
from gitobo.text import counted, listed

Check = Literal["format", "records", "events", "signatures", "remotes"]
_CACHED_RECORDS = 1024


@dataclass(frozen=True)
class HistoryProblem:
    """A fault or a notice that `verify` found. Only faults make it exit 1."""

    check: Check
    message: str
    commit: CommitId | None = None
    path: str | None = None
    level: Literal["failure", "note"] = "failure"
    hint: str = ""


@dataclass
class _HistoryCheck:
    repo: Repo
    models: dict[str, type[Record]]
    purged: Spans
    problems: list[HistoryProblem] = field(default_factory=list)
    parents: dict[CommitId, list[CommitId]] = field(default_factory=dict)
    # Each seal, with the commit and path at which it first appears.
    seals: dict[Stamp, tuple[CommitId, str]] = field(default_factory=dict)
    approvals: signed_verdicts.ApprovalHistory = field(default_factory=signed_verdicts.ApprovalHistory)
    # What doctor did: the commits that end a rebuilt history, and the records that it restored.
    rebuilds: list[CommitId] = field(default_factory=list)
    damage: dict[str, list[int]] = field(default_factory=dict)
    unknown_actions: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.record = lru_cache(_CACHED_RECORDS)(self._record)

    def _record(self, path: str, blob: str | None) -> Record | Damaged | None:
        """None for no file, and for one of a kind that this version does not know."""
        place = split_path(path)
        if blob is None or place is None or place[0] not in self.models:
            return None
        data = self.repo.objects.read(blob)
        try:
            return decode(self.models[place[0]], place[1], data)
        except Damaged as error:
            return error

    def readable(self, path: str, blob: str | None) -> Record | None:
        record = self.record(path, blob)
        return record if isinstance(record, Record) else None

    def take(self, commit: Commit, trees: list[str]) -> None:
        self.parents[commit.id] = commit.parents
        bases: list[str | None] = [*trees] or [None]
        sides = [{each.path: each for each in self.repo.objects.diff(base, commit.tree)} for base in bases]
        event = self._event(commit, [side.pop(EVENT_FILE, None) for side in sides])
        if not trees or any(FORMAT_FILE in side for side in sides):
            try:
                check_format(self.repo.objects.read_file(commit.tree, FORMAT_FILE))
            except StorageError as error:
                self.problems.append(HistoryProblem("format", error.message, commit.id, FORMAT_FILE))
        edits = []
        for path, change in {path: change for side in sides for path, change in side.items()}.items():
            olds = [side[path].old if path in side else change.new for side in sides]
            if split_path(path) and (edit := self._take_record(commit, event, change, olds)):
                edits.append(edit)
        if event is None:
            return
        if self.purged and len(trees) == 1:
            edits += self._emptied_by_purge(commit, sides[0].keys())
        if event.action == REPAIR.name and not sides[0]:
            self.rebuilds.append(commit.id)
        if (action := actions_of(KINDS).get(event.action)) is None:
            self.unknown_actions.add(event.action)
        elif len(trees) > 1:
            if action not in (MERGE, FIRST_SYNC):
                self._mismatch(commit, event, ["it is a merge"])
        elif not (sides[0] or edits) and action is not REPAIR:
            self._mismatch(commit, event, ["it changes nothing"])
        else:
            self._mismatch(commit, event, verify_events.mismatches(action, event, edits))

    def _emptied_by_purge(self, commit: Commit, changed: Set[str]) -> Iterator[Edit]:
        """The records that a commit wrote, and that a purge has made the same as they were before it."""
        event = self.repo.objects.read_file(commit.tree, EVENT_FILE) or b""
        for path in self.purged.of(name_of(rewrite.read_commit(self.repo, commit.id).people, event)):
            if path not in changed and (
                record := self.readable(path, self.repo.objects.find(commit.tree, path))
            ):
                yield Edit(record, record)

    def _event(self, commit: Commit, changes: list[Change | None]) -> Event | None:
        blob = changes[0].new if changes[0] else None
        try:
            if blob and all(changes):
                return Event.model_validate_json(self.repo.objects.read(blob))
            why = "has no event of its own"
        except ValidationError:
            why = f"has an {EVENT_FILE} that cannot be read"
        self.problems.append(
            HistoryProblem("events", f"It {why}, so gitobo did not make it as it is.", commit.id)
        )
        return None

    def _mismatch(self, commit: Commit, event: Event, reasons: Iterable[str]) -> None:
        if said := listed(reasons, 3):
            self.problems.append(HistoryProblem("events", f"It says {event.action}, but {said}.", commit.id))

    def _take_record(
        self, commit: Commit, event: Event | None, change: Change, olds: list[str | None]
    ) -> Edit | None:
        """`olds` are the record's blobs in each parent."""
        path, blob = change.path, change.new
        if blob is None:
            self.problems.append(HistoryProblem("records", f"It removes {path}.", commit.id, path))
            return None
        record = self.record(path, blob)
        if isinstance(record, Damaged) and blob not in olds:
            self.damage.setdefault(path, []).append(len(self.problems))
            self.problems.append(HistoryProblem("format", f"It damages {path}: {record}.", commit.id, path))
        if not isinstance(record, Record):
            return None
        if event and event.action == REPAIR.name:
            for index in self.damage.pop(path, []):
                self.problems[index] = _as_note(self.problems[index], "Doctor has restored it since.")
        for seal in signed_verdicts.seals_of(record):
            self.seals.setdefault(seal, (commit.id, path))
        earlier = [self.readable(path, old) for old in olds]
        if len(olds) > 1 and (invented := verify_events.invented(earlier, record)):
            message = f"It merges, but neither side has {invented} {path}."
            self.problems.append(HistoryProblem("events", message, commit.id, path))
        if isinstance(record, Item) and self.approvals.revives(record, blob, [old for old in olds if old]):
            message = f"It puts back a signed approval of {path} that had been denied or withdrawn."
            # An honest merge never takes an approval over a denial, but may take one over a withdrawal.
            honest = len(olds) > 1 and not any(isinstance(e, Item) and e.verdict == "denied" for e in earlier)
            level: Any = "note" if honest else "failure"
            self.problems.append(HistoryProblem("signatures", message, commit.id, path, level))
        return Edit(earlier[0], record)

    def excuse_rebuilt(self) -> None:
        """A rebuild replays what it can read, so before one, events may be missing or cover more."""
        rebuilt = set(self.rebuilds)
        for commit in reversed(self.parents):
            if commit in rebuilt:
                rebuilt.update(self.parents[commit])
        for index, problem in enumerate(self.problems):
            if problem.check == "events" and problem.commit in rebuilt:
                self.problems[index] = _as_note(problem, "Doctor has rebuilt this part of the history.")


def _as_note(problem: HistoryProblem, why: str) -> HistoryProblem:
    return replace(problem, level="note", message=f"{problem.message} {why}")


def _signatures(
    seen: _HistoryCheck, tree: str, name: str, signers: Signers | None
) -> Iterable[HistoryProblem]:
    faults = signed_verdicts.faults(list(seen.seals), signers)
    for (seal, (commit, path)), fault in zip(seen.seals.items(), faults, strict=True):
        if fault == "broken":
            yield HistoryProblem(
                "signatures", f"The signature in {path} does not match its verdict.", commit, path
            )
        elif fault:
            problem = HistoryProblem(
                "signatures", f"{path} is signed by a key that is not in {name}.", commit, path
            )
            latest = seen.readable(path, seen.repo.objects.find(tree, path))
            if seal in signed_verdicts.seals_of(latest, only_current=True):
                yield replace(problem, hint="List the key, or have a listed person sign again.")
            else:
                yield _as_note(problem, "A later verdict has replaced it.")


def _remotes(seen: _HistoryCheck, tips: dict[str, CommitId]) -> Iterable[HistoryProblem]:
    """A remote's tip that we lack was either lost from here, or has not been merged yet."""
    repo = seen.repo
    for name, tip in tips.items():
        missing = list(walk.parents_first(repo, tip, seen.parents))
        if all(len(commit.parents) > 1 for commit in missing):  # a merge of what we have brings nothing
            continue
        commits, hint = counted(len(missing), "commit"), "Run `git oboe sync`."
        once_ours = not walk.former_tips(repo).isdisjoint(commit.id for commit in missing)
        # The same event under another id is a commit that was rewritten.
        events = {repo.objects.find(commit.tree, EVENT_FILE) for commit in missing}
        ours = (repo.objects.find(repo.objects.tree_of(commit), EVENT_FILE) for commit in seen.parents)
        if (once_ours or not events.isdisjoint(ours)) and not seen.rebuilds:
            message = f"The state was set back or rewritten: it lacks {commits} last seen on {name}."
            yield HistoryProblem("remotes", message, tip, hint=f"{hint} It brings them back.")
        else:
            yield HistoryProblem(
                "remotes", f"{name} is ahead by {commits}, not merged yet.", tip, None, "note", hint
            )


class ShownProblem(TypedDict):
    check: Check
    message: str
    commit: CommitId | None
    path: str | None
    level: Literal["failure", "note"]
    hint: str


class Verification(Reply):
    ok: bool
    tip: CommitId | None
    commits: int
    signatures: int
    signers_file: str | None
    remotes: list[str]
    findings: list[ShownProblem]


def verify(store: Store) -> Verification:
    with store.using("verify"):
        repo, tip = store.repo, store.ref.read()
        seen = _HistoryCheck(repo, {kind.model.folder: kind.model for kind in store.kinds}, Spans(()))
        (name, signers), remotes = signers_here(repo.root), tracking.remote_tips(repo)
        trees: dict[str, str] = {}
        try:
            seen.purged = Spans(markers_at(repo, tip).values())
            for commit in walk.parents_first(repo, tip):
                if not commit.parents and walk.is_cut_off(repo, commit.id):
                    raise StorageError(
                        "The state's history is shallow, so it cannot be verified.",
                        "Fetch all of it with `git fetch --unshallow origin '+refs/oboe/*:refs/oboe/*'`.",
                    )
                trees[commit.id] = commit.tree
                seen.take(commit, [trees[parent] for parent in commit.parents])
            seen.excuse_rebuilt()
            if tip:
                seen.problems += _signatures(seen, trees[tip], name, signers)
            seen.problems += _remotes(seen, remotes)
        except Damaged as error:
            message = f"The history cannot be read to its end: {error}."
            seen.problems.append(HistoryProblem("format", message, hint="Run `git oboe doctor --fix`."))
    if seen.unknown_actions:
        message = f"This version does not know, and did not check: {listed(sorted(seen.unknown_actions))}."
        seen.problems.append(HistoryProblem("events", message, level="note", hint="Upgrade gitobo."))
    return {
        "ok": all(problem.level == "note" for problem in seen.problems),
        "tip": tip,
        "commits": len(seen.parents),
        "signatures": len(seen.seals),
        "signers_file": None if signers is None else name,
        "remotes": list(remotes),
        "findings": [cast(ShownProblem, asdict(problem)) for problem in seen.problems],
    }
