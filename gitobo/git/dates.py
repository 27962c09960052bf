"""Dates as git takes them in `git log --since`: "2 weeks ago", "last friday", "3 March 2027"."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from gitobo.git.command import Git, GitFailed
from gitobo.times import parse_time

_LONGEST = 100
_ISO_SHAPED = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:.]+)?")
_NAMES = """january february march april may june july august september october november december
    sundays mondays tuesdays wednesdays thursdays fridays saturdays"""
_WORDS = """seconds minutes hours days weeks months years second minute hour day week month year ago last
    one two three four five six seven eight nine ten yesterday noon midnight tea am pm at st nd rd th
    t z utc gmt est edt cst cdt mst mdt pst pdt wet bst cet cest eet eest jst nzst nzdt"""


def _is_known(word: str) -> bool:
    return word in _WORDS.split() or (len(word) > 2 and any(name.startswith(word) for name in _NAMES.split()))


def parse_date(text: str) -> datetime:
    """An ISO 8601 date or time, or any other that git reads, in UTC. Raises ValueError.

    Git passes over what it does not know, and so takes "3 dayz ago" for the third of this month. Here an
    unknown word is an error, and so is an ISO date that does not exist.
    """
    with suppress(ValueError):
        return parse_time(text)
    spelling = text.strip().lower()
    if spelling == "now":
        return datetime.now(UTC)
    if spelling == "today":
        return parse_time(f"{datetime.now():%Y-%m-%d}")
    is_plain = len(spelling) <= _LONGEST and spelling.isascii() and spelling.isprintable()
    if is_plain and all(map(_is_known, re.findall("[a-z]+", spelling))) and not _ISO_SHAPED.fullmatch(text):
        # `rev-parse --since` answers "now" for what it cannot read. Reading a setting fails instead.
        asking = ("-c", f"oboe.date={spelling}", "config", "--type=expiry-date", "oboe.date")
        with suppress(GitFailed, OverflowError, OSError):
            return datetime.fromtimestamp(int(Git(Path(os.sep)).run(*asking)), UTC)
    raise ValueError(f"{text} is not a date")
