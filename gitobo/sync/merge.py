"""The merge of two states: which records to merge, against which base, and the commit that results.

Only paths that differ between the two tips are opened, so the cost follows the changed records.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import NamedTuple

from gitobo.board.ticket import Ticket
from gitobo.git.objects import Change
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.sessions.models import Item, Session
from gitobo.store import Caller, Damaged, Store, ancestry, objects, split_path
from gitobo.store.actions import FIRST_SYNC, MERGE
from gitobo.store.records import EVENT_FILE, decode, encode, path_of
from gitobo.sync import delegated
from gitobo.sync.conflict import Conflict
from gitobo.sync.rules import Document, Past, merge_record
from gitobo.text import counted

# A virtual base may need one of its own, and so on. Past this many, merge bases are used unmerged.
_MOST_VIRTUAL_BASES = 50


@dataclass
class Merged:
    """The result of a merge.

    `unmerged` lists the paths that both sides changed and that are not readable records. One side's version
    of each was kept.
    """

    commit: CommitId | None
    conflicts: list[Conflict] = field(default_factory=list)
    unmerged: list[str] = field(default_factory=list)


def merge(
    store: Store, caller: Caller, ours: CommitId | None, theirs: CommitId | None, remote: str
) -> Merged:
    """Merge two tips, and return a commit that contains both. No ref moves."""
    if ours is None or theirs is None or ours == theirs:
        return Merged(ours or theirs)
    bases = ancestry.merge_bases(store.repo, ours, theirs)
    if bases == [theirs]:
        return Merged(ours)
    job = _Merge(store, _Side.at(store, ours), _Side.at(store, theirs), _Base(store, bases, {}))
    # A record is never deleted, so a descendant that lacks one gets it back through a real merge.
    if bases == [ours] and all(change.new for change in job.differences.values()):
        return Merged(theirs)
    blobs, files = job.run()
    subject = f"sync: merged {remote}"
    if job.conflicts:
        subject += f", with {counted(len(job.conflicts), 'conflict')}"
    action = (MERGE if bases else FIRST_SYNC).name
    commit = store.write_commit(caller, action, subject, (ours, theirs), blobs, files)
    return Merged(commit, job.conflicts, job.unmerged)


def differ_only_in_merges(repo: Repo, ours: CommitId, theirs: CommitId) -> bool:
    """Whether two tips have diverged, and yet hold the same actions and the same records."""
    changes = repo.objects.diff(repo.objects.tree_of(ours), repo.objects.tree_of(theirs))
    return (
        all(change.path == EVENT_FILE for change in changes)
        and {ours, theirs}.isdisjoint(ancestry.merge_bases(repo, ours, theirs))
        and not ancestry.count_between(repo, ours, theirs) + ancestry.count_between(repo, theirs, ours)
    )


class _Side(NamedTuple):
    """A state to merge: one commit's, or the merge of several that exists only as a tree."""

    tree: str | None
    commits: tuple[CommitId, ...]

    @classmethod
    def at(cls, store: Store, commit: CommitId) -> "_Side":
        return cls(store.repo.objects.tree_of(commit), (commit,))


class _Base:
    """The merge bases of two sides. Where they differ they are merged first, into a virtual base, as in git.

    Either of them may have been the published side when the two sides merged them. So they are merged in
    both orders, and both results count as the base.
    """

    def __init__(
        self, store: Store, commits: list[CommitId], known: dict[frozenset[CommitId], "_Base"]
    ) -> None:
        self._store, self._repo, self._known = store, store.repo, known
        self.commits = sorted(commits)

    def blobs(self, path: str) -> set[str]:
        """A record's blobs in the merge bases. A base that lacks the record predates it, and is ignored."""

        def held_in(trees: Iterable[str | None]) -> set[str]:
            return {blob for tree in trees if (blob := self._repo.objects.find(tree, path))}

        found = held_in(self._repo.objects.tree_of(commit) for commit in self.commits)
        return held_in(self._virtual_trees) or found if len(found) > 1 else found

    @cached_property
    def _virtual_trees(self) -> list[str | None]:
        if len(self._known) > _MOST_VIRTUAL_BASES:
            return []
        sides = [_Side.at(self._store, commit) for commit in self.commits]
        return [reduce(self._merged, order).tree for order in (sides, sides[::-1])]

    def _merged(self, ours: _Side, theirs: _Side) -> _Side:
        commits = ancestry.merge_bases(self._repo, *theirs.commits, *ours.commits)
        base = self._known.setdefault(frozenset(commits), _Base(self._store, commits, self._known))
        blobs, files = _Merge(self._store, ours, theirs, base).run()
        tree = objects.write_tree(self._repo, theirs.tree, blobs | objects.write_blobs(self._repo, files))
        return _Side(tree, ours.commits + theirs.commits)


