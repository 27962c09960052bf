"""Which records are private: those that are marked so, and those that may repeat the text of one that is.

The rule works on a record's fields as a mapping, since the hook that writes trailers does not load the store.
"""

from collections.abc import Callable, Mapping
from typing import Any

from gitobo.ids import Key

# For each folder, the fields that name the records from which privacy is inherited, and their folders.
_INHERITS_FROM = {
    "sessions": {"parent": "sessions", "parent_item": "items"},
    "items": {"session": "sessions"},
    "tickets": {"from_item": "items"},
    "memories": {"related_tickets": "tickets"},
}


def is_private(folder: str, fields: Mapping[str, Any], read: Callable[[str, Key], Mapping[str, Any]]) -> bool:
    """`read` gives the fields of a record by folder and key, and none if there is no such record."""
    seen, pending = set(), [(folder, fields)]
    while pending:
        folder, fields = pending.pop()
        if fields.get("private"):
            return True
        for name, above in _INHERITS_FROM.get(folder, {}).items():
            value = fields.get(name)
            for each in filter(None, value if isinstance(value, list) else [value]):
                if (key := Key(str(each).lower().removeprefix("tk-"))) not in seen:
                    seen.add(key)
                    pending.append((above, read(above, key)))
    return False
