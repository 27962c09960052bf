"""Importing a pull request's review comments, from `gh api repos/OWNER/NAME/pulls/NUMBER/comments`.

Each pull request becomes a session. Each thread becomes an item that is anchored to the lines that were
commented on, and its replies become the item's comments.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gitobo.board.models import IMPORTED
from gitobo.code.anchor import Anchor, Reference, spelled
from gitobo.code.anchoring import make_anchor
from gitobo.code.texts import Texts
from gitobo.errors import InvalidInput
from gitobo.ids import AgentName, CommitId, Key
from gitobo.importers.fields import (
    NOBODY,
    AddNote,
    FieldReader,
    RawObject,
    number,
    prefixed,
    prose,
    text,
    word,
)
from gitobo.importers.following import FollowedFields
from gitobo.importers.github.values import login
from gitobo.importers.own_session import free_ids, own_session
from gitobo.importers.reconcile import SourceRecord
from gitobo.sessions import checks
from gitobo.sessions.models import FACTORS, Comment, Item
from gitobo.store import Transaction, derive_key
from gitobo.text import counted, one_line

COMMAND = "gh api --paginate repos/{owner}/{repo}/pulls/NUMBER/comments"
_ADDRESS = re.compile(r"https?://([^/\s]+/[^/\s]+/[^/\s]+)/pull/([0-9]+)\S*")
_COMMIT = re.compile("[0-9a-f]{40}")
_CODE_BLOCK = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)
_TITLE_WIDTH = 100
_FOLLOWED = ("title", "description", "comments", "anchors")


class CommentedLines(NamedTuple):
    """Lines of a file in a commit."""

    reference: Reference
    commit: CommitId | None


def is_review_comment(entry: RawObject) -> bool:
    return "diff_hunk" in entry or "pull_request_url" in entry or {"path", "html_url"} <= entry.keys()


def _line(value: object) -> int:
    if type(line := number(value)) is not int or not 0 < line < 10**9:
        raise ValueError("a line number")
    return line


def _places(path: str, fields: FieldReader) -> list[CommentedLines]:
    """Where the comment was made, and then where GitHub last found those lines. It may give only one."""
    places = []
    for when in ("original_", ""):
        last, first = fields.take(f"{when}line", _line), fields.take(f"{when}start_line", _line)
        commit = fields.take(f"{when}commit_id", word, "")
        # A range that starts on a removed line has its start in the old file.
        is_range = first and last and first < last and fields.extra.get("start_side") != "LEFT"
        if last:
            reference = Reference(
                path, first if is_range else last, last if is_range else 0, is_from_root=True
            )
            places.append(CommentedLines(reference, CommitId(commit) if _COMMIT.fullmatch(commit) else None))
    return places


def _anchor(tx: Transaction, places: list[CommentedLines], hunk: str) -> Anchor:
    """From a commit that this clone has, or else from the work tree, if that shows the same last line."""
    source = places[0].reference.source
    for place in places:
        if place.commit and (anchor := make_anchor(tx, *place)).fingerprint:
            return anchor.but(source=source)
    commented = "".join(hunk.rstrip("\r\n").rpartition("\n")[2][1:].split()).encode()
    for reference, _ in places:
        anchor = make_anchor(tx, reference)
        if commented and anchor.fingerprint and (file := Texts.of(tx).get(anchor.path)):
            with suppress(ValueError):
                if file.lines[file.numbers.index(reference.end_line or reference.line)] == commented:
                    return anchor.but(source=source)
    path, line, end_line, _ = places[0].reference
    return Anchor(source=source, path=path, line=line, end_line=end_line)


def _reply(key: Key, entry: RawObject, note: AddNote) -> Comment:
    fields = FieldReader(entry, note)
    return Comment(
        id=derive_key(key, _id(entry)),
        by=AgentName(fields.take("user", login, NOBODY)),
        at=fields.take("created_at", checks.time, ""),
        channel=IMPORTED,
        digest="",
        text=fields.take("body", prose, ""),
    )


def _headline(body: str) -> str:
    """The first line that is the reviewer's own words, and neither code nor a quotation."""
    lines = (line.strip() for line in _CODE_BLOCK.sub("", body).split("\n"))
    otherwise = "Suggested change" if "```suggestion" in body else "Review comment"
    return next((line for line in lines if line and not line.startswith(">")), otherwise)


