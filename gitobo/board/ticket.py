"""A ticket as it is stored and indexed. Submissions, reviews and notes carry ids and are only added to."""

import json
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, ClassVar, Literal, get_args

from gitobo.policy import strength
from gitobo.sessions.models import Hold, digest_of
from gitobo.store import Group, Kind, Mark, Record, Stored, Weight, empty
from gitobo.times import sortable, stamp

Priority = Literal["critical", "high", "medium", "low"]
Scope = Literal["READ-ONLY", "interactive-no-send", "interactive"]
StoredStatus = Literal["open", "claimed", "submitted", "closed", "canceled", "terminated"]

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
UNFINISHED: tuple[StoredStatus, ...] = ("open", "claimed", "submitted")
_SETTLING = timedelta(minutes=2)


class Submission(Stored):
    """`base` is where the holder's HEAD stood at the claim, and `commit` where it stood at this point."""

    id: str
    by: str
    at: str
    summary: Annotated[str, Mark.TEXT] = ""
    notes: Annotated[str, Mark.TEXT] = ""
    files_changed: Annotated[list[str], Mark.TEXT] = empty(list)
    place: str = ""
    branch: str | None = None
    base: str | None = None
    commit: str | None = None
    uncommitted: int = 0


class Review(Stored):
    """A verdict on one submission. `digest` is of the text that the reviewer was shown."""

    id: str
    submission: str | None = None
    verdict: Literal["approved", "rejected"]
    by: str
    at: str
    notes: Annotated[str, Mark.TEXT] = ""
    fix_instructions: Annotated[str, Mark.TEXT] = ""
    self_reviewed: bool = False
    channel: str
    digest: str
    signature: str | None = None


class Note(Stored):
    id: str
    by: str
    at: str
    text: Annotated[str, Mark.TEXT]


class Ending(Stored):
    by: str
    at: str
    reason: Annotated[str, Mark.TEXT] = ""


def _weigh_move(ticket: "Ticket", base: "Ticket | None") -> Weight:
    review = ticket.latest_review
    if review is None or (base and base.review == review.id):
        return Weight(finished=ticket.is_finished)
    return Weight(review.verdict, ticket.is_finished, strength(review.channel))


_STATUS = Group("status", _weigh_move)


class Ticket(Record):
    folder: ClassVar[str] = "tickets"

    title: Annotated[str, Mark.TEXT]
    description: Annotated[str, Mark.TEXT] = ""
    target_url: Annotated[str, Mark.TEXT] = ""
    scope: str = ""
    priority: Priority
    required_fields: Annotated[list[str], Mark.TEXT, Mark.SET] = empty(list)
    forbidden: Annotated[list[str], Mark.TEXT, Mark.SET] = empty(list)
    selector_hints: Annotated[list[str], Mark.TEXT, Mark.SET] = empty(list)
    tags: Annotated[list[str], Mark.TEXT, Mark.SET] = empty(list)
    related_files: Annotated[list[str], Mark.TEXT, Mark.SET] = empty(list)
    depends_on: Annotated[list[str], Mark.SET] = empty(list)
    from_item: str | None = None
    created_by: str
    created_at: str
    assigned_to: str | None = None
    # What a move writes. `started` is a second claim; `submission` and `review` name the ones that count.
    status: Annotated[StoredStatus, _STATUS]
    hold: Annotated[Hold | None, _STATUS] = None
    base: Annotated[str | None, _STATUS] = None
    started: Annotated[bool, _STATUS] = False
    submission: Annotated[str | None, _STATUS] = None
    review: Annotated[str | None, _STATUS] = None
    ended: Annotated[Ending | None, _STATUS] = None
    submissions: Annotated[list[Submission], Mark.APPEND_ONLY, Mark.WORKFLOW] = empty(list)
    reviews: Annotated[list[Review], Mark.APPEND_ONLY, Mark.WORKFLOW] = empty(list)
    notes: Annotated[list[Note], Mark.APPEND_ONLY] = empty(list)
    extra: Annotated[dict[str, Any], Mark.TEXT] = empty(dict)

    @property
    def id(self) -> str:
        return f"TK-{self.key}"

    @property
    def label(self) -> str:
        return self.id

    def takes_hold(self, before: "Ticket | None") -> bool:
        return before is not None and self.status == "claimed" and self.hold != before.hold

    def copies(self) -> list[tuple[str, str]]:
        return [(self.from_item, self.key), (self.key, self.from_item)] if self.from_item else []

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def holder(self) -> str | None:
        return self.hold.agent if self.hold else None

    @property
    def moved_status(self) -> str:
        """The status by the moves that were made, whatever time has passed."""
        return "in_progress" if self.status == "claimed" and self.started else self.status

    @property
    def shown_status(self) -> str:
        settled = self.hold and sortable(self.hold.at) <= settled_before()
        return "in_progress" if self.status == "claimed" and settled else self.moved_status

    @property
    def latest_submission(self) -> Submission | None:
        return next((each for each in self.submissions if each.id == self.submission), None)

    @property
    def latest_review(self) -> Review | None:
        return next((each for each in self.reviews if each.id == self.review), None)

    @property
    def rejections(self) -> int:
        return sum(review.verdict == "rejected" for review in self.reviews)

    @property
    def self_reviewed(self) -> bool:
        return any(review.self_reviewed for review in self.reviews)

    def digest(self, submission: Submission | None) -> str:
        """Of the text that a review of this submission covers."""
        text: dict[str, object] = {"title": self.title, "description": self.description}
        if submission:
            text |= {
                name: getattr(submission, name) for name in ("summary", "notes", "files_changed", "commit")
            }
        return digest_of(text)


def settled_before() -> str:
    """A claim made up to this time has turned `in_progress`."""
    return stamp(datetime.now(UTC) - _SETTLING)


LIST_ORDER = "rank, created DESC, key"
TICKETS = Kind(
    Ticket,
    columns=(
        *("finished", "status", "rank", "created", "creator", "assignee", "holder", "claimed", "submitter"),
        *("needs", "files", "from_item"),
    ),
    row=lambda ticket: (
        ticket.is_finished,
        ticket.status,
        PRIORITIES.index(ticket.priority),
        sortable(ticket.created_at),
        ticket.created_by,
        ticket.assigned_to,
        ticket.holder,
        sortable(ticket.hold.at) if ticket.hold and not ticket.started else "",
        submission.by if (submission := ticket.latest_submission) else None,
        json.dumps(ticket.depends_on) if ticket.depends_on else None,
        "\n".join(ticket.related_files) or None,
        ticket.from_item,
    ),
    schema=(
        f"""CREATE INDEX tickets_in_order
            ON tickets (finished, {LIST_ORDER}, status, assignee, holder, creator)""",
        "CREATE INDEX tickets_by_status ON tickets (status, rank, created, key)",
        "CREATE INDEX tickets_by_item ON tickets (from_item) WHERE from_item IS NOT NULL",
        "CREATE INDEX tickets_with_needs ON tickets (finished) WHERE needs IS NOT NULL",
        "CREATE TABLE ticket_needs (need, key, PRIMARY KEY (need, key)) WITHOUT ROWID",
        """CREATE TRIGGER ticket_added AFTER INSERT ON tickets BEGIN
            INSERT OR IGNORE INTO ticket_needs SELECT value, new.key FROM json_each(new.needs);
        END""",
        """CREATE TRIGGER ticket_removed AFTER DELETE ON tickets BEGIN
            DELETE FROM ticket_needs WHERE need IN (SELECT value FROM json_each(old.needs)) AND key = old.key;
        END""",
    ),
)
