"""Stored text is data. These helpers make it safe to put in a line that we compose."""

import json
import re
import shlex
from bisect import bisect_right
from collections.abc import Iterable
from itertools import islice

# C0 and C1 controls but tab and newline, and the marks that reorder text on screen.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


def printable(text: str) -> str:
    return text if text.isprintable() else _CONTROLS.sub("", _ESCAPES.sub("", text))


def one_line(text: str, width: int | None = None) -> str:
    line = " ".join(printable(text).split())
    return line if width is None or len(line) <= width else line[: width - 1].rstrip() + "…"


def places_in_one_line(text: str) -> list[int]:
    """For each character of `one_line(text)`, where it stands in the text."""
    dropped = {
        n for each in (_ESCAPES, _CONTROLS) for found in each.finditer(text) for n in range(*found.span())
    }
    places: list[int] = []
    for place, character in enumerate(text):
        if place not in dropped and not (character.isspace() and (not places or text[places[-1]].isspace())):
            places.append(place)
    return places


def budget_length(text: str) -> int:
    """A length for limits that stand for a number of tokens, at four to a token.

    An ASCII character counts 1. Tokenizers work on UTF-8 and spend more on other scripts, so a Cyrillic
    letter counts 2.5, and a Chinese character 4.
    """
    extra_bytes = 0 if text.isascii() else len(text.encode(errors="replace")) - len(text)
    return len(text) + (3 * extra_bytes + 1) // 2


def start_within(text: str, length: int) -> str:
    """The longest start of the text that has at most this `budget_length`."""
    ends = range(1, min(len(text), length) + 1)
    return text[: bisect_right(ends, length, key=lambda end: budget_length(text[:end]))]


def quoted(value: object) -> str:
    """A caller's value as JSON, short enough for an error message."""
    return one_line(json.dumps(value, ensure_ascii=False), 80)


def operand(value: object) -> str:
    """A value as the last word of a command in a hint, safe from the shell and from the option parser."""
    text = str(value)
    return f"{'-- ' if text.startswith('-') else ''}{shlex.quote(text)}"


def comma_list(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Iterable[object], most: int = 10) -> str:
    rest = iter(names)
    shown = ", ".join(one_line(str(name)) for name in islice(rest, most))
    more = sum(1 for _ in rest)
    return f"{shown} and {more:,} more" if more else shown
