"""Finding the state's history among all objects, when neither the reflog nor the index leads to it.

A bare repository has no reflog, so one lost commit would otherwise cost all the history behind it.
"""

from collections import defaultdict
from collections.abc import Container
from contextlib import suppress

import pygit2
from pygit2.enums import ObjectType

from gitobo.clone_id import clone_id
from gitobo.git.objects import Commit, Damaged
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.store import history
from gitobo.store.events import clone_of


def _by_first_parent(repo: Repo) -> dict[CommitId | None, list[Commit]]:
    children = defaultdict(list)
    for oid in repo.libgit2.odb:
        with suppress(Damaged, pygit2.GitError, KeyError, ValueError, OSError):
            if repo.libgit2.odb.read_header(oid)[0] == ObjectType.COMMIT:
                commit = repo.objects.read_commit(CommitId(str(oid)))
                children[next(iter(commit.parents), None)].append(commit)
    return children


def longest_history(repo: Repo, excluded: Container[CommitId]) -> CommitId | None:
    """The commit with the longest unbroken chain of first parents. In a tie, the latest one wins.

    Only commits that this clone wrote are considered, since any other could be a stranger's state that was
    fetched and never merged.
    """
    children, clone = _by_first_parent(repo), clone_id(repo.local_dir)
    best, generation = None, children[None]
    while generation:
        events = [(history.read_event(repo, each), each.id) for each in generation if each.id not in excluded]
        if ours := [(event.at, oid) for event, oid in events if clone_of(event.by.place) == clone]:
            best = max(ours)[1]
        generation = [child for commit in generation for child in children[commit.id]]
    return best
