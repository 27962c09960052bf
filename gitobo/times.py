"""Times as we store them, and as callers and other tools spell them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

_LONGEST = 80
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +"
_CLOCK = r"([0-9]{1,2}):([0-9]{2})(:[0-9]{2}(?:\.[0-9]+)?)? *([ap]m)? *(z|utc|gmt)?([+-][0-9:]{2,5})?"
_WRITTEN = rf"(?:{_WEEKDAY})?(.+?)(?:(?:,? +(?:at +)?|t){_CLOCK})?"


class AmbiguousDate(ValueError):
    """The day and the month could be either way round, as in 01/02/2027."""


def stamp(moment: datetime) -> str:
    """UTC with microseconds. These sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")


def end_of_second(committed: datetime) -> str:
    """The end of a commit's second. Git rounds times down, so whatever preceded the commit precedes this."""
    return stamp(committed + timedelta(seconds=1))


def _month(word: str) -> int:
    if word.isdigit():
        return int(word)
    names = enumerate(_MONTHS.split(), 1)
    return next((number for number, name in names if len(word) > 2 and name.startswith(word)), 0)


def _written_date(text: str) -> date:
    """A year of four digits must come first or last."""
    first, second, third = re.split(r"[-/., ]+", re.sub(r"(?<=[0-9])(st|nd|rd|th)( of)?\b", "", text))
    if len(first) == 4 and first.isdigit():
        orders = [(first, second, third)]
    else:
        # Only those who put the day first write a date with dots.
        is_dotted = "." in text and first.isdigit()
        orders = [(third, second, first), *([] if is_dotted else [(third, first, second)])]
    readings = set()
    for year, month, day in orders:
        with suppress(ValueError, OverflowError):
            readings.add(date(int(year) if len(year) == 4 else 0, _month(month), int(day)))
    if len(readings) != 1:
        raise (AmbiguousDate if readings else ValueError)(f"{text} is not one date")
    return readings.pop()


def iso_spelling(text: str) -> str:
    """A date or time in ISO 8601, from any spelling that can be read in only one way. Raises ValueError."""
    text = text.strip()
    try:
        datetime.fromisoformat(text)
    except ValueError:
        return _from_written(text)
    return text


def _from_written(text: str) -> str:
    if len(text) > _LONGEST or not (found := re.fullmatch(_WRITTEN, " ".join(text.lower().split()))):
        raise ValueError(f"{text} is not a date")
    day, hour, minute, seconds, half, utc, offset = found.groups("")
    if not hour:
        return _written_date(day).isoformat()
    if half and not 0 < int(hour) <= 12:
        raise ValueError(f"{text} has no such hour")
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    zone = offset or ("Z" if utc else "")
    return datetime.fromisoformat(f"{_written_date(day)}T{hours:02}:{minute}{seconds}{zone}").isoformat()


def parse_time(text: str) -> datetime:
    """A date or time as `iso_spelling` takes it, in UTC. Without an offset it is local. Raises ValueError."""
    try:
        return datetime.fromisoformat(iso_spelling(text)).astimezone(UTC)
    except (OverflowError, OSError) as error:
        raise ValueError(f"{text} is out of range") from error


def sortable(text: str | None) -> str:
    """A stored time as a sort key. Imported times stay as written, so they may be anything."""
    try:
        return stamp(parse_time(text or ""))
    except ValueError:
        return ""


def local_minute(stored: str | None) -> str:
    """A stored time in this machine's zone, to the minute. One that cannot be read is shown as written."""
    try:
        return f"{parse_time(stored or '').astimezone():%Y-%m-%d %H:%M}"
    except (ValueError, OverflowError, OSError):
        return stored or ""


def now() -> str:
    return stamp(datetime.now(UTC))
