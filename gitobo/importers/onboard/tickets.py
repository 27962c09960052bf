"""Turning On Board's tickets into records.

A round is a submission and its review. The index has only the latest; the others come from Markdown files.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from gitobo.board.models import IMPORTED
from gitobo.board.ticket import PRIORITIES, Ending, Review, StoredStatus, Submission, Ticket
from gitobo.ids import Key
from gitobo.importers.fields import NOBODY, AddNote, FieldReader, RawObject, texts, whole_number
from gitobo.importers.onboard.records import created, from_epoch, sort_time, take_id
from gitobo.importers.onboard.ticket_files import RoundFile, parse, parse_name
from gitobo.sessions.models import Hold
from gitobo.store import Transaction, derive_key

_STARTED = ("in_progress", "creating_report")
_SPELLINGS: dict[StoredStatus, tuple[str, ...]] = {
    "open": ("rejected",),
    "claimed": _STARTED,
    "submitted": ("reviewing", "in_review"),
    "closed": ("approved", "completed", "done"),
    "canceled": ("cancelled",),
    "terminated": (),
}
_STATUSES = {word: status for status, words in _SPELLINGS.items() for word in (status, *words)}
_LISTS = ("required_fields", "forbidden", "selector_hints", "tags", "related_files")
_REASONS = {"canceled": "cancel_reason", "terminated": "terminate_reason"}
_MOST_LOST_ROUNDS = 100
_LOST = "(The imported board counted this rejection, but no longer held its text.)"


def _word(value: object) -> str:
    """A status or priority as a plain word. On Board sometimes writes an enum, as in TicketPriority.HIGH."""
    return "_".join(str(value).rpartition(".")[2].lower().replace("-", " ").split())


def _status(value: object) -> str:
    if _word(value) not in _STATUSES:
        raise ValueError(f"one of {', '.join(_SPELLINGS)}")
    return _word(value)


def _priority(value: object) -> str:
    if _word(value) not in PRIORITIES:
        raise ValueError(f"one of {', '.join(PRIORITIES)}")
    return _word(value)


def _peek_text(fields: FieldReader, name: str) -> str:
    """A text of the index entry. It is not taken, so it stays in `extra`."""
    value = fields.extra.get(name)
    if isinstance(value, str):
        return value.strip()
    fields.take(name)
    return ""


def _parse_files(files: Mapping[str, str], fields: FieldReader) -> list[RoundFile]:
    rounds, unread = [], {}
    for path, content in files.items():
        if kind := parse_name(path)[1]:
            rounds.append(parse(path, kind, content))
            if not rounds[-1].understood:
                unread[path] = content
    if unread:
        kept = fields.keep("files", unread)
        fields.note(f"Not laid out as On Board writes it, and so kept whole in {kept}: {', '.join(unread)}.")
    return sorted(rounds, key=lambda file: (file.rank, sort_time(file.at)))


def _rounds_without_files(
    rounds: list[RoundFile], status: StoredStatus, fields: FieldReader
) -> tuple[list[RoundFile], list[RoundFile]]:
    """What the index knows of rounds that have no file: those before the files, and those after."""
    counted = 0
    with suppress(ValueError):
        counted = whole_number(fields.extra.get("rejection_count"))
    by, at, notes = (_peek_text(fields, name) for name in ("reviewed_by", "reviewed_at", "review_notes"))
    fix, submitter = _peek_text(fields, "fix_instructions"), _peek_text(fields, "submitted_by")
    rejections = [file for file in rounds if file.kind == "rejected"]
    after = []
    waiting = any(file.kind == "submit" and file.rank[0] for file in rounds)
    if status == "submitted" and not waiting:
        after.append(RoundFile("submit", "", submitter or NOBODY, _peek_text(fields, "updated_at"), ""))
    if status == "closed":
        if (by or notes) and not any(file.kind == "review" for file in rounds):
            after.append(RoundFile("review", "tickets/closed", by or NOBODY, at, notes))
    elif (by or notes) and not (rejections and (len(rejections) >= counted or rejections[-1].text == notes)):
        rejections.append(
            RoundFile("rejected", f"tickets/rejected/attempt-{counted}", by or NOBODY, at, notes, fix)
        )
        after.insert(0, rejections[-1])
    lost = range(min(counted - len(rejections), _MOST_LOST_ROUNDS))
    return [RoundFile("rejected", f"lost/{n}", NOBODY, "", _LOST) for n in lost], after


def _with_rounds(
    tx: Transaction, ticket: Ticket, rounds: list[RoundFile], marked_self_reviewed: bool
) -> Ticket:
    """Add the submissions and reviews to a ticket.

    A round's id comes from what it says, because its files move from folder to folder.
    """

    def id_of(file: RoundFile) -> str:
        texts = [tx.clean(text, ticket) for text in (file.text, file.more)]
        unsigned = [] if file.at else [file.folder]
        return derive_key(ticket.key, file.kind, file.by, file.at, *texts, *unsigned)

    submissions: dict[str, Submission] = {}
    beside: dict[str, Submission] = {}
    for file in rounds:
        if file.kind == "submit":
            cleaned = tx.clean(
                {"summary": file.text, "notes": file.more, "files_changed": file.files}, ticket
            )
            submission = Submission(id=id_of(file), by=file.by, at=file.at, place=IMPORTED, **cleaned)
            beside[file.folder.rpartition("/")[2]] = submissions[submission.id] = submission
    verdicts = {id_of(file): file for file in rounds if file.kind != "submit"}
    reviews = []
    for number, (review_id, file) in enumerate(verdicts.items(), 1):
        judged = beside.get(file.folder.rpartition("/")[2])
        # An old board may have left the submission where it was.
        if judged is None and (left := beside.get("review")) and sort_time(left.at) < sort_time(file.at):
            judged = left
        own = judged is not None and judged.by == file.by != NOBODY
        reviews.append(
            Review(
                id=review_id,
                submission=judged.id if judged else None,
                verdict="approved" if file.kind == "review" else "rejected",
                by=file.by,
                at=file.at,
                notes=file.text,
                fix_instructions=file.more,
                self_reviewed=own or (marked_self_reviewed and number == len(verdicts)),
                channel=IMPORTED,
                digest=ticket.digest(judged),
            )
        )
    return ticket.but(
        submissions=list(submissions.values()),
        reviews=reviews,
        submission=next(reversed(submissions), None),
        review=next(reversed(verdicts), None),
    )


def _repeated(ticket: Ticket) -> RawObject:
    """The keys of the index whose values the rounds hold, if they agree."""
    submission, review = ticket.latest_submission, ticket.latest_review
    fixes = [each.fix_instructions for each in ticket.reviews if each.verdict == "rejected"]
    return {
        "submitted_by": submission and submission.by,
        "reviewed_by": review and review.by,
        "review_notes": review and review.notes,
        "fix_instructions": fixes[-1] or None if fixes else None,
        "rejection_count": ticket.rejections,
    }


def _status_fields(fields: FieldReader) -> dict[str, Any]:
    """The ticket's status, and the fields that go with it."""
    given = fields.extra.get("status")
    word = fields.take("status", _status, "open")
    status, updated = _STATUSES[word], _peek_text(fields, "updated_at")
    # On Board leaves the holder's name on a ticket that it rejects.
    holder = fields.take("claimed_by") if status != "open" or not fields.extra.get("claimed_by") else None
    if status == "claimed" and not holder:
        status = "open"
        fields.note(f"It is {word} but names no holder, so it is open.")
    if word not in (status, "in_progress") or status != _STATUSES[word]:
        fields.keep("status", given)
    at = from_epoch(fields.extra.get("claimed_at")) or updated
    ended = None
    if status in _REASONS:
        by, reason = fields.take(f"{status}_by", default=NOBODY), fields.take(_REASONS[status], default="")
        ended = Ending(by=by, at=updated, reason=reason)
    return {
        "status": status,
        "hold": Hold(agent=holder, place=IMPORTED, at=at) if holder else None,
        "started": status == "claimed" and word in _STARTED,
        "ended": ended,
    }


