"""How commits of the state are related. These take any commits, not only those that the ref reaches."""

from collections.abc import Iterable
from contextlib import suppress

import pygit2

from gitobo.store import objects
from gitobo.store.repo import GitFailed, Repo


def merge_bases(repo: Repo, one: str, other: str) -> list[str]:
    """Every best common ancestor; libgit2 gives only one. Unrelated histories have none."""
    if one == other or other in objects.read_commit(repo, one).parents:
        return [other]
    try:
        return repo.run("merge-base", "--all", one, other).split()
    except GitFailed as error:
        if str(error):
            raise
        return []


def commits_between(repo: Repo, known: Iterable[str], tip: str) -> list[str]:
    return repo.run("rev-list", tip, "--not", *known, "--").split()


def count_between(repo: Repo, known: str | None, tip: str | None) -> int:
    """How many actions `tip` has that `known` lacks. Merges are not actions."""
    if tip is None or tip == known:
        return 0
    return int(repo.run("rev-list", "--count", "--no-merges", f"{known}..{tip}" if known else tip, "--"))


def count_quickly(repo: Repo, known: str | None, tip: str | None, most: int) -> int:
    """`count_between` up to `most`, without starting a process."""
    count = 0
    if tip and tip != known:
        objects.read_commit(repo, tip)
        with suppress(pygit2.GitError, KeyError):
            walker = repo.git.walk(tip)
            if known:
                walker.hide(known)
            for commit in walker:
                if len(commit.parent_ids) < 2:
                    count += 1
                if count == most:
                    break
    return count
