"""Sessions and items as they are stored. What follows from them, such as a status, is derived."""

import hashlib
import json
import math
import re
from typing import Annotated, Any, ClassVar, Literal, get_args

from gitobo.code.anchor import Anchored, Reference
from gitobo.ids import AgentName, Key, SessionName
from gitobo.policy import author_suffix, is_a_persons, strength
from gitobo.sessions import checks
from gitobo.sessions.checks import Settable
from gitobo.store import FieldGroup, Mark, Record, Seal, Stamp, Stored, Weight, empty
from gitobo.store.marks import values_marked
from gitobo.text import one_line

ItemStatus = Literal["pending", "in_progress", "deferred", "blocked", "completed", "skipped"]
SessionStatus = Literal["active", "paused", "completed", "cancelled"]
UNDER_WAY: tuple[SessionStatus, ...] = ("active", "paused")
Verdict = Literal["unreviewed", "approved", "denied"]
Mode = Literal["immediate", "delayed"]

ITEM_STATUSES: tuple[ItemStatus, ...] = get_args(ItemStatus)
SESSION_STATUSES: tuple[SessionStatus, ...] = get_args(SessionStatus)
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
MODES: tuple[Mode, ...] = get_args(Mode)
CLOSED: tuple[ItemStatus, ...] = ("completed", "skipped")
# The statuses that `next` offers, in the order that it does.
OFFERED: tuple[ItemStatus, ...] = ("in_progress", "pending", "deferred")
FACTORS: dict[str, Any] = {"urgency": 3, "importance": 3, "effort": 3, "dependencies": 1}
DEFAULT_CATEGORY = "General"
# The channel of a denial that a scan took over from an earlier item. It never counts as a person's.
CARRIED = "carried"
# The resolution or the skip reason of a finding that `--close-fixed` closed.
NO_LONGER_FOUND = "The scanner no longer finds it."
# Where oboe-mcp keeps its files, under .github: now, and before its version 0.3.
SESSION_FOLDERS = ("oboe_sessions", "obo_sessions")
SESSION_NAME = re.compile(r"session_[0-9]{8}_[0-9]{6}\.json")

_TEXT_OR_NULL, _TIME_OR_NULL = checks.optional(checks.text), checks.optional(checks.time)
_NUMERIC_ID = re.compile(r"-?[0-9]{1,200}")


