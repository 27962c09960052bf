"""Output for people. All text passes through `painted`, so stored text cannot send control codes."""

import os
import shutil
import sys
import textwrap
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, NamedTuple, TextIO

from gitobo.text import one_line, printable
from gitobo.times import local_minute

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "magenta": 35, "cyan": 36}
_WORD_STYLES = {
    word: style
    for style, words in {
        "green": "completed approved closed ok",
        "cyan": "in_progress active claimed",
        "yellow": "deferred paused stale submitted high warning note",
        "red": "blocked denied kia critical error",
        "dim": "skipped cancelled canceled terminated unreviewed handed_off low hint",
    }.items()
    for word in words.split()
}
_GAP = "  "
_NARROWEST = 12


class Styled(NamedTuple):
    text: str
    style: str


Part = str | int | Styled


def word(text: str) -> Styled:
    """A status word, in the colour that it has everywhere."""
    return Styled(text, _WORD_STYLES.get(text, ""))


def bold(text: object) -> Styled:
    return Styled(str(text), "bold")


def dim(text: object) -> Styled:
    return Styled(str(text), "dim")


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def is_attended() -> bool:
    """Whether a person seems to be at the keyboard."""
    return _is_terminal(sys.stdin) and (_is_terminal(sys.stdout) or _is_terminal(sys.stderr))


def _keyboard() -> AbstractContextManager[TextIO]:
    """Standard input may be taken by data, as in a pipeline. Raises OSError where there is no terminal."""
    if _is_terminal(sys.stdin):
        return nullcontext(sys.stdin)
    if not _is_terminal(sys.stderr):
        raise OSError("nobody would see the question")
    return open("CONIN$" if os.name == "nt" else "/dev/tty", encoding="utf-8", errors="replace")


def can_ask() -> bool:
    with suppress(OSError), _keyboard():
        return True
    return False


def confirm(question: str) -> bool:
    """No, unless a person at a terminal says yes."""
    answer = "\n"
    try:
        with suppress(OSError), _keyboard() as keyboard:
            answer = ""
            print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
            answer = keyboard.readline()
    finally:
        if not answer.endswith("\n"):
            print(file=sys.stderr)
    return answer.strip().lower() in ("y", "yes")


def width() -> int | None:
    """The terminal's width. Piped output has none, and is never cut."""
    return shutil.get_terminal_size().columns if _is_terminal(sys.stdout) else None


def _styled(part: Part) -> Styled:
    return part if isinstance(part, Styled) else Styled(str(part), "")


def painted(parts: Iterable[Part], stream: TextIO) -> str:
    colour = _is_terminal(stream) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return "".join(
        f"\x1b[{_CODES[style]}m{printable(text)}\x1b[0m" if colour and style and text else printable(text)
        for text, style in map(_styled, parts)
    )


def say(*parts: Part) -> None:
    print(painted(parts, sys.stdout))


def complain(level: str, message: str, hint: str = "") -> None:
    """An error, warning or note on standard error, as git words them."""
    for label, text in ((level, message), ("hint", hint)):
        if text:
            print(painted([word(label), ": ", text], sys.stderr), file=sys.stderr)


def paragraph(text: str, indent: int = 0) -> None:
    """Text of several lines, wrapped to the terminal."""
    for line in wrapped(text, indent):
        say(" " * indent + line if line else "")


def wrapped(text: str, indent: int) -> list[str]:
    lines, columns = printable(text).splitlines(), width()
    if columns is None:
        return lines
    room = max(columns - indent, 20)
    return [piece for line in lines for piece in textwrap.wrap(line, room, break_on_hyphens=False) or [""]]


def fields(pairs: Iterable[tuple[str, Part | None]], indent: int = 2) -> None:
    """Labels and values in two columns. Empty values are left out."""
    shown = [(one_line(label), _styled(value)) for label, value in pairs if value is not None and value != ""]
    column = indent + max((len(label) for label, _ in shown), default=0) + len(_GAP)
    for label, (text, style) in shown:
        for line in wrapped(text, column):
            say(dim(f"{' ' * indent}{label}".ljust(column)), Styled(line, style))
            label = ""


def _cells(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _cut(text: str, cells: int) -> str:
    if _cells(text) <= cells:
        return text
    from rich.cells import set_cell_size

    return set_cell_size(text, cells - 1).rstrip() + "…"


def table(headers: Sequence[str], rows: Iterable[Sequence[Any]], *, droppable: Collection[str] = ()) -> None:
    """One line a row. To fit the terminal, wide columns are cut, and then `droppable` ones are dropped."""
    lines = [[bold(header) for header in headers]]
    lines += [[Styled(one_line(text), style) for text, style in map(_styled, row)] for row in rows]
    widths = {n: max(_cells(line[n].text) for line in lines) for n in range(len(headers))}
    widths = {n: cells for n, cells in widths.items() if any(line[n].text for line in lines[1:])}
    if columns := width():
        _fit(widths, columns, [headers.index(header) for header in droppable])
    for line in lines:
        parts: list[Part] = []
        for n, cells in widths.items():
            text = _cut(line[n].text, cells)
            parts += [Styled(text, line[n].style), " " * (cells - _cells(text)) + _GAP]
        while parts and not _styled(parts[-1]).text.strip():
            parts.pop()
        say(*parts)


def _fit(widths: dict[int, int], columns: int, droppable: list[int]) -> None:
    def excess() -> int:
        return sum(widths.values()) + len(_GAP) * (len(widths) - 1) - columns

    def narrow(floor: int) -> None:
        for n in widths:
            widths[n] = min(widths[n], columns)
        while excess() > 0 and widths[widest := max(reversed(widths), key=widths.__getitem__)] > floor:
            widths[widest] -= 1

    whole = dict(widths)
    narrow(3 * _NARROWEST)
    while excess() > 0 and droppable:
        whole.pop(droppable.pop(0), None)
        widths.clear()
        widths.update(whole)
        narrow(3 * _NARROWEST)
    narrow(4)


when = local_minute


def more(reply: Mapping[str, object]) -> None:
    """The last line of a list that was cut short."""
    if (offset := reply.get("next_offset")) is not None:
        say(dim(f"{offset} of {reply['total']} so far. Go on with --offset {offset}, or see all with -n 0."))
