"""The checks on one piece of work or one commit. Each says what is wrong, and how to put it right."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gitobo.board.ticket import Ticket
from gitobo.gate.advice import Advice, Adviser, link_command
from gitobo.gate.commit_range import CommitRange
from gitobo.gate.descriptions import name_of, text_of
from gitobo.gate.rules import Rules
from gitobo.gate.sources import Sources
from gitobo.gate.tracing import TracedCommit, is_revert
from gitobo.gate.verdicts import Verdict
from gitobo.git.ranges import Node
from gitobo.ids import CommitId, Key
from gitobo.links.link import Link
from gitobo.links.linking import Work, kind_of
from gitobo.policy import LEVELS
from gitobo.sessions.models import Item
from gitobo.store import path_of
from gitobo.text import counted, listed, one_line, quoted
from gitobo.times import end_of_second, sortable

# The level, code, message and advice of each problem with a commit.
_Found = Iterator[tuple[str, str, str, Advice]]


@dataclass(frozen=True)
class Problem:
    """An error or a warning. `about` and `message` hold stored text. `command` can be run as it is shown."""

    level: str
    code: str
    message: str
    hint: str = ""
    command: str = ""
    about: str = ""
    work: Key | None = None
    commit: CommitId | None = None


@dataclass
class LinkedWork:
    """A piece of work that commits name. `from_item` is the item that a ticket was made from."""

    work: Work
    verdict: Verdict
    # Its denial or rejection, unless a verdict of the same strength has followed.
    refusal: Verdict | None = None
    from_item: "LinkedWork | None" = None
    # The tickets that were made from an item.
    tickets: "list[LinkedWork]" = field(default_factory=list)
    # The commit with which the base last gained some of this work, if the range brings more of it.
    landed: Node | None = None
    # Its commits, each with how it was traced.
    commits: dict[CommitId, str] = field(default_factory=dict)
    after_review: list[CommitId] = field(default_factory=list)


class ApprovalProblem(NamedTuple):
    """Why some work does not count as approved. `label` says it in a few words."""

    code: str
    label: str
    message: str
    # Set if the approval that puts it right is not that of the work itself.
    answered_on: Work | None = None


class _Refusal(NamedTuple):
    work: Work
    verdict: Verdict

    @property
    def word(self) -> str:
        return "denied" if isinstance(self.work, Item) else "rejected"

    def __str__(self) -> str:
        return f"{self.word} by {one_line(self.verdict.by or 'someone', 60)}"


def _about(commit: Node) -> str:
    return f"Commit {commit.id[:10]}: {one_line(commit.subject, 100)}"


def _has_text_of(ticket: Work, item: Work) -> bool:
    """Whether a ticket has the text of the item that it was made from.

    A ticket needs a description, so one that was made from an item without any repeats the title.
    """
    return (ticket.title, ticket.description) == (item.title, item.description or item.title)


@dataclass(frozen=True)
class Checks:
    rules: Rules
    sources: Sources
    # The command that copies the fork's records.
    adoption: str = ""
    # Whether the work that is judged comes from several sessions.
    names_sessions: bool = False

    @property
    def _level(self) -> str:
        return "warning" if self.rules.policy.approval == "none" else "error"

    @property
    def _unlinked_level(self) -> str:
        return "warning" if self.rules.policy.unlinked_commits == "warn" else self._level

    @property
    def _adviser(self) -> Adviser:
        return Adviser(self.rules, self.sources, self.adoption)

    def name(self, work: Work) -> str:
        return name_of(self.sources, work, with_session=self.names_sessions)

    def standing(self, linked: LinkedWork) -> str:
        """A few words for a piece of work's approval."""
        if problem := self.approval_problem(linked):
            return problem.label
        own, item = linked.verdict, linked.from_item
        if item and self._own_approval_problem(linked):
            return "its item is signed" if item.verdict.signer else "its item is approved"
        return "signed" if own.signer else "approved"

    def approval_problem(self, linked: LinkedWork) -> ApprovalProblem | None:
        """Why this work does not count as approved.

        A ticket with no approval of its own may rest on its item's, while it has that item's text and nobody
        has refused it. A denial of either beats the other's approval.
        """
        own, item = self._own_approval_problem(linked), linked.from_item
        if item is None or (own and own.code in ("denied", "set_aside")):
            return own
        if denial := self._refusal(item):
            message = f"It was made from an item that was {denial}."
            return ApprovalProblem("denied", "its item was denied", message, item.work)
        if own is None:
            return None
        if rejection := self._refusal(linked):
            return ApprovalProblem(
                "denied", "rejected", f"It was {rejection}, which still holds. {own.message}"
            )
        if status := self._set_aside(item.work):
            return own._replace(message=f"{own.message} The item that it was made from is {status}.")
        if other := self._rejected_ticket(item):
            more = f"{self.name(other.work)}, which was made from the same item, was {other}."
            return own._replace(message=f"{own.message} {more}")
        if self._own_approval_problem(item):
            return own
        if not _has_text_of(linked.work, item.work):
            more = "Its item is approved, but for another title or description."
            return own._replace(message=f"{own.message} {more}")
        return None

    def _meets_policy(self, verdict: Verdict) -> bool:
        is_strong = LEVELS.index(verdict.counts_as) >= LEVELS.index(self.rules.policy.approval)
        return verdict.status == "approved" and is_strong

    def _refusal(self, linked: LinkedWork) -> _Refusal | None:
        """Its denial or rejection, unless it now has an approval that the policy accepts."""
        stands = linked.refusal and not self._meets_policy(linked.verdict)
        return _Refusal(linked.work, linked.refusal) if linked.refusal and stands else None

    def _rejected_ticket(self, item: LinkedWork) -> _Refusal | None:
        """A rejection of one of an item's tickets that no approval of it or them has followed.

        Otherwise rejected commits would pass by naming the item, or a second ticket that is made from it.
        """
        verdicts = (each.verdict for each in (item, *item.tickets))
        approved_at = max((sortable(each.at) for each in verdicts if self._meets_policy(each)), default="")
        rejections = filter(None, map(self._refusal, item.tickets))
        return next((each for each in rejections if sortable(each.verdict.at) > approved_at), None)

    def _set_aside(self, work: Work) -> str | None:
        """Its status, if that says that the work is not to be done now."""
        if self.sources.has_ended(work):
            return work.status if isinstance(work, Ticket) else "in a cancelled session"
        return work.status if work.status in ("deferred", "skipped") else None

    def _own_approval_problem(self, linked: LinkedWork) -> ApprovalProblem | None:
        work, verdict, asked = linked.work, linked.verdict, self.rules.policy.approval
        if verdict.status == "denied":
            has_moved_on = isinstance(work, Ticket) and (work.ended or work.status == "submitted")
            now, refusal = f"is now {work.status}" if has_moved_on else "has commits", _Refusal(work, verdict)
            return ApprovalProblem("denied", refusal.word, f"It was {refusal}, and {now}.")
        if status := self._set_aside(work):
            message = f"It is {status}, so no approval of it covers a commit."
            return ApprovalProblem("set_aside", "set aside", message)
        if verdict.status == "unreviewed":
            message = f"It has no approval, and is {work.status.replace('_', ' ')}."
            return ApprovalProblem("unapproved", "no approval", message)
        if verdict.status == "stale":
            return ApprovalProblem("stale", "stale", "Its text was edited after it was approved.")
        if verdict.status == "void":
            message = "Its signed approval is void: the history holds a later denial or withdrawal."
            return ApprovalProblem("void", "void", message)
        if not self._meets_policy(verdict):
            how = {"agent": "was only relayed by an agent", "imported": "was imported"}
            why = verdict.doubt or f"it {how.get(verdict.channel or '', 'is not signed')}"
            message = f"The policy asks for a {asked} approval, and {why}."
            return ApprovalProblem("weak", "approval too weak", message)
        if linked.landed and sortable(verdict.at) < end_of_second(linked.landed.committed):
            message = f"It was already merged in {linked.landed.id[:10]}, after its approval."
            return ApprovalProblem("merged", "already merged", message)
        if rejection := self._rejected_ticket(linked):
            ticket = self.name(rejection.work)
            message = f"It was handed over as {ticket}, which was {rejection} after this approval."
            return ApprovalProblem("denied", "its ticket was rejected", message)
        return None

    def on_work(self, linked: LinkedWork) -> Iterator[Problem]:
        work, verdict = linked.work, linked.verdict
        about = f"{self.name(work)}: {one_line(text_of(self.sources, work).title, 100)}"
        wrong = self.approval_problem(linked)
        if linked.refusal and not (wrong and wrong.code == "denied"):
            message = f"It was {_Refusal(work, linked.refusal)}, and only a weaker verdict has followed."
            yield Problem("warning", "overruled", message, about=about, work=work.key)
        if wrong:
            advice = self._adviser.on_work(wrong.answered_on or work, wrong.code, linked.commits)
            yield Problem(self._level, wrong.code, wrong.message, *advice, about, work.key)
        elif verdict.doubt and verdict.channel == "signed":
            message = f"Its approval does not count as signed: {verdict.doubt}."
            yield Problem("warning", "unverified", message, about=about, work=work.key)
        if linked.after_review:
            commits = listed((commit[:10] for commit in linked.after_review), 5)
            message = (
                f"It has {counted(len(linked.after_review), 'commit')} from after its review: {commits}."
            )
            advice = self._adviser.on_work(work, "after_review", linked.commits)
            yield Problem("warning", "after_review", message, *advice, about, work.key)
        if isinstance(work, Ticket) and (verdict.self_reviewed or work.self_reviewed):
            stands = verdict.self_reviewed and verdict.status == "approved"
            level = "error" if stands and not self.rules.policy.self_review else "warning"
            advice = self._adviser.on_work(work, "self_review", linked.commits) if stands else Advice()
            yield Problem(level, "self_review", "Its submitter reviewed it.", *advice, about, work.key)

    def on_commit(
        self, traced: TracedCommit, paths: set[str], exempt: str | None, found: Mapping[Key, LinkedWork]
    ) -> Iterator[Problem]:
        """`found` has the work that the commit names, and the work from which it was unlinked."""
        commit = traced.commit
        for level, code, message, advice in (
            *self._missing_work(traced, found),
            *self._withdrawn_work(traced, found),
            *self._unlinked_changes(traced, paths, exempt),
        ):
            yield Problem(level, code, message, *advice, _about(commit), commit=commit.id)

    def on_revert(self, revert: Node, commit_range: CommitRange) -> Problem:
        """The problem with a revert that names no work and has no sign-off."""
        message = "It is a revert. That can undo a fix, so it needs an approval of its own."
        advice = self._adviser.on_revert(commit_range)
        return Problem(self._unlinked_level, "revert", message, *advice, _about(revert), commit=revert.id)

    def _missing_work(self, traced: TracedCommit, found: Mapping[Key, LinkedWork]) -> _Found:
        for kind, key, _ in traced.references.values():
            if key in found:
                continue
            names = f"It names the {one_line(kind, 20)} {quoted(key)}"
            if path_of(f"{kind}s", key) in self.sources.ours.damaged():
                yield (
                    "error",
                    "missing",
                    f"{names}, which is damaged.",
                    Advice("Run:", "git oboe doctor --fix"),
                )
            else:
                hint = "Correct the trailer, or publish the record from the clone that has it:"
                yield "error", "missing", f"{names}, which has no record.", Advice(hint, "git oboe sync")
        for handle in traced.unresolved_ids:
            message = f"It closes item {quoted(handle)}, and not exactly one session has such an item."
            hint = "Correct the trailer. Or link it, with that item's key for KEY, then sync:"
            yield self._level, "missing", message, Advice(hint, link_command(traced.commit.id, "KEY"))

    def _withdrawn_work(self, traced: TracedCommit, found: Mapping[Key, LinkedWork]) -> _Found:
        """Check the work from which a commit has been unlinked.

        Anyone can unlink, so a commit leaves denied work only by an approval that is given afterwards.
        """
        for link in (link for link in traced.links if link.work in traced.withdrawn):
            unlinked = f"It was unlinked from {one_line(link.kind, 20)} {quoted(link.work)}"
            former = found.get(link.work)
            refusal = former and (self._refusal(former) or self._rejected_ticket(former))
            refusal = refusal or (former and former.from_item and self._refusal(former.from_item))
            if not refusal:
                yield "warning", "withdrawn", f"{unlinked}.", Advice()
                continue
            whose = "which" if refusal.work.key == link.work else f"whose {kind_of(refusal.work)}"
            message = f"{unlinked}, {whose} was {refusal}."
            others = [found[key] for key in traced.references if key in found]
            if any(self._is_approved_since(other, link, refusal.verdict) for other in others):
                yield "warning", "withdrawn", f"{message} Its other work was approved after that.", Advice()
            elif others:
                other = others[0].work
                lead = f"Drop it. Or, if it is really for {self.name(other)}, approve that afresh."
                hint, command = self._adviser.on_work(other, "moved", others[0].commits)
                yield self._level, "denied", message, Advice(f"{lead} {hint}", command)
            else:
                yield self._level, "denied", message, _link_advice(traced)

    def _is_approved_since(self, linked: LinkedWork, unlink: Link, refusal: Verdict) -> bool:
        moment = max(sortable(unlink.unlinked_at or unlink.at), sortable(refusal.at))
        return any(
            each and not self._own_approval_problem(each) and sortable(each.verdict.at) > moment
            for each in (linked, linked.from_item)
        )

    def _unlinked_changes(self, traced: TracedCommit, paths: set[str], exempt: str | None) -> _Found:
        level = self._unlinked_level
        if exempt == "resolution":
            yield "warning", "merge_changes", f"This merge also edits {listed(sorted(paths), 5)}.", Advice()
        if exempt or traced.unresolved_ids:
            return
        if traced.references:
            if unmatched := sorted(
                path for path in traced.unmatched_paths if not self.rules.policy.exempts(path)
            ):
                yield (
                    level,
                    "unlinked",
                    f"No linked work accounts for {listed(unmatched, 5)}.",
                    _link_advice(traced),
                )
        elif is_revert(traced.commit):
            return
        elif traced.commit.is_merge:
            message = f"This merge names no work, and itself changes {listed(sorted(paths), 5)}."
            yield level, "merge_changes", message, _link_advice(traced)
        else:
            yield level, "unlinked", "It names no item or ticket.", _link_advice(traced)


def _link_advice(traced: TracedCommit) -> Advice:
    return Advice("Link it, with its item or ticket for ID, then sync:", link_command(traced.commit.id))
