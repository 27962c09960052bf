"""The lines of a commit message that name work: reading them, and adding them without saving an empty one.

Git aborts a commit whose message is empty or an untouched template, and a trailer added before the
editor opens would make it neither. So the editor is shown comments, and `accept` turns those that
are left into trailers afterwards. Without an editor the message is final, and `add` does it at once.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitobo.ids import Key
from gitobo.text import one_line

_OURS = re.compile(r"^Oboe-(Item|Ticket|Closes)[ \t]*:[ \t]*(\S.*?)[ \t\r]*$", re.IGNORECASE | re.MULTILINE)
_ANY_TRAILER = re.compile(r"[\w-]+: |\(cherry picked from commit ")
_CUT = " ------------------------ >8 ------------------------"
_CUT_LINES = 3
_OFFER = "gitobo will add these trailers. Delete a line to leave it out."
_KEY = re.compile("(?:tk-)?([0-9a-f]{12})")
# The longest line that commitlint allows. It counts as JavaScript does, in UTF-16 code units.
_LINE_WIDTH = 100


class Trailer(NamedTuple):
    """One of our trailers in a commit message. `kind` is item, ticket or closes."""

    kind: str
    value: str

    @property
    def key(self) -> Key:
        return Key(self.value.split()[0].lower().removeprefix("tk-"))

    @property
    def handles(self) -> list[str]:
        """What an Oboe-Closes names: one key, which a title may follow, or a list such as `#3, 4`."""
        first = self.value.split()[0]
        handles = [first] if as_key(first) else self.value.split(",")
        return [handle for each in handles if (handle := each.strip().removeprefix("#"))]


def as_key(word: str) -> Key | None:
    """The key in an item's key or a ticket's id."""
    found = _KEY.fullmatch(word.lower())
    return Key(found[1]) if found else None


def parse(message: str) -> list[Trailer]:
    """Our trailers, in any paragraph: a squash leaves those of the earlier commits in the middle."""
    return list(dict.fromkeys(Trailer(k.lower(), v) for k, v in _OURS.findall(message) if v.strip()))


def line_for(kind: str, key: Key, title: str) -> str:
    """A trailer, with as much of the title as fits."""
    start = f"Oboe-Item: {key}" if kind == "item" else f"Oboe-Ticket: TK-{key}"
    width = _LINE_WIDTH
    while len((line := one_line(f"{start} {title}", width)).encode("utf-16-le", "replace")) > 2 * _LINE_WIDTH:
        width -= 1
    return line


class MessageFile(NamedTuple):
    """A message file's lines: the author's, then git's closing comments and the diff of --verbose."""

    body: list[str]
    tail: list[str]
    comment: str

    @classmethod
    def parse(cls, text: str, comment: str) -> "MessageFile":
        lines = text.split("\n")
        cut = next((n for n, line in enumerate(lines) if line.rstrip() == comment + _CUT), len(lines))
        end = cut
        while end and (not lines[end - 1].strip() or lines[end - 1].startswith(comment)):
            end -= 1
        return cls(lines[:end], lines[end:], comment)

    @property
    def text(self) -> str:
        return "\n".join([*self.body, *self.tail])

    @property
    def words(self) -> str:
        """The text that git looks at when it decides whether the message is empty."""
        ignored = (self.comment, "Signed-off-by: ")
        return "\n".join(line.rstrip() for line in self.body if line.strip() and not line.startswith(ignored))

    @property
    def wants_trailers(self) -> bool:
        """False if the message names its work already, or will be joined to a message that does."""
        text = "\n".join(self.body)
        return not text.startswith("squash! ") and all(each.kind == "closes" for each in parse(text))

    def add(self, trailers: Sequence[str]) -> "MessageFile":
        if not trailers or not self.words:
            return self
        paragraphs = re.split(r"\n\s*\n", "\n".join(self.body).strip())
        last = [line for line in paragraphs[-1].split("\n") if not line.startswith((" ", "\t", self.comment))]
        joins = len(paragraphs) > 1 and last and all(map(_ANY_TRAILER.match, last))
        return self._replace(body=[*self.body, *([] if joins else [""]), *trailers], tail=self.tail or [""])

    def offer(self, trailers: Sequence[str]) -> "MessageFile":
        tail = self.tail
        at = next((n for n, line in enumerate(tail) if line.strip()), None)
        if at is None:
            tail, at = [*tail, ""], len(tail)
        elif tail[at].endswith(_CUT):  # with --cleanup=scissors, a comment above this line would be kept
            at += _CUT_LINES
        shown = [f"{self.comment} {line}" for line in (_OFFER, *trailers)]
        return self._replace(tail=[*tail[:at], *shown, *tail[at:]])

    def accept(self, trailers: Sequence[str], template: str) -> "MessageFile":
        """Turn the offered comments that remain into trailers.

        If the message is still `template`, add none.
        """
        shown = {f"{self.comment} {line}": line for line in (_OFFER, *trailers)}
        left = {shown.get(line.rstrip()) for line in (*self.body, *self.tail)}
        rest = "\n".join(line for line in (*self.body, *self.tail) if line.rstrip() not in shown)
        draft = MessageFile.parse(rest, self.comment)
        if draft.words == template or not draft.wants_trailers:
            return draft
        return draft.add([line for line in trailers if line in left])