class _Merge:
    def __init__(self, store: Store, ours: _Side, theirs: _Side, base: _Base) -> None:
        self._repo, self._sides, self._base = store.repo, (ours, theirs), base
        self._kinds = {kind.model.folder: kind for kind in store.kinds}
        changes = self._repo.objects.diff(ours.tree, theirs.tree)
        self.differences = {each.path: each for each in changes if each.path != EVENT_FILE}
        # What goes on top of their tree: our blobs as they are, and documents that are new.
        self._blobs: dict[str, str] = {}
        self._documents: dict[str, Document] = {}
        # For ours and for theirs, the versions that this side wrote.
        self._written: tuple[list[tuple[str, str]], list[tuple[str, str]]] = ([], [])
        self.conflicts: list[Conflict] = []
        self.unmerged: list[str] = []

    def run(self) -> tuple[dict[str, str], dict[str, bytes]]:
        """The blobs and the new files to put on top of their tree, by path."""
        for change in self.differences.values():
            self._take(change)
        self._keep_items_with_tickets()
        self._revive_sessions()
        for conflict in self.conflicts:
            self._documents[conflict.path] = conflict.document()
        return self._blobs, {path: encode(document) for path, document in self._documents.items()}

    def _take(self, change: Change) -> None:
        path, ours, theirs = change
        past = self._past(path) if ours and theirs else (set(), set())
        changed = [bool(ours) and {ours} != past[1], bool(theirs) and {theirs} != past[0]]
        if not any(changed):  # each has been set back to a version that the other began with
            changed = [True, True]
        for side, blob in enumerate((ours, theirs)):
            if blob and changed[side]:
                self._written[side].append((path, blob))
        if ours and theirs and all(changed):
            self._merge_both(path, past, ours, theirs)
        elif ours and changed[0]:
            self._blobs[path] = ours

    def _past(self, path: str) -> tuple[set[str], set[str]]:
        """The record's earlier blobs on our side and on theirs: the base's, or else each side's first."""
        if found := self._base.blobs(path):
            return found, found
        return self._first_versions[0][path], self._first_versions[1][path]

    @cached_property
    def _first_versions(self) -> list[dict[str, set[str]]]:
        """For each side, the blobs that its own commits added at each path."""
        repo, sides = self._repo, []
        for side in self._sides:
            added: dict[str, set[str]] = defaultdict(set)
            for oid in ancestry.commits_between(repo, self._base.commits, *side.commits):
                commit = repo.objects.read_commit(oid)
                if len(commit.parents) < 2:
                    parent = repo.objects.tree_of(next(iter(commit.parents), None))
                    for path, old, new in repo.objects.diff(parent, commit.tree):
                        if new and not old:
                            added[path].add(new)
            sides.append(added)
        return sides

    def _read(self, path: str, blob: str | None) -> Document | None:
        """None for what is damaged, or is no record."""
        with suppress(Damaged, ValueError, RecursionError):
            if blob and (place := split_path(path)):
                data = self._repo.objects.read(blob)
                if kind := self._kinds.get(place[0]):
                    decode(kind.model, place[1], data)
                document = json.loads(data)
                encode(document)
                return document if isinstance(document, dict) else None
        return None

    def _merge_both(self, path: str, blobs: Iterable[set[str]], our_blob: str, their_blob: str) -> None:
        ours, theirs, place = self._read(path, our_blob), self._read(path, their_blob), split_path(path)
        if ours is None or theirs is None or place is None:
            self.unmerged.append(path)
            if ours:
                self._blobs[path] = our_blob
            return
        past = Past(*([each for blob in sorted(side) if (each := self._read(path, blob))] for side in blobs))
        self._documents[path], conflicts = merge_record(self._kinds.get(place[0]), *place, past, ours, theirs)
        self.conflicts += conflicts

    def _merged(self, path: str, ours: Document, theirs: Document) -> Document:
        """The record as the merge has it so far."""
        return self._documents.get(path) or (ours if path in self._blobs else theirs)

    def _versions(self, path: str) -> delegated.Versions | None:
        """None unless the sides hold the record differently, and both readably."""
        change = self.differences.get(path)
        if change and (ours := self._read(path, change.old)) and (theirs := self._read(path, change.new)):
            return delegated.Versions([ours, theirs], self._merged(path, ours, theirs))
        return None

    def _keep_items_with_tickets(self) -> None:
        """Where both sides moved a ticket, the item that it was made from goes with the move that won."""
        conflicts = self.conflicts
        moved = [each for each in conflicts if (each.record_folder, each.group) == (Ticket.folder, "status")]
        for each in moved:
            ticket = self._versions(path_of(Ticket.folder, each.record))
            if ticket is None or not ticket.merged.get("from_item"):
                continue
            path = path_of(Item.folder, ticket.merged["from_item"])
            if (item := self._versions(path)) and (mended := delegated.overruled(ticket, item, conflicts)):
                self._blobs.pop(path, None)
                self._documents[path], conflict = mended
                if conflict not in conflicts:
                    conflicts.append(conflict)

    def _revive_sessions(self) -> None:
        """A session that one side trimmed comes back if the other changed it, its items or its children."""
        for path, *blobs in self.differences.values():
            if path.startswith(f"{Session.folder}/") and all(blobs):
                sides = [self._read(path, blob) or {} for blob in blobs]
                merged = self._merged(path, *sides)
                keepers = [
                    side for side, document in enumerate(sides) if document and "trimmed_at" not in document
                ]
                if "trimmed_at" in merged and keepers and merged["key"] in self._sessions_touched[keepers[0]]:
                    self._documents[path] = {
                        name: value for name, value in merged.items() if name != "trimmed_at"
                    }

    @cached_property
    def _sessions_touched(self) -> list[set[object]]:
        links = {Session.folder: ("key", "parent"), Item.folder: ("session",)}
        return [
            {
                document.get(name)
                for path, blob in written
                if (names := links.get(path.partition("/")[0])) and (document := self._read(path, blob))
                for name in names
            }
            for written in self._written
        ]
