"""Reading the fields of another program's JSON objects, without losing any value.

Imported records are history, so a bad value does not stop an import. A value that our field cannot hold moves
to `extra` as `imported_FIELD`, and the field takes its default.
Each check here returns the value to store, or raises ValueError with a description of what it wanted.
"""

import re
from collections.abc import Callable
from typing import Any

from gitobo.text import quoted

# A JSON object in another program's format, whose keys and values have not been checked.
RawObject = dict[str, Any]
# Adds a note for the user to the import's report.
AddNote = Callable[[str], None]

_DIGITS = re.compile(r" *-?[0-9]{1,18} *")
_LARGEST = 10**9  # the index holds sums of these in 64 bits


NOBODY = "unknown"


def prefixed(note: AddNote, name: str) -> AddNote:
    """A `note` function that puts one record's name before each note."""
    return lambda text: note(f"{name}: {text}")


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("text")
    return value


def texts(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise ValueError("a list of text")
    return value


def objects(value: object) -> list[RawObject]:
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise ValueError("a list of objects")
    return value


def prose(value: object) -> str:
    """Text that was typed in a browser, which sends CRLF."""
    return text(value).replace("\r\n", "\n").strip()


def word(value: object) -> str:
    """A status or a type, in lower case and with underscores."""
    return "_".join(text(value).lower().replace("-", " ").split())


def flag(value: object) -> bool:
    if (spelling := str(value).strip().lower()) not in ("true", "false", "1", "0"):
        raise ValueError("true or false")
    return spelling in ("true", "1")


def number(value: object) -> object:
    """A whole number as an int, however it was written. Anything else is left as it is."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return int(value) if isinstance(value, str) and _DIGITS.fullmatch(value) else value


def whole_number(value: object) -> int:
    value = number(value)
    if isinstance(value, bool) or not isinstance(value, int | float) or value % 1:
        raise ValueError("a whole number")
    if abs(value) > _LARGEST:
        raise ValueError(f"at most {_LARGEST:,}")
    return int(value)


class FieldReader:
    """Reads a JSON object field by field. The fields that were never read become the record's `extra`."""

    def __init__(self, given: RawObject, note: AddNote) -> None:
        self.extra, self.note = dict(given), note
        # The part of `extra` that `keep` has put there.
        self.kept: RawObject = {}
        self._misspelt = {meant: key for key in given if (meant := key.strip().lower()) != key}

    def take(self, name: str, check: Callable[[Any], Any] = text, default: Any = None) -> Any:
        if (value := self.extra.pop(name, None)) is None:
            if meant := self._misspelt.get(name):
                self.note(f"{quoted(meant)} is not spelt {quoted(name)}, so it is kept as an extra key.")
            return default
        try:
            return check(value)
        except ValueError as wanted:
            self.note(
                f"{name} should be {wanted}, not {quoted(value)}. It is kept as {self.keep(name, value)}."
            )
            return default

    def keep(self, name: str, value: object) -> str:
        """Keep the source's value of a field in `extra`, under a key that is free. Returns that key."""
        kept = f"imported_{name}"
        while kept in self.extra:
            kept = f"imported_{kept}"
        self.extra[kept] = self.kept[kept] = value
        return kept
