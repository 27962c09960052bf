"""Commands on the items of a session."""

import shlex
import sys
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.items.display import item_page, item_table, plain
from gitobo.cli.params import Limit, Offset, Private, Where, argument, flag, text_option
from gitobo.cli.run import BadUsage, Run, show_warnings
from gitobo.cli.sessions.options import (
    given_items,
    one_of,
    only_session,
    session_of,
    session_with,
)
from gitobo.cli.terminal import Part, bold, dim, say, word
from gitobo.json_input import read_json
from gitobo.replies import R, own_values, warnings_of
from gitobo.sessions.fields import CHECKS, TAGS
from gitobo.sessions.models import ITEM_STATUSES
from gitobo.text import comma_list, counted, listed, one_line, operand, quoted
from gitobo.tools import Context
from gitobo.tools import items as item_tools

Id = Annotated[str, argument("ID", "The item's id, as `git oboe list` shows it, or its key.")]
Reason = Annotated[list[str] | None, argument("[REASON]...", "Why the item can wait.")]
TakeOver = Annotated[bool, flag("Go ahead even if another agent or worktree holds an item.", "--take-over")]


def _factor(help_text: str) -> Any:
    return text_option(help_text, metavar="0-5")


def _words(words: list[str] | None) -> str | None:
    return " ".join(words) if words else None


def _done(progress: item_tools.Progress) -> str:
    return f"{progress['completed']:,} of {progress['total']:,} done"


def _outcome(run: Run, reply: item_tools.Marked | item_tools.FieldUpdated, outcome: str, *rest: Part) -> None:
    run.show_line(reply, f"Item {one_line(str(reply['item_id']))}: ", word(outcome), *rest, ".")


def _show_item(run: Run, item: R, render: Callable[[R], object]) -> None:
    """Like `Run.show`, which would take an item's extra key for a notice if it had a notice's name."""
    if run.as_json:
        run.show(item, render)
    else:
        render(item)
        show_warnings(warnings_of(item))


def _code(run: Run, typed: str) -> dict[str, object]:
    from gitobo.tools.internal.paths import item_keys

    return item_keys((run.from_root([typed]) or [typed])[0])


@command("add", session=True)
def add(
    run: Run,
    title: Annotated[list[str], argument("TITLE...", "The item's title.")],
    description: Annotated[str | None, text_option("What is wrong, or what is to be done.")] = None,
    category: Annotated[
        str | None, text_option("A label of your choice, such as Security. By default, General.")
    ] = None,
    file: Annotated[
        str | None, text_option("The code that the item is about.", metavar="PATH[:LINE[-LINE]]")
    ] = None,
    urgency: Annotated[int | None, _factor("How soon it must be done. By default, 3.")] = None,
    importance: Annotated[int | None, _factor("How much it matters. By default, 3.")] = None,
    effort: Annotated[int | None, _factor("How much work it is. By default, 3.")] = None,
    dependencies: Annotated[int | None, _factor("How much other work depends on it. By default, 1.")] = None,
    depends_on: Annotated[
        str | None, text_option("Items that must be closed before `next` offers this one.", metavar="ID,ID")
    ] = None,
    item_id: Annotated[
        str | None, text_option("The new item's id. By default, the next number.", "--id", metavar="ID")
    ] = None,
    tags: Annotated[
        list[str] | None, text_option("Add this tag. Can be repeated.", "--tag", metavar="TAG")
    ] = None,
    private: Private = False,
) -> None:
    """Add one item to a session.

    If no session is under way, this starts one. Items are ordered by their score, which is urgency +
    importance + (6 - effort) + dependencies.

    Examples:
        git oboe add "Search builds SQL from user input" --urgency 5 --file src/app.py:42
        git oboe add "Test hostile search text" --depends-on 1 --tag security
    """
    from gitobo.tools import sessions as session_tools  # no other command here needs it

    given: dict[str, object] = {
        "id": item_id,
        "title": _words(title),
        "description": description,
        "category": category,
    }
    given |= _code(run, file) if file else {}
    factors = {"urgency": urgency, "importance": importance, "effort": effort, "dependencies": dependencies}
    needs = {"depends_on": comma_list(depends_on) if depends_on else None, "oboe.private": private or None}
    item = {
        name: value for name, value in (given | factors | needs | {TAGS: tags}).items() if value is not None
    }
    if session := only_session(run):
        reply = run.call(session_tools.merge_items, session_file=session, items=[item])
        run.show_line(reply, "Added item ", bold(listed(reply["item_ids"])), f" to {reply['session_file']}.")
    else:
        created = run.call(session_tools.create, title="Review", items=[item])
        new_session = f" to a new session, {created['session_file']}."
        run.show_line(created, "Added item ", bold(one_line(item_id or "1")), new_session)


