"""Fits sections of text into a length limit, most important first, and counts what is left out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

CHARS_A_TOKEN = 4
_SHORTEST_CUT = 40


@dataclass
class Section:
    """A heading over `total` entries, or over one `text` that may be cut.

    Sections with a `share` of the budget get that much before any other gets more than its own.
    Where the budget is tight, they get `least` characters instead, and later ones go without.
    """

    title: str
    entries: Iterable[str] = ()
    total: int = 0
    most: int | None = None
    text: str = ""
    share: float = 0
    least: int = 0
    _taken: list[str] = field(default_factory=list)
    _next: str | None = None
    _shown_chars: int = 0

    def __post_init__(self) -> None:
        self._source = islice(self.entries, self.most)

    def render(self) -> str:
        body = "\n".join(self._taken)
        if self._shown_chars:
            body = self.text[: self._shown_chars] + ("…" if self._shown_chars < len(self.text) else "")
        return f"## {self.title}\n{body}\n\n" if body else ""

    def grow(self, room: int) -> int:
        """Take up to `room` more characters, and return how many were taken."""
        before = len(self.render())
        room -= 0 if before else len(f"## {self.title}\n\n\n")
        if self.text:
            wanted = len(self.text) - self._shown_chars
            if room > min(wanted, _SHORTEST_CUT):
                self._shown_chars += min(wanted, room - 1)
        while (entry := self._next or next(self._source, None)) is not None:
            self._next = entry
            if len(entry) + 1 > room:
                break
            room -= len(entry) + 1
            self._taken.append(entry)
            self._next = None
        return len(self.render()) - before

    @property
    def left_out(self) -> int:
        """Entries, or for a text characters."""
        return len(self.text) - self._shown_chars if self.text else max(self.total - len(self._taken), 0)


def _note(sections: Sequence[Section]) -> str:
    counts = [
        f"{each.title.partition(':')[0].lower()} {each.left_out:,}{' characters' if each.text else ''}"
        for each in sections
        if each.left_out
    ]
    return f"Left out: {', '.join(counts)}.\n" if counts else ""


def fit(head: str, sections: Sequence[Section], tail: str, chars: int) -> str:
    """At most `chars` characters, with the sections in the order given."""
    # Before anything is taken the note is at its longest, so room for that is room for any.
    whole = room = chars - len(head) - 2 - len(tail) - len(_note(sections))
    for each in sections:
        if each.share:
            room -= each.grow(min(room, max(int(whole * each.share), each.least)))
    for each in sections:
        room -= each.grow(room)
    return f"{head}\n\n{''.join(each.render() for each in sections)}{_note(sections)}{tail}".rstrip()
