"""Reads a range of the state's commits for a purge, and rewrites them with the purged text replaced."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from gitobo import progress
from gitobo.errors import Refused
from gitobo.git.repo import Repo
from gitobo.ids import CommitId, Key
from gitobo.store import Damaged, rewrite, split_path
from gitobo.store.records import EVENT_FILE, decode
from gitobo.store.repo import StateRepo
from gitobo.store.rewrite import RawCommit
from gitobo.sync.purge import free_text
from gitobo.sync.purge.marker import MESSAGE, Marker
from gitobo.sync.purge.spans import ReplacedSpans, Spans

_UNDOES = re.compile(rb'(?<="undoes": ")[0-9a-f]{40}')


def name_of(people: bytes, event: bytes) -> str:
    """The name by which a marker refers to a commit: a hash of its author, committer and event.

    No purge changes that name. The commit id is not used, because it is a hash over the purged text, and on
    many hosts it can still be used to fetch the old commit.
    """
    return hashlib.sha256(people + _UNDOES.sub(b"", event)).hexdigest()[:16]


def as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def markers_at(repo: Repo, tip: CommitId | None) -> dict[Key, Marker]:
    """By key. A damaged one is left out, like any damaged record."""
    folder = repo.objects.find(repo.objects.tree_of(tip), Marker.folder)
    found = {}
    for path, _, blob in repo.objects.diff(None, folder, prefix=f"{Marker.folder}/"):
        with suppress(Damaged):
            if blob and (place := split_path(path)):
                found[place[1]] = decode(Marker, place[1], repo.objects.read(blob))
    return found


class NamedCommit(NamedTuple):
    raw: RawCommit
    name: str
    # Its event, if that names another commit.
    undo_event: bytes | None


class PurgeHistory:
    """The commits that `tip` reaches and none of `known` does.

    The markers that `tip` holds have been applied to them already.
    """

    def __init__(
        self, repo: StateRepo, tip: CommitId, known: Iterable[CommitId], markers: Iterable[Marker]
    ) -> None:
        self.repo, self.tip, self.applied = repo, tip, Spans(markers)
        with repo.objects.reading_many():
            self.commits = [self._named(raw) for raw in rewrite.read_commits(repo, tip, known)]

    def _named(self, raw: RawCommit) -> NamedCommit:
        blob = next((change.new for change in raw.changes if change.path == EVENT_FILE), None)
        event = self.repo.objects.read_blob(blob) if blob else b""
        return NamedCommit(raw, name_of(raw.people, event), event if _UNDOES.search(event) else None)

    def read(self, commit: NamedCommit, path: str) -> bytes:
        if path == MESSAGE:
            return commit.raw.message
        blob = self.repo.objects.find(commit.raw.tree, path) if split_path(path) else None
        return self.repo.objects.read_blob(blob) if blob else b""

    def records(self, commit: NamedCommit) -> dict[str, str]:
        """The blobs that a commit wrote, by path.

        This includes those that a purge has since made identical to the previous version.
        """
        found = {path: new for path, _, new in commit.raw.changes if new and path != EVENT_FILE}
        for path in self.applied.of(commit.name).keys() - found.keys() - {MESSAGE}:
            if split_path(path) and (blob := self.repo.objects.find(commit.raw.tree, path)):
                found[path] = blob
        return found

    def named_files(
        self, commit: NamedCommit, wanted: Spans
    ) -> Iterator[tuple[str, str, ReplacedSpans, ReplacedSpans]]:
        """Each file that `wanted` names: its path and text, what has been replaced, and what must be."""
        for path, sizes in wanted.of(commit.name).items():
            text = as_text(self.read(commit, path))
            before = self.applied.behind(commit.name, path, text)
            if text and before.size in sizes:
                yield path, text, before, sizes[before.size]

    def rewrite(self, wanted: Spans, new_ids: dict[CommitId, CommitId]) -> None:
        """Write new versions of the commits that change.

        `new_ids` maps the commits that were rewritten earlier to their new ids, and these are added to it.
        """
        if not any(wanted.of(each.name) or new_ids.keys() & each.raw.parents for each in self.commits):
            return
        marks: dict[CommitId, str] = {}

        def new_name(old: CommitId) -> str:
            return marks.get(old) or new_ids.get(old, old)

        with rewrite.importing(self.repo) as importer:
            for commit in progress.counted(self.commits, "Rewriting"):
                raw, (files, is_changed) = commit.raw, self._new_files(commit, wanted)
                parents = [new_name(parent) for parent in raw.parents]
                if not is_changed and parents == raw.parents:
                    continue
                if commit.undo_event:
                    files[EVENT_FILE] = _UNDOES.sub(
                        lambda old: importer.id_of(new_name(CommitId(old[0].decode()))).encode(),
                        commit.undo_event,
                    )
                raw = raw._replace(message=files.pop(MESSAGE, raw.message))
                marks[raw.id] = importer.write(
                    raw, parents, {path: new for path, _, new in raw.changes} | files
                )
            written = {old: importer.id_of(mark) for old, mark in marks.items()}
        new_ids |= written

    def _new_files(self, commit: NamedCommit, wanted: Spans) -> tuple[dict[str, bytes], bool]:
        """The named files as they must be, and whether any is not so already."""
        files, is_changed = {}, False
        for path, text, before, after in self.named_files(commit, wanted):
            new = before.replace(text, after)
            if new != text:
                is_changed = True
                if free_text.without_free_text(path, new) != free_text.without_free_text(path, text):
                    raise Refused(
                        f"A purge would change more than free text in {path}. Nothing was changed.",
                        "If a newer gitobo made it, upgrade. Otherwise it is forged: find out who pushed it.",
                    )
            files[path] = new.encode(errors="surrogateescape")
        return files, is_changed
