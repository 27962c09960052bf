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

group(
    "ticket",
    """Create, claim, submit and review tickets.

    A ticket is a piece of work for an agent. Someone creates it, an agent claims it and submits the result,
    and a reviewer closes it or sends it back.

    Examples:
        git oboe ticket create "Fix the login" --assign coder
        git oboe ticket list
    """,
)

Id = Annotated[str, argument("ID", "The ticket's id, as `git oboe ticket list` shows it.")]
Reason = Annotated[list[str] | None, argument("[REASON]...", "Why the ticket is ended.")]
# The options of both `create` and `update`, by the names that the tools give them.
_FIELDS = {
    "description": Annotated[str | None, text_option("What is to be done.")],
    "target_url": Annotated[
        str | None, text_option("The URL or path that the work is about.", "--target", metavar="WHERE")
    ],
    "scope": Annotated[
        str | None,
        text_option(
            "What the agent may do there: READ-ONLY, interactive-no-send or interactive. This is not "
            "enforced.",
            metavar="WORD",
        ),
    ],
    "priority": Annotated[str | None, text_option("One of low, medium, high and critical.", metavar="WORD")],
    "assigned_to": Annotated[
        str | None,
        text_option(
            "The exact name of the agent that is to do it, or '' for anyone.", "--assign", metavar="NAME"
        ),
    ],
    "depends_on": Annotated[
        list[str] | None,
        repeated("A ticket that must be finished before this one can be claimed", "--depends-on", "ID"),
    ],
    "required_fields": Annotated[
        list[str] | None, repeated("Something that the submission must include", "--require")
    ],
    "forbidden": Annotated[list[str] | None, repeated("Something that the agent must not do", "--forbid")],
    "selector_hints": Annotated[list[str] | None, repeated("A hint on where to look", "--hint")],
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
    status: Annotated[
        str | None,
        text_option(
            "List only tickets in this status, such as open, claimed, in_progress, submitted, closed "
            "or canceled.",
            metavar="WORD",
        ),
    ] = None,
    assigned_to: Annotated[
        str | None, text_option("List only tickets whose assignee or holder has this text in their name.")
    ] = None,
    everything: Annotated[bool, flag("Also list finished tickets.", "--all")] = False,
    limit: Limit = None,
    offset: Offset = 0,
) -> None:
    """List unfinished tickets: critical first, then newest.

    Examples:
        git oboe ticket list
        git oboe ticket list --status submitted
    """
    filters = {"status": status, "assigned_to": assigned_to, "include_closed": everything}
    run.show(run.call(ticket_tools.list_tickets, limit=limit, offset=offset, **filters), _table)


@command("ticket show")
def show(run: Run, ticket_id: Id) -> None:
    """Show a ticket with its notes, submissions and reviews.

    Example:
        git oboe ticket show TK-3f9c1a0b77de
    """
    run.show(
        run.call(ticket_tools.get_ticket, ticket_id=ticket_id),
        lambda t: show_markdown(markdown.ticket_page(t)),
    )


