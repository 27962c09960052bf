"""Walking the state's history in git's objects, without the index."""

import sys
from collections.abc import Callable, Container, Iterator
from contextlib import suppress
from typing import NamedTuple, TypeVar

from gitobo.git.command import GitFailed
from gitobo.git.objects import Commit, commit_ids
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.store.ref import REF


class CommitHeader(NamedTuple):
    """As much of a commit as the index needs. It takes a fraction of the memory of a `Commit`."""

    id: CommitId
    tree: str
    parents: tuple[CommitId, ...]
    author: str


C = TypeVar("C", Commit, CommitHeader)


def _parents_first(
    read: Callable[[CommitId], C], tip: CommitId | None, known: Container[CommitId]
) -> Iterator[C]:
    seen: set[CommitId] = set()
    stack: list[CommitId | C] = [tip] if tip else []
    while stack:
        top = stack.pop()
        if not isinstance(top, str):
            yield top
        elif top not in seen and top not in known:
            seen.add(top)
            commit = read(top)
            stack.append(commit)
            stack += commit.parents[::-1]


def parents_first(repo: Repo, tip: CommitId | None, known: Container[CommitId] = ()) -> Iterator[Commit]:
    """The commits that `tip` reaches without passing a known one. Commit times play no part."""
    return _parents_first(repo.objects.read_commit, tip, known)


def headers(repo: Repo, tip: CommitId | None, known: Container[CommitId] = ()) -> list[CommitHeader]:
    """The same commits as `parents_first` gives, in the same order."""

    def read(oid: CommitId) -> CommitHeader:
        commit = repo.objects.read_commit(oid)
        return CommitHeader(oid, commit.tree, tuple(commit.parents), sys.intern(commit.author.name))

    return list(_parents_first(read, tip, known))


def since(repo: Repo, tip: CommitId | None, start: CommitId | None) -> Iterator[Commit]:
    """The commits that `tip` reaches and `start` does not, parents first, without walking the rest.

    Git finds where they end, and goes by commit times. After a wrong clock this may therefore give some that
    `start` does reach, but it never leaves one out.
    """
    known = set[CommitId]()
    if tip and start:
        lines = repo.run("--no-replace-objects", "rev-list", "--boundary", tip, f"^{start}", "--").split()
        known = {CommitId(line[1:]) for line in lines if line.startswith("-")} if lines else {tip}
    return parents_first(repo, tip, known)


def is_cut_off(repo: Repo, commit: CommitId) -> bool:
    """Whether a commit that shows no parent has one, hidden by a shallow fetch or a graft."""
    return b"\nparent " in repo.objects.read(commit).partition(b"\n\n")[0]


def former_tips(repo: Repo) -> set[CommitId]:
    """Where our ref has stood, as far as its reflog remembers."""
    with suppress(GitFailed):
        return set(commit_ids(repo.run("rev-list", "--walk-reflogs", REF, "--")))
    return set()
