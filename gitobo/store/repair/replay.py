"""Rebuilding a damaged history from what can still be read of it.

Whole commits keep their ids. Each later one is written again with its message and author, and with
whatever of its tree can be read; an unreadable file or folder stays as it was one commit earlier.
Every commit holds the full state, so losing one in the middle loses its event and no record.
"""

from collections.abc import Mapping

from pygit2.enums import FileMode

from gitobo.git.objects import SUBMODULE_MODE, TREE_MODE, Damaged
from gitobo.ids import CommitId
from gitobo.store import objects
from gitobo.store.records import (
    EVENT_FILE,
    FORMAT_FILE,
    FORMAT_VERSION,
    PURGED_FORMAT_VERSION,
    PURGES_FOLDER,
    encode,
)
from gitobo.store.repair.survey import DamageSurvey
from gitobo.store.repo import StateRepo
from gitobo.text import counted

_Folder = dict[bytes, tuple[bytes, str]]


class Replay:
    """Writes a readable copy of a damaged history.

    `indexed` is the index's list of each record's blob at the commit `label`. It recovers the records that
    lay under a lost tree.
    """

    def __init__(
        self, repo: StateRepo, survey: DamageSurvey, label: CommitId | None, indexed: Mapping[str, str]
    ) -> None:
        self._repo, self._survey = repo, survey
        self._label, self._indexed = label, indexed
        self._new: dict[CommitId, list[CommitId]] = {oid: [oid] for oid in survey.whole}
        self._missing: set[str] = set()
        self.replayed = 0
        for oid in survey.commits:
            if oid not in survey.whole:
                self._new[oid] = self._replay(oid)
        self.tip = next(iter(self._new.get(survey.tip, [])), None) if survey.tip else None

    def _replay(self, oid: CommitId) -> list[CommitId]:
        """The commits that replace this one in the new history: its copy, or its parents if it is lost."""
        repo, commit = self._repo, self._survey.commits[oid]
        parents = [new for old in self._survey.parents[oid] for new in self._new.get(old, [])]
        parents = list(dict.fromkeys(parents))
        earlier = [repo.objects.read_commit(parent).tree for parent in parents]
        own = commit.tree if commit else None
        if commit is None and oid != self._label:
            return parents
        self._missing.clear()
        tree = self._mend(own, earlier, "")
        if oid == self._label:
            tree = self._with_indexed(tree, is_lost=commit is None)
        if repo.objects.read_file(tree, FORMAT_FILE) is None:
            version = PURGED_FORMAT_VERSION if repo.objects.find(tree, PURGES_FOLDER) else FORMAT_VERSION
            files = {FORMAT_FILE: encode({"version": version})}
            tree = objects.write_tree(repo, tree, objects.write_blobs(repo, files))
        self.replayed += 1
        message = commit.message if commit else f"restore the records of lost commit {oid[:12]}\n"
        return [objects.write_commit(repo, tree, parents, message, commit.author if commit else None)]

    def _folder(self, tree: str | None) -> _Folder | None:
        try:
            found = self._repo.objects.entries(tree)
        except Damaged:
            return None
        return {name: (mode, oid.hex()) for mode, name, oid in found} if tree else None

    def _mend(self, tree: str | None, earlier: list[str], prefix: str) -> str:
        if tree and self._survey.is_readable(tree, folder=True):
            return tree
        before = [self._folder(each) or {} for each in earlier]
        if not prefix:
            for folder in before:
                folder.pop(EVENT_FILE.encode(), None)  # no event is better than another commit's
        own = self._folder(tree)
        if own is None and tree:
            self._missing.add(prefix)
        inherited = {name: entry for folder in reversed(before) for name, entry in folder.items()}
        builder = self._repo.libgit2.TreeBuilder()
        for name, (mode, oid) in (inherited if own is None else own).items():
            path = prefix + name.decode(errors="replace")
            if mode == TREE_MODE:
                below = [folder[name][1] for folder in before if name in folder and folder[name][0] == mode]
                if own is not None or len(set(below)) > 1:
                    oid = self._mend(None if own is None else oid, below, f"{path}/")
            elif mode != SUBMODULE_MODE and not self._survey.is_readable(oid):
                self._missing.add(path)
                if name not in inherited:
                    continue
                mode, oid = inherited[name]
            builder.insert(name.decode(errors="replace"), oid, FileMode(int(mode, 8)))
        return str(builder.write())

    def _with_indexed(self, tree: str, *, is_lost: bool) -> str:
        """Fill in the records under each lost tree from the index. A readable tree is left as it is."""
        gaps = ("",) if is_lost else tuple(path for path in self._missing if not path or path.endswith("/"))
        wanted = {path: blob for path, blob in self._indexed.items() if path.startswith(gaps)}
        found = {path: blob for path, blob in wanted.items() if self._survey.is_readable(blob)}
        self._missing = self._missing - set(gaps) | wanted.keys() - found.keys()
        return objects.write_tree(self._repo, tree, found)

    def losses(self) -> list[str]:
        """What the new history lacks, a sentence each."""
        survey = self._survey
        tree = self._repo.objects.tree_of(self.tip)
        held = {change.path for change in self._repo.objects.diff(None, tree)}
        lines = []
        for path in sorted(self._missing - {FORMAT_FILE, EVENT_FILE}):
            if not path or path.endswith("/"):
                lines.append(f"The latest changes {f'under {path}' if path else 'of the newest commit'}.")
            else:
                lines.append(f"The latest change to {path}." if path in held else f"The record {path}.")
        gaps = [oid for oid, commit in survey.commits.items() if commit is None]
        covered: set[CommitId] = set()  # commits whose changes a later tree, or the index, still shows
        for oid, commit in reversed(survey.commits.items()):
            if commit or oid == self._label or oid in covered:
                covered.update([oid, *survey.parents[oid]])
        for oid in gaps:
            what = "The log entry of" if oid in covered else "All that was done in"
            lines.append(f"{what} commit {oid[:12]}.")
        if not lines and (others := len(survey.lost)):
            lines.append(
                f"{counted(others, 'object')} of the history. Every record is at its latest version."
            )
        return lines
