"""The table of the item fields that callers can set, with each one's public name and check."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from gitobo.errors import InvalidInput
from gitobo.replies import OURS
from gitobo.sessions.checks import Settable
from gitobo.sessions.models import Approval, Item
from gitobo.store import Stored
from gitobo.text import quoted

# Replies hold these, and gitobo alone sets them.
DERIVED = (
    *("priority_score", "item_key", "held_by", "waiting_on"),
    *("approval_by", "approval_recorded_at", "approval_channel", "approval_digest", "approval_stale"),
)
# The start of the name by which a caller's own key can always be reached, even if a field has its name.
EXTRA = f"{OURS}.extra."
TAGS = f"{OURS}.tags"
# What replies hold under `oboe` besides the fields. It is ignored when an item that was read is sent back.
_ONLY_SHOWN = (
    *("location", "comments", "changes_requested", "revision", "abandoned"),
    *("absent_since", "earlier_denial"),
)


class Field(NamedTuple):
    """An attribute of an item or of its approval, and its mark."""

    attribute: str
    mark: Settable


def _settable(model: type[Stored]) -> Iterator[tuple[str, Field]]:
    for attribute, field in model.model_fields.items():
        for mark in field.metadata:
            if isinstance(mark, Settable):
                yield mark.name or f"{OURS}.{attribute}", Field(attribute, mark)


ITEM_FIELDS, APPROVAL_FIELDS = dict(_settable(Item)), dict(_settable(Approval))
FIELDS = ITEM_FIELDS | APPROVAL_FIELDS
CHECKS = {name: field.mark.check for name, field in FIELDS.items()}


def flatten_oboe_key(entry: Mapping[str, Any]) -> dict[str, Any]:
    """A caller's object, with each value under `oboe` moved to the top level as `oboe.NAME`.

    If `oboe` holds any key that gitobo does not know, all of it is kept as a value of the caller's own.
    """
    ours = entry.get(OURS)
    if not (isinstance(ours, dict) and ours and isinstance(ours.get("extra", {}), dict)):
        return dict(entry)
    ignored = ("extra", "warnings", *(_ONLY_SHOWN if "item_key" in entry else ()))
    fields = {f"{OURS}.{name}": value for name, value in ours.items() if name not in ignored}
    if not fields.keys() <= FIELDS.keys():
        return dict(entry)
    extra = {EXTRA + name: value for name, value in ours.get("extra", {}).items()}
    return {name: value for name, value in entry.items() if name != OURS} | fields | extra


def check_field(label: str, field: str, value: object) -> Any:
    try:
        return CHECKS[field](value)
    except ValueError as wanted:
        hint = "Correct it and try again; nothing was changed."
        if field == "dependencies":
            hint = "dependencies is a weight. To order items, give depends_on a list of ids."
        raise InvalidInput(f"{label}: {field} must be {wanted}, not {quoted(value)}.", hint) from None


def check_spelling(label: str, given: Mapping[str, object]) -> None:
    """Refuse a key that differs from a field's name only in spelling, such as "Title" without "title".

    It would be kept as an extra key, and silently leave the field at its default.
    """
    for name in given:
        meant = name.strip().lower()
        if meant != name and meant in CHECKS and meant not in given:
            raise InvalidInput(f"{label} has the key {quoted(name)}.", f'Spell it "{meant}".')
