"""Fits sections of text into a length limit, most important first, and counts what is left out.

Lengths are those of `text.budget_length`, so a limit holds in tokens for any script.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from gitobo.text import budget_length, start_within

CHARS_A_TOKEN = 4
_SHORTEST_CUT = 40
_ELLIPSIS = "…"


def tokens_in(text: str) -> int:
    return -(-budget_length(text) // CHARS_A_TOKEN)


@dataclass
class Section:
    """A heading over either a list of `total` entries, or one `text` that may be cut.

    A section with a `share` gets that part of the budget, or `least` characters if that is more, before
    any section gets more than its own share. With a tight budget, later sections may get nothing.
    """

    title: str
    entries: Iterable[str] = ()
    total: int = 0
    most: int | None = None
    text: str = ""
    share: float = 0
    least: int = 0
    level: int = 2
    # What the closing note calls this section, if not by its title, and where it says the rest is.
    name: str = ""
    source: str = ""
    _taken: list[str] = field(default_factory=list)
    _next: str | None = None
    _shown_chars: int = 0

    def __post_init__(self) -> None:
        self._rest = islice(self.entries, self.most)

    def _with_heading(self, body: str) -> str:
        return f"{'#' * self.level} {self.title}\n{body}\n\n"

    def render(self) -> str:
        body = "\n".join(self._taken)
        if self._shown_chars:
            body = self.text[: self._shown_chars] + (_ELLIPSIS if self.left_out else "")
        return self._with_heading(body) if body else ""

    def grow(self, room: int) -> int:
        """Take up to `room` more, and return how much was taken."""
        before = budget_length(self.render())
        room -= 0 if before else budget_length(self._with_heading(""))
        if rest := self.text[self._shown_chars :]:
            if budget_length(rest) <= room:
                self._shown_chars = len(self.text)
            elif room > _SHORTEST_CUT:
                self._shown_chars += len(start_within(rest, room - budget_length(_ELLIPSIS)))
        while (entry := self._next or next(self._rest, None)) is not None:
            self._next = entry
            if (needed := budget_length(entry) + 1) > room:
                break
            room -= needed
            self._taken.append(entry)
            self._next = None
        return budget_length(self.render()) - before

    @property
    def left_out(self) -> int:
        """How much did not fit: a number of entries, or for a text a number of characters."""
        return len(self.text) - self._shown_chars if self.text else max(self.total - len(self._taken), 0)


def _note(sections: Sequence[Section]) -> str:
    cut = [each for each in sections if each.left_out]
    counts = [
        f"{each.name or each.title.partition(':')[0].lower()} {each.left_out:,}"
        + (" characters" if each.text else "")
        for each in cut
    ]
    sources = dict.fromkeys(each.source for each in cut if each.source)
    more = f"Read on with: {'; '.join(sources)}.\n" if sources else ""
    return f"Left out: {', '.join(counts)}.\n{more}" if counts else ""


def fit(head: str, sections: Sequence[Section], tail: str, chars: int) -> str:
    """A text of at most `chars`, with the sections in the order given."""
    # The note is longest before anything is taken, so this leaves room for any note.
    whole = room = chars - budget_length(f"{head}\n\n{_note(sections)}{tail}")
    for each in sections:
        if each.share:
            room -= each.grow(min(room, max(int(whole * each.share), each.least)))
    for each in sections:
        room -= each.grow(room)
    return f"{head}\n\n{''.join(each.render() for each in sections)}{_note(sections)}{tail}".rstrip()
