"""Walk a range or a session: trace it, weigh each approval, and collect what needs attention."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from gitobo.audit.linking import Work
from gitobo.board.ticket import Ticket
from gitobo.errors import OboeError
from gitobo.gate.commit_range import UNSHALLOW, Rules, Span
from gitobo.gate.rules import Finding, Gate, Named
from gitobo.gate.sources import Sources
from gitobo.gate.tracing import Traced, Tracer
from gitobo.gate.verdicts import Judge
from gitobo.git.ranges import Graph, Node
from gitobo.sessions.models import Item, Session
from gitobo.text import listed

_LINKED = "EXISTS (SELECT 1 FROM links WHERE work = {}.key AND NOT unlinked)"
_DONE_ITEMS = (
    f"WHERE session = ? AND (status = 'completed' OR {_LINKED.format('items')}) ORDER BY number, id, key"
)
_THEIR_TICKETS = f"""WHERE from_item IN (SELECT key FROM items WHERE session = ?)
    AND {_LINKED.format("tickets")} ORDER BY created, key"""


@dataclass
class Survey:
    code: Graph
    gate: Gate
    work: dict[str, Named] = field(default_factory=dict)
    commits: list[Traced] = field(default_factory=list)
    exemptions: dict[str, str | None] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    @property
    def sources(self) -> Sources:
        return self.gate.sources

    @property
    def rules(self) -> Rules:
        return self.gate.rules

    def _named(self, work: Work) -> Named:
        origin = self.sources.get(Item, work.from_item) if isinstance(work, Ticket) else None
        verdict = Judge(self.code, self.sources, self.rules.signers).verdict(work)
        return Named(work, verdict, self._named(origin) if origin else None)

    def of_session(self, session: Session) -> None:
        """The items that are completed or have commits, and the tickets made from its items."""
        view = self.sources.ours
        self.findings += _unreadable(self.rules)
        work: list[Work] = [*view.select(Item, _DONE_ITEMS, session.key)]
        work += view.select(Ticket, _THEIR_TICKETS, session.key)
        commits: dict[str, Traced] = {}
        for each in work:
            named = self.work[each.key] = self._named(each)
            links = self.sources.links("work = ? AND NOT unlinked", each.key)
            for link in sorted(links, key=lambda link: link.at):
                if not link.rewritten_to:
                    named.commits[link.commit] = "link"
                    commit = self.code.known(link.commit) or Node.absent(link.commit, link.subject)
                    commits.setdefault(link.commit, Traced(commit))
            self.findings += self.gate.on_work(named)
        self.commits = list(commits.values())

    def of_span(self, span: Span) -> None:
        code, rules = self.code, self.rules
        self.findings += _unreadable(rules)
        if code.is_shallow:
            hint = "For actions/checkout set fetch-depth: 0, and on GitLab GIT_DEPTH: 0. Elsewhere run:"
            message = "The clone is shallow, so commits may be hidden."
            self.findings.append(Finding("error", "shallow", message, hint, UNSHALLOW))
        if self.sources.ours.commit is None:
            hint = "A clone does not bring it. Once someone has published it with `git oboe sync`, run:"
            command = "git oboe sync --fetch-only --remote origin"
            self.findings.append(Finding("error", "no_state", "This clone has no state.", hint, command))
        if code.is_shallow:
            return
        self.commits = Tracer(code, self.sources).trace(code.between(span.base.commit, span.head.commit))
        for traced in self.commits:
            for kind, key, how in traced.claims.values():
                if key not in self.work and (work := self.sources.work(kind, key)):
                    self.work[key] = self._named(work)
                if key in self.work:
                    self.work[key].commits[traced.commit.id] = how
        if rules.policy.approval != "none":
            self._find_landings(span)
        for named in self.work.values():
            self.findings += self.gate.on_work(named)
        self._judge_commits()
        self.findings += self._changed_rules(span)

    def _kin(self, named: Named) -> set[str]:
        """The keys that spend this work's approval: an item's is shared with the tickets made from it."""
        sql, key = "SELECT key FROM tickets WHERE from_item = ?", named.work.key
        return {key, *(row[0] for view in self.sources.views for row in view.query(sql, key))}

    def _find_landings(self, span: Span) -> None:
        everything = [each for named in self.work.values() for each in (named, named.origin) if each]
        kin = [self._kin(named) for named in everything]
        # An unlink is not signed, so under "signed" it cannot free an approval for a second use.
        heeds_unlinks = self.rules.policy.approval != "signed"
        tracer = Tracer(self.code, self.sources, on_base=True, heeds_unlinks=heeds_unlinks)
        landed = tracer.landed(set().union(*kin), span.base.commit)
        for named, keys in zip(everything, kin, strict=True):
            commits = (landed[key] for key in sorted(keys) if key in landed)
            named.landed = max(commits, key=lambda commit: commit.committed, default=None)

    def _judge_commits(self) -> None:
        accounted = self._paths(traced for traced in self.commits if traced.claims)
        for traced in self.commits:
            paths = set(self.code.changes(traced.commit))
            exempt = self.rules.exemption(traced.commit, paths)
            # Settling a conflict edits files that the linked commits edit too. Anything more is new code.
            settles = all(path in accounted or self.rules.exempts(path) for path in paths)
            if traced.commit.is_merge and not exempt and not traced.claims and settles:
                exempt = "resolution"
            self.exemptions[traced.commit.id] = exempt
            if self.sources.ours.commit:
                self.findings += self.gate.on_commit(traced, paths, exempt, self.work)

    def _paths(self, commits: Iterable[Traced]) -> set[str]:
        return {path for traced in commits for path in self.code.changes(traced.commit)}

    def _changed_rules(self, span: Span) -> Iterator[Finding]:
        if changed := self._paths(self.commits) & self.rules.files:
            message = f"These commits change {listed(sorted(changed))}. {span.base.name}'s copy was applied."
            yield Finding("warning", "rules_changed", message, "Review that change with care.")
            # Once merged, a broken file would fail every later request, and so the one that mends it too.
            yield from _unreadable(Rules(self.code, span.head))


def _unreadable(rules: Rules) -> Iterator[Finding]:
    def finding(code: str, error: OboeError) -> Finding:
        return Finding("error", code, error.message, error.hint)

    if rules.policy_error:
        yield finding("bad_policy", rules.policy_error)
    if rules.signers_error:
        yield finding("bad_signers", rules.signers_error)
