"""For `why` and `blame`: finds a blamed line's work, and the approvals it had when the line landed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from gitobo.audit import people
from gitobo.audit.document import LandingOutcome
from gitobo.audit.landed import outcome_of
from gitobo.audit.past.branch import Branch, Judgement
from gitobo.errors import NotFound
from gitobo.gate.commit_range import CommitRange, find_revision
from gitobo.gate.evaluation import Evaluation, evaluate_range
from gitobo.gate.sources import Sources
from gitobo.gate.tracing import TracedCommit, WorkReference
from gitobo.gate.verdicts import ApprovalVerifier, Verdict
from gitobo.git.code import BlamedLine, CommitReader
from gitobo.git.ranges import Node
from gitobo.ids import CommitId, Key
from gitobo.links import queries as link_queries
from gitobo.links.linking import Work


@dataclass(frozen=True)
class LineOrigin:
    """A commit that wrote some lines, and the evaluation of the change that it is part of.

    For a commit that has not landed, `judgement` is None and the evaluation is that of `check` today.
    """

    traced: TracedCommit
    evaluation: Evaluation
    judgement: Judgement | None

    @property
    def commit(self) -> Node:
        return self.traced.commit

    @cached_property
    def outcome(self) -> LandingOutcome | None:
        return outcome_of(self.judgement) if self.judgement else None

    def as_judged(self, kind: str, key: Key) -> tuple[Work, Verdict] | None:
        """A piece of work and its verified approval as they were then. None if it did not exist yet."""
        code, sources, rules = self.evaluation.code, self.evaluation.sources, self.evaluation.rules
        work = sources.work(kind, key)
        return (work, ApprovalVerifier(code, sources, rules.signers).verdict(work)) if work else None


class LineOrigins:
    """The origins of some blamed lines. Each change is judged once, however many lines it wrote."""

    def __init__(self, branch: Branch, files: CommitReader, lines: Sequence[BlamedLine]) -> None:
        self._branch, self._blame = branch, cache(files.blame)
        self._origins: dict[CommitId, LineOrigin] = {}
        code, by_arrival = branch.code, defaultdict[CommitId | None, list[CommitId]](list)
        for commit in dict.fromkeys(line.commit for line in lines if line.commit):
            if code.known(commit) is None:
                raise NotFound(f"The commit {commit[:10]} cannot be read.", "Run `git fsck`.")
            # A shallow clone cannot show when or how anything landed.
            by_arrival[None if code.is_shallow else branch.arrival(commit)].append(commit)
        with branch.judging(branch.changes_with([each for each in by_arrival if each])) as judgements:
            for judgement in judgements:
                wanted = [
                    commit for each in judgement.change.commits for commit in by_arrival.get(each.id, ())
                ]
                traces = branch.trace(branch.commits_in(judgement.change))
                self._add(wanted, traces, judgement.evaluation, judgement)
        if None in by_arrival:
            unlanded = CommitRange(branch.tip, find_revision(code, "HEAD"))
            rules = branch.rules_at(branch.tip.commit)
            evaluation = evaluate_range(code, Sources(branch.today), rules, unlanded)
            self._add(by_arrival[None], evaluation.commits, evaluation, None)

    def _add(
        self,
        commits: Sequence[CommitId],
        traces: Sequence[TracedCommit],
        evaluation: Evaluation,
        judgement: Judgement | None,
    ) -> None:
        known = {traced.commit.id: traced for traced in traces}
        for commit in commits:
            traced = known.get(commit) or self._branch.trace([self._branch.code.commit(commit)])[0]
            self._origins[commit] = LineOrigin(traced, evaluation, judgement)

    def origin(self, line: BlamedLine) -> LineOrigin | None:
        """The origin of a line, or None if it is not committed."""
        return self._origins[line.commit] if line.commit else None

    def work(self, line: BlamedLine) -> list[WorkReference]:
        """The work that a line was written for.

        For a squash, that is only the work that wrote this line if git can still tell, or else this file.
        """
        if (origin := self.origin(line)) is None:
            return []
        references = list(origin.traced.references.values())
        if len(references) < 2 or any(each.how != "squash" for each in references):
            return references
        blob = self._branch.code.blob(origin.commit.id, line.path)
        links = [link for link in origin.traced.links if link.files.get(line.path) == blob]
        for link in links:
            # The file is the same in that commit, so the line is too, and its history knows who wrote it.
            if self._branch.code.known(link.commit) and (lines := self._blame(line.path, None, link.commit)):
                links = link_queries.of_commit(self._branch.today, lines[line.line - 1].commit or link.commit)
                break
        keys = {link.work for link in links}
        return [each for each in references if each.key in keys] or references

    def agents(self, line: BlamedLine) -> list[people.CommitAgent]:
        origin, keys = self.origin(line), [each.key for each in self.work(line)]
        return people.agents_of(Sources(self._branch.today), [origin.traced], keys) if origin else []
