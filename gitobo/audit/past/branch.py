"""Judges each change that has landed on a branch, as `check` would have judged it at the time."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from typing import Self

from gitobo import progress
from gitobo.audit import queries
from gitobo.audit.past.changes import LONGEST_CHANGE, ChangeFinder, LandedChange, was_made_on_landing
from gitobo.audit.past.state import PastState
from gitobo.gate.commit_range import CommitRange, Revision, main_branch
from gitobo.gate.evaluation import Evaluation, evaluate_range
from gitobo.gate.rules import Rules
from gitobo.gate.sources import Sources
from gitobo.gate.tracing import TracedCommit, Tracer
from gitobo.git.ranges import Graph, Node
from gitobo.ids import CommitId
from gitobo.links import queries as link_queries
from gitobo.signing.signatures import signer
from gitobo.signing.signers import Signers
from gitobo.signoff import queries as signoff_queries
from gitobo.signoff.matching import Diff
from gitobo.signoff.verdicts import Refusals
from gitobo.store import Record, Snapshot, Stamp, Store
from gitobo.threads import in_threads
from gitobo.times import end_of_second, now, parse_time

# How many changes one git process is asked about.
_AT_ONCE = 100


@dataclass(frozen=True)
class Judgement:
    """The gate's evaluation of a change, using the records as they were at the time `judged_at`.

    That is the time of the change's last commit, unless it `was_fast_forwarded` from another branch later.
    """

    change: LandedChange
    evaluation: Evaluation
    judged_at: str
    was_fast_forwarded: bool = False

    @property
    def has_failed(self) -> bool:
        return any(problem.level == "error" for problem in self.evaluation.problems)

    @property
    def signatures(self) -> set[str | None]:
        """The signatures of all verdicts on the change's work and code, whether or not they counted."""
        landings = self.evaluation.signoffs.landings if self.evaluation.signoffs else []
        given = [
            *(each for landing in landings for each in landing.verdicts),
            *self.evaluation.revert_signoffs,
        ]
        on_code = (each.signoff.signature for each in given)
        return {*on_code, *(each.verdict.signature for each in self.evaluation.work_and_items)}


def _check_signatures(signatures: list[tuple[Stamp, Signers]]) -> None:
    for stamp, signers in signatures:
        signer(stamp.payload, stamp.signature, signers)


