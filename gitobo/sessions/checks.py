"""Checks of the values that callers give for item fields. Each returns the value to store, or raises."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gitobo.text import comma_list, one_line
from gitobo.times import AmbiguousDate, iso_spelling, parse_time

Check = Callable[[object], Any]

_ID_LENGTH = 200
_TAG_LENGTH = 100


class Settable(NamedTuple):
    """Marks a field that callers can set and that replies show.

    `check` validates a value, and raises ValueError with a description of what it expected.

    Callers know the field as `oboe.FIELD`, under the key `oboe`, unless it has a top-level `name`. Only the
    fields of oboe-mcp and of the first release have one, since a new one could hide a caller's own key.
    """

    check: Check
    name: str = ""
    # An update to a blank word sets it to null.
    clearable: bool = False
    # For a new item, null means that it is not given.
    null_is_default: bool = False
    # A reply shows it even if it is null.
    always_shown: bool = False


def is_blank(value: object) -> bool:
    """Whether a value is None, or text that means none: empty, "none" or "null"."""
    return value is None or (isinstance(value, str) and value.strip().lower() in ("", "none", "null"))


def text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("text")
    return value


def boolean(value: object) -> bool:
    if (word := str(value).strip().lower()) not in ("true", "false"):
        raise ValueError("true or false")
    return word == "true"


def factor(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int | float) or value not in range(6):
        raise ValueError("a whole number from 0 to 5")
    return int(value)


def one_of(words: Sequence[str]) -> Check:
    def check(value: object) -> str:
        if not isinstance(value, str) or value.strip().lower() not in words:
            raise ValueError(f"one of {', '.join(words)}")
        return value.strip().lower()

    return check


def time(value: object) -> str:
    try:
        parse_time(text(value))
    except AmbiguousDate:
        raise ValueError("a date whose day and month cannot be swapped, such as 2027-03-01") from None
    except ValueError:
        raise ValueError("an ISO date or time, such as 2027-03-01") from None
    return iso_spelling(text(value))


def blocker(value: object) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    if not isinstance(value, str):
        raise ValueError('text, or an object such as {"summary": "why"}')
    return {"summary": value}


def item_id(value: object) -> int | str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if (
        isinstance(value, bool)
        or not isinstance(value, int | str)
        or not 0 < len(str(value).strip()) <= _ID_LENGTH
    ):
        raise ValueError(f"a whole number, or text of 1 to {_ID_LENGTH} characters")
    return value


def item_ids(value: object) -> list[int | str]:
    try:
        if value is None or isinstance(value, list):
            return [item_id(each) for each in value or ()]
    except ValueError:
        pass
    raise ValueError("a list of item ids")


def tags(value: object) -> list[str]:
    """Each tag once, whatever its letter case. Text is taken for tags with commas between them."""
    given = comma_list(value) if isinstance(value, str) else [] if value is None else value
    if not isinstance(given, list) or not all(
        isinstance(each, str) and 0 < len(one_line(each)) <= _TAG_LENGTH for each in given
    ):
        raise ValueError(f"a list of tags, each of 1 to {_TAG_LENGTH} characters")
    distinct: dict[str, str] = {}
    for tag in map(one_line, given):
        distinct.setdefault(tag.casefold(), tag)
    return list(distinct.values())


def optional(check: Check) -> Check:
    return lambda value: None if value is None else check(value)
