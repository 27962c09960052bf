"""Sessions and items as they are stored and indexed. Only causes are stored; see `standing` for effects."""

import hashlib
import json
import math
import re
from typing import Annotated, Any, ClassVar, Literal, get_args

from gitobo.policy import strength
from gitobo.store import Group, Kind, Mark, Record, Stored, Weight, empty
from gitobo.text import one_line
from gitobo.times import sortable

ItemStatus = Literal["pending", "in_progress", "deferred", "blocked", "completed", "skipped"]
SessionStatus = Literal["active", "paused", "completed", "cancelled"]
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
# Where oboe-mcp keeps its files, under .github: now, and before its version 0.3.
SESSION_FOLDERS = ("oboe_sessions", "obo_sessions")
SESSION_NAME = re.compile(r"session_[0-9]{8}_[0-9]{6}\.json")

_NUMERIC_ID = re.compile(r"-?[0-9]{1,200}")


def digest_of(text: dict[str, Any]) -> str:
    """Of the text that a verdict covers. Digests are stored and signed, so these bytes can never change."""
    canonical = json.dumps(text, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(canonical.encode()).hexdigest()


class Hold(Stored):
    """Who started a piece of work, where and when. It is `provisional` if the remote could not be asked."""

    agent: str | None = None
    place: str
    at: str
    provisional: bool = False


class Approval(Stored):
    """A verdict, and the stamp that only gitobo writes: `by`, `at`, `channel` and `digest`.

    `approved_at` is oboe-mcp's field. It survives a second approval and callers may edit it, so it
    is a label, and `at` is the evidence.
    """

    status: Verdict
    mode: Mode | None = None
    note: Annotated[str | None, Mark.TEXT] = None
    approved_at: str | None = None
    by: str | None = None
    at: str | None = None
    channel: str
    digest: str
    signature: str | None = None


class Finding(Stored):
    """What recognises a scanner's finding in a later scan: a `group` of look-alikes, and clues within it."""

    group: str
    clues: dict[str, str] = empty(dict)


_CANCELLATION = Group("cancellation")
_STATUS = Group("status", lambda item, base: Weight(finished=not item.is_open))
_APPROVAL = Group(
    "approval",
    lambda item, base: Weight(item.verdict, strength=strength(item.approval.channel) if item.approval else 0),
)


class Session(Record):
    folder: ClassVar[str] = "sessions"

    name: str
    title: Annotated[str, Mark.TEXT]
    description: Annotated[str, Mark.TEXT] = ""
    created_at: str
    parent: str | None = None
    parent_item: str | None = None
    returned: bool = False
    # When it was declared complete. This counts only where no item has a closing time of its own.
    closed_at: str | None = None
    cancelled: Annotated[bool, _CANCELLATION] = False
    cancelled_at: Annotated[str | None, _CANCELLATION] = None
    cancel_reason: Annotated[str | None, _CANCELLATION, Mark.TEXT] = None
    trimmed_at: str | None = None
    # An imported session's links as its file named them, because their targets may not be here.
    source_links: dict[str, Any] = empty(dict)
    extra: Annotated[dict[str, Any], Mark.TEXT] = empty(dict)

    @property
    def label(self) -> str:
        return f"Session {self.name}"

    def copies(self) -> list[tuple[str, str]]:
        return [(self.key, self.parent_item)] if self.parent_item else []


class Item(Record):
    folder: ClassVar[str] = "items"
    not_text: ClassVar[tuple[str, ...]] = ("blocker.type", "blocker.ticket_id", "blocker.session_file")

    session: str
    # This and `finding` differ only where two clones have each added the same finding.
    id: Annotated[int | str, Group("id", quiet=True)]
    title: Annotated[str, Mark.TEXT]
    category: Annotated[str, Mark.TEXT]
    description: Annotated[str, Mark.TEXT] = ""
    urgency: int
    importance: int
    effort: int
    dependencies: int
    depends_on: Annotated[list[str], Mark.SET] = empty(list)
    status: Annotated[ItemStatus, _STATUS]
    hold: Annotated[Hold | None, _STATUS] = None
    resolution: Annotated[str | None, _STATUS, Mark.TEXT] = None
    skip_reason: Annotated[str | None, _STATUS, Mark.TEXT] = None
    defer_reason: Annotated[str | None, _STATUS, Mark.TEXT] = None
    deferred_until: Annotated[str | None, _STATUS] = None
    blocker: Annotated[dict[str, Any] | None, _STATUS, Mark.TEXT] = None
    blocked_at: Annotated[str | None, _STATUS] = None
    child_session_resolution: Annotated[str | None, _STATUS, Mark.TEXT] = None
    closed_at: Annotated[str | None, _STATUS] = None
    approval: Annotated[Approval | None, _APPROVAL] = None
    finding: Annotated[Finding | None, Group("finding", quiet=True)] = None
    extra: Annotated[dict[str, Any], Mark.TEXT] = empty(dict)

    @property
    def label(self) -> str:
        return f"Item {one_line(str(self.id))}"

    def takes_hold(self, before: "Item | None") -> bool:
        return before is not None and self.hold not in (None, before.hold)

    @property
    def score(self) -> int:
        return self.urgency + self.importance + (6 - self.effort) + self.dependencies

    @property
    def is_open(self) -> bool:
        return self.status not in CLOSED

    @property
    def verdict(self) -> Verdict:
        return self.approval.status if self.approval else "unreviewed"

    @property
    def digest(self) -> str:
        """Of the text that an approval covers."""
        return digest_of({"title": self.title, "description": self.description, "extra": self.extra})

    @property
    def is_stale(self) -> bool:
        """Approved, but for other text than it has now."""
        return (
            self.approval is not None and self.verdict == "approved" and self.approval.digest != self.digest
        )

    @property
    def position(self) -> tuple[int, float, str, str]:
        """The values of ORDER: best score first, then numeric ids by value, then the other ids."""
        text = str(self.id)
        return -self.score, float(text) if _NUMERIC_ID.fullmatch(text) else math.inf, text, self.key


ORDER = "cost, number, id, key"

SESSIONS = Kind(
    Session,
    columns=("name", "created", "parent", "away", "closed", "cancelled", "trimmed"),
    row=lambda session: (
        session.name,
        sortable(session.created_at),
        session.parent,
        session.parent is not None and not session.returned and not session.trimmed_at,
        session.closed_at is not None,
        session.cancelled,
        session.trimmed_at is not None,
    ),
    schema=(
        "CREATE INDEX sessions_by_name ON sessions (name)",
        "CREATE INDEX sessions_by_parent ON sessions (parent, created)",
        "CREATE INDEX sessions_by_age ON sessions (trimmed, created, name, key)",
    ),
)

_GROUP = "session, status, category, verdict, stale"
ITEMS = Kind(
    Item,
    columns=(
        *("session", "cost", "number", "id", "status", "category", "verdict", "stale"),
        *("closed_at", "depends_on", "finding"),
    ),
    row=lambda item: (
        item.session,
        *item.position[:3],
        item.status,
        item.category,
        item.verdict,
        item.is_stale,
        item.closed_at,
        " ".join(item.depends_on) or None,
        item.finding and item.finding.group,
    ),
    schema=(
        "CREATE INDEX items_by_id ON items (session, id, key)",
        f"CREATE INDEX items_by_status ON items (session, status, {ORDER})",
        "CREATE INDEX items_with_dependencies ON items (session) WHERE depends_on IS NOT NULL",
        "CREATE INDEX items_by_finding ON items (session, finding) WHERE finding IS NOT NULL",
        # Running counts, so that a reply's progress costs the same in a session of any size.
        f"CREATE TABLE item_counts ({_GROUP}, n, PRIMARY KEY ({_GROUP})) WITHOUT ROWID",
        """CREATE TRIGGER item_added AFTER INSERT ON items BEGIN
            INSERT INTO item_counts VALUES (new.session, new.status, new.category, new.verdict, new.stale, 1)
            ON CONFLICT DO UPDATE SET n = n + 1;
        END""",
        f"""CREATE TRIGGER item_removed AFTER DELETE ON items BEGIN
            UPDATE item_counts SET n = n - 1
            WHERE ({_GROUP}) = (old.session, old.status, old.category, old.verdict, old.stale);
        END""",
    ),
)
