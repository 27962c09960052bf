"""`git oboe ticket …`: create, claim, submit and review tickets."""

import sys
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

from gitobo.board import markdown
from gitobo.cli import terminal
from gitobo.cli.board.common import Files, Tags, call_and_print, repeated, show_markdown
from gitobo.cli.declare import F, command, group
from gitobo.cli.params import Limit, Offset, Private, Sign, argument, flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.terminal import say, word
from gitobo.json_input import read_json, read_json_stream
from gitobo.tools.board import tickets as ticket_tools
from gitobo.tools.board.ticket_fields import DEFAULTS

group("ticket", "Delegate, claim, submit and review work.")

Id = Annotated[str, argument("ID")]
Reason = Annotated[list[str] | None, argument("[REASON]...")]
# The options of both `create` and `update`, by the names that the tools give them.
_FIELDS = {
    "description": Annotated[str | None, text_option("What is to be done.")],
    "target_url": Annotated[str | None, text_option("A URL or path.", "--target", metavar="WHERE")],
    "scope": Annotated[
        str | None, text_option("READ-ONLY, interactive-no-send or interactive.", metavar="WORD")
    ],
    "priority": Annotated[str | None, text_option("low, medium, high or critical.", metavar="WORD")],
    "assigned_to": Annotated[
        str | None, text_option("An agent's exact name; empty for anyone.", "--assign", metavar="NAME")
    ],
    "depends_on": Annotated[list[str] | None, repeated("A ticket to finish first", "--depends-on", "ID")],
    "required_fields": Annotated[list[str] | None, repeated("What the submission must hold", "--require")],
    "forbidden": Annotated[list[str] | None, repeated("What must not be done", "--forbid")],
    "selector_hints": Annotated[list[str] | None, repeated("Where to look", "--hint")],
    "tags": Tags,
    "related_files": Files,
}


def _with_fields(function: F) -> F:
    """Put the options of `_FIELDS` in place of `**fields` in the signature, where typer looks for them."""
    *own, _ = signature(function).parameters.values()
    shared = [
        Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option)
        for name, option in _FIELDS.items()
    ]
    function.__dict__["__signature__"] = Signature([*own, *shared])
    return function


def _table(reply: ticket_tools.TicketList) -> None:
    if not reply["tickets"]:
        say("No tickets.")
        return
    rows = []
    for each in reply["tickets"]:
        notes = markdown.ticket_facts({**each, "assigned_to": None, "claimed_by": None})[1:]
        if each["holder_absent"]:
            notes.append("holder has left")
        who = each["claimed_by"] or (each["assigned_to"] and f"for {each['assigned_to']}") or ""
        rows.append(
            [each["id"], word(each["status"]), word(each["priority"]), who, each["title"], "; ".join(notes)]
        )
    terminal.table(["ID", "Status", "Priority", "Who", "Title", "Note"], rows, droppable=["Priority", "Note"])
    terminal.more(reply)


@command("ticket list")
def list_tickets(
    run: Run,
    status: Annotated[str | None, text_option("Only tickets in this status.", metavar="WORD")] = None,
    assigned_to: Annotated[str | None, text_option("Part of the assignee's or holder's name.")] = None,
    everything: Annotated[bool, flag("Finished ones too.", "--all")] = False,
    limit: Limit = None,
    offset: Offset = 0,
) -> None:
    """List unfinished tickets: critical first, then newest."""
    filters = {"status": status, "assigned_to": assigned_to, "include_closed": everything}
    run.show(run.call(ticket_tools.list_tickets, limit=limit, offset=offset, **filters), _table)


@command("ticket show")
def show(run: Run, ticket_id: Id) -> None:
    """Show a ticket with every round of review."""
    run.show(
        run.call(ticket_tools.get_ticket, ticket_id=ticket_id),
        lambda t: show_markdown(markdown.ticket_page(t)),
    )


