"""Merge bases and counts of the state's commits, including fetched ones that the index does not have."""

from collections.abc import Iterable
from contextlib import suppress

import pygit2

from gitobo.git.command import GitFailed
from gitobo.git.objects import commit_ids
from gitobo.git.repo import Repo
from gitobo.ids import CommitId


def merge_bases(repo: Repo, one: CommitId, *others: CommitId) -> list[CommitId]:
    """Every best common ancestor of one commit and a merge of the others. libgit2 would give only one."""
    if len(others) == 1 and others[0] in (one, *repo.objects.read_commit(one).parents):
        return list(others)
    try:
        return commit_ids(repo.run("merge-base", "--all", one, *others))
    except GitFailed as error:
        if str(error):
            raise
        return []


def is_ancestor(repo: Repo, commit: CommitId, tip: CommitId | None) -> bool:
    return tip is not None and merge_bases(repo, tip, commit) == [commit]


def commits_between(repo: Repo, known: Iterable[CommitId], *tips: CommitId) -> list[CommitId]:
    return commit_ids(repo.run("rev-list", *tips, "--not", *known, "--"))


def count_between(repo: Repo, known: CommitId | None, tip: CommitId | None) -> int:
    """How many actions `tip` has that `known` lacks. Merges are not actions."""
    if tip is None or tip == known:
        return 0
    return int(repo.run("rev-list", "--count", "--no-merges", f"{known}..{tip}" if known else tip, "--"))


def count_up_to(repo: Repo, known: CommitId | None, tip: CommitId | None, most: int) -> int:
    """`count_between` up to `most`, without starting a process."""
    count = 0
    if tip and tip != known:
        repo.objects.read_commit(tip)
        with suppress(pygit2.GitError, KeyError):
            walker = repo.libgit2.walk(tip)
            if known:
                walker.hide(known)
            for commit in walker:
                if len(commit.parent_ids) < 2:
                    count += 1
                if count == most:
                    break
    return count
