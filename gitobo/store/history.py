"""The commits of the state and the records that each one changed, as tables of the index."""

import heapq
import sqlite3
from collections.abc import Iterable, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import count, islice
from typing import NamedTuple

from pydantic import ValidationError

from gitobo.git.objects import Commit, Damaged
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.store import bulk, queries
from gitobo.store.events import Actor, Event, clone_of
from gitobo.store.index_file import in_bulk
from gitobo.store.records import EVENT_FILE, split_path
from gitobo.store.walk import CommitHeader, headers
from gitobo.times import sortable

# Enough to be quick, and so few that git does not wait on a full pipe meanwhile.
_AT_ONCE = 100
# Rows mostly go to the ends of the tables, so a page cache of this size does as well as a large one.
_CACHE_KB = 4000


class HistoryBehind(Exception):
    """The history tables are out of date. Update them, and then run the read or write again."""


class CommitRow(NamedTuple):
    """A commit as the `commits` table has it."""

    seq: int
    commit: CommitId
    parents: list[CommitId]


@dataclass(frozen=True)
class HistoryEntry:
    """A commit of the state, with its subject, its author and its event."""

    commit: CommitId
    subject: str
    user: str
    event: Event


def read_event(repo: Repo, commit: Commit | CommitHeader, blob: str | None = None) -> Event:
    """Read a commit's event. Pass the event's `blob` if it is known, which saves looking it up.

    A commit with no valid event, such as one made by hand, gets the action `unknown`.
    """
    try:
        blob = blob or repo.objects.find(commit.tree, EVENT_FILE)
        return Event.model_validate_json(repo.objects.read_blob(blob) if blob else b"")
    except (ValidationError, Damaged):
        return Event(action="unknown", at="", by=Actor())


def read_entry(repo: Repo, commit: Commit) -> HistoryEntry:
    """A commit's subject, author and event."""
    return HistoryEntry(
        commit.id, commit.message.partition("\n")[0], commit.author.name, read_event(repo, commit)
    )


class _IndexedCommits:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def __contains__(self, commit: object) -> bool:
        return queries.has_commit(self._db, commit)


def catch_up(db: sqlite3.Connection, repo: Repo, logged: CommitId | None, tip: CommitId | None) -> None:
    """Bring the tables from the history of `logged` to that of `tip`."""
    fresh = headers(repo, tip, _IndexedCommits(db)) if logged else []
    if any(logged in commit.parents for commit in fresh):
        _append(db, repo, fresh)
        queries.label_history(db, tip)
    else:  # there was no history, or the ref was set back or replaced
        rebuild(db, repo, tip, {})


def rebuild(db: sqlite3.Connection, repo: Repo, tip: CommitId | None, order: Mapping[CommitId, int]) -> None:
    """Empty the history tables and fill them again.

    The commits are numbered as in `order`, provided that it lists them all with parents first.
    """
    queries.clear_history(db)
    with repo.objects.reading_many():
        commits = headers(repo, tip)
        if all(commit.id in order for commit in commits) and all(
            order[parent] < order[commit.id] for commit in commits for parent in commit.parents
        ):
            commits.sort(key=lambda commit: order[commit.id])
        _append(db, repo, commits)
    queries.label_history(db, tip)


def _append(db: sqlite3.Connection, repo: Repo, fresh: list[CommitHeader]) -> None:
    first = queries.next_seq(db)
    with (
        in_bulk(db, "History", len(fresh), _CACHE_KB) as step,
        closing(bulk.own_changes(repo, fresh)) as changed,
    ):
        numbered = zip(count(first), fresh, changed)
        while batch := list(islice(numbered, _AT_ONCE)):
            commit_rows, change_rows = [], []
            for seq, commit, changes in batch:
                event = read_event(repo, commit, next((c.new for c in changes if c.path == EVENT_FILE), None))
                who, parents = event.by.agent or commit.author, " ".join(commit.parents)
                commit_rows.append(
                    (seq, commit.id, parents, sortable(event.at), who, clone_of(event.by.place))
                )
                change_rows += [
                    (seq, *record, old, new) for path, old, new in changes if (record := split_path(path))
                ]
                step()
            queries.insert_history(db, commit_rows, change_rows)


def beyond(db: sqlite3.Connection, tip: CommitId | None, known: Iterable[CommitId]) -> list[CommitRow]:
    """The commits that `tip` reaches and none of `known` does, parents first.

    Git's own walk goes by commit times, and errs when a clock is wrong. `seq` is exact.
    """
    is_new: dict[CommitId, bool] = {}
    heap: list[tuple[int, CommitId, list[CommitId]]] = []

    def visit(commit: CommitId, new: bool) -> int:
        """Returns the change in the number of new commits on the heap."""
        if commit in is_new:
            was, is_new[commit] = is_new[commit], is_new[commit] and new
            return is_new[commit] - was
        if (row := queries.seq_and_parents(db, commit)) is None:
            return 0
        is_new[commit] = new
        heapq.heappush(heap, (-row[0], commit, row[1]))
        return new

    waiting = visit(tip, True) if tip else 0
    waiting += sum(visit(commit, False) for commit in known)
    found = []
    while waiting:
        order, commit, parents = heapq.heappop(heap)
        if is_new[commit]:
            waiting -= 1
            found.append(CommitRow(-order, commit, parents))
        waiting += sum(visit(parent, is_new[commit]) for parent in parents)
    return found[::-1]
