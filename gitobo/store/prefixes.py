"""Finding a record by the start of its key, as git finds a commit by the start of its id."""

import re

from gitobo.errors import Ambiguous
from gitobo.store import queries
from gitobo.store.records import R
from gitobo.store.snapshot import Snapshot
from gitobo.text import listed, quoted

# Four digits are git's minimum too. With fewer, a mistyped id would often name some record.
_PREFIX = re.compile("[0-9a-f]{4,12}")


def records_starting(view: Snapshot, model: type[R], text: str) -> list[R]:
    """The records whose key starts with this text. There are none if it is not 4 to 12 hex digits."""
    start = text.strip().lower()
    return list(view.select(model, queries.KEY_STARTS_WITH, start)) if _PREFIX.fullmatch(start) else []


def only_match(text: str, found: list[R]) -> R | None:
    """The one record that a prefix has found, if any. Raises if it has found several."""
    if len(found) > 1:
        choices = listed(f"{each.key} ({quoted(getattr(each, 'title', each.label))})" for each in found)
        raise Ambiguous(f"{len(found)} keys start with {text.strip()}.", f"Use one of: {choices}.")
    return found[0] if found else None


def find_by_prefix(view: Snapshot, model: type[R], text: str) -> R | None:
    return only_match(text, records_starting(view, model, text))