def _item(
    tx: Transaction, session: Key, key: Key, item_id: int | str, entry: RawObject, note: AddNote
) -> Item:
    fields = FieldReader(entry, note)
    path, body = fields.take("path", text, ""), fields.take("body", prose, "")
    places = _places(path, fields) if path and fields.take("subject_type", word) != "file" else []
    if places and fields.take("side", word) == "left":
        body += f"\n\nThis is about line {places[0].reference.line} of the file before the pull request."
        places = []
    reference = places[0].reference if places else Reference(path, is_from_root=True)
    anchors = [_anchor(tx, places, fields.take("diff_hunk", text, ""))] if places else []
    where = f" ({one_line(spelled(path, reference.line))})" if path else ""
    extra = {
        "file": path,
        "line": reference.line,
        "end_line": reference.end_line,
        "reviewer": fields.take("user", login, NOBODY),
        "url": fields.take("html_url", prose),
    }
    return Item(
        key=key,
        session=session,
        id=item_id,
        title=tx.redactor.one_line(_headline(body), _TITLE_WIDTH) + where,
        category="Review",
        description=body,
        status="pending",
        anchors=anchors or ([make_anchor(tx, reference)] if path else []),
        extra=fields.kept | {name: value for name, value in extra.items() if value},
        **FACTORS,
    )


def _id(entry: RawObject, name: str = "id") -> str:
    return str(number(entry.get(name)) or "").strip()


@dataclass(frozen=True)
class ReviewComments:
    path: Path
    # By the pull request's host, repository and number, and then by the comment's id.
    comments: dict[tuple[str, str], dict[str, RawObject]]
    tool: str = "GitHub review comments"

    @property
    def paths(self) -> list[Path]:
        return [self.path]

    @property
    def size(self) -> int:
        return sum(1 + len(each) for each in self.comments.values())

    def source_records(self, tx: Transaction, note: AddNote) -> Iterator[SourceRecord[Any]]:
        for (repository, pull), comments in self.comments.items():
            yield from _pull_request(tx, repository, pull, comments, note)


def _pull_request(
    tx: Transaction, repository: str, pull: str, comments: dict[str, RawObject], note: AddNote
) -> Iterator[SourceRecord[Any]]:
    name, url = f"{repository.partition('/')[2]}#{pull}", f"https://{repository}/pull/{pull}"
    threads, replies = {}, defaultdict(list)
    for comment_id, entry in comments.items():
        # GitHub's replies all name the thread's first comment. One whose thread is missing starts its own.
        first = comments.get(thread := _id(entry, "in_reply_to_id"))
        if first and not _id(first, "in_reply_to_id"):
            replies[thread].append(entry)
        else:
            threads[comment_id] = entry
    started = FieldReader(next(iter(comments.values())), lambda _: None).take("created_at", checks.time, "")
    given = own_session(tx, url, f"Review of {name}", url, started)
    yield given
    session, ids, unplaced = given.record.key, free_ids(tx, given.record), 0
    for comment_id, entry in threads.items():
        key, about = derive_key(Item.folder, session, comment_id), prefixed(note, f"comment {comment_id}")
        ours = tx.stored(Item, key)
        item = _item(tx, session, key, ours.id if ours else next(ids), entry, about)
        item = item.but(comments=[_reply(key, each, about) for each in replies[comment_id]])
        # An anchor is replaced only if it could not be made before, and can be now.
        is_anchored = bool(ours and any(anchor.fingerprint for anchor in ours.anchors))
        can_anchor = any(anchor.fingerprint for anchor in item.anchors)
        unplaced += "line" in item.extra and not (is_anchored or can_anchor)
        following = FollowedFields(_FOLLOWED, () if can_anchor and not is_anchored else ("anchors",))
        yield SourceRecord(item, f"{name} item {item.id}", following=following)
    if unplaced:
        note(
            f"{name}: this clone lacks the code of {counted(unplaced, 'comment')}, so their lines cannot be "
            f"followed. Run `git fetch origin pull/{pull}/head`, and import again."
        )


def read_review_comments(path: Path, entries: list[RawObject]) -> ReviewComments:
    comments: dict[tuple[str, str], dict[str, RawObject]] = defaultdict(dict)
    for position, entry in enumerate(entries, 1):
        address = _ADDRESS.fullmatch(str(entry.get("html_url")).strip().lower())
        if not (address and _id(entry)):
            raise InvalidInput(
                f'{path}: entry {position} lacks the "id" or the "html_url" of a review comment.',
                f"Make the file with `{COMMAND}`.",
            )
        comments[address[1], address[2]][_id(entry)] = entry
    return ReviewComments(path, dict(comments))
