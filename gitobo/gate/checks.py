"""The checks on one piece of work or one commit. Each says what is wrong, and how to put it right."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from gitobo.board.ticket import Ticket
from gitobo.gate.advice import Advice, Adviser, link_command
from gitobo.gate.commit_range import CommitRange
from gitobo.gate.descriptions import name_of, text_of
from gitobo.gate.rules import Rules
from gitobo.gate.sources import Sources
from gitobo.gate.tracing import TracedCommit, is_revert
from gitobo.gate.verdicts import Verdict, stored_verdict
from gitobo.git.ranges import Node
from gitobo.ids import CommitId, Key
from gitobo.links.link import Link
from gitobo.links.linking import Work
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
    from_item: "LinkedWork | None" = None
    # A ticket's rejection that no approval of the same strength has followed.
    rejection: Verdict | None = None
    # The commit with which the base last gained some of this work, if the range brings more of it.
    landed: Node | None = None
    # Its commits, each with how it was traced.
    commits: dict[CommitId, str] = field(default_factory=dict)
    after_review: list[CommitId] = field(default_factory=list)


def _about(commit: Node) -> str:
    return f"Commit {commit.id[:10]}: {one_line(commit.subject, 100)}"


def _refusal(work: Work, verdict: Verdict) -> str:
    return f"{'denied' if isinstance(work, Item) else 'rejected'} by {one_line(verdict.by or 'someone', 60)}"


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

    def approval_problem(self, linked: LinkedWork) -> tuple[str, str] | None:
        """The code and the reason why this work does not count as approved.

        A ticket with no approval of its own may rest on its item's, while it has that item's text and nobody
        has refused it. A denial of either beats the other's approval.
        """
        own, item = self._own_approval_problem(linked), linked.from_item
        if item is None or (own and own[0] in ("denied", "set_aside")):
            return own
        if item.verdict.status == "denied":
            return "denied", "It was made from an item that is denied."
        if own is None:
            return None
        code, message = own
        if linked.rejection:
            return "denied", f"It was {_refusal(linked.work, linked.rejection)}, which still holds. {message}"
        if status := self._set_aside(item.work):
            return code, f"{message} The item that it was made from is {status}."
        if self._own_approval_problem(item):
            return own
        if not _has_text_of(linked.work, item.work):
            return code, f"{message} Its item is approved, but for another title or description."
        return None

    def _set_aside(self, work: Work) -> str | None:
        """Its status, if that says that the work is not to be done now."""
        if self.sources.has_ended(work):
            return work.status if isinstance(work, Ticket) else "in a cancelled session"
        return work.status if work.status in ("deferred", "skipped") else None

    def _own_approval_problem(self, linked: LinkedWork) -> tuple[str, str] | None:
        work, verdict, asked = linked.work, linked.verdict, self.rules.policy.approval
        if verdict.status == "denied":
            has_moved_on = isinstance(work, Ticket) and (work.ended or work.status == "submitted")
            now = f"is now {work.status}" if has_moved_on else "has commits"
            return "denied", f"It was {_refusal(work, verdict)}, and {now}."
        if status := self._set_aside(work):
            return "set_aside", f"It is {status}, so no approval of it covers a commit."
        if verdict.status == "unreviewed":
            return "unapproved", f"It has no approval, and is {work.status.replace('_', ' ')}."
        if verdict.status == "stale":
            return "stale", "Its text was edited after it was approved."
        if verdict.status == "void":
            return "void", "Its signed approval is void: the history holds a later denial or withdrawal."
        if LEVELS.index(verdict.counts_as) < LEVELS.index(asked):
            how = {"agent": "was only relayed by an agent", "imported": "was imported"}
            why = verdict.doubt or f"it {how.get(verdict.channel or '', 'is not signed')}"
            return "weak", f"The policy asks for a {asked} approval, and {why}."
        if linked.landed and sortable(verdict.at) < end_of_second(linked.landed.committed):
            return "merged", f"It was already merged in {linked.landed.id[:10]}, after its approval."
        return None

    def on_work(self, linked: LinkedWork) -> Iterator[Problem]:
        work, verdict, item = linked.work, linked.verdict, linked.from_item
        about = f"{self.name(work)}: {one_line(text_of(self.sources, work).title, 100)}"
        if wrong := self.approval_problem(linked):
            is_the_items = item and item.verdict.status == "denied" and not self._set_aside(work)
            advice = self._adviser.on_work(
                item.work if item and is_the_items else work, wrong[0], linked.commits
            )
            yield Problem(self._level, *wrong, *advice, about, work.key)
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
            work = self.sources.work(link.kind, link.work)
            item = self.sources.get(Item, work.from_item) if isinstance(work, Ticket) else None
            refused = next(
                (each for each in (work, item) if each and stored_verdict(each).status == "denied"), None
            )
            if refused is None:
                yield "warning", "withdrawn", f"{unlinked}.", Advice()
                continue
            whose = "which" if refused is work else "whose item"
            message = f"{unlinked}, {whose} was {_refusal(refused, stored_verdict(refused))}."
            others = [found[key] for key in traced.references if key in found]
            if any(self._is_approved_since(other, link, stored_verdict(refused)) for other in others):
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
