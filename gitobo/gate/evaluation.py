"""Judging a range or a session: find the work of each commit, verify its approval, and list the problems."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime

from gitobo.board.ticket import Ticket
from gitobo.errors import OboeError
from gitobo.gate import landed_commits, queries, reverts, submissions
from gitobo.gate.checks import Checks, LinkedWork, Problem
from gitobo.gate.commit_range import UNSHALLOW, CommitRange
from gitobo.gate.rules import Rules
from gitobo.gate.signoffs import CodeCheck, check_code
from gitobo.gate.sources import Sources
from gitobo.gate.tracing import TracedCommit, Tracer, is_revert
from gitobo.gate.verdicts import ApprovalVerifier
from gitobo.git.ranges import Graph, Node
from gitobo.ids import CommitId, Key
from gitobo.links import queries as link_queries
from gitobo.links.linking import Work
from gitobo.sessions.models import Item, Session
from gitobo.signoff.coverage import JudgedSignoff
from gitobo.text import listed


@dataclass
class Evaluation:
    """The work, commits and problems of one range or session."""

    code: Graph
    checks: Checks
    work: dict[Key, LinkedWork] = field(default_factory=dict)
    commits: list[TracedCommit] = field(default_factory=list)
    exemptions: dict[CommitId, str | None] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    signoffs: CodeCheck | None = None
    revert_signoffs: list[JudgedSignoff] = field(default_factory=list)
    # When the range was merged, if it is judged as it stood then.
    landed_at: datetime | None = None

    @property
    def sources(self) -> Sources:
        return self.checks.sources

    @property
    def rules(self) -> Rules:
        return self.checks.rules

    def _verified(self, work: Work) -> LinkedWork:
        verifier = ApprovalVerifier(self.code, self.sources, self.rules.signers)
        verdict = verifier.verdict(work)
        return LinkedWork(work, verdict, verifier.standing_refusal(work, verdict))

    def _linked_work(self, work: Work) -> LinkedWork:
        linked = self._verified(work)
        if isinstance(work, Item):
            tickets = (self.sources.get(Ticket, key) for key in self._tickets_made_from(work.key))
            linked.tickets = [self._verified(ticket) for ticket in tickets if ticket]
        elif item := self.sources.get(Item, work.from_item):
            linked.from_item = self._linked_work(item)
        return linked

    def _tickets_made_from(self, item: Key) -> list[Key]:
        return [key for view in self.sources.views for key in queries.tickets_made_from(view, item)]

    @property
    def work_and_items(self) -> list[LinkedWork]:
        """The work, and the items that its tickets were made from."""
        return [each for linked in self.work.values() for each in (linked, linked.from_item) if each]

    def _judge_work(self) -> None:
        sessions = {each.work.session for each in self.work_and_items if isinstance(each.work, Item)}
        self.checks = replace(self.checks, names_sessions=len(sessions) > 1)
        for linked in self.work.values():
            # A ticket that is judged here reports its own rejection.
            linked.tickets = [e for e in linked.tickets if not (e.refusal and e.work.key in self.work)]
            if isinstance(linked.work, Ticket):
                commits = [commit for oid in linked.commits if (commit := self.code.known(oid))]
                linked.after_review = submissions.made_after_review(
                    self.code, self.sources, linked.work, commits
                )
            self.problems += self.checks.on_work(linked)

    def _of_session(self, session: Session) -> None:
        """The items that are completed or have commits, and the tickets made from its items."""
        view = self.sources.ours
        self.problems += _unreadable(self.rules)
        work: list[Work] = [*queries.completed_or_linked_items(view, session.key)]
        work += queries.linked_or_submitted_tickets(view, session.key)
        commits: dict[CommitId, Node] = {}
        for each in work:
            linked = self.work[each.key] = self._linked_work(each)
            links = sorted(self.sources.links(link_queries.of_work, each.key), key=lambda link: link.at)
            for link in links:
                if not link.unlinked and not link.rewritten_to:
                    linked.commits[link.commit] = "link"
                    commits[link.commit] = self.code.known(link.commit) or Node.absent(
                        link.commit, link.subject
                    )
            if isinstance(each, Ticket) and not links:
                for commit in submissions.commits_of(self.code, each.latest_submission):
                    linked.commits[commit.id], commits[commit.id] = "submission", commit
        self.commits = [TracedCommit(commit) for commit in commits.values()]
        self._judge_work()

    def _of_range(self, commit_range: CommitRange) -> None:
        code, rules = self.code, self.rules
        self.problems += _unreadable(rules)
        if code.is_shallow:
            hint = "For actions/checkout set fetch-depth: 0, and on GitLab GIT_DEPTH: 0. Elsewhere run:"
            message = "The clone is shallow, so commits may be hidden."
            self.problems.append(Problem("error", "shallow", message, hint, UNSHALLOW))
        else:
            commits = code.between(commit_range.base.commit, commit_range.head.commit)
            self.commits = Tracer(code, self.sources).trace(commits)
        self.problems += self._missing_state()
        if code.is_shallow:
            return
        for traced in self.commits:
            for kind, key, how in traced.references.values():
                if key not in self.work and (work := self.sources.work(kind, key)):
                    self.work[key] = self._linked_work(work)
                if key in self.work:
                    self.work[key].commits[traced.commit.id] = how
        if rules.policy.approval != "none":
            self._find_landings(commit_range)
        self._judge_work()
        self._judge_commits(commit_range)
        self.problems += self._changed_rules(commit_range)

    def _missing_state(self) -> Iterator[Problem]:
        """The problem to report if this clone has no state.

        It is only a warning if nothing needs the state, as in the pull request that first adds the policy.
        """
        policy = self.rules.policy
        names_work = any(traced.references or traced.unresolved_ids for traced in self.commits)
        if self.sources.ours.commit is None:
            level = (
                "error" if names_work or policy.approval != "none" or not policy.self_review else "warning"
            )
            hint = "A clone does not bring it. Once someone has published it with `git oboe sync`, run:"
            command = "git oboe sync --fetch-only --remote origin"
            yield Problem(level, "no_state", "This clone has no state.", hint, command)

    def _find_landings(self, commit_range: CommitRange) -> None:
        everything = self.work_and_items
        # An item shares its approval with its tickets.
        sharing = [{each.work.key, *self._tickets_made_from(each.work.key)} for each in everything]
        # An unlink is not signed, so under "signed" it cannot free an approval for a second use.
        heeds_unlinks = self.rules.policy.approval != "signed"
        tracer = Tracer(self.code, self.sources, on_base=True, heeds_unlinks=heeds_unlinks)
        landed = tracer.landed(set().union(*sharing), commit_range.base.commit)
        for linked, keys in zip(everything, sharing, strict=True):
            commits = (landed[key] for key in sorted(keys) if key in landed)
            linked.landed = max(commits, key=lambda commit: commit.committed, default=None)
        self._excuse_landed_commits(commit_range)

    def _excuse_landed_commits(self, commit_range: CommitRange) -> None:
        """Merged work needs no newer approval for commits that bring the base nothing new."""
        merged = [
            each for each in self.work.values() if each.landed or (each.from_item and each.from_item.landed)
        ]
        ids = {commit for linked in merged for commit in linked.commits}
        commits = (traced.commit for traced in self.commits if traced.commit.id in ids)
        new = landed_commits.new_paths(self.code, self.code.commit(commit_range.base.commit), commits)
        for linked in merged:
            if all(
                self.rules.policy.exempts(path) for commit in linked.commits for path in new.get(commit, ())
            ):
                linked.landed = None
                if linked.from_item:
                    linked.from_item.landed = None

    def _judge_commits(self, commit_range: CommitRange) -> None:
        accounted = self._paths(traced for traced in self.commits if traced.references)
        withdrawn = {each[:2] for traced in self.commits for each in traced.withdrawn.values()}
        former = filter(None, (self.sources.work(*each) for each in withdrawn))
        found = {work.key: self._linked_work(work) for work in former} | self.work
        for traced in self.commits:
            paths = set(self.code.changes(traced.commit))
            exempt = self.rules.exemption(traced.commit, paths)
            # Settling a conflict edits files that the linked commits edit too. Anything more is new code.
            settles = all(path in accounted or self.rules.policy.exempts(path) for path in paths)
            if traced.commit.is_merge and not exempt and not traced.references and settles:
                exempt = "resolution"
            if not exempt and not traced.references and is_revert(traced.commit):
                exempt = self._judge_revert(traced.commit, commit_range)
            self.exemptions[traced.commit.id] = exempt
            if self.sources.ours.commit:
                self.problems += self.checks.on_commit(traced, paths, exempt, found)

    def _judge_revert(self, revert: Node, commit_range: CommitRange) -> str | None:
        """The reason why a revert need not name work, if it has been signed off."""
        view = self.sources.ours
        if signoffs := reverts.signoffs_of(self.code, view, self.rules, commit_range, revert, self.landed_at):
            self.revert_signoffs += signoffs
            return "signoff"
        self.problems.append(self.checks.on_revert(revert, commit_range))
        return None

    def _paths(self, commits: Iterable[TracedCommit]) -> set[str]:
        return {path for traced in commits for path in self.code.changes(traced.commit)}

    def _changed_rules(self, commit_range: CommitRange) -> Iterator[Problem]:
        if changed := self._paths(self.commits).intersection(self.rules.policy.own_files):
            base = commit_range.base.name
            message = f"These commits change {listed(sorted(changed))}. {base}'s copy was applied."
            yield Problem("warning", "rules_changed", message, "Review that change with care.")
            # Once merged, a broken file would fail every later request, and so the one that mends it too.
            yield from _unreadable(Rules(self.code, commit_range.head))


def evaluate_range(
    code: Graph,
    sources: Sources,
    rules: Rules,
    commit_range: CommitRange,
    adoption: str = "",
    landed_at: datetime | None = None,
) -> Evaluation:
    """Judge a range by these rules. To judge many, pass the same `code` and `sources`, which cache reads.

    `adoption` is the command that copies the fork's records, if `sources` has a fork. `landed_at` is for
    a range that has landed, as `audit.past` judges one.
    """
    evaluation = Evaluation(code, Checks(rules, sources, adoption), landed_at=landed_at)
    with code.explaining_missing(commit_range.base.commit, commit_range.head.commit):
        evaluation._of_range(commit_range)
        if not code.is_shallow and (
            signoffs := check_code(code, sources.ours, rules, commit_range, landed_at)
        ):
            evaluation.signoffs = signoffs
            evaluation.problems = signoffs.applied_to(evaluation.problems, evaluation.work)
    return evaluation


def evaluate_session(code: Graph, sources: Sources, rules: Rules, session: Session) -> Evaluation:
    evaluation = Evaluation(code, Checks(rules, sources))
    evaluation._of_session(session)
    return evaluation


def _unreadable(rules: Rules) -> Iterator[Problem]:
    def problem(code: str, error: OboeError) -> Problem:
        return Problem("error", code, error.message, error.hint)

    if rules.policy_error:
        yield problem("bad_policy", rules.policy_error)
    if rules.signers_error:
        yield problem("bad_signers", rules.signers_error)
