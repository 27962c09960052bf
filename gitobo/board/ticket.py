"""A ticket as it is stored. Submissions, reviews and notes carry ids and are only added to."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, ClassVar, Literal, get_args

from gitobo.code.anchor import Anchored, Reference, references_in
from gitobo.ids import AgentName, CommitId, Key
from gitobo.policy import strength
from gitobo.sessions.models import Hold, digest_of
from gitobo.store import FieldGroup, Mark, Seal, Stamp, Stored, Weight, empty
from gitobo.store.marks import groups_of, values_marked
from gitobo.times import sortable, stamp

Priority = Literal["critical", "high", "medium", "low"]
Scope = Literal["READ-ONLY", "interactive-no-send", "interactive"]
StoredStatus = Literal["open", "claimed", "submitted", "closed", "canceled", "terminated"]

PRIORITIES: tuple[Priority, ...] = get_args(Priority)
UNFINISHED: tuple[StoredStatus, ...] = ("open", "claimed", "submitted")
_SETTLING = timedelta(minutes=2)


class Submission(Stored):
    """Work that was handed in for review.

    `base` is the commit that the holder had checked out at the claim, and `commit` the one at the submission.
    """

    id: str
    by: str
    at: str
    summary: Annotated[str, Mark.TEXT, Mark.COVERED] = ""
    notes: Annotated[str, Mark.TEXT, Mark.COVERED] = ""
    files_changed: Annotated[list[str], Mark.TEXT, Mark.COVERED] = empty(list)
    place: str = ""
    branch: str | None = None
    base: CommitId | None = None
    commit: Annotated[CommitId | None, Mark.COVERED] = None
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


_STATUS = FieldGroup("status", _weigh_move)


class Ticket(Anchored):
    folder: ClassVar[str] = "tickets"

    title: Annotated[str, Mark.TEXT, Mark.COVERED, Mark.WATCHED]
    description: Annotated[str, Mark.TEXT, Mark.COVERED, Mark.WATCHED] = ""
    target_url: Annotated[str, Mark.TEXT, Mark.WATCHED] = ""
    scope: Annotated[str, Mark.WATCHED] = ""
    priority: Annotated[Priority, Mark.WATCHED]
    required_fields: Annotated[list[str], Mark.TEXT, Mark.SET, Mark.WATCHED] = empty(list)
    forbidden: Annotated[list[str], Mark.TEXT, Mark.SET, Mark.WATCHED] = empty(list)
    selector_hints: Annotated[list[str], Mark.TEXT, Mark.SET] = empty(list)
    tags: Annotated[list[str], Mark.TEXT, Mark.SET] = empty(list)
    related_files: Annotated[list[str], Mark.TEXT, Mark.SET] = empty(list)
    depends_on: Annotated[list[Key], Mark.SET, Mark.WATCHED] = empty(list)
    from_item: Key | None = None
    created_by: str
    created_at: str
    assigned_to: str | None = None
    private: bool = False
    # What a move writes. `started` is a second claim; `submission` and `review` name the ones that count.
    status: Annotated[StoredStatus, _STATUS]
    hold: Annotated[Hold | None, _STATUS] = None
    base: Annotated[CommitId | None, _STATUS] = None
    started: Annotated[bool, _STATUS] = False
    submission: Annotated[str | None, _STATUS] = None
    review: Annotated[str | None, _STATUS] = None
    ended: Annotated[Ending | None, _STATUS] = None
    submissions: Annotated[list[Submission], Mark.APPEND_ONLY, Mark.WORKFLOW] = empty(list)
    reviews: Annotated[list[Review], Mark.APPEND_ONLY, Mark.WORKFLOW] = empty(list)
    notes: Annotated[list[Note], Mark.APPEND_ONLY] = empty(list)
    # For one that follows another program's file, a hash of each field as the last import found it there.
    source_hashes: Annotated[dict[str, str], FieldGroup("source_hashes", quiet=True)] = empty(dict)
    extra: Annotated[dict[str, Any], Mark.TEXT] = empty(dict)

    @property
    def id(self) -> str:
        return f"TK-{self.key}"

    @property
    def label(self) -> str:
        return self.id

    def references(self) -> list[Reference]:
        return references_in(self.related_files)

    def takes_hold(self, before: "Ticket | None") -> bool:
        return before is not None and self.status == "claimed" and self.hold != before.hold

    def stamps(self) -> list[Stamp]:
        return [
            Seal(self.key, each.digest, each.verdict, each.at, each.signature or "").stamp(
                each.channel, each.by, is_current=each.id == self.review
            )
            for each in self.reviews
        ]

    def copies(self) -> list[tuple[str, str]]:
        return [(self.from_item, self.key), (self.key, self.from_item)] if self.from_item else []

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def holder(self) -> AgentName | None:
        return self.hold.agent if self.hold else None

    @property
    def moved_status(self) -> str:
        """The status that follows from the moves alone, without the changes that come with time."""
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
    def finished_at(self) -> str | None:
        """For a closed ticket, the time of its latest approval."""
        last = self.ended or self.latest_review
        return (last.at if last else self.created_at) if self.is_finished else None

    @property
    def approved_through(self) -> str | None:
        """The channel of the approval that closed it."""
        return self.latest_review.channel if self.status == "closed" and self.latest_review else None

    @property
    def rejections(self) -> int:
        return sum(review.verdict == "rejected" for review in self.reviews)

    @property
    def self_reviewed(self) -> bool:
        return any(map(self.is_self_review, self.reviews))

    def is_work_of(self, name: str, submission: str | None = None) -> bool:
        """Whether a verdict by this name, on that submission or else on the latest, is a self-review."""
        submitters = (each.by for each in self.submissions if each.id == (submission or self.submission))
        return name in submitters or (submission is None and name == self.holder)

    def is_self_review(self, review: Review) -> bool:
        """Whether the reviewer judged their own work. An imported review has no flag that says so."""
        return review.self_reviewed or bool(
            review.submission and self.is_work_of(review.by, review.submission)
        )

    def digest(self, submission: Submission | None) -> str:
        """The digest of the text that a review of this submission covers."""
        work = values_marked(submission, Mark.COVERED) if submission else {}
        return digest_of(values_marked(self, Mark.COVERED) | work)


def settled_before() -> str:
    """The time up to which a claim is old enough for its ticket to be shown as `in_progress`."""
    return stamp(datetime.now(UTC) - _SETTLING)


STATUS_FIELDS = groups_of(Ticket)["status"].fields
