"""The key `oboe`, under which a reply holds what the peers' replies do not, so as to hide no caller's key."""

from collections.abc import Mapping
from typing import Any


def warnings_of(reply: Mapping[str, Any]) -> list[str]:
    ours = reply.get("oboe")
    found = ours.get("warnings") if isinstance(ours, dict) else None
    return [str(each) for each in found] if isinstance(found, list) else []
