"""New items: checking a batch, numbering it, and adding it to a session."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from gitobo.code.anchoring import anchor_ahead
from gitobo.errors import InvalidInput, Refused
from gitobo.ids import Key
from gitobo.limits import check_batch
from gitobo.sessions import dependencies, queries
from gitobo.sessions.edits import set_fields
from gitobo.sessions.fields import (
    CHECKS,
    DERIVED,
    EXTRA,
    FIELDS,
    check_field,
    check_spelling,
    flatten_oboe_key,
)
from gitobo.sessions.handles import id_in_use
from gitobo.sessions.models import DEFAULT_CATEGORY, FACTORS, Finding, Item, Session, references_of
from gitobo.store import Transaction, derive_key
from gitobo.text import listed, quoted


@dataclass(frozen=True)
class ItemDraft:
    """An item that has been checked, but has no place in a session yet."""

    values: dict[str, Any]
    extra: dict[str, Any]
    finding: Finding | None = None
    # For an item that another clone may add too, what both will derive its key from.
    identity: str | None = None
    # The keys that the caller gave, and that gitobo alone may set.
    left_out: Sequence[str] = ()
    # Sets what no caller may, such as a carried denial, once the item has its key and its text.
    finish: Callable[[Transaction, Item], Item] | None = None


def draft_items(batch: Sequence[object]) -> list[ItemDraft]:
    check_batch(len(batch))
    return [_draft(entry, f"Entry {number} of items") for number, entry in enumerate(batch, 1)]


def _draft(entry: object, label: str) -> ItemDraft:
    if not isinstance(entry, dict):
        raise InvalidInput(
            f"{label} is {quoted(entry)}, not an object.", 'Give objects such as {"title": "…"}.'
        )
    if "id" in entry:
        label = f"Item {quoted(check_field(label, 'id', entry['id']))}"
    elif isinstance(entry.get("title"), str):
        label = f"{label} ({quoted(entry['title'])})"
    entry = flatten_oboe_key(entry)
    check_spelling(label, entry)
    values = {
        field: check_field(label, field, value)
        for field, value in entry.items()
        if field in CHECKS and not (value is None and FIELDS[field].mark.null_is_default)
    }
    if values.get("approval_status") != "approved":
        values.pop("approval_mode", None)
        values.pop("approved_at", None)
    own = {name: value for name, value in entry.items() if name not in CHECKS and name not in DERIVED}
    # oboe-mcp's files hold a score, and a copy of an item that was read holds any of these keys.
    left_out = [] if "item_key" in entry else [name for name in DERIVED[1:] if name in entry]
    return ItemDraft(
        values, {name.removeprefix(EXTRA): value for name, value in own.items()}, left_out=left_out
    )


def _number(tx: Transaction, session: Session, drafts: Sequence[ItemDraft]) -> list[int | str]:
    """An id for each draft: its own, or the next number that neither the session nor the batch has."""
    given: set[str] = set()
    for draft in drafts:
        if "id" in draft.values:
            text = str(draft.values["id"])
            if text in given:
                raise InvalidInput(f"Two items have the id {quoted(text)}.", "Give each its own id, or none.")
            if id_in_use(tx, session, text):
                raise Refused(
                    f"{session.name} already has an item {quoted(text)}.", "Give another id, or none."
                )
            given.add(text)
    highest = queries.highest_number(tx, session)
    free = (
        n for n in itertools.count(highest + 1) if str(n) not in given and not id_in_use(tx, session, str(n))
    )
    return [draft.values["id"] if "id" in draft.values else next(free) for draft in drafts]


def _keys(tx: Transaction, session: Session, drafts: Sequence[ItemDraft]) -> Iterator[Key]:
    """A key for each draft. Drafts with the same identity take the free keys derived from it, in order."""
    numbers: dict[str, Iterator[int]] = defaultdict(itertools.count)
    for draft in drafts:
        if draft.identity is None:
            yield tx.new_key()
        else:
            keys = (derive_key("item", session.key, draft.identity, str(n)) for n in numbers[draft.identity])
            yield next(key for key in keys if tx.stored(Item, key) is None)


def add_items(tx: Transaction, session: Session, drafts: Sequence[ItemDraft]) -> list[Item]:
    ids = _number(tx, session, drafts)
    keys = dict(zip(map(str, ids), _keys(tx, session, drafts), strict=True))
    anchor_ahead(tx, (each for draft in drafts for each in references_of(draft.extra, draft.finding)))
    added = []
    for item_id, draft in zip(ids, drafts, strict=True):
        values = {name: value for name, value in draft.values.items() if name != "id"}
        item = Item(
            key=keys[str(item_id)],
            session=session.key,
            id=item_id,
            title=values.pop("title", "") or f"Item {item_id}",
            category=values.pop("category", "") or DEFAULT_CATEGORY,
            status="pending",
            finding=draft.finding,
            extra=draft.extra,
            **FACTORS,
        )
        if "depends_on" in values:
            values["depends_on"] = dependencies.resolve(
                tx, session, item.label, values["depends_on"], keys.get
            )
        # An approval that arrives as data was shown to nobody, even when a person runs the command.
        item = set_fields(tx, item, values, channel="agent")
        added.append(tx.put(draft.finish(tx, item) if draft.finish else item))
    if left_out := sorted({name for draft in drafts for name in draft.left_out}):
        tx.warnings.append(
            f"gitobo sets {listed(left_out)} itself, so what you gave was not stored. "
            f"To keep a value of your own under such a name, put it in the item's {EXTRA.rstrip('.')}."
        )
    return added
