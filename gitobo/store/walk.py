"""Walking the state's history in git's objects, without the index."""

from collections.abc import Container, Iterator
from contextlib import suppress

from gitobo.git.command import GitFailed
from gitobo.git.objects import Commit, commit_ids
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.store.ref import REF


def parents_first(repo: Repo, tip: CommitId | None, known: Container[CommitId] = ()) -> Iterator[Commit]:
    """The commits that `tip` reaches without passing a known one. Commit times play no part."""
    seen: set[CommitId] = set()
    stack: list[CommitId | Commit] = [tip] if tip else []
    while stack:
        top = stack.pop()
        if isinstance(top, Commit):
            yield top
        elif top not in seen and top not in known:
            seen.add(top)
            commit = repo.objects.read_commit(top)
            stack += [commit, *reversed(commit.parents)]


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
