"""Whether each signature in a history is intact, and was made by a key that the team listed at the time.

A signature on work that has landed is held against the signers of that moment, so rotating a key voids
nothing. Any other is held against today's signers, and a key that was once listed is then only a note.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from gitobo import progress
from gitobo.audit.past.branch import Branch, Judgement
from gitobo.audit.verify.commits import CommitCheck
from gitobo.audit.verify.problems import HistoryProblem
from gitobo.gate.commit_range import Revision, main_branch
from gitobo.gate.rules import Rules
from gitobo.git.ranges import Graph
from gitobo.ids import CommitId
from gitobo.policy import POLICY_FILE
from gitobo.signing.signatures import signer
from gitobo.signing.signers import Signers
from gitobo.store import Caller, Snapshot, Stamp, Store
from gitobo.threads import in_threads
from gitobo.times import end_of_second, parse_time, sortable
from gitobo.times import stamp as stored_time


def _accepts(signers: Signers | None, stamp: Stamp) -> bool:
    """Whether these signers accept the signature, or without a list of signers whether it is intact."""
    return signer(stamp.payload, stamp.signature, signers) is not None


def _lists_over_time(code: Graph, tip: Revision) -> list[tuple[datetime, Signers | None]]:
    """Each version of a branch's signers, oldest first, after the time at which it came into force."""

    def versions(paths: set[str]) -> dict[CommitId, Rules]:
        commits = code.first_parents(tip.commit, paths=sorted(paths))
        return {commit: Rules(code, Revision.of(commit)) for commit in commits}

    # The policy names the signers file, which may have moved.
    every_policy = [Rules(code, None), *versions({POLICY_FILE}).values()]
    files = {path for rules in every_policy for path in rules.policy.own_files}
    return [(code.commit(commit).committed, rules.signers) for commit, rules in versions(files).items()]


@dataclass
class SignatureCheck:
    """Checks the signatures in a history. `name` and `signers` describe the work tree's signers file."""

    store: Store
    caller: Caller
    seen: CommitCheck
    name: str
    signers: Signers | None

    def __post_init__(self) -> None:
        self._code = code = Graph(self.store.repo)
        self._tip = main_branch(code)
        self._lists = _lists_over_time(code, self._tip) if self._tip and self.seen.signed else []

    def problems(self, tree: str | None) -> Iterator[HistoryProblem]:
        stamps, doubtful = list(self.seen.signed), []
        with (
            progress.stage("Signatures", len(stamps), worth_showing=100) as step,
            in_threads(self._was_always_listed, stamps) as answers,
        ):
            for stamp, was_listed in zip(stamps, answers, strict=True):
                if not was_listed and _accepts(None, stamp):
                    doubtful.append(stamp)
                elif not was_listed:
                    yield self._problem(stamp, "The signature in {path} does not match its verdict.")
                step()
        landings: dict[str, Judgement] = {}
        if doubtful and self._lists and not self._code.is_shallow:
            landings = self.store.read(self.caller, lambda view: self._landings(view, doubtful), history=True)
        for stamp in doubtful:
            if problem := self._key_problem(stamp, landings.get(stamp.signature), tree):
                yield problem

    def _was_always_listed(self, stamp: Stamp) -> bool:
        """Whether every list since the signing accepts it, so that it cannot matter when its work landed."""
        signed = sortable(stamp.at)
        earlier = [signers for since, signers in self._lists if stored_time(since) <= signed][-1:]
        later = [
            signers.at(since) for since, signers in self._lists if signers and stored_time(since) > signed
        ]
        lists = [self.signers, *(each.at(parse_time(signed)) for each in earlier if each), *later]
        return all(_accepts(signers, stamp) for signers in lists)

    def _was_once_listed(self, stamp: Stamp) -> bool:
        lists = [signers.at(since) for since, signers in self._lists if signers]
        if signed := sortable(stamp.at):
            lists += [each.at(parse_time(signed)) for each in [*lists, self.signers] if each]
        return any(_accepts(signers, stamp) for signers in lists)

    def _landings(self, today: Snapshot, stamps: list[Stamp]) -> dict[str, Judgement]:
        """By signature, the first change that it was given for."""
        assert self._tip
        branch, code = Branch(self.store, today, self._code, self._tip), self._code
        wanted, earliest = {stamp.signature for stamp in stamps}, min(sortable(each.at) for each in stamps)
        # One more, since a commit that was fast-forwarded can be older than its signature.
        times = [end_of_second(code.commit(commit).committed) for commit in branch.commits]
        first = max(next((n for n, time in enumerate(times) if time > earliest), len(times)) - 1, 0)
        found: dict[str, Judgement] = {}
        with branch.judging(branch.changes_with(branch.commits[first:])) as judgements:
            for judgement in judgements:
                if judgement.evaluation.rules.signers:
                    found = dict.fromkeys(wanted.intersection(judgement.signatures), judgement) | found
                if len(found) == len(wanted):
                    break
        return found

    def _key_problem(
        self, stamp: Stamp, landing: Judgement | None, tree: str | None
    ) -> HistoryProblem | None:
        is_listed = _accepts(self.signers, stamp)
        problem = self._problem(stamp, "{path} is signed by a key that is not in {name}.")
        if landing:
            if _accepts(landing.evaluation.rules.signers, stamp):
                return None
            commit = landing.change.tip.id[:10]
            problem = self._problem(
                stamp, f"{{path}} is signed by a key that was not listed when its work landed in {commit}."
            )
            problem = replace(problem, hint=f"See `git oboe audit {commit}~..{commit}`.")
            if is_listed:
                return problem.excused("The key is listed now." if self.signers else "No list applies now.")
        elif is_listed:
            return None
        elif self._was_once_listed(stamp):
            return problem.excused(
                "It was once, but the signature is no proof for work that has yet to land."
            )
        path = self.seen.signed[stamp][1]
        latest = self.seen.readable(path, self.store.repo.objects.find(tree, path))
        if not latest or stamp not in latest.stamps():
            return problem.excused("A later verdict has replaced it.")
        return replace(problem, hint="List the key, or have a listed person sign again.")

    def _problem(self, stamp: Stamp, message: str) -> HistoryProblem:
        commit, path = self.seen.signed[stamp]
        return HistoryProblem("signatures", message.format(path=path, name=self.name), commit, path)
