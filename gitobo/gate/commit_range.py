"""The range of commits to judge: its base and its head, as given or by default."""

import os
from dataclasses import dataclass

from gitobo.errors import NotFound
from gitobo.git.ranges import Graph
from gitobo.ids import CommitId
from gitobo.text import quoted

UNSHALLOW = "git fetch --unshallow"
_TARGET_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")


@dataclass(frozen=True)
class Revision:
    name: str
    commit: CommitId

    @classmethod
    def of(cls, commit: CommitId) -> "Revision":
        """A commit that has no other name than its id."""
        return cls(commit[:10], commit)


@dataclass(frozen=True)
class CommitRange:
    base: Revision
    head: Revision

    def __str__(self) -> str:
        return f"{self.base.name}..{self.head.name}"


def _resolve(code: Graph, revision: str) -> Revision | None:
    commit = code.resolve(revision)
    name = revision.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    return Revision(name[:10] if name == commit else name, commit) if commit else None


def default_base(code: Graph) -> Revision | None:
    """The branch that CI says the request is for, or else the default branch."""
    if target := next(filter(None, map(os.environ.get, _TARGET_VARIABLES)), None):
        return _resolve(code, f"refs/remotes/origin/{target}")
    ref = code.default_branch()
    return _resolve(code, code.alias_of(ref) or ref) if ref else None


def find_revision(code: Graph, revision: str) -> Revision:
    if end := _resolve(code, code.alias_of("HEAD") or "HEAD" if revision == "HEAD" else revision):
        return end
    raise _unknown(code, f"{quoted(revision)} is not a commit or branch of this repository.")


def main_branch(code: Graph) -> Revision | None:
    """The default base, or else the branch that is checked out. None before the first commit."""
    return default_base(code) or (find_revision(code, "HEAD") if code.resolve("HEAD") else None)


def find_range(code: Graph, given: str | None) -> CommitRange:
    """BASE..HEAD, BASE...HEAD as a pull request shows it, or BASE alone."""
    base, _, head = (given or "").replace("...", "..").partition("..")
    last = find_revision(code, head or "HEAD")
    if first := find_revision(code, base) if base else default_base(code):
        return CommitRange(first, last)
    raise _unknown(code, "There is no default branch to compare with.")


def _unknown(code: Graph, message: str) -> NotFound:
    if code.is_shallow:
        return NotFound(
            f"{message} The clone is shallow.",
            f"Run `{UNSHALLOW}` and fetch the base branch; for actions/checkout, set fetch-depth: 0.",
        )
    return NotFound(message, "Give a range such as main..HEAD, and fetch a branch that is only on a remote.")