class Branch:
    """The first-parent history of `tip`, divided into changes that can be judged.

    The snapshot `today` must have been read with `history=True`.
    """

    def __init__(self, store: Store, today: Snapshot, code: Graph, tip: Revision) -> None:
        self._store, self.today, self.code, self.tip = store, today, code, tip
        self.rules_at = cache(lambda commit: Rules(code, Revision.of(commit)))
        self._finder = ChangeFinder(code, today, self.name, self.rules_at, self.state_before)
        self._traces: dict[tuple[CommitId, ...], list[TracedCommit]] = {}
        self._change_with: dict[CommitId, LandedChange] = {}

    @classmethod
    def default(cls, store: Store, today: Snapshot, code: Graph) -> Self | None:
        tip = main_branch(code)
        return cls(store, today, code, tip) if tip else None

    @cached_property
    def name(self) -> str | None:
        """The branch's name without its remote, which is how events and links name it."""
        return self.code.branch_named(self.tip.name)

    @cached_property
    def commits(self) -> list[CommitId]:
        """Oldest first."""
        return self.code.first_parents(self.tip.commit)

    @cached_property
    def places(self) -> dict[CommitId, int]:
        return {commit: place for place, commit in enumerate(self.commits)}

    def state_before(self, time: str) -> Snapshot:
        state = PastState(self._store, self.today, self.code, time)
        # Today's will do, since the gate checks each one that it uses.
        state.known[Refusals] = Refusals.of(self.today)
        return state

    def changes_with(self, commits: Sequence[CommitId]) -> list[LandedChange]:
        """The changes that these first-parent commits are part of, oldest first."""
        wanted, places = set(commits), sorted(self.places[commit] for commit in commits)
        for first, last in self._neighbourhoods(
            [n for n in places if self.commits[n] not in self._change_with]
        ):
            nodes = [self.code.commit(commit) for commit in self.commits[first : last + 1]]
            changes = list(self._finder.changes(nodes))
            found = {commit.id: change for change in changes for commit in change.commits}
            # A change at the edge may have been cut, so only those that were asked for are kept.
            self._change_with |= {each: found[each] for each in found if each in wanted}
        in_order = (self._change_with[self.commits[place]] for place in places)
        return list({change.tip.id: change for change in in_order}.values())

    def _neighbourhoods(self, places: list[int]) -> list[tuple[int, int]]:
        """Stretches of the branch that hold these places, and every commit that may have landed with them."""

        def is_plain(place: int) -> bool:
            return 0 <= place < len(self.commits) and not was_made_on_landing(self._commit(place))

        found: list[tuple[int, int]] = []
        for place in places:
            first = last = place
            if is_plain(place):
                covered = found[-1][1] if found else -1
                while first > max(covered, place - LONGEST_CHANGE) and is_plain(first - 1):
                    first -= 1
                last = max(place, covered)
                while last < place + LONGEST_CHANGE and is_plain(last + 1):
                    last += 1
            if found and first <= found[-1][1]:
                first = found.pop()[0]
            found.append((first, last))
        return found

    def _commit(self, place: int) -> Node:
        return self.code.commit(self.commits[place])

    def arrival(self, commit: CommitId) -> CommitId | None:
        """The first-parent commit with which the branch gained a commit. None if it has not landed."""
        if commit in self.places:
            return commit
        has_landed = self.code.reaches(self.tip.commit, commit)
        return self.code.arrival(commit, self.tip.commit).id if has_landed else None

    def commits_in(self, change: LandedChange) -> list[Node]:
        """A change's commits, including those that a merge brought in, oldest first."""
        return self.code.between(change.base, change.tip.id) if change.base else [change.tip]

    def trace(self, commits: Sequence[Node]) -> list[TracedCommit]:
        """Trace commits to their work by today's links, since a commit may be linked after it has landed."""
        if (ids := tuple(commit.id for commit in commits)) not in self._traces:
            self._traces[ids] = Tracer(self.code, Sources(self.today)).trace(commits)
        return self._traces[ids]

    @contextmanager
    def judging(self, changes: Sequence[LandedChange]) -> Iterator[Iterator[Judgement]]:
        """Judge many changes, oldest first. The progress display ends with the block, however that ends."""

        def judgements() -> Generator[Judgement, None, None]:
            for start in range(0, len(changes), _AT_ONCE):
                batch = changes[start : start + _AT_ONCE]
                self.code.read_ahead([commit for change in batch for commit in self.commits_in(change)])
                # Most of the time goes to ssh-keygen. Threads run it ahead, and its answers are remembered.
                with in_threads(_check_signatures, [*map(self._likely_signatures, batch)]) as checked:
                    for change, _ in zip(batch, checked, strict=True):
                        yield self.judge(change)
                        step()

        with (
            progress.stage("Auditing", len(changes), worth_showing=50) as step,
            closing(judgements()) as each,
        ):
            yield each

    def _likely_signatures(self, change: LandedChange) -> list[tuple[Stamp, Signers]]:
        """The signatures that the gate will probably need verified. A wrong guess costs only time."""
        if change.base is None or not (rules := self.rules_at(change.base).at(change.tip.committed)).signers:
            return []
        sources = Sources(self.state_before(end_of_second(change.tip.committed)))
        named = {
            each[:2] for traced in self.trace(self.commits_in(change)) for each in traced.references.values()
        }
        records: list[Record | None] = [sources.work(*each) for each in named]
        if rules.policy.code_approval != "none":
            diff = Diff(self.code, rules.policy, change.base, change.tip.id)
            records += signoff_queries.with_fingerprints(sources.ours, diff.fingerprints)
        stamps = (stamp for record in records if record for stamp in record.stamps())
        return [(stamp, rules.signers) for stamp in stamps if stamp.channel == "signed" and stamp.is_current]

    def judge(self, change: LandedChange) -> Judgement:
        landed = change.tip.committed
        judgement = self._judge_at(change, landed, end_of_second(landed))
        if judgement.has_failed and (latest := self._latest_fast_forward(change)) > judgement.judged_at:
            later = self._judge_at(change, parse_time(latest), latest, was_fast_forwarded=True)
            return judgement if later.has_failed else later
        return judgement

    def _judge_at(
        self, change: LandedChange, landed: datetime, before: str, was_fast_forwarded: bool = False
    ) -> Judgement:
        # No policy applied to the branch's first commit, so it is judged as an empty range.
        rules = self.rules_at(change.base).at(landed) if change.base else Rules(self.code, None)
        commit_range = CommitRange(Revision.of(change.base or change.tip.id), Revision.of(change.tip.id))
        sources = Sources(self.state_before(before))
        evaluation = evaluate_range(self.code, sources, rules, commit_range, landed_at=landed)
        return Judgement(change, evaluation, before, was_fast_forwarded)

    def _made_on(self, commit: Node) -> set[str]:
        """The other branches on which a link or a sign-off saw this very commit."""
        if was_made_on_landing(commit):
            return set()
        branches = [link.branch for link in link_queries.of_commit(self.today, commit.id)]
        branches += (each.branch for each in signoff_queries.near(self.today, (), None, [commit.id]))
        return {branch for branch in branches if branch and branch != self.name}

    def _latest_fast_forward(self, change: LandedChange) -> str:
        """The latest time at which a change can have come from another branch. Empty if it came from none.

        It had landed once other work was committed on top, or an action saw it on this branch.
        """
        if not (source := self._made_on(change.tip)):
            return ""
        following = map(self._commit, range(self.places[change.tip.id] + 1, len(self.commits)))
        on_top = next((each for each in following if not self._made_on(each) & source), None)
        latest = end_of_second(on_top.committed) if on_top else now()
        for commit, at in queries.commits_between(self.today, end_of_second(change.tip.committed), latest):
            by = self.today.entry(commit).event.by
            if by.branch == self.name and by.head and self.code.reaches(by.head, change.tip.id):
                return at
        return latest
