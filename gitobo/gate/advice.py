"""What to do about a problem: a sentence, and a command that can be run as it is shown."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from gitobo.board.ticket import Ticket
from gitobo.gate.commit_range import CommitRange
from gitobo.gate.descriptions import is_withheld, session_name
from gitobo.gate.rules import Rules
from gitobo.gate.sources import Sources
from gitobo.ids import CommitId
from gitobo.links.linking import Work
from gitobo.sessions.handles import item_handle
from gitobo.sessions.models import Item
from gitobo.signoff.requests import signoff_command

_PLAIN = re.compile(r"\w[\w.-]{0,59}", re.ASCII)
_BEFORE_A_REVIEW = {"open": "claimed and submitted", "claimed": "submitted"}


class Advice(NamedTuple):
    hint: str = ""
    command: str = ""


def _command(*words: str) -> str:
    return shlex.join(["git", "oboe", *words])


def link_command(commit: CommitId, work: str = "ID") -> str:
    return _command("link", work, commit[:10])


@dataclass(frozen=True)
class Adviser:
    rules: Rules
    sources: Sources
    # The command that copies the fork's records.
    adoption: str = ""

    def on_work(self, work: Work, code: str, commits: Iterable[CommitId]) -> Advice:
        """For the problem of this `code`, on work that has these commits."""
        if not self.sources.is_ours(work.key):
            return Advice("A maintainer adopts the fork's records, then approves them:", self.adoption)
        if self.sources.has_ended(work):
            hint = "It cannot be reopened. Drop its commits, or unlink them and link them to other work:"
            name = work.id if isinstance(work, Ticket) else work.key
            return Advice(hint, _command("unlink", name, *(commit[:10] for commit in commits)))
        if isinstance(work, Item) and code == "set_aside":
            hint = "Drop its commits. Or take it up again, then sync:"
            return Advice(hint, _command("update", "-s", *self._handles(work), "status", "pending"))
        lead = "Drop its commits. Or" if code == "denied" else "To approve it,"
        if isinstance(work, Ticket) and work.status in _BEFORE_A_REVIEW:
            lead = f"Once it is {_BEFORE_A_REVIEW[work.status]},"
        # An agent's second approval of an item changes nothing, and of a closed ticket it is refused.
        is_approved = isinstance(work, Item) and work.verdict == "approved"
        again = code in ("merged", "moved") or (code == "denied" and is_approved) or work.status == "closed"
        asked = self.rules.policy.approval
        who = "a person at a terminal" if again or asked == "human" else "a reviewer"
        who = "a listed signer" if asked == "signed" else who
        return Advice(f"{lead} {who} runs this, then syncs:", self.approval_command(work))

    def on_revert(self, commit_range: CommitRange) -> Advice:
        policy = self.rules.policy
        who = "a listed signer" if policy.needs_signers else "a person at a terminal"
        other = "" if policy.self_approval else " who did not write it"
        command = signoff_command(commit_range.base.name, commit_range.head.name)
        return Advice(f"To approve it, {who}{other} runs this, then syncs:", command)

    def approval_command(self, work: Work) -> str:
        sign = ["--sign"] if self.rules.policy.approval == "signed" else []
        if isinstance(work, Ticket):
            return _command("ticket", "review", *sign, work.id, "approve", "Agreed")
        return _command("approve", *sign, "-s", *self._handles(work))

    def _handles(self, item: Item) -> list[str]:
        """The handles of an item's session and of the item, for a command.

        A key is used in place of a handle that a shell or a pull-request comment could misread.
        """
        if is_withheld(self.sources, item):
            return [item.session, item.key]
        names = session_name(self.sources, item.session), str(item_handle(self.sources.ours, item))
        keys = item.session, item.key
        return [name if _PLAIN.fullmatch(name) else key for name, key in zip(names, keys, strict=True)]
