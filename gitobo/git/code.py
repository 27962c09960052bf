"""Reads the user's commits for linking and `why`: their messages, their patch ids, and `git blame`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import pygit2

from gitobo.errors import NotFound
from gitobo.git.command import GitFailed
from gitobo.git.objects import commit_ids
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.text import quoted
from gitobo.times import stamp

SUBJECT_WIDTH = 200


@dataclass(frozen=True)
class CodeCommit:
    id: CommitId
    message: str
    author: str
    at: str
    parent: CommitId | None = None

    @property
    def subject(self) -> str:
        """The whole first line. Whoever shows or stores it cuts it to `SUBJECT_WIDTH`."""
        return self.message.strip().partition("\n")[0]


class Patch(NamedTuple):
    """A commit's patch id and its new blobs by path, which survive a rebase. A merge has neither."""

    id: str | None
    files: dict[str, str]


class BlamedLine(NamedTuple):
    """Where a line was written. `commit` is None while the line is not committed."""

    commit: CommitId | None
    path: str
    line: int
    text: str


class CommitReader:
    def __init__(self, repo: Repo) -> None:
        self._repo, self.git = repo, repo.git_in_work_tree

    def get(self, oid: CommitId) -> CodeCommit | None:
        try:
            commit = self._repo.libgit2[oid].peel(pygit2.Commit)
        except (pygit2.GitError, KeyError, ValueError):
            return None
        author = commit.author
        try:
            at = stamp(datetime.fromtimestamp(author.time, UTC))
        except (ValueError, OverflowError, OSError):
            at = ""
        message, name = commit.raw_message.decode(errors="replace"), author.raw_name.decode(errors="replace")
        parent = CommitId(str(commit.parent_ids[0])) if commit.parent_ids else None
        return CodeCommit(CommitId(str(commit.id)), message, name, at, parent)

    def resolve(self, revision: str) -> CodeCommit:
        try:
            found = self.get(CommitId(self.git.run("rev-parse", "--verify", "--end-of-options", revision)))
        except (GitFailed, ValueError):
            found = None
        if found is None:
            raise NotFound(
                f"{quoted(revision)} does not name one commit.", "See them with `git log --oneline`."
            )
        return found

    def since(self, base: CommitId) -> list[CommitId]:
        """The commits from `base` to HEAD, oldest first."""
        return commit_ids(self.git.run("rev-list", "--reverse", "HEAD", f"^{base}", "--"))

    def patches(self, commits: Sequence[CommitId]) -> dict[CommitId, Patch]:
        if not commits:
            return {}
        given = "".join(f"{commit}\n" for commit in commits).encode()
        diff = ("diff-tree", "--stdin", "--root", "-r")
        diffs = self.git.output(*diff, "-p", "--full-index", stdin=given)
        listing = self.git.run("patch-id", "--stable", stdin=diffs)
        ids = {commit: patch for patch, commit in map(str.split, listing.splitlines())}
        patches = {commit: Patch(ids.get(commit), {}) for commit in commits}
        words = iter(self.git.output(*diff, "-z", stdin=given).decode(errors="replace").split("\0"))
        current = CommitId("")
        for word in words:
            if word.startswith(":"):
                patches[current].files[next(words)] = word.split()[3]
            else:
                current = CommitId(word)
        return patches

    def blame(
        self, path: str, span: tuple[int, int] | None = None, commit: CommitId | None = None
    ) -> list[BlamedLine]:
        """Each line of a file, or those from the first to the last of `span`.

        `path` is from the top of the work tree. Without a commit, the file is read as it is on disk.
        """
        limit = [f"-L{span[0]},{span[1]}"] if span else []
        options = ("--porcelain", *limit, *([commit] if commit else []), "--", path)
        try:
            output = self.git.output("-c", "core.quotePath=false", "blame", *options)
        except GitFailed as error:
            what = f"line {span[0]} of {quoted(path)}" if span else quoted(path)
            raise NotFound(
                f"git blame cannot show {what}: {error}.",
                "Name a file that git tracks, and a line that it has.",
            ) from error
        lines: list[BlamedLine] = []
        names: dict[str, str] = {}
        origin: list[str] = []
        # Each line comes after a header that names its commit. Only some headers repeat the file's name.
        for row in output.decode(errors="replace").split("\n"):
            if not origin:
                origin = row.split()[:2]
            elif row.startswith("filename "):
                # Git quotes a name that holds a control code, and the given one is then the best we have.
                names[origin[0]] = path if row[9] == '"' else row[9:]
            elif row.startswith("\t"):
                found = CommitId(origin[0]) if origin[0].strip("0") else None
                lines.append(BlamedLine(found, names[origin[0]], int(origin[1]), row[1:]))
                origin = []
        return lines
