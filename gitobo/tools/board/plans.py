"""Reads the `tickets` argument of memory_create_ticket, and creates that plan."""

from typing import Any

from gitobo.board import markdown, plans, views
from gitobo.board.rights import member
from gitobo.errors import InvalidInput
from gitobo.store import Transaction
from gitobo.text import counted, listed, quoted
from gitobo.tools.board.common import ByMember, Required, TextReply
from gitobo.tools.board.ticket_fields import DEFAULTS, Create, TicketFields


class PlanEntry(TicketFields):
    id: Required | None = None


class PlanCreated(TextReply):
    tickets: list[views.TicketRow]


def _planned(entry: object, number: int, shared: dict[str, Any]) -> plans.PlannedTicket:
    label = f"Ticket {number} of the plan"
    if not isinstance(entry, dict):
        raise InvalidInput(f"{label} is {quoted(entry)}, not an object.", 'Give {"title": "…"}.')
    try:
        given, unknown = PlanEntry.read("A ticket", entry)
    except InvalidInput as error:
        raise InvalidInput(f"{label}: {error.message}", error.hint, error.tool_hint) from error
    if unknown:
        known = [name for name in PlanEntry.model_fields if name not in ByMember.model_fields]
        raise InvalidInput(f"{label} has no field {quoted(unknown[0])}.", f"Use {listed(known, 20)}.")
    if given.title is None:
        raise InvalidInput(f"{label} has no title.", "Give each ticket one.")
    fields = {"description": given.title, **DEFAULTS, **shared, **given.given()}
    fields["depends_on"] = [*shared.get("depends_on", []), *(given.depends_on or [])]
    return plans.PlannedTicket(given.id or str(number), fields)


def create_plan(tx: Transaction, args: Create) -> PlanCreated:
    """The fields beside `tickets` apply to each ticket that does not give its own."""
    entries = args.tickets
    if args.title or args.from_item is not None:
        raise InvalidInput("A plan takes no title or from_item of its own.", "Give each ticket its title.")
    if not isinstance(entries, list) or not entries:
        raise InvalidInput(
            f"A plan must be a list of tickets, not {quoted(entries)}.",
            'Give [{"title": "First"}, {"title": "Second", "depends_on": [1]}].',
        )
    if len(entries) > plans.MOST_TICKETS:
        raise InvalidInput(
            f"The plan has {len(entries):,} tickets; the limit is {plans.MOST_TICKETS:,}.", "Split it."
        )
    shared = args.with_defaults()
    plan = [_planned(entry, number, shared) for number, entry in enumerate(entries, 1)]
    created = plans.create(tx, member(tx), plan)
    count = counted(len(created), "ticket")
    tx.describe("tickets.create", f"plan: {count} created ({created[0].title})")
    rows = [views.ticket_row(tx, each, brief=True) for each in created]
    return {"tickets": rows, "message": "\n".join([f"Created {count}:", *map(markdown.ticket_line, rows)])}
