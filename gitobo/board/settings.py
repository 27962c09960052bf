"""The board's settings, read from On Board's AGENT_MEM_* environment variables."""

import os
from datetime import timedelta

from gitobo.errors import InvalidInput

_LARGEST = 1_000_000


def text(name: str) -> str:
    return os.environ.get(f"AGENT_MEM_{name}", "").strip()


def _number(name: str, default: int) -> float:
    given = text(name)
    try:
        number = float(given or default)
    except ValueError:
        number = -1
    if not number >= 0:
        raise InvalidInput(
            f"AGENT_MEM_{name} is '{given}'.", f"Set it to a number; the default is {default}."
        )
    return min(number, _LARGEST)


def idle_limit() -> timedelta:
    return timedelta(minutes=_number("IDLE_KIA_MIN", 30))


def hot_age() -> timedelta:
    return timedelta(hours=_number("HOT_HOURS", 24))


def most_live() -> int:
    return int(_number("MAX_HOT", 50))
