"""The tool that decides many items at once."""

from collections import Counter
from typing import Annotated, NamedTuple

from pydantic import BeforeValidator, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from gitobo.errors import InvalidInput, NotFound
from gitobo.limits import check_batch
from gitobo.search.filters import Term, Value, parse_filter
from gitobo.sessions import triage
from gitobo.sessions.handles import find_item, find_session, item_by_prefix
from gitobo.sessions.models import Item
from gitobo.sessions.triage import Action, Decision
from gitobo.store import Snapshot, Transaction
from gitobo.text import comma_list, listed, one_line, quoted
from gitobo.tools.arguments import Count, ItemId, NotBlank, Word, session_name
from gitobo.tools.context import Context
from gitobo.tools.declare import Done, done, tool
from gitobo.tools.search import InAnySession, Result, item_result

_SHOWN_ITEMS = 20
_AsList = BeforeValidator(lambda value: comma_list(str(value)) if isinstance(value, str | int) else value)
# A list will do too. The catalog offers only text with commas, which takes fewer bytes.
_AS_TEXT = WithJsonSchema({"type": "string"})
# The other actions are for the person who reviews, so the catalog that agents read leaves them out.
_AGENTS_ACTIONS = WithJsonSchema({"type": "string", "enum": ["approve", "deny", "skip", "tag", "untag"]})


class Triage(InAnySession):
    action: Annotated[Action, Word, _AGENTS_ACTIONS]
    where: str | None = None
    item_ids: Annotated[list[ItemId], _AsList, _AS_TEXT] = []
    note: Annotated[str | None, NotBlank] = None
    tags: Annotated[list[str], _AsList, _AS_TEXT] = []
    dry_run: bool = False
    fingerprint: Annotated[str | None, NotBlank] = None
    # How many of the items the reply lists. 0 is all.
    limit: SkipJsonSchema[Count] = _SHOWN_ITEMS

    @property
    def only_reads(self) -> bool:
        return self.dry_run

    @property
    def decision(self) -> Decision:
        return Decision(self.action, self.note, self.tags)


class SelectedItems(NamedTuple):
    items: list[Item]
    # How many closed items match the filter too.
    closed_left_out: int = 0


def _named_item(view: Snapshot, args: Triage, handle: int | str) -> Item:
    if args.session_file:
        return find_item(view, find_session(view, session_name(args.session_file)), handle)
    if item := item_by_prefix(view, str(handle)):
        return item
    raise NotFound(
        f"There is no item with the key {quoted(handle)}.",
        "An id needs its session: name that with -s.",
        "An id needs its session: give session_file.",
    )


def select(view: Snapshot, args: Triage) -> SelectedItems:
    """A verdict or a skip leaves closed items alone, unless the filter names the statuses that it means."""
    if (args.where or "").strip() if args.item_ids else args.where is None:
        raise InvalidInput("Give either item ids or a filter.", "Nothing was changed.")
    if args.item_ids:
        check_batch(len(args.item_ids))
        named = (_named_item(view, args, handle) for handle in args.item_ids)
        return SelectedItems(list({item.key: item for item in named}.values()))
    if not (terms := parse_filter(where := args.where or "")):
        raise InvalidInput("The filter is empty.", "To take every open item, give status:open.")
    matches, left_out = args.matches(view, where), 0
    query = matches.of_kind("item")
    if not args.decision.is_about_tags and all(term.field != "status" for term in terms):
        query = matches.of_kind("item", Term("status", (Value("open"),)))
        left_out = matches.of_kind("item", Term("status", (Value("closed"),))).count()
    keys = query.keys()
    check_batch(len(keys))
    return SelectedItems([item for key in keys if (item := view.get(Item, key))], left_out)


class Triaged(Done):
    """`items` are the first few: as they are now after a dry run, and otherwise as the decision left them."""

    dry_run: bool
    matched: int
    changed: int
    closed_left_out: int
    # Counts of the matched items, as they were before the decision.
    statuses: dict[str, int]
    approvals: dict[str, int]
    fingerprint: str
    items: list[Result]


@tool("oboe_triage")
def triage_items(context: Context, args: Triage) -> Triaged:
    """Decide item_ids (3,4) or the open items matching where, in one commit. fingerprint: a dry_run's."""
    decision = args.decision

    def run(view: Snapshot) -> Triaged:
        items, left_out = select(view, args)
        if args.fingerprint:
            triage.require_unchanged(view, items, args.fingerprint)
        shown = items
        if isinstance(view, Transaction):
            shown = decision.apply(view, items, one_line(args.where or listed(args.item_ids, 5)))
        return {
            **done("dry_run" if args.dry_run else args.action),
            "dry_run": args.dry_run,
            "matched": len(items),
            "changed": len(view.staged(Item)),
            "closed_left_out": left_out,
            "statuses": dict(Counter[str](item.status for item in items)),
            "approvals": dict(Counter[str](item.verdict for item in items)),
            "fingerprint": triage.fingerprint(view, items),
            "items": [item_result(view, item) for item in shown[: args.limit or None]],
        }

    return context.read(run) if args.dry_run else context.write(run)
