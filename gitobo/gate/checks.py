"""The checks on one piece of work or one commit. Each says what is wrong, and how to put it right."""

import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import get_args

from gitobo.board.ticket import Ticket
from gitobo.gate.rules import Rules
from gitobo.gate.sources import Sources
from gitobo.gate.tracing import TracedCommit
from gitobo.gate.verdicts import Verdict
from gitobo.git.ranges import Node
from gitobo.ids import CommitId, Key
from gitobo.links.linking import Work
from gitobo.policy import Level
from gitobo.sessions.handles import item_handle, session_handle
from gitobo.sessions.models import Item, Session
from gitobo.store import path_of
from gitobo.text import listed, one_line, quoted
from gitobo.times import sortable, stamp

_LEVELS = get_args(Level)
_PLAIN = re.compile(r"\w[\w.-]{0,59}", re.ASCII)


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
    landed: Node | None = None
    commits: dict[CommitId, str] = field(default_factory=dict)


def name_of(sources: Sources, work: Work) -> str:
    if isinstance(work, Ticket):
        return work.id
    return f"Item {one_line(str(item_handle(sources.ours, work)), 40)}"


@dataclass(frozen=True)
class Checks:
    rules: Rules
    sources: Sources
    # The command that copies the fork's records.
    adoption: str = ""

    @property
    def _level(self) -> str:
        return "warning" if self.rules.policy.approval == "none" else "error"

    def approval_problem(self, linked: LinkedWork) -> tuple[str, str] | None:
        """Why this work does not count as approved. A denial on either side beats the other's approval."""
        own = self._own_approval_problem(linked)
        if linked.from_item is None or linked.verdict.status == "denied":
            return own
        if linked.from_item.verdict.status == "denied":
            return "denied", "It was made from an item that is denied."
        return own and self._own_approval_problem(linked.from_item) and own

    def _own_approval_problem(self, linked: LinkedWork) -> tuple[str, str] | None:
        verdict, asked = linked.verdict, self.rules.policy.approval
        if verdict.status == "unreviewed":
            return "unapproved", f"It has no approval, and is {linked.work.status.replace('_', ' ')}."
        if verdict.status == "denied":
            word = "denied" if isinstance(linked.work, Item) else "rejected"
            return "denied", f"It was {word} by {one_line(verdict.by or 'someone', 60)}, and has commits."
        if verdict.status == "stale":
            return "stale", "Its text was edited after it was approved."
        if verdict.status == "void":
            return "void", "Its signed approval is void: the history holds a later denial or withdrawal."
        if _LEVELS.index(verdict.counts_as) < _LEVELS.index(asked):
            how = {"agent": "was only relayed by an agent", "imported": "was imported"}
            why = verdict.doubt or f"it {how.get(verdict.channel or '', 'is not signed')}"
            return "weak", f"The policy asks for a {asked} approval, and {why}."
        # A commit's time is rounded down to the second.
        if linked.landed and sortable(verdict.at) < stamp(linked.landed.committed + timedelta(seconds=1)):
            return "merged", f"It was already merged in {linked.landed.id[:10]}, after its approval."
        return None

    def on_work(self, linked: LinkedWork) -> Iterator[Problem]:
        work, verdict = linked.work, linked.verdict
        about = f"{name_of(self.sources, work)}: {one_line(work.title, 100)}"
        if wrong := self.approval_problem(linked):
            denied_origin = linked.from_item and linked.from_item.verdict.status == "denied"
            advice = self._advice(
                linked.from_item.work if linked.from_item and denied_origin else work, wrong[0]
            )
            yield Problem(self._level, *wrong, *advice, about, work.key)
        elif verdict.doubt and verdict.channel == "signed":
            message = f"Its approval does not count as signed: {verdict.doubt}."
            yield Problem("warning", "unverified", message, about=about, work=work.key)
        if isinstance(work, Ticket) and (verdict.self_reviewed or work.self_reviewed):
            stands = verdict.self_reviewed and verdict.status == "approved"
            level = "error" if stands and not self.rules.policy.self_review else "warning"
            advice = self._advice(work, "self_review") if stands else ("", "")
            yield Problem(level, "self_review", "Its submitter reviewed it.", *advice, about, work.key)

    def _advice(self, work: Work, code: str) -> tuple[str, str]:
        if not self.sources.is_ours(work.key):
            return "A maintainer adopts the fork's records, then approves them:", self.adoption
        approvers = {"signed": "a listed signer", "human": "a person at a terminal"}
        who = approvers.get(self.rules.policy.approval, "a reviewer")
        lead = "Drop its commits. Or" if code == "denied" else "To approve it,"
        if isinstance(work, Ticket) and work.status not in ("submitted", "closed"):
            lead = "Once it is submitted,"
        return f"{lead} {who} runs this, then syncs:", self.approval_command(work)

    def approval_command(self, work: Work) -> str:
        sign = ["--sign"] if self.rules.policy.approval == "signed" else []
        if isinstance(work, Ticket):
            return shlex.join(["git", "oboe", "ticket", "review", *sign, work.id, "approve", "Agreed"])
        view, session = self.sources.ours, self.sources.get(Session, work.session)
        names = [
            (session and session_handle(view, session), work.session),
            (item_handle(view, work), work.key),
        ]
        handles = (str(name) if name and _PLAIN.fullmatch(str(name)) else key for name, key in names)
        return shlex.join(["git", "oboe", "approve", *sign, "-s", *handles])

    def on_commit(
        self, traced: TracedCommit, paths: set[str], exempt: str | None, found: Mapping[Key, LinkedWork]
    ) -> Iterator[Problem]:
        commit = traced.commit
        about = f"Commit {commit.id[:10]}: {one_line(commit.subject, 100)}"
        level = "warning" if self.rules.policy.unlinked_commits == "warn" else self._level
        link = "Link it, with its item or ticket for ID, then sync:", f"git oboe link ID {commit.id[:10]}"

        def problem(level: str, code: str, message: str, hint: str = "", command: str = "") -> Problem:
            return Problem(level, code, message, hint, command, about, commit=commit.id)

        for kind, key, _ in traced.references.values():
            if key not in found:
                damaged = path_of(f"{kind}s", key) in self.sources.ours.damaged()
                message = f"It names the {one_line(kind, 20)} {quoted(key)}, "
                if damaged:
                    yield problem(
                        "error", "missing", f"{message}which is damaged.", "Run:", "git oboe doctor"
                    )
                else:
                    hint = "Correct the trailer, or publish the record from the clone that has it:"
                    yield problem("error", "missing", f"{message}which has no record.", hint, "git oboe sync")
        for kind, key, _ in traced.withdrawn.values():
            yield problem("warning", "withdrawn", f"It was unlinked from {one_line(kind, 20)} {quoted(key)}.")
        if exempt == "resolution":
            yield problem("warning", "merge_changes", f"This merge also edits {listed(sorted(paths), 5)}.")
        elif not exempt and not traced.references:
            if commit.is_merge:
                message = f"This merge names no work, and itself changes {listed(sorted(paths), 5)}."
                yield problem(level, "merge_changes", message, *link)
            else:
                yield problem(level, "unlinked", "It names no item or ticket.", *link)
        elif not exempt and (
            unmatched_paths := sorted(p for p in traced.unmatched_paths if not self.rules.exempts(p))
        ):
            yield problem(
                level, "unlinked", f"No linked work accounts for {listed(unmatched_paths, 5)}.", *link
            )
