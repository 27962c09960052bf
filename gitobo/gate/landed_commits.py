"""Finds the commits of a range whose changes are already in the base, as after a squash or a backport.

The upper branch of a stack still has the commits of the lower one after that was squashed into the base,
and a release branch has its backports. Those commits do not use an approval a second time.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from gitobo.git.diffs import FileChange, Version
from gitobo.git.ranges import Graph, Node
from gitobo.ids import CommitId


class _Step(NamedTuple):
    commit: CommitId
    change: FileChange


def _runs(steps: list[_Step]) -> Iterator[list[_Step]]:
    """The steps of one file, split wherever one does not begin with what the one before it left."""
    start = 0
    for end in range(1, len(steps) + 1):
        if end == len(steps) or steps[end].change.old != steps[end - 1].change.new:
            yield steps[start:end]
            start = end


def _landed_steps(code: Graph, on_base: Version, run: list[_Step]) -> int:
    """How many of the first steps the base has. An exact match wins, since a later step may undo a part."""
    start, ends = run[0].change.old, [(n, step.change.new) for n, step in enumerate(run, 1)][::-1]
    same = (n for n, end in ends if end == on_base)
    merged = (n for n, end in ends if code.files.has_change(on_base, FileChange(start, end)))
    return next(chain(same, merged), 0)


def new_paths(code: Graph, base: Node, commits: Iterable[Node]) -> dict[CommitId, set[str]]:
    """For each commit, given oldest first, the paths in which it brings something that the base lacks.

    A squash has only the last of several versions, so successive changes to a file are judged together.
    """
    steps = defaultdict(list)
    for commit in commits:
        before = code.commit(commit.parents[0]).tree if commit.parents else None
        if not commit.is_merge or code.changes(commit):
            for path, change in code.files.changes(before, commit.tree).items():
                steps[path].append(_Step(commit.id, change))
    found: dict[CommitId, set[str]] = defaultdict(set)
    for path, changes in steps.items():
        on_base = code.files.version(base.tree, path)
        for run in _runs(changes):
            for step in run[_landed_steps(code, on_base, run) :]:
                found[step.commit].add(path)
    return found