@command("list", session=True)
def list_items(
    run: Run,
    status: Annotated[
        str | None,
        text_option(
            "List only items that are pending, in_progress, deferred, blocked, completed or skipped.",
            metavar="STATUS",
        ),
    ] = None,
    where: Where = None,
    limit: Limit = None,
    offset: Offset = 0,
    brief: Annotated[bool, flag("With --json, print only each item's main fields.", "--brief")] = False,
) -> None:
    """List a session's items, highest score first.

    Examples:
        git oboe list
        git oboe list -s Security --status pending -n 10
        git oboe list --where 'tag:security approval:needed'
    """

    def render(reply: item_tools.ItemList) -> None:
        if reply["items"]:
            item_table(reply["items"])
        else:
            say("No item matches." if where else f"No item is {status}." if status else "No items.")
        terminal.more(reply)

    one_of("--status", status, ITEM_STATUSES)
    shape = {"where": where, "limit": limit, "offset": offset, "brief": brief or not run.as_json}
    run.show(
        run.call(item_tools.list_items, session_file=session_of(run), status_filter=status, **shape), render
    )


@command("next", session=True)
def next_item(
    run: Run,
    mark_in_progress: Annotated[
        bool, flag("Also start the item, so that no other agent is offered it.", "--mark-in-progress")
    ] = False,
    after: Annotated[str | None, text_option("Show the item after this one.", metavar="ID")] = None,
) -> None:
    """Show the item to work on next.

    That is the item that you have in progress, or else the pending item with the highest score, or else a
    deferred one. Items that are blocked, denied, held by someone else or waiting for other items are passed
    over.

    Examples:
        git oboe next
        git oboe next --mark-in-progress --agent coder
    """
    session = session_of(run)

    def render_item(item: item_tools.NextItem) -> None:
        item_page(item, without=["progress"])
        say()
        say(dim(f"{_done(item['progress'])} in {session}"))

    def render(reply: item_tools.NoNextItem) -> None:
        if child := reply.get("active_child_session"):
            advice = f"Work through it, then run `git oboe complete-child -s {child}`."
            terminal.complain("error", reply["message"], advice)
        else:
            say(reply["message"])
            terminal.fields((f"Item {each['item_id']}", each["reason"]) for each in reply.get("waiting", []))
            if "action_required" in reply and "waiting" not in reply:
                say(f"Resume the parent with `git oboe complete-child -s {session}`.")

    reply = run.call(
        item_tools.next_item, session_file=session, mark_in_progress=mark_in_progress, after=after
    )
    if item_tools.is_item(reply):
        _show_item(run, reply, render_item)
        return
    run.show(reply, render)
    if reply.get("status") == "paused":
        raise SystemExit(1)


@command("show", session=True)
def show(
    run: Run,
    item_id: Id,
    fields: Annotated[str | None, text_option("Show only these fields.", metavar="NAME,NAME")] = None,
) -> None:
    """Show one item in full.

    Examples:
        git oboe show 3
        git oboe show 3 --fields title,status --json
    """
    item = run.call(item_tools.get_item, session_file=session_with(run, item_id), item_id=item_id)
    if not fields:
        _show_item(run, item, item_page)
        return
    names, values = comma_list(fields), {**item, **own_values(item)}
    # Only a warning: a script may ask every item for an extra key that some of them lack.
    if unknown := [name for name in names if name not in values and name not in CHECKS]:
        terminal.complain("warning", f"Item {one_line(item_id)} has no field {listed(map(quoted, unknown))}.")
    chosen = {name: values.get(name) for name in names if name not in unknown}
    _show_item(
        run, chosen, lambda _: terminal.fields(((name, plain(value)) for name, value in chosen.items()), 0)
    )


@command("in-progress", session=True)
def in_progress(run: Run, item_id: Id, take_over: TakeOver = False) -> None:
    """Start work on an item, so that no one else takes it.

    The item is held for this agent and worktree until its status changes.

    Example:
        git oboe in-progress 3 --agent coder
    """
    reply = run.call(
        item_tools.mark_in_progress,
        session_file=session_with(run, item_id),
        item_id=item_id,
        take_over=take_over,
    )
    waits = (
        f", although it depends on open item {listed(reply['waiting_on'])}" if "waiting_on" in reply else ""
    )
    _outcome(run, reply, "in_progress", waits)


@command("complete", session=True)
def complete(
    run: Run,
    item_id: Id,
    text: Annotated[
        list[str] | None, argument("[RESOLUTION]...", "What was done. Give it here or with --resolution.")
    ] = None,
    resolution: Annotated[str | None, text_option("What was done, if it does not follow the id.")] = None,
) -> None:
    """Close an item as done, and say what was done.

    Example:
        git oboe complete 3 "Bound the query as a parameter"
    """
    if (resolution is None) == (not text):
        named = f"-s {shlex.quote(run.session)} " if run.session else ""
        line = f'git oboe complete {named}--resolution "TEXT" {operand(item_id)}'
        raise BadUsage("Say what was done, either after the id or with --resolution.", f"Run `{line}`.")
    said = _words(text) or resolution
    reply = run.call(
        item_tools.mark_complete, session_file=session_with(run, item_id), item_id=item_id, resolution=said
    )
    _outcome(run, reply, "completed", f". {_done(reply['progress'])}")


