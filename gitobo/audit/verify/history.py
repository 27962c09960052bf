"""`verify`: check the state's whole history, or the part that is new since a commit verified earlier."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import TypedDict, cast

from gitobo import progress
from gitobo.audit import queries
from gitobo.audit.verify.commits import CommitCheck
from gitobo.audit.verify.problems import Check, HistoryProblem, Level
from gitobo.audit.verify.revivals import ItemVersion
from gitobo.audit.verify.signed_verdicts import SignatureCheck
from gitobo.errors import NotFound, StorageError
from gitobo.git.objects import Commit
from gitobo.git.ranges import Graph
from gitobo.git.repo import Repo
from gitobo.ids import CommitId, Key
from gitobo.replies import Reply
from gitobo.sessions.models import Item
from gitobo.signing.signers import signers_here
from gitobo.store import Caller, Damaged, Snapshot, Store, ancestry, tracking, walk
from gitobo.store.history import read_event
from gitobo.store.records import EVENT_FILE
from gitobo.sync.purge.history import markers_at
from gitobo.sync.purge.spans import Spans
from gitobo.text import counted, listed, quoted
from gitobo.times import sortable


class ShownProblem(TypedDict):
    check: Check
    message: str
    commit: CommitId | None
    path: str | None
    level: Level
    hint: str


class Verification(Reply):
    ok: bool
    tip: CommitId | None
    since: CommitId | None
    commits: int
    signatures: int
    signers_file: str | None
    remotes: list[str]
    findings: list[ShownProblem]


def verify(store: Store, caller: Caller, since: str | None = None) -> Verification:
    with store.using("verify"):
        repo, tip = store.repo, store.ref.read()
        start = _find_start(repo, since, tip) if since else None
        (name, signers), remotes = signers_here(repo.root), tracking.remote_tips(repo)
        seen = CommitCheck(repo)
        try:
            with repo.objects.reading_many():
                seen.run(_commits(repo, tip, start), Spans(markers_at(repo, tip).values()))
            started = sortable(read_event(repo, repo.objects.read_commit(start)).at) if start else None
            seen.problems += seen.revivals.problems(
                started,
                lambda key: store.read(caller, lambda view: _unchecked(view, key, seen), history=True),
            )
            seen.problems += SignatureCheck(store, caller, seen, name, signers).problems(
                repo.objects.tree_of(tip)
            )
            for remote, their_tip in remotes.items():
                seen.problems += _remote_problems(seen, tip, remote, their_tip)
        except Damaged as error:
            message = f"The history cannot be read to its end: {error}."
            seen.problems.append(HistoryProblem("format", message, hint="Run `git oboe doctor --fix`."))
    if seen.unknown_actions:
        message = f"This version does not know, and did not check: {listed(sorted(seen.unknown_actions))}."
        seen.problems.append(HistoryProblem("events", message, level="note", hint="Upgrade gitobo."))
    return {
        "ok": all(problem.level == "note" for problem in seen.problems),
        "tip": tip,
        "since": start,
        "commits": len(seen.parents),
        "signatures": len(seen.signed),
        "signers_file": None if signers is None else name,
        "remotes": list(remotes),
        "findings": [cast(ShownProblem, asdict(problem)) for problem in seen.problems],
    }


def _find_start(repo: Repo, since: str, tip: CommitId | None) -> CommitId:
    start = Graph(repo).resolve(since)
    if start is None or not ancestry.is_ancestor(repo, start, tip):
        raise NotFound(
            f"{quoted(since)} is not in the state's history. If it was, the state was set back or rewritten.",
            "A purge rewrites it too. Run `git oboe verify` without --since to check all of it.",
        )
    return start


def _commits(repo: Repo, tip: CommitId | None, start: CommitId | None) -> list[Commit]:
    with progress.stage("Reading"):
        commits = list(walk.since(repo, tip, start))
    if any(not commit.parents and walk.is_cut_off(repo, commit.id) for commit in commits):
        raise StorageError(
            "The state's history is shallow, so it cannot be verified.",
            "Fetch all of it with `git fetch --unshallow origin '+refs/oboe/*:refs/oboe/*'`.",
        )
    return commits


def _unchecked(view: Snapshot, key: Key, seen: CommitCheck) -> list[ItemVersion]:
    """An item's versions in the part of the history that was verified earlier, oldest first."""
    versions = []
    for commit, _, old, new in queries.versions_of(view, Item.folder, key):
        with suppress(Damaged):
            if new and commit not in seen.parents:
                versions.append(ItemVersion.of(view.version(Item, key, new), commit, new, [old]))
    return versions


def _remote_problems(
    seen: CommitCheck, tip: CommitId | None, remote: str, their_tip: CommitId
) -> Iterator[HistoryProblem]:
    """A remote's tip that we lack was either lost from here, or has not been merged yet."""
    repo = seen.repo
    if their_tip in seen.parents:
        return
    repo.objects.read_commit(their_tip)  # if it is lost, this says so more clearly than git would
    if ancestry.is_ancestor(repo, their_tip, tip):
        return
    missing = [commit for commit in walk.since(repo, their_tip, tip) if commit.id not in seen.parents]
    if all(len(commit.parents) > 1 for commit in missing):  # a merge of what we have brings nothing
        return
    commits, hint = counted(len(missing), "commit"), "Run `git oboe sync`."
    once_ours = not walk.former_tips(repo).isdisjoint(commit.id for commit in missing)
    # The same event under another id is a commit that was rewritten.
    rewritten = any(repo.objects.find(commit.tree, EVENT_FILE) in seen.event_blobs for commit in missing)
    if (once_ours or rewritten) and not seen.rebuilds:
        message = f"The state was set back or rewritten: it lacks {commits} last seen on {remote}."
        yield HistoryProblem("remotes", message, their_tip, hint=f"{hint} It brings them back.")
    else:
        message = f"{remote} is ahead by {commits}, not merged yet."
        yield HistoryProblem("remotes", message, their_tip, level="note", hint=hint)
