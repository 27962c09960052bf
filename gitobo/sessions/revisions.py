"""The word diff between an item's text now and its text at the last verdict or request for changes."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gitobo.sessions import queries
from gitobo.sessions.approved_text import covered
from gitobo.sessions.models import Item
from gitobo.store import Snapshot

_WORD = re.compile(r"\s+|\w+|[^\w\s]")
# Comparing takes quadratic time. A longer stretch is shown as replaced whole.
_MOST_COMPARED = 2000
_CONTEXT_CHARS = 60
# As `git diff --word-diff` marks them.
_MARKS = {"same": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}


class Piece(NamedTuple):
    change: Literal["same", "removed", "added"]
    text: str


class TextRevision(NamedTuple):
    """The changes to an item's text since the time `since`, when it was last judged.

    `fields` holds a word diff for each field that differs, by the field's label.
    """

    since: str
    fields: dict[str, list[Piece]]

    def marked(self) -> dict[str, str]:
        return {
            label: "".join(_MARKS[piece.change].format(piece.text) for piece in pieces)
            for label, pieces in self.fields.items()
        }


def _shared_start(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((number for number, (a, b) in pairs if a != b), min(len(old), len(new)))


def _same(words: list[str]) -> Piece:
    text = "".join(words)
    is_long = len(text) > 3 * _CONTEXT_CHARS
    return Piece("same", f"{text[:_CONTEXT_CHARS]} … {text[-_CONTEXT_CHARS:]}" if is_long else text)


def _pieces(old: list[str], new: list[str]) -> Iterator[Piece]:
    from difflib import SequenceMatcher  # most commands compare nothing

    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    before, after = old[start : len(old) - end], new[start : len(new) - end]
    yield _same(old[:start])
    steps = [("replace", 0, len(before), 0, len(after))]
    if max(len(before), len(after)) <= _MOST_COMPARED:
        steps = [*SequenceMatcher(str.isspace, before, after, autojunk=False).get_opcodes()]
    for step, old_from, old_to, new_from, new_to in steps:
        if step == "equal":
            yield _same(before[old_from:old_to])
        else:
            yield Piece("removed", "".join(before[old_from:old_to]))
            yield Piece("added", "".join(after[new_from:new_to]))
    yield _same(old[len(old) - end :])


def word_diff(old: str, new: str) -> list[Piece]:
    return [piece for piece in _pieces(_WORD.findall(old), _WORD.findall(new)) if piece.text]


def revision(view: Snapshot, item: Item) -> TextRevision | None:
    """The changes since the latest verdict or request for changes. None if the text is as it was then."""
    judged = [(each.at, each.digest) for each in item.standing_comments if each.requests_changes]
    if item.approval and item.verdict != "unreviewed":
        judged.append((item.approval.at or "", item.approval.digest))
    if not judged or max(judged)[1] == item.digest:
        return None
    since, digest = max(judged)
    earlier = next((each for each in queries.versions(view, item) if each.digest == digest), None)
    if earlier is None:  # a purge has rewritten it
        return None
    old, new = dict(covered(earlier).text), dict(covered(item).text)
    labels = [label for label in new | old if old.get(label) != new.get(label)]
    return TextRevision(since, {label: word_diff(old.get(label, ""), new.get(label, "")) for label in labels})
