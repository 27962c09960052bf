"""The merge of two states: which records to merge, against which base, and the commit that results.

Only paths that differ between the two tips are opened, so the cost follows the changed records.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from gitobo.board.events import FIRST_SYNC
from gitobo.board.ticket import Ticket
from gitobo.sessions.models import Item, Session
from gitobo.store import Caller, Damaged, Store, ancestry, objects, split_path
from gitobo.store.objects import Change
from gitobo.store.records import EVENT_FILE, decode, encode, path_of
from gitobo.sync import delegated
from gitobo.sync.conflict import Conflict
from gitobo.sync.rules import Document, merge_record
from gitobo.text import counted


@dataclass
class Merged:
    """`unmerged` are the paths changed on both sides that are no readable records; one side's was kept."""

    commit: str | None
    conflicts: list[Conflict] = field(default_factory=list)
    unmerged: list[str] = field(default_factory=list)


def merge(store: Store, caller: Caller, ours: str | None, theirs: str | None, remote: str) -> Merged:
    """A commit that holds both. No ref moves."""
    if ours is None or theirs is None or ours == theirs:
        return Merged(ours or theirs)
    bases = ancestry.merge_bases(store.repo, ours, theirs)
    if bases == [theirs]:
        return Merged(ours)
    job = _Merge(store, ours, theirs, bases)
    # A record is never deleted, so a descendant that lacks one gets it back through a real merge.
    if bases == [ours] and all(change.new for change in job.differences.values()):
        return Merged(theirs)
    return job.commit(caller, remote)


class _Merge:
    def __init__(self, store: Store, ours: str, theirs: str, bases: list[str]) -> None:
        self._store, self._repo = store, store.repo
        self._tips, self._bases = (ours, theirs), bases
        self._kinds = {kind.model.folder: kind for kind in store.kinds}
        our_tree, their_tree = (objects.tree_of(self._repo, tip) for tip in self._tips)
        self._base_trees = [objects.tree_of(self._repo, base) for base in bases]
        changes = objects.diff(self._repo, our_tree, their_tree)
        self.differences = {each.path: each for each in changes if each.path != EVENT_FILE}
        # What goes on top of their tree: our blobs as they are, and documents that are new.
        self._blobs: dict[str, str] = {}
        self._documents: dict[str, Document] = {}
        # For ours and for theirs, the versions that this side wrote.
        self._written: tuple[list[tuple[str, str]], list[tuple[str, str]]] = ([], [])
        self._result = Merged(None)

    def commit(self, caller: Caller, remote: str) -> Merged:
        for change in self.differences.values():
            self._take(change)
        self._keep_items_with_tickets()
        self._revive_sessions()
        for conflict in self._result.conflicts:
            self._documents[conflict.path] = conflict.document()
        subject = f"sync: merged {remote}"
        if self._result.conflicts:
            subject += f", with {counted(len(self._result.conflicts), 'conflict')}"
        self._result.commit = self._store.write_merge(
            caller,
            "sync.merge" if self._bases else FIRST_SYNC,
            subject,
            self._tips,
            self._blobs,
            {path: encode(document) for path, document in self._documents.items()},
        )
        return self._result

    def _take(self, change: Change) -> None:
        path, ours, theirs = change
        before = self._base_blobs(path) if ours and theirs else set()
        changed = [blob is not None and before != {blob} for blob in (ours, theirs)]
        for side, blob in enumerate((ours, theirs)):
            if blob and changed[side]:
                self._written[side].append((path, blob))
        if ours and theirs and all(changed):
            self._merge_both(path, before, ours, theirs)
        elif ours and changed[0]:
            self._blobs[path] = ours

    def _base_blobs(self, path: str) -> set[str]:
        """A base that lacks the record is older than it, and has no say."""
        found = {blob for tree in self._base_trees if (blob := objects.find(self._repo, tree, path))}
        if not found and len(shared := self._first_versions[0][path] & self._first_versions[1][path]) == 1:
            return shared
        return found

    @cached_property
    def _first_versions(self) -> list[dict[str, set[str]]]:
        """For each side, the blobs that its own commits added at each path. Two imports share one."""
        repo, sides = self._repo, []
        for tip in self._tips:
            added: dict[str, set[str]] = defaultdict(set)
            for oid in ancestry.commits_between(repo, self._bases, tip):
                commit = objects.read_commit(repo, oid)
                if len(commit.parents) < 2:
                    parent = objects.tree_of(repo, next(iter(commit.parents), None))
                    for path, old, new in objects.diff(repo, parent, commit.tree):
                        if new and not old:
                            added[path].add(new)
            sides.append(added)
        return sides

    def _read(self, path: str, blob: str | None) -> Document | None:
        """None for what is damaged, or is no record."""
        with suppress(Damaged, ValueError, RecursionError):
            if blob and (place := split_path(path)):
                data = objects.read_object(self._repo, blob)
                if kind := self._kinds.get(place[0]):
                    decode(kind.model, place[1], data)
                document = json.loads(data)
                encode(document)
                return document if isinstance(document, dict) else None
        return None

    def _merge_both(self, path: str, before: Iterable[str], our_blob: str, their_blob: str) -> None:
        ours, theirs, place = self._read(path, our_blob), self._read(path, their_blob), split_path(path)
        if ours is None or theirs is None or place is None:
            self._result.unmerged.append(path)
            if ours:
                self._blobs[path] = our_blob
            return
        bases = [base for blob in sorted(before) if (base := self._read(path, blob))]
        self._documents[path], conflicts = merge_record(
            self._kinds.get(place[0]), *place, bases, ours, theirs
        )
        self._result.conflicts += conflicts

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
        conflicts = self._result.conflicts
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