def digest_of(text: dict[str, Any]) -> str:
    """The digest of the text that a verdict covers.

    Digests are stored and signed, so the way in which they are computed can never change.
    """
    canonical = json.dumps(text, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(canonical.encode()).hexdigest()


class Hold(Stored):
    """Who started a piece of work, where and when. It is `provisional` if the remote could not be asked."""

    agent: AgentName | None = None
    place: str
    at: str
    provisional: bool = False
    # The id of the server that took it, if one did.
    server: str | None = None


class Approval(Stored):
    """A verdict, and the stamp that only gitobo writes: `by`, `at`, `channel` and `digest`.

    `approved_at` is oboe-mcp's field. It survives a second approval and callers may edit it, so only `at`
    says reliably when the verdict was given.
    """

    status: Annotated[Verdict, Settable(checks.one_of(VERDICTS), "approval_status", null_is_default=True)]
    mode: Annotated[
        Mode | None, Settable(checks.optional(checks.one_of(MODES)), "approval_mode", clearable=True)
    ] = None
    note: Annotated[str | None, Mark.TEXT, Settable(_TEXT_OR_NULL, "approval_note", clearable=True)] = None
    approved_at: Annotated[
        str | None, Settable(_TIME_OR_NULL, "approved_at", clearable=True, null_is_default=True)
    ] = None
    by: AgentName | None = None
    at: str | None = None
    channel: str
    digest: str
    signature: str | None = None


class Comment(Stored):
    """A comment on an item. `digest` is that of the item's text when the comment was written.

    Comments are never removed. Undo adds one with no text, which `withdraws` the earlier one by its id.
    """

    id: str
    by: AgentName
    at: str
    channel: str
    digest: str
    text: Annotated[str, Mark.TEXT] = ""
    requests_changes: bool = False
    withdraws: str | None = None

    @property
    def heading(self) -> str:
        who = one_line(self.by, 60) + author_suffix(self.channel)
        return f"{who} {'asked for changes' if self.requests_changes else 'wrote'}"


class Finding(Stored):
    """What identifies a scanner's finding in a later scan.

    Findings with the same tool, rule, file and message share a `group`, and `clues` tell them apart.
    """

    group: str
    clues: dict[str, str] = empty(dict)
    # Only a scan by this scanner can say that the finding is gone.
    scanner: str = ""
    # When a scan first lacked it.
    absent_since: str | None = None
    # The earlier item in which it was denied. If the denial still holds, this item's channel is `CARRIED`.
    earlier_denial: Key | None = None


_CANCELLATION = FieldGroup("cancellation")
_STATUS = FieldGroup("status", lambda item, base: Weight(finished=not item.is_open))
_APPROVAL = FieldGroup(
    "approval",
    lambda item, base: Weight(item.verdict, strength=strength(item.approval.channel) if item.approval else 0),
)


def references_of(extra: dict[str, Any], finding: Finding | None) -> list[Reference]:
    """The code that an item names. A scanner's finding names it from the root."""
    reference = Reference.of_fields(*map(extra.get, ("file", "line", "end_line")))
    return [reference._replace(is_from_root=finding is not None)] if reference else []


class Session(Record):
    folder: ClassVar[str] = "sessions"

    # This differs only where two clones have each imported the same checklist.
    name: Annotated[SessionName, FieldGroup("name", quiet=True)]
    title: Annotated[str, Mark.TEXT]
    description: Annotated[str, Mark.TEXT] = ""
    created_at: str
    parent: Key | None = None
    parent_item: Key | None = None
    returned: bool = False
    # When it was declared complete. This counts only where no item has a closing time of its own.
    closed_at: str | None = None
    cancelled: Annotated[bool, _CANCELLATION] = False
    cancelled_at: Annotated[str | None, _CANCELLATION] = None
    cancel_reason: Annotated[str | None, _CANCELLATION, Mark.TEXT] = None
    trimmed_at: str | None = None
    private: bool = False
    # An imported session's links as its file named them, because their targets may not be here.
    source_links: dict[str, Any] = empty(dict)
    extra: Annotated[dict[str, Any], Mark.TEXT] = empty(dict)

    @property
    def label(self) -> str:
        return f"Session {self.name}"

    @property
    def is_awaited(self) -> bool:
        """Whether it is a child that its parent is still waiting for."""
        return self.parent is not None and not self.returned and not self.trimmed_at

    def copies(self) -> list[tuple[str, str]]:
        return [(self.key, self.parent_item)] if self.parent_item else []


class Item(Anchored):
    folder: ClassVar[str] = "items"
    not_text: ClassVar[tuple[str, ...]] = ("blocker.type", "blocker.ticket_id", "blocker.session_file")

    session: Key
    # This and `finding` differ only where two clones have each added the same finding.
    id: Annotated[int | str, FieldGroup("id", quiet=True), Settable(checks.item_id, "id")]
    title: Annotated[str, Mark.TEXT, Mark.COVERED, Settable(checks.text, "title", null_is_default=True)]
    category: Annotated[str, Mark.TEXT, Settable(checks.text, "category", null_is_default=True)]
    description: Annotated[
        str, Mark.TEXT, Mark.COVERED, Settable(checks.text, "description", null_is_default=True)
    ] = ""
    urgency: Annotated[int, Settable(checks.factor, "urgency")]
    importance: Annotated[int, Settable(checks.factor, "importance")]
    effort: Annotated[int, Settable(checks.factor, "effort")]
    dependencies: Annotated[int, Settable(checks.factor, "dependencies")]
    depends_on: Annotated[list[Key], Mark.SET, Settable(checks.item_ids, "depends_on", clearable=True)] = (
        empty(list)
    )
    status: Annotated[ItemStatus, _STATUS, Settable(checks.one_of(ITEM_STATUSES), "status")]
    hold: Annotated[Hold | None, _STATUS] = None
    resolution: Annotated[
        str | None,
        _STATUS,
        Mark.TEXT,
        Settable(_TEXT_OR_NULL, "resolution", clearable=True, always_shown=True),
    ] = None
    skip_reason: Annotated[
        str | None,
        _STATUS,
        Mark.TEXT,
        Settable(_TEXT_OR_NULL, "skip_reason", clearable=True, always_shown=True),
    ] = None
    defer_reason: Annotated[
        str | None, _STATUS, Mark.TEXT, Settable(_TEXT_OR_NULL, "defer_reason", clearable=True)
    ] = None
    deferred_until: Annotated[
        str | None, _STATUS, Settable(_TIME_OR_NULL, "deferred_until", clearable=True)
    ] = None
    blocker: Annotated[
        dict[str, Any] | None,
        _STATUS,
        Mark.TEXT,
        Settable(checks.optional(checks.blocker), "blocker", clearable=True, always_shown=True),
    ] = None
    blocked_at: Annotated[
        str | None,
        _STATUS,
        Settable(_TIME_OR_NULL, "blocked_at", clearable=True, null_is_default=True, always_shown=True),
    ] = None
    child_session_resolution: Annotated[
        str | None, _STATUS, Mark.TEXT, Settable(_TEXT_OR_NULL, "child_session_resolution")
    ] = None
    closed_at: Annotated[str | None, _STATUS] = None
    private: Annotated[bool, Settable(checks.boolean)] = False
    approval: Annotated[Approval | None, _APPROVAL] = None
    tags: Annotated[list[str], Mark.TEXT, Mark.SET, Settable(checks.tags, clearable=True)] = empty(list)
    comments: Annotated[list[Comment], Mark.APPEND_ONLY] = empty(list)
    finding: Annotated[Finding | None, FieldGroup("finding", quiet=True)] = None
    # For one that follows another program's file, a hash of each field as the last import found it there.
    source_hashes: Annotated[dict[str, str], FieldGroup("source_hashes", quiet=True)] = empty(dict)
    extra: Annotated[dict[str, Any], Mark.TEXT, Mark.COVERED] = empty(dict)

    @property
    def label(self) -> str:
        return f"Item {one_line(str(self.id))}"

    def references(self) -> list[Reference]:
        return references_of(self.extra, self.finding)

    def takes_hold(self, before: "Item | None") -> bool:
        return before is not None and self.hold not in (None, before.hold)

    def stamps(self) -> list[Stamp]:
        if (given := self.approval) is None:
            return []
        seal = Seal(self.key, given.digest, given.status, given.at or "", given.signature or "")
        return [seal.stamp(given.channel, given.by)]

    def copies(self) -> list[tuple[str, str]]:
        return [(earlier, self.key)] if self.finding and (earlier := self.finding.earlier_denial) else []

    @property
    def is_absent(self) -> bool:
        """Whether it is a finding that the latest scan no longer reported."""
        return self.finding is not None and self.finding.absent_since is not None

    @property
    def was_fixed(self) -> bool:
        """Closed because the work is done or the finding is gone, and not by a decision against it."""
        return self.status == "completed" or (self.status, self.skip_reason) == ("skipped", NO_LONGER_FOUND)

    @property
    def is_decided_finding(self) -> bool:
        """Whether it is a finding whose verdict was given on this item, and not carried from another session.

        Withdrawing a carried denial counts as such a verdict.
        """
        if self.finding is None or self.approval is None or self.approval.channel == CARRIED:
            return False
        return self.verdict != "unreviewed" or self.finding.earlier_denial is not None

    @property
    def score(self) -> int:
        return self.urgency + self.importance + (6 - self.effort) + self.dependencies

    @property
    def is_open(self) -> bool:
        return self.status not in CLOSED

    @property
    def awaits(self) -> str | None:
        """The ticket or the child session that blocks it."""
        blocker = self.blocker or {}
        return str(name) if (name := blocker.get("ticket_id") or blocker.get("session_file")) else None

    @property
    def verdict(self) -> Verdict:
        return self.approval.status if self.approval else "unreviewed"

    @property
    def digest(self) -> str:
        """The digest of the text that an approval covers."""
        return digest_of(values_marked(self, Mark.COVERED))

    @property
    def is_stale(self) -> bool:
        """Whether it is approved, and its text has changed since."""
        return (
            self.approval is not None and self.verdict == "approved" and self.approval.digest != self.digest
        )

    def text_key(self, name: str) -> str | None:
        """One of the caller's own keys, such as a finding's `rule` or `file`, if it holds text."""
        value = self.extra.get(name)
        return value.strip() or None if isinstance(value, str) else None

    @property
    def standing_comments(self) -> list[Comment]:
        """Oldest first, without those that were withdrawn. A withdrawal can itself be withdrawn."""
        withdrawn: set[str] = set()
        for comment in reversed(self.comments):
            if comment.withdraws and comment.id not in withdrawn:
                withdrawn.add(comment.withdraws)
        standing = (each for each in self.comments if each.id not in withdrawn and not each.withdraws)
        return sorted(standing, key=lambda comment: comment.at)

    @property
    def change_request(self) -> Comment | None:
        """The latest request for changes, until the text is revised, an agent replies or a verdict comes."""
        if not self.comments or self.verdict != "unreviewed" or self.status == "skipped":
            return None
        replies: set[tuple[str, str]] = set()
        for comment in reversed(self.standing_comments):
            if comment.requests_changes:
                is_open = comment.digest == self.digest and replies <= {(comment.by, comment.channel)}
                return comment if is_open else None
            if not is_a_persons(comment.channel):
                replies.add((comment.by, comment.channel))
        return None

    @property
    def position(self) -> tuple[int, float, str, str]:
        """Its place in a list: best score first, then numeric ids by value, then the other ids."""
        text = str(self.id)
        return -self.score, float(text) if _NUMERIC_ID.fullmatch(text) else math.inf, text, self.key