@command("ticket create", session=True)
@_with_fields
def create(
    run: Run,
    title: Annotated[
        list[str] | None, argument("[TITLE]...", "The ticket's title. Not needed with --from-item or --plan.")
    ] = None,
    from_item: Annotated[
        str | None,
        text_option(
            "Make the ticket from this item of a session. The item is blocked until the ticket ends.",
            metavar="ID",
        ),
    ] = None,
    private: Private = False,
    plan: Annotated[
        Path | None,
        text_option("Create every ticket in this JSON file. `-` reads standard input.", metavar="FILE"),
    ] = None,
    **fields: Any,
) -> None:
    """Create a ticket, or several from a plan.

    A title is enough. A plan is a JSON array of tickets, each with at least a title. In it, depends_on can
    name another entry by its position, counted from 1.

    Examples:
        git oboe ticket create "Fix the login" --assign coder --priority high
        git oboe ticket create --from-item 3
        git oboe ticket create --plan plan.json
    """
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
    note: Annotated[str | None, text_option("Add this note to the ticket.")] = None,
    release: Annotated[
        bool, flag("Give up the claim, so that the ticket is open again.", "--release")
    ] = False,
    title: Annotated[str | None, text_option("A new title.")] = None,
    **fields: Any,
) -> None:
    """Edit, reassign or release a ticket, or add a note.

    An option that can be repeated replaces the ticket's whole list. To empty a list, give its option once
    with ''. The list of --require cannot be empty.

    Examples:
        git oboe ticket update TK-3f9c1a0b77de --note "It fails only with SSO"
        git oboe ticket update TK-3f9c1a0b77de --priority critical --assign coder
        git oboe ticket update TK-3f9c1a0b77de --release
    """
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
    ticket_id: Annotated[str | None, argument("[ID]", "The ticket to take.")] = None,
    take_over: Annotated[
        bool,
        flag(
            "Take it from its holder. The holder must have left, unless you are a person at a "
            "terminal or have the role main, lead or reviewer.",
            "--take-over",
        ),
    ] = False,
) -> None:
    """Take a ticket to work on, and show it.

    Without an id, you get a ticket that is ready for you: first your own rejected ones, then the one with the
    highest priority.

    Examples:
        git oboe ticket claim --agent coder
        git oboe ticket claim TK-3f9c1a0b77de --take-over --agent coder
    """
    call_and_print(run, ticket_tools.claim_ticket, ticket_id=ticket_id, take_over=take_over)


@command("ticket submit")
def submit(
    run: Run,
    ticket_id: Id,
    summary: Annotated[list[str], argument("SUMMARY...", "What was done.")],
    notes: Annotated[str | None, text_option("Anything else that the reviewer should know.")] = None,
    files: Annotated[list[str] | None, repeated("A file that was changed", "--file", "PATH")] = None,
    stay: Annotated[
        bool,
        flag(
            "Keep the agent on the board. Otherwise it leaves, unless it has a ticket to review.",
            "--stay-active",
        ),
    ] = False,
) -> None:
    """Hand in a claimed ticket for review.

    Commit your work first, because the current branch and commit are recorded for the reviewer.

    Example:
        git oboe ticket submit TK-3f9c1a0b77de "The login now retries once" --agent coder
    """
    said = {"summary": " ".join(summary), "notes": notes, "files_changed": run.from_root(files)}
    call_and_print(run, ticket_tools.submit_ticket, ticket_id=ticket_id, stay_active=stay, **said)


@command("ticket review")
def review(
    run: Run,
    ticket_id: Id,
    verdict: Annotated[str, argument("approve|reject", "Your verdict.")],
    notes: Annotated[list[str], argument("NOTES...", "The reasons for it.")],
    fix: Annotated[str | None, text_option("With reject, what must be changed.")] = None,
    own: Annotated[
        bool,
        flag(
            "Review a ticket that you submitted yourself. It is marked as self-reviewed.",
            "--allow-self-review",
        ),
    ] = False,
    sign: Sign = False,
) -> None:
    """Approve a submitted ticket, or send it back.

    Approving closes the ticket, and rejecting opens it again. A ticket can be reviewed by its creator, a
    person at a terminal, or an agent with the role main, lead or reviewer.

    Examples:
        git oboe ticket review TK-3f9c1a0b77de approve "Tested with SSO"
        git oboe ticket review TK-3f9c1a0b77de reject "No test" --fix "Test the retry"
    """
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
    """End a ticket that is no longer needed.

    A canceled ticket is finished, and cannot be claimed again. Its holder may cancel it, as may anyone who
    could review it.

    Example:
        git oboe ticket cancel TK-3f9c1a0b77de "Fixed upstream"
    """
    call_and_print(run, ticket_tools.cancel_ticket, ticket_id=ticket_id, reason=" ".join(reason or []))


@command("ticket terminate")
def terminate(run: Run, ticket_id: Id, reason: Reason = None) -> None:
    """Stop the work on a ticket for good.

    This ends the ticket as `git oboe ticket cancel` does, but records it as terminated. Only someone who
    could review the ticket may do it.

    Example:
        git oboe ticket terminate TK-3f9c1a0b77de "This approach loses data"
    """
    call_and_print(run, ticket_tools.terminate_ticket, ticket_id=ticket_id, reason=" ".join(reason or []))
