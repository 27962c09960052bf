"""Applies a caller's changes to an item. `guards` then decides whether the result is allowed."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gitobo.errors import InvalidInput, Refused
from gitobo.ids import Key
from gitobo.limits import check_batch
from gitobo.policy import is_a_persons
from gitobo.sessions import dependencies, holds
from gitobo.sessions.approvals import decide
from gitobo.sessions.checks import is_blank
from gitobo.sessions.fields import CHECKS, DERIVED, EXTRA, FIELDS, ITEM_FIELDS, check_field, flatten_oboe_key
from gitobo.sessions.handles import find_item
from gitobo.sessions.models import CLOSED, FACTORS, Approval, Item, ItemStatus, Session
from gitobo.sessions.views import item_fields
from gitobo.store import Transaction
from gitobo.text import listed, quoted


def move(tx: Transaction, item: Item, status: ItemStatus) -> Item:
    """The item in a new status, with its hold, blocker, reasons and times set to match."""
    hold = holds.take(tx, item.hold) if status == "in_progress" else None
    if status == item.status:
        return item.but(hold=hold)
    if not item.is_open:
        item = item.but(resolution=None, skip_reason=None)
    return item.but(
        status=status,
        hold=hold,
        blocker=item.blocker if status == "blocked" else None,
        blocked_at=tx.now() if status == "blocked" else None,
        closed_at=tx.now() if status in CLOSED else None,
    )


def _with_approval(tx: Transaction, item: Item, values: Mapping[str, Any], channel: str) -> Item:
    """The item with the approval fields among `values` applied.

    A note belongs to its verdict. It stays if the same verdict is given again, and is dropped otherwise.
    """
    earlier = item.approval
    if "approval_status" in values or values.get("approval_mode"):
        verdict = values.get("approval_status", "approved")
        kept = earlier if earlier and earlier.status in (verdict, "unreviewed") else None
        note = values.get("approval_note", kept and kept.note)
        mode = values.get("approval_mode", earlier.mode if earlier and verdict == "approved" else None)
        return decide(tx, item, verdict, mode, note, channel)
    note = values.get("approval_note", earlier and earlier.note)
    if earlier:
        return item.but(approval=earlier.but(note=note, mode=values.get("approval_mode", earlier.mode)))
    return item if note is None else decide(tx, item, "unreviewed", None, note, channel)


def _after_denial(tx: Transaction, item: Item, denial: Approval, values: Mapping[str, Any]) -> Item:
    """Update the status and the skip reason of an item whose denial has been changed.

    A denial usually skips its item and gives its note as the reason. Neither should outlive the denial.
    """
    if item.status != "skipped" or item.approval is None:
        return item
    # oboe-mcp leaves the status alone, and programs rely on that. So only a person's approval reopens it.
    if item.verdict == "approved" and is_a_persons(item.approval.channel) and "status" not in values:
        return move(tx, item, "pending")
    if denial.note and item.skip_reason == denial.note and "skip_reason" not in values:
        return item.but(skip_reason=(item.approval.note or denial.note) if item.verdict == "denied" else None)
    return item


def set_fields(tx: Transaction, item: Item, values: Mapping[str, Any], channel: str = "") -> Item:
    """Apply values that have been checked.

    The status is set first, since that clears other fields. The approval is set last, to cover them all.
    """
    denial = item.approval if item.verdict == "denied" else None
    if "status" in values:
        item = move(tx, item, values["status"])
    own = {field.attribute: values[name] for name, field in ITEM_FIELDS.items() if name in values}
    item = _with_approval(tx, item.but(**own, extra=values.get("extra", item.extra)), values, channel)
    if denial:
        item = _after_denial(tx, item, denial, values)
    if item.approval and item.verdict == "approved" and "approved_at" in values:
        item = item.but(approval=item.approval.but(approved_at=values["approved_at"]))
    elif values.get("approved_at"):
        raise Refused(f"{item.label}: approved_at goes only with an approved item.", "Approve it first.")
    return item


def _checked(item: Item, changes: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for field, value in changes.items():
        if field == "priority_score":
            raise Refused(f"{item.label}: priority_score is worked out.", f"Update one of {listed(FACTORS)}.")
        if field == "id" or field in DERIVED:
            raise Refused(f"{item.label}: {field} cannot be changed.", "Leave it out.")
        if field in CHECKS:
            values[field] = check_field(item.label, field, value)
        elif (key := field if field in item.extra else field.removeprefix(EXTRA)) in item.extra:
            values["extra"] = {**values.get("extra", item.extra), key: value}
        else:
            known = [name for name in [*CHECKS, *item.extra] if name != "id"]
            raise InvalidInput(
                f"{item.label} has no field {quoted(field)}.", f"Its fields are {listed(known, 40)}."
            )
    return values


def edit(
    tx: Transaction, session: Session, item: Item, changes: Mapping[str, Any], channel: str = ""
) -> Item:
    """Check these changes, named as replies name the fields, and put the item."""
    values = _checked(item, changes)
    if "depends_on" in values:
        values["depends_on"] = dependencies.resolve(tx, session, item.label, values["depends_on"])
    return tx.put(set_fields(tx, item, values, channel))


def cleared(changes: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: None if name in FIELDS and FIELDS[name].mark.clearable and is_blank(value) else value
        for name, value in changes.items()
    }


def _without_echo(tx: Transaction, item: Item, entry: Mapping[str, Any]) -> Mapping[str, Any]:
    """Drop the unchanged values from an item that a caller has read, edited and sent back whole.

    Its old verdict must not count as a new one, or editing approved text would approve the edit.
    """
    if entry.keys().isdisjoint(DERIVED):
        return entry
    shown = item_fields(tx, item)
    echoed = {
        name for name in (*CHECKS, "priority_score") if name in shown and entry.get(name) == shown[name]
    }
    ignored = echoed | set(DERIVED) - {"priority_score"}
    return {name: value for name, value in entry.items() if name not in ignored}


class EditedItems(NamedTuple):
    """The items of a batch as it left them, and those among them to which it gave a verdict."""

    items: list[Item]
    judged: list[Item]


def edit_many(tx: Transaction, session: Session, batch: Sequence[object]) -> EditedItems:
    """Apply entries of an `id` and new values, in order."""
    check_batch(len(batch))
    edited: dict[Key, Item] = {}
    judged: set[Key] = set()
    for number, entry in enumerate(batch, 1):
        label = f"Entry {number} of items"
        if not isinstance(entry, dict) or not entry.keys() & {"id", "item_id"}:
            raise InvalidInput(f"{label} has no id.", 'Give objects such as {"id": 3, "status": "skipped"}.')
        given = flatten_oboe_key(entry)
        handle = given.pop("id" if "id" in given else "item_id")
        item = find_item(tx, session, check_field(label, "id", handle))
        changes = cleared(_without_echo(tx, item, given))
        # A verdict that arrives as data was shown to nobody, unless a person has since confirmed it.
        edited[item.key] = edit(
            tx, session, item, changes, "" if item.key in tx.caller.confirmed else "agent"
        )
        if changes.get("approval_status") or changes.get("approval_mode"):
            judged.add(item.key)
    for key, digest in tx.caller.confirmed.items():
        if key not in edited or (approval := edited[key].approval) is None or approval.digest != digest:
            raise Refused(
                "An item changed while it was being read, so nothing was recorded.", "Run this again."
            )
    return EditedItems(list(edited.values()), [item for key, item in edited.items() if key in judged])
