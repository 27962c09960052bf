"""Comparing many pairs of trees with `git diff-tree`, which is ten times as fast as `ObjectReader.diff`.

Whatever git cannot read, or might read differently, still goes to `ObjectReader.diff`, so damage gives
the same errors either way. Asking git for only some records' history would be no faster: it opens
nearly the same trees for one path as for all, and takes three times as long for ten.
"""

import subprocess
import tempfile
from collections.abc import Generator, Sequence
from contextlib import closing, suppress

from gitobo.git.objects import Change, Commit, Damaged
from gitobo.git.repo import Repo
from gitobo.store.walk import CommitHeader

# Below this many diffs, starting git takes longer than it saves.
_GIT_FROM = 100
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
# Git is given trees, not commits, so no graft, clock or setting for `git log` enters into it.
_DIFF_TREE = (
    *("--no-replace-objects", "-c", "core.fsmonitor=false"),
    *("diff-tree", "--stdin", "-r", "-t", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none"),
)
# By default git maps whole packs, and keeps 96 MB of delta bases. A short history needs less. With so little,
# git would spend most of a long one mapping the same parts of a pack and undoing the same deltas again.
_SHORT_HISTORY = 125_000
_LITTLE_MEMORY = (
    *("-c", "core.packedGitWindowSize=4m", "-c", "core.packedGitLimit=32m"),
    *("-c", "core.deltaBaseCacheLimit=48m"),
)
_MORE_MEMORY = ("-c", "core.deltaBaseCacheLimit=256m")
# A partial clone must not fetch what it lacks. Not every git knows the first of these.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}

Pair = tuple[str | None, str]


def diffs(repo: Repo, pairs: Sequence[Pair]) -> Generator[list[Change], None, None]:
    """The files that differ between each pair of trees."""
    with closing(_ask_git(repo, pairs)) as answers:
        for pair in pairs:
            answer = next(answers, None)
            yield list(repo.objects.diff(*pair)) if answer is None else answer


def against_parents(
    repo: Repo, commits: Sequence[Commit | CommitHeader]
) -> Generator[list[list[Change]], None, None]:
    """For each commit, its diff against each of its parents. A root commit has one, against nothing."""
    trees = {commit.id: commit.tree for commit in commits}

    def pairs(commit: Commit | CommitHeader) -> list[Pair]:
        before = [trees.get(parent) or repo.objects.tree_of(parent) for parent in commit.parents]
        return [(tree, commit.tree) for tree in before] or [(None, commit.tree)]

    with closing(diffs(repo, [pair for commit in commits for pair in pairs(commit)])) as answers:
        for commit in commits:
            yield [next(answers) for _ in range(len(commit.parents) or 1)]


def own_changes(repo: Repo, commits: Sequence[Commit | CommitHeader]) -> Generator[list[Change], None, None]:
    """For each commit, the files that differ from all of its parents.

    A merge therefore does not repeat the changes that were made on either side.
    """
    with closing(against_parents(repo, commits)) as answers:
        for changes, *others in answers:
            for other in others:
                also = {change.path for change in other}
                changes = [change for change in changes if change.path in also]
            yield changes


def _question(old: str | None, new: str) -> bytes:
    return f"{old or _EMPTY_TREE} {new}\n".encode()


def _ask_git(repo: Repo, pairs: Sequence[Pair]) -> Generator[list[Change] | None, None, None]:
    """Git's diff of each pair of trees, or None where it might differ from `ObjectReader.diff`.

    If git fails, no further diffs are yielded.
    """
    if len(pairs) < _GIT_FROM:
        return
    with suppress(OSError, Damaged), tempfile.TemporaryFile() as given:
        given.writelines(_question(*pair) for pair in pairs)
        # Git repeats each question above its answer, and only the next one shows that an answer is whole.
        given.write(_question(None, _EMPTY_TREE))
        given.seek(0)
        unchecked = repo.objects.loose_ids()
        offline = repo.git.with_variables(**_OFFLINE, GIT_FLUSH="0")  # or it writes each answer by itself
        memory = _LITTLE_MEMORY if len(pairs) <= _SHORT_HISTORY else _MORE_MEMORY
        with offline.start(*memory, *_DIFF_TREE, stdin=given, stderr=subprocess.DEVNULL) as git:
            lines = git.stdout or iter(())
            line = next(lines, b"")
            for pair in pairs:
                if line != _question(*pair):  # git passes over a tree that it cannot read
                    return
                answer = []
                while (line := next(lines, b"")).startswith(b":"):
                    answer.append(line.decode(errors="replace"))
                if not line:
                    return
                opened = {*pair}
                changes = _parse(answer, opened)
                # Git does not check that a tree has the hash that names it. A pack's were checked on arrival.
                for tree in unchecked.intersection(opened):
                    repo.objects.read(tree)
                    unchecked.remove(tree)
                yield changes


def _parse(lines: list[str], folders: set[str | None]) -> list[Change] | None:
    """Parse the raw output of `git diff-tree`, in which each line is `:MODE MODE OLD NEW M<tab>PATH`.

    Git quotes an unusual path, and no record has one. gitobo deletes nothing and writes only plain files. Any
    other change, or a path that appears twice, may come from a tree that is out of order or repeats a name,
    and git reads such a tree differently from us.
    """
    changes = {}
    for line in lines:
        modes, old, new, status, path = line[1:14], line[15:55], line[56:96], line[97:98], line[99:-1]
        if modes in ("040000 040000", "000000 040000"):
            folders.update((old, new))
        elif modes in ("100644 100644", "000000 100644") and path not in changes:
            changes[path] = Change(path, None if status == "A" else old, new)
        else:
            return None
    return list(changes.values())
