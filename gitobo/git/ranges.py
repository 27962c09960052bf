"""Ranges, changes and ancestry of the user's commits, for `check` and reports. Nothing is checked out."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import pygit2
from pygit2.enums import SortMode

from gitobo.git.ancestors import Ancestors, NamesIn, walk
from gitobo.git.code import CommitReader
from gitobo.git.command import GitFailed
from gitobo.git.diffs import FileVersions, MissingObject
from gitobo.git.objects import Damaged, commit_ids
from gitobo.git.repo import Repo
from gitobo.ids import CommitId

NO_BLOB = "0" * 40
_LAST_SECOND = 253_402_214_400  # a commit can claim any date, and Python's end with the year 9999


@dataclass(frozen=True)
class Node:
    """A commit of the code, with its place in the graph."""

    id: CommitId
    tree: str
    parents: list[CommitId]
    message: str
    author: str
    email: str
    committed: datetime
    committer_email: str = ""

    @classmethod
    def absent(cls, oid: CommitId, subject: str) -> "Node":
        """A stand-in for a commit that a link names and this clone lacks."""
        return cls(oid, "", [], subject, "", "", datetime.fromtimestamp(0, UTC))

    @property
    def subject(self) -> str:
        return self.message.lstrip().partition("\n")[0]

    @property
    def is_merge(self) -> bool:
        return len(self.parents) > 1


class Graph:
    """Reads the history of the user's code: its commits, branches, ancestry and changed files."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self.files = FileVersions(repo)
        self._commits: dict[CommitId, Node] = {}
        self._changes: dict[CommitId, dict[str, str]] = {}
        self._patch_ids: dict[CommitId, str | None] = {}
        self._ancestors = Ancestors(repo)

    def _git(self, *arguments: str) -> str:
        # libgit2 ignores refs/replace, and both must see the same history.
        return self._repo.run("--no-replace-objects", *arguments)

    def setting(self, name: str) -> str | None:
        return self._repo.setting(name)

    @cached_property
    def is_shallow(self) -> bool:
        return self._git("rev-parse", "--is-shallow-repository") == "true"

    def resolve(self, revision: str) -> CommitId | None:
        with suppress(GitFailed):
            found = self._git("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}")
            return None if found.startswith("^") else CommitId(found)
        return None

    def default_branch(self) -> str | None:
        """The ref of origin's HEAD, or else of a branch with a usual name, on origin or else here."""
        names = list(filter(None, ["main", "master", self.setting("init.defaultBranch")]))
        refs = [f"refs/{folder}/{name}" for folder in ("remotes/origin", "heads") for name in names]
        for ref in ("refs/remotes/origin/HEAD", *refs):
            with suppress(GitFailed, pygit2.GitError, ValueError):
                if self._repo.read_ref(ref):
                    return ref
        return None

    def alias_of(self, ref: str) -> str | None:
        """The ref that a symbolic ref points at."""
        with suppress(GitFailed):
            return self._git("symbolic-ref", "-q", ref)
        return None

    def commit(self, oid: CommitId) -> Node:
        if oid not in self._commits:
            self._repo.objects.read(oid)
            raw = self._repo.libgit2[oid].peel(pygit2.Commit)
            texts = (raw.raw_message, raw.author.raw_name, raw.author.raw_email)
            message, author, email = (text.decode(errors="replace") for text in texts)
            committed = datetime.fromtimestamp(min(max(raw.commit_time, 0), _LAST_SECOND), UTC)
            parents = [CommitId(str(parent)) for parent in raw.parent_ids]
            committer = raw.committer.raw_email.decode(errors="replace")
            self._commits[oid] = Node(
                oid, str(raw.tree_id), parents, message, author, email, committed, committer
            )
        return self._commits[oid]

    def between(self, base: CommitId, head: CommitId) -> list[Node]:
        """Oldest first."""
        commits = walk(self._repo, head, base, SortMode.TOPOLOGICAL | SortMode.TIME | SortMode.REVERSE)
        return [self.commit(CommitId(str(commit.id))) for commit in commits]

    def first_parents(
        self, tip: CommitId, start: CommitId | None = None, paths: Sequence[str] = ()
    ) -> list[CommitId]:
        """Oldest first, without those that `start` reaches. With `paths`, only those that change one."""
        ends = [tip, f"^{start}"] if start else [tip]
        wanted = (f":(top,literal){path}" for path in paths)
        return commit_ids(self._git("rev-list", "--first-parent", "--reverse", *ends, "--", *wanted))

    def since(self, tip: CommitId, moment: datetime) -> list[Node]:
        return list(map(self.commit, self._ancestors.since(tip, int(moment.timestamp()))))

    def naming(self, tip: CommitId, names: Iterable[str], names_in: NamesIn) -> list[Node]:
        """As `Ancestors.naming`."""
        return list(map(self.commit, self._ancestors.naming(tip, names, names_in)))

    def known(self, oid: CommitId) -> Node | None:
        """The commit that a record names, if this clone has it."""
        with suppress(Damaged, pygit2.GitError, ValueError):
            return self.commit(oid) if str(pygit2.Oid(hex=oid)) == oid else None
        return None

    def reaches(self, tip: CommitId, oid: CommitId) -> bool:
        with suppress(pygit2.GitError, KeyError, ValueError):
            return tip == oid or self._repo.libgit2.descendant_of(tip, oid)
        return False

    def merge_bases(self, base: CommitId, head: CommitId) -> list[CommitId]:
        if self.reaches(head, base):
            return [base]
        try:
            return commit_ids(self._git("merge-base", "--all", base, head))
        except GitFailed as error:
            if str(error):
                raise
            return []

    @contextmanager
    def explaining_missing(self, *tips: CommitId) -> Iterator[None]:
        """Turn a failed read into MissingObject, if the clone does lack some of these commits' history."""
        try:
            yield
        except (Damaged, GitFailed, pygit2.GitError) as error:
            try:
                lines = self._git("rev-list", "--objects", "--quiet", "--missing=print", *tips).split()
            except GitFailed as failure:
                raise MissingObject(failure) from error
            if lines:
                raise MissingObject(f"object {lines[0].removeprefix('?')} is missing") from error
            raise

    @cached_property
    def branch_tips(self) -> list[Node]:
        """Of the local and remote branches."""
        listed = self._git("for-each-ref", "--format=%(objectname)", "refs/heads", "refs/remotes")
        return [tip for oid in dict.fromkeys(commit_ids(listed)) if (tip := self.known(oid))]

    def unmerged_branches(self, base: CommitId, most: int) -> list[str]:
        """The local branches with commits that `base` lacks, the most recently changed first."""
        options = (f"--no-merged={base}", f"--count={most}", "--sort=-committerdate")
        names = self._git("for-each-ref", *options, "--format=%(refname:lstrip=2)", "refs/heads/")
        return os.fsencode(names).decode(errors="replace").split()

    def branch_named(self, name: str) -> str | None:
        """The branch that a revision names, without its remote: `origin/fix` gives `fix`."""
        with suppress(GitFailed):
            ref = self._git("rev-parse", "--symbolic-full-name", "--verify", "--end-of-options", name)
            if found := re.fullmatch("refs/(?:heads|remotes/[^/]+)/(.+)", ref):
                return os.fsencode(found[1]).decode(errors="replace")
        return None

    def arrival(self, oid: CommitId, tip: CommitId) -> Node:
        """The commit with which the branch at `tip` gained `oid`: its merge, or else itself."""
        own = commit_ids(self._git("rev-list", "--first-parent", "--reverse", tip, f"^{oid}"))
        if not own or self.commit(own[0]).parents[:1] == [oid]:
            return self.commit(oid)
        after = set(self._git("rev-list", "--ancestry-path", tip, f"^{oid}").split())
        return self.commit(next(each for each in own if each in after))

    def blob(self, commit: CommitId, path: str) -> str | None:
        with suppress(Damaged):
            return self._repo.objects.find(self.commit(commit).tree, path)
        return None

    def file(self, commit: CommitId, path: str) -> bytes | None:
        blob = self.blob(commit, path)
        if blob and blob not in self._repo.libgit2:  # a partial clone, which git fills on demand
            self._git("cat-file", "-e", blob)
        return self._repo.objects.read(blob) if blob else None

    def changes(self, commit: Node) -> dict[str, str]:
        """Each changed path with its new blob. A rename is two paths, and a merge has only its own."""
        if commit.id not in self._changes:
            if len(commit.parents) == 2:
                self._remerge([commit.id])
            else:  # git cannot redo an octopus, so all that one brings counts as its own
                before = self.commit(commit.parents[0]).tree if commit.parents else None
                changes = self._repo.objects.diff(before, commit.tree)
                self._changes[commit.id] = {path: new or NO_BLOB for path, _, new in changes}
        return self._changes[commit.id]

    def read_ahead(self, commits: Sequence[Node]) -> None:
        """Ask git once for what `changes` and `patch_ids` will need to know about these commits."""
        self.patch_ids(commits)
        self._remerge(
            [each.id for each in commits if len(each.parents) == 2 and each.id not in self._changes]
        )

    def _remerge(self, merges: Sequence[CommitId]) -> None:
        """Find the paths in which each merge differs from what git would have made of its parents."""
        if not merges:
            return
        # No path begins with a slash, so that marks the start of each commit.
        options = ("--remerge-diff", "--name-only", "-z", "--no-renames", "--format=/%H", "--stdin")
        command = (
            "--no-replace-objects",
            "show",
            *options,
            "--no-show-signature",
            "--ignore-submodules=none",
        )
        listed = self._repo.git.output(*command, stdin="".join(f"{each}\n" for each in merges).encode())
        found: dict[CommitId, dict[str, str]] = {}
        for part in f"\0{listed.decode(errors='replace')}".split("\0/")[1:]:
            merge, paths = CommitId(part[:40]), part[41:].removeprefix("\n").split("\0")
            found[merge] = {path: self.blob(merge, path) or NO_BLOB for path in paths if path}
        self._changes |= {merge: found[merge] for merge in merges}

    def patch_ids(self, commits: Sequence[Node]) -> dict[CommitId, str]:
        """By commit. Merges and empty commits have none."""
        wanted = [commit.id for commit in commits if not commit.is_merge]
        patches = CommitReader(self._repo).patches([each for each in wanted if each not in self._patch_ids])
        self._patch_ids |= {commit: patch.id for commit, patch in patches.items()}
        return {commit: patch for commit in wanted if (patch := self._patch_ids[commit])}
