"""Hides bookkeeping fields, such as digests and times, when a page shows a change or a conflict."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from gitobo.sync.conflict_views import ShownConflict

# These follow from an entry's heading, or mean nothing to a reader.
_BOOKKEEPING = {"at", "place", "digest", "signature", "id", "base", "submission", "review"}


def without_bookkeeping(fields: Iterable[str]) -> list[str]:
    """The fields that mean something to a reader, or all of them if none does."""
    names = list(fields)
    return [
        name
        for name in names
        if name.rpartition(".")[2] not in _BOOKKEEPING
        and not name.endswith("_at")
        and not (name.startswith("comments.") and not name.endswith(".text"))
    ] or names


def field_label(name: str) -> str:
    """The text of an entry in a list that only grows goes by the entry's name, as `comment`."""
    return re.sub(r"^(comment|note)s\.[0-9]+\.text$", r"\1", name)


def _flat(value: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, inner in value.items():
        flat |= _flat(inner, f"{prefix}{name}.") if isinstance(inner, dict) else {prefix + name: inner}
    return flat


def differences(conflict: ShownConflict, later: Mapping[str, Any] | None) -> dict[str, list[Any]]:
    """Each side's value and then any later one, for the fields in which they differ."""
    sides = [_flat(side["value"]) for side in conflict["sides"]] + ([] if later is None else [_flat(later)])
    names = sorted({name for side in sides for name in side}, key=lambda name: (name != "status", name))
    differing = (name for name in names if len({repr(side.get(name)) for side in sides}) > 1)
    return {name: [side.get(name) for side in sides] for name in without_bookkeeping(differing)}
