"""Dividing a branch's first-parent commits into the changes that landed on it.

A merge is one change, and so is a squash. Git does not record which commits arrived together in a rebase or
a fast-forward, so each is a change of its own unless the records tie it to its neighbours:

1. One sign-off is of their whole diff.
2. They name the same work under the same approval, and are next to each other, were committed within a
   minute of each other, or were made on one other branch.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from itertools import groupby

from gitobo.gate.rules import Rules
from gitobo.gate.sources import Sources
from gitobo.gate.tracing import TracedCommit, Tracer
from gitobo.gate.verdicts import stored_verdict
from gitobo.git.ranges import NO_BLOB, Graph, Node
from gitobo.ids import CommitId, Key
from gitobo.signoff import queries as signoff_queries
from gitobo.signoff.coverage import Judge
from gitobo.store import Snapshot
from gitobo.times import end_of_second, sortable

# The most commits that are searched for the rest of a change. GitHub rebases no more for one pull request.
LONGEST_CHANGE = 100
_ONE_REBASE = timedelta(minutes=1)
# As GitHub, Bitbucket and `git merge --squash` word a squash.
_SQUASH = re.compile(r"\(#\d+\)$|\(pull request #\d+\)$|^Squashed commit of the following:")

Span = tuple[int, int]


@dataclass(frozen=True)
class LandedChange:
    """First-parent commits that landed together, oldest first."""

    commits: tuple[Node, ...]

    @property
    def tip(self) -> Node:
        return self.commits[-1]

    @property
    def base(self) -> CommitId | None:
        """Where the branch stood before. None for its first commit."""
        return next(iter(self.commits[0].parents), None)


def was_made_on_landing(commit: Node) -> bool:
    """Whether the commit is a whole change, and its time is the time at which it landed."""
    return commit.is_merge or not commit.parents or bool(_SQUASH.search(commit.subject))


@dataclass(frozen=True)
class ChangeFinder:
    """Groups first-parent commits into the changes that landed together.

    `rules_at` gives the rules that a commit holds, and `state_before` the records at a stored time.
    """

    code: Graph
    today: Snapshot
    branch: str | None
    rules_at: Callable[[CommitId], Rules]
    state_before: Callable[[str], Snapshot]

    def changes(self, commits: Sequence[Node]) -> Iterator[LandedChange]:
        """`commits` are consecutive first parents, oldest first."""
        for is_whole, run in groupby(commits, was_made_on_landing):
            if is_whole:
                yield from (LandedChange((commit,)) for commit in run)
            else:
                yield from self._in_run(list(run))

    def _in_run(self, run: list[Node]) -> Iterator[LandedChange]:
        ends = list(range(len(run)))
        for first, last in (*self._signed_together(run), *self._for_one_approval(run)) if run[1:] else ():
            ends[first] = max(ends[first], last)
        start = end = 0
        for place, reach in enumerate(ends):
            if (end := max(end, reach)) == place:
                yield LandedChange(tuple(run[start : place + 1]))
                start = place + 1

    @cached_property
    def _signed_paths(self) -> dict[str, list[frozenset[str]]]:
        """For each path, the paths of every sign-off that has it."""
        found = defaultdict(list)
        for signoff in signoff_queries.newest_first(self.today, 0):
            paths = frozenset(signoff.files if signoff.accepts else ())
            for path in paths:
                found[path].append(paths)
        return found

    def _signed_together(self, run: list[Node]) -> Iterator[Span]:
        first = 0
        while first < len(run) - 1:
            last = self._end_of_signed(run, first)
            yield first, last
            first = last + 1

    def _end_of_signed(self, run: list[Node], first: int) -> int:
        """The nearest commit with which the diff from this one on is the whole of some sign-off."""
        base = run[first].parents[0]
        rules = self.rules_at(base)
        policy = rules.policy
        if policy.code_approval == "none" and not policy.override:
            return first
        changed: set[str] = set()
        for last in range(first, min(first + LONGEST_CHANGE, len(run))):
            for path, blob in self.code.changes(run[last]).items():
                changed.discard(path)
                if not policy.exempts(path) and blob != (self.code.blob(base, path) or NO_BLOB):
                    changed.add(path)
            if not changed and last == first:
                break
            if changed and any(changed <= paths for paths in self._signed_paths.get(min(changed), ())):
                # A sign-off that was given once the branch had moved on says nothing of how these landed.
                moved_on = run[last + 1].committed if last > first and run[last + 1 :] else None
                if (
                    Judge(self.code, self.today, policy, rules.signers, moved_on)
                    .landing(base, run[last].id)
                    .verdicts
                ):
                    return last
        return first

    def _for_one_approval(self, run: list[Node]) -> Iterator[Span]:
        asking = [n for n, each in enumerate(run) if self.rules_at(each.parents[0]).policy.approval != "none"]
        traces = Tracer(self.code, Sources(self.today)).trace([run[n] for n in asking])
        previous: dict[Key, tuple[int, TracedCommit]] = {}
        for place, traced in zip(asking, traces, strict=True):
            for kind, key, how in traced.references.values():
                if how == "revert":  # that is a decision of its own
                    continue
                if key in previous:
                    first, earlier = previous[key]
                    is_near = place - first == 1 or self._came_together(earlier, traced)
                    if is_near and not self._was_approved_between(kind, key, earlier.commit, traced.commit):
                        yield first, place
                previous[key] = place, traced

    def _came_together(self, one: TracedCommit, other: TracedCommit) -> bool:
        shared = {link.branch for link in one.links} & {link.branch for link in other.links}
        gap = abs(other.commit.committed - one.commit.committed)
        return gap <= _ONE_REBASE or bool(shared - {None, self.branch})

    def _was_approved_between(self, kind: str, key: Key, earlier: Node, later: Node) -> bool:
        verdict = stored_verdict(Sources(self.state_before(end_of_second(later.committed))).work(kind, key))
        return verdict.status == "approved" and sortable(verdict.at) >= end_of_second(earlier.committed)