def read_ticket(
    tx: Transaction, key: Key, entry: RawObject, files: Mapping[str, str], note: AddNote
) -> Ticket:
    """`files` are the texts of its Markdown files, by path."""
    fields = FieldReader(entry, note)
    take_id(fields, f"TK-{key}")
    ticket = Ticket(
        key=key,
        title=fields.take("title", default=f"TK-{key}"),
        description=fields.take("description", default=""),
        target_url=fields.take("target_url", default=""),
        scope=fields.take("scope", default=""),
        priority=fields.take("priority", _priority, "medium"),
        created_by=fields.take("created_by", default=NOBODY),
        created_at=created(fields),
        assigned_to=fields.take("assigned_to") or None,
        **{name: fields.take(name, texts, []) for name in _LISTS},
        **_status_fields(fields),
    )
    # Redacted now, so that a review's digest is of the text as it is stored.
    ticket = ticket.but(**tx.clean({"title": ticket.title, "description": ticket.description}, ticket))
    rounds = _parse_files(files, fields)
    before, after = _rounds_without_files(rounds, ticket.status, fields)
    marked_self_reviewed = "SELF-REVIEWED" in _peek_text(fields, "review_permission").upper()
    ticket = _with_rounds(tx, ticket, [*before, *rounds, *after], marked_self_reviewed)
    for name, value in _repeated(ticket).items():
        if fields.extra.get(name, value) in (None, value):
            fields.extra.pop(name, None)
    return ticket.but(extra=fields.extra)
