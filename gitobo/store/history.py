"""The commits of the state and the records that each one changed, as tables of the index."""

import heapq
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, count, starmap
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
_ROWS_AT_ONCE = 200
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
    last, previous = queries.last_commit(db)
    with (
        in_bulk(db, "History", len(fresh), _CACHE_KB) as step,
        closing(bulk.own_changes(repo, fresh)) as changed,
    ):
        commit_rows: list[queries.Row] = []
        change_rows: list[queries.Row] = []
        for seq, commit, changes in zip(count(last + 1), fresh, changed):
            event = read_event(repo, commit, next((c.new for c in changes if c.path == EVENT_FILE), None))
            who, parents = event.by.agent or commit.author, " ".join(commit.parents)
            at, clone = sortable(event.at), clone_of(event.by.place)
            commit_rows.append((seq, commit.id, parents, at, who, clone, parents != previous))
            previous = commit.id
            change_rows += [
                (seq, *record, old, new) for path, old, new in changes if (record := split_path(path))
            ]
            step()
            if len(commit_rows) + len(change_rows) >= _ROWS_AT_ONCE:
                queries.insert_history(db, commit_rows, change_rows)
                commit_rows, change_rows = [], []
        queries.insert_history(db, commit_rows, change_rows)


def beyond(db: sqlite3.Connection, known: Iterable[CommitId], *, only_merges: bool) -> Iterator[CommitRow]:
    """The commits that none of `known` reaches, parents first, read as they are asked for.

    Git's own walk goes by commit times, and errs when a clock is wrong. `seq` is exact: every commit after
    the last known one is new, and an earlier one can be new only if a later one jumps back to its line.
    """
    known = list(known)
    last = max((row[0] for each in known if (row := queries.seq_and_parents(db, each))), default=0)
    starts = (
        parent for _, _, parents in queries.commits_after(db, last, only_jumps=True) for parent in parents
    )
    earlier = [each for each in starts if (row := queries.seq_and_parents(db, each)) and row[0] < last]
    later = starmap(CommitRow, queries.commits_after(db, last, only_jumps=only_merges))
    found = chain(_reached_only_from(db, earlier, known), later)
    return (each for each in found if len(each.parents) > 1 or not only_merges)


def _reached_only_from(
    db: sqlite3.Connection, tips: list[CommitId], known: list[CommitId]
) -> list[CommitRow]:
    """The commits that `tips` reach and none of `known` does, parents first."""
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

    waiting = sum(visit(tip, True) for tip in tips)
    waiting += sum(visit(commit, False) for commit in known)
    found = []
    while waiting:
        order, commit, parents = heapq.heappop(heap)
        if is_new[commit]:
            waiting -= 1
            found.append(CommitRow(-order, commit, parents))
        waiting += sum(visit(parent, is_new[commit]) for parent in parents)
    return found[::-1]