@command("ticket create", session=True)
@_with_fields
def create(
    run: Run,
    title: Annotated[list[str] | None, argument("[TITLE]...")] = None,
    from_item: Annotated[str | None, text_option("Hand over this session item.", metavar="ID")] = None,
    private: Private = False,
    plan: Annotated[
        Path | None, text_option("A JSON list of tickets to create; - reads standard input.", metavar="FILE")
    ] = None,
    **fields: Any,
) -> None:
    """Create a ticket, or a plan of several. A title is enough."""
    words = " ".join(title) if title else None
    fields["related_files"] = run.from_root(fields["related_files"])
    if plan is not None:
        entries = (
            read_json_stream(sys.stdin.buffer, "Standard input") if str(plan) == "-" else read_json(plan)
        )
        fields["tickets"] = [] if entries is None else entries
    elif from_item is None:
        if words is None:
            raise BadUsage(
                "A ticket needs a title, or --from-item.", 'Try `git oboe ticket create "A title"`.'
            )
        usual = {"description": words, **DEFAULTS}
        fields |= {name: value for name, value in usual.items() if not fields[name]}
    call_and_print(
        run,
        ticket_tools.create_ticket,
        title=words,
        from_item=from_item,
        session_file=run.session,
        private=private,
        **fields,
    )


@command("ticket update")
@_with_fields
def update(
    run: Run,
    ticket_id: Id,
    note: Annotated[str | None, text_option("Add a note.")] = None,
    release: Annotated[bool, flag("Give up the claim.", "--release")] = False,
    title: Annotated[str | None, text_option("A new title.")] = None,
    **fields: Any,
) -> None:
    """Add a note, release, reassign or edit. A list is replaced, and '' empties it."""
    fields["related_files"] = run.from_root(fields["related_files"])
    call_and_print(
        run,
        ticket_tools.update_ticket,
        ticket_id=ticket_id,
        release=release,
        title=title,
        note=note,
        **fields,
    )


@command("ticket claim")
def claim(
    run: Run,
    ticket_id: Annotated[str | None, argument("[ID]", "By default, the best ready ticket.")] = None,
    take_over: Annotated[bool, flag("From an absent holder.", "--take-over")] = False,
) -> None:
    """Take a ticket."""
    call_and_print(run, ticket_tools.claim_ticket, ticket_id=ticket_id, take_over=take_over)


@command("ticket submit")
def submit(
    run: Run,
    ticket_id: Id,
    summary: Annotated[list[str], argument("SUMMARY...")],
    notes: Annotated[str | None, text_option("For the reviewer.")] = None,
    files: Files = None,
    stay: Annotated[bool, flag("An agent stays on the board.", "--stay-active")] = False,
) -> None:
    """Hand in a ticket for review, with the current branch and commit."""
    said = {"summary": " ".join(summary), "notes": notes, "files_changed": run.from_root(files)}
    call_and_print(run, ticket_tools.submit_ticket, ticket_id=ticket_id, stay_active=stay, **said)


@command("ticket review")
def review(
    run: Run,
    ticket_id: Id,
    verdict: Annotated[str, argument("approve|reject")],
    notes: Annotated[list[str], argument("NOTES...")],
    fix: Annotated[str | None, text_option("How to put it right.")] = None,
    own: Annotated[bool, flag("Though you submitted it.", "--allow-self-review")] = False,
    sign: Sign = False,
) -> None:
    """Close a submitted ticket, or send it back."""
    said = {"verdict": verdict, "review_notes": " ".join(notes), "fix_instructions": fix}
    given = {"ticket_id": ticket_id, "allow_self_review": own, **said}
    if sign:
        from gitobo.cli.signing import sign_review

        run.show(
            sign_review(run, given),
            lambda reply: show_markdown(f"{reply['message']}\nYour verdict is signed."),
        )
    else:
        call_and_print(run, ticket_tools.review_ticket, **given)


@command("ticket cancel")
def cancel(run: Run, ticket_id: Id, reason: Reason = None) -> None:
    """End a ticket that is not needed."""
    call_and_print(run, ticket_tools.cancel_ticket, ticket_id=ticket_id, reason=" ".join(reason or []))


@command("ticket terminate")
def terminate(run: Run, ticket_id: Id, reason: Reason = None) -> None:
    """Stop work on a ticket for good."""
    call_and_print(run, ticket_tools.terminate_ticket, ticket_id=ticket_id, reason=" ".join(reason or []))