@command("defer", session=True)
def defer(
    run: Run,
    item_id: Id,
    reason: Reason = None,
    until: Annotated[
        str | None,
        text_option(
            "Note when to come back to it. The date does not affect the order of the queue.", metavar="DATE"
        ),
    ] = None,
) -> None:
    """Put an item off until the pending ones are done.

    Example:
        git oboe defer 3 "Wait for the release" --until 2027-03-01
    """
    given = {"reason": _words(reason), "deferred_until": until}
    reply = run.call(
        item_tools.mark_deferred, session_file=session_with(run, item_id), item_id=item_id, **given
    )
    _outcome(run, reply, "deferred", f" until {reply['deferred_until']}" if until else "")


@command("block", session=True)
def block(
    run: Run, item_id: Id, blocker: Annotated[list[str], argument("BLOCKER...", "What is in the way.")]
) -> None:
    """Mark an item as blocked, and say what blocks it.

    `git oboe next` passes over the item until you unblock it with `git oboe update ID status pending`.

    Example:
        git oboe block 3 "Needs a decision on the new schema"
    """
    reply = run.call(
        item_tools.mark_blocked,
        session_file=session_with(run, item_id),
        item_id=item_id,
        blocker=_words(blocker),
    )
    _outcome(run, reply, "blocked")


@command("update", session=True)
def update(
    run: Run,
    item_id: Id,
    field: Annotated[
        str,
        argument(
            "FIELD",
            "Such as title, description, category, status, urgency, importance, effort or depends_on.",
        ),
    ],
    value: Annotated[str, argument("VALUE", "The new value.")],
) -> None:
    """Change one field of an item.

    Setting the status to pending reopens or unblocks the item. Changing its title or description makes an
    approval stale, so that it must be given again.

    Examples:
        git oboe update 3 urgency 5
        git oboe update 3 status pending
        git oboe update 3 depends_on 1,2
    """
    reply = run.call(
        item_tools.update_field,
        session_file=session_with(run, item_id),
        item_id=item_id,
        field=field,
        value=value,
    )
    score = f". Its score is {reply['priority_score']}" if "priority_score" in reply else ""
    stale = ". Its approval is stale" if reply.get("approval_stale") else ""
    _outcome(run, reply, f"{one_line(field)} is {quoted(reply['new_value'])}", score, stale)


def _with_own_verdicts(run: Run, arguments: Mapping[str, object]) -> Context:
    """Anyone may have written the batch, so its verdicts are a person's only once they have read them."""
    if not terminal.is_attended():
        return run.context
    from gitobo.tools.internal.batch_verdicts import as_confirmed, verdicts_in

    verdicts = verdicts_in(run.context, item_tools.UpdateItems.read("update-items", arguments)[0])
    with redirect_stdout(sys.stderr):
        for label, verdict, text in verdicts:
            say(bold(label), ": ", word(verdict))
            terminal.fields(text.text)
    question = f"Record {counted(len(verdicts), 'verdict')} as your own, and not as an agent's?"
    return as_confirmed(run.context, verdicts) if verdicts and terminal.confirm(question) else run.context


@command("update-items", session=True)
def update_items(
    run: Run,
    items: Annotated[
        str | None,
        text_option("The changes as a JSON array. `-` reads standard input.", "--items", metavar="JSON"),
    ] = None,
    input_file: Annotated[
        Path | None, text_option("Read the changes from this file.", "--input-file", "-i", metavar="FILE")
    ] = None,
    take_over: TakeOver = False,
) -> None:
    """Change many items in one commit.

    Give a JSON array in which each object has an item's id and its new values. If any change is refused, none
    is made.

    Examples:
        git oboe update-items --items '[{"id": 3, "urgency": 5}, {"id": 4, "effort": 1}]'
        git oboe update-items -i changes.json
    """
    given = given_items(items, input_file)
    batch = read_json(input_file) if input_file else given["items"]
    arguments = {"session_file": session_of(run), "items": batch, "take_over": take_over}
    reply = item_tools.update_items.call(_with_own_verdicts(run, arguments), arguments)
    stale = f" Approvals are stale on {listed(reply['stale_approvals'])}." if reply["stale_approvals"] else ""
    run.show_line(
        reply, f"Updated {counted(reply['updated_count'], 'item')}. {_done(reply['progress'])}.{stale}"
    )
