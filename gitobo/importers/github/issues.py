"""Importing GitHub issues as tickets, from `gh issue list --json`, `gh issue view --json` or `gh api`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitobo.board.ticket import Ending, Note, Ticket
from gitobo.errors import InvalidInput
from gitobo.ids import Key
from gitobo.importers.fields import NOBODY, AddNote, FieldReader, RawObject, objects, prefixed, prose, word
from gitobo.importers.following import FollowedFields
from gitobo.importers.github.values import login, names
from gitobo.importers.reconcile import SourceRecord
from gitobo.sessions import checks
from gitobo.store import Transaction, derive_key
from gitobo.text import counted

_COMMAND = (
    "gh issue list --state all --limit 1000 "
    "--json url,title,body,state,stateReason,labels,author,assignees,createdAt,closedAt,comments"
)
_ADDRESS = re.compile(r"https?://([^/\s]+/[^/\s]+/[^/\s]+)/(issues|pull)/([0-9]+)/?")
# The REST API's names for what `gh issue` prints.
_FROM_REST = {
    "html_url": "url",
    "user": "author",
    "state_reason": "stateReason",
    "created_at": "createdAt",
    "closed_at": "closedAt",
}
# `gh` prints only the keys that it was asked for. A field whose key is missing is left as it is.
_KEY_OF_FIELD = {
    "title": "title",
    "description": "body",
    "tags": "labels",
    "status": "state",
    "notes": "comments",
    "extra": "assignees",
}
_NOT_DONE = {"not_planned": "not planned", "duplicate": "a duplicate"}
# How many issues `gh issue list` prints unless it is given --limit.
_DEFAULT_LIMIT = 30


def is_issue(entry: RawObject) -> bool:
    return "number" in entry or bool(_ADDRESS.fullmatch(str(entry.get("url")).strip()))


def _state(value: object) -> str:
    if word(value) not in ("open", "closed"):
        raise ValueError("OPEN or CLOSED")
    return word(value)


def _status_fields(fields: FieldReader) -> dict[str, Any]:
    if fields.take("state", _state) != "closed":
        return {"status": "open"}
    if (why := _NOT_DONE.get(fields.take("stateReason", word))) is None:
        return {"status": "closed"}
    at = fields.take("closedAt", checks.time, "")
    return {"status": "canceled", "ended": Ending(by=NOBODY, at=at, reason=f"Closed on GitHub as {why}.")}


def _note(key: Key, comment: RawObject, note: AddNote) -> Note:
    fields = FieldReader(comment, note)
    by, at = fields.take("author", login, NOBODY), fields.take("createdAt", checks.time, "")
    known_as = fields.take("url", prose) or f"{by} {at}"
    return Note(id=derive_key(key, known_as), by=by, at=at, text=fields.take("body", prose, ""))


def _ticket(key: Key, name: str, entry: RawObject, note: AddNote) -> Ticket:
    fields = FieldReader(entry, note)
    notes = (_note(key, each, note) for each in fields.take("comments", objects, []))
    assignees = fields.take("assignees", names)
    ticket = Ticket(
        key=key,
        title=fields.take("title", prose) or name,
        description=fields.take("body", prose, ""),
        target_url=fields.take("url", prose),
        priority="medium",
        tags=fields.take("labels", names, []),
        created_by=fields.take("author", login, NOBODY),
        created_at=fields.take("createdAt", checks.time, ""),
        notes=list({each.id: each for each in notes}.values()),
        **_status_fields(fields),
    )
    # A login is not an agent's name, so assigning the ticket to it would keep every agent from claiming it.
    return ticket.but(extra=fields.kept | ({"assignees": assignees} if assignees else {}))


@dataclass(frozen=True)
class GitHubIssues:
    path: Path
    # By host, repository and number, as in `github.com/owner/name#12`.
    issues: dict[str, RawObject]
    pull_requests: int
    tool: str = "GitHub issues"

    @property
    def paths(self) -> list[Path]:
        return [self.path]

    @property
    def size(self) -> int:
        return len(self.issues)

    def source_records(self, tx: Transaction, note: AddNote) -> Iterator[SourceRecord[Ticket]]:
        if self.pull_requests:
            note(f"{counted(self.pull_requests, 'pull request was', 'pull requests were')} left out.")
        if len(self.issues) + self.pull_requests == _DEFAULT_LIMIT:
            note(f"gh stops at {_DEFAULT_LIMIT} issues unless it is given --limit, so there may be more.")
        for address, entry in self.issues.items():
            name, key = address.partition("/")[2], derive_key(Ticket.folder, "github", address)
            ticket = _ticket(key, name, entry, prefixed(note, name))
            not_given = [field for field, given_as in _KEY_OF_FIELD.items() if given_as not in entry]
            following = FollowedFields(list(_KEY_OF_FIELD), not_given)
            yield SourceRecord(ticket, f"{name} ({ticket.id})", following=following)


def _as_gh_issue_prints(entry: RawObject) -> RawObject:
    renamed = entry | {ours: entry[theirs] for theirs, ours in _FROM_REST.items() if theirs in entry}
    if isinstance(renamed.get("comments"), int):  # the REST API only counts them
        del renamed["comments"]
    return renamed


def read_issues(path: Path, entries: list[RawObject]) -> GitHubIssues:
    issues, pull_requests = {}, 0
    for number, entry in enumerate(map(_as_gh_issue_prints, entries), 1):
        if not (address := _ADDRESS.fullmatch(str(entry.get("url")).strip().lower())):
            raise InvalidInput(
                f'{path}: entry {number} lacks the "url" of an issue, by which a later import would know it.',
                f"Make the file with `{_COMMAND}`.",
            )
        if address[2] == "pull":
            pull_requests += 1
        else:
            issues[f"{address[1]}#{address[3]}"] = entry
    return GitHubIssues(path, issues, pull_requests)
