"""The commands that decide items: one, several by id, or all that match a filter."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Annotated, Any

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.items.display import tally
from gitobo.cli.items.search import result_table
from gitobo.cli.params import DryRun, Sign, Where, argument, flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.sessions.options import one_of, session_of, session_with
from gitobo.cli.terminal import dim, say, word
from gitobo.sessions.models import ITEM_STATUSES, MODES, VERDICTS
from gitobo.sessions.triage import OUTCOMES, Action
from gitobo.text import comma_list, counted, listed, one_line
from gitobo.tools import items as item_tools
from gitobo.tools.internal.session_choice import names_an_item, session_by_item_key
from gitobo.tools.triage import Triaged, triage_items

Ids = Annotated[list[str] | None, argument("[ID]...", "The items' ids or keys. Give these or --where.")]
Yes = Annotated[
    bool, flag("With --where, go ahead without showing the items and asking first.", "--yes", "-y")
]
Note = Annotated[str | None, text_option("The reason for your decision.", "--note")]


def _show_left_out(reply: Triaged) -> None:
    if number := reply["closed_left_out"]:
        closed = counted(number, "closed item matches", "closed items match")
        say(dim(f"{closed} too. To include closed items, add status:closed to the filter."))


def _show_matches(reply: Triaged) -> None:
    if reply["matched"]:
        result_table(reply["items"])
        if more := reply["matched"] - len(reply["items"]):
            say(dim(f"… and {more:,} more."))
        matched = counted(reply["matched"], "item matches", "items match")
        say(f"{matched}: {tally(reply['statuses'])}; {tally(reply['approvals'])}.")
    else:
        say(
            "No open item matches." if reply["closed_left_out"] else "No item matches.",
            " Nothing was changed.",
        )
    _show_left_out(reply)


def _show_outcome(reply: Triaged, outcome: str) -> None:
    if not reply["matched"]:
        _show_matches(reply)
    elif reply["matched"] == 1:
        item = reply["items"][0]
        say(f"Item {one_line(str(item['id']))}: {outcome}. It is ", word(item["status"]), ".")
    else:
        already = reply["matched"] - reply["changed"]
        rest = f"; {already:,} needed no change" if already else ""
        undo = " `git oboe undo` takes this back." if reply["changed"] else ""
        say(f"{counted(reply['changed'], 'item')} {outcome}{rest}.{undo}")


def _confirmed(run: Run, given: Mapping[str, Any], outcome: str) -> Triaged:
    """Show the items that match, and return them only if the person wants to go on."""
    shown = run.call(triage_items, **given, dry_run=True)
    if shown["matched"]:
        with redirect_stdout(sys.stderr if run.as_json else sys.stdout):
            _show_matches(shown)
            sys.stdout.flush()
        if not terminal.can_ask():
            raise BadUsage(
                "Nothing was changed, since there is no terminal to ask at.", "Add --yes to go ahead."
            )
        if not terminal.confirm(f"Mark {counted(shown['matched'], 'item')} as {outcome}?"):
            terminal.complain("note", "Nothing was changed.")
            raise SystemExit(1)
    return shown


def _scope(run: Run, ids: Sequence[str]) -> str | None:
    """A filter and keys reach every session, unless -s names one. Ids need their session."""
    if run.session or all(session_by_item_key(run.context, each) for each in ids):
        return run.session
    return session_of(run)


def _decide(
    run: Run,
    action: Action,
    ids: Sequence[str],
    where: str | None,
    *,
    yes: bool,
    dry_run: bool,
    sign: bool = False,
    **details: Any,
) -> None:
    if (where is None) == (not ids):
        raise BadUsage("Give either ids or --where.", "For example, `3 4 7` or `--where rule:E501`.")
    given = {
        "action": action,
        "item_ids": list(ids),
        "where": where,
        "session_file": _scope(run, ids),
        **details,
    }
    outcome = f"{OUTCOMES[action]} {listed(details.get('tags', []))}".strip()
    if dry_run:
        run.show(run.call(triage_items, **given, dry_run=True, limit=0), _show_matches)
    elif sign:
        from gitobo.cli.signing import sign_items

        run.show(
            sign_items(run, given, ask=not yes), lambda reply: _show_outcome(reply, f"{outcome} and signed")
        )
    else:
        if where is not None and not yes:
            given["fingerprint"] = _confirmed(run, given, outcome)["fingerprint"]
        run.show(run.call(triage_items, **given), lambda reply: _show_outcome(reply, outcome))


def _is_an_id(run: Run, text: str, first_id: str) -> bool:
    """A number counts even if no item has it, so that a mistyped id is reported as one."""
    return text.isdigit() or names_an_item(run.context, session_with(run, first_id), text)


@command("approve", session=True)
def approve(
    run: Run,
    words: Annotated[
        list[str] | None,
        argument(
            "[ID]...",
            "The items' ids or keys. Give these or --where. A last word of `denied` or `unreviewed` "
            "records that verdict instead.",
        ),
    ] = None,
    where: Where = None,
    approval_mode: Annotated[
        str | None,
        text_option(
            "`immediate` approves the work for now. `delayed` approves it for later, and defers the item.",
            "--approval-mode",
            "--mode",
            metavar="MODE",
        ),
    ] = None,
    approval_note: Annotated[
        str | None, text_option("The reason for your decision.", "--approval-note", "--note")
    ] = None,
    lifecycle_status: Annotated[
        str | None,
        text_option(
            "Also give the item this status, such as skipped. Only with a single id.", metavar="STATUS"
        ),
    ] = None,
    sign: Sign = False,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Approve items, so that an agent may work on them.

    To withdraw a verdict, put `unreviewed` after the ids. Several items are decided in one commit, which `git
    oboe undo` takes back as a whole.

    Examples:
        git oboe approve 3 4 7
        git oboe approve --where 'rule:F401 path:src/' --sign
        git oboe approve 3 unreviewed
    """
    ids, verdict = list(words or []), "approved"
    if len(ids) > (where is None) and (
        ids[-1].strip().lower() in VERDICTS or not _is_an_id(run, ids[-1], ids[0])
    ):
        verdict = (one_of("The verdict", ids.pop(), VERDICTS) or "").strip().lower()
    mode = (one_of("--approval-mode", approval_mode, MODES) or "").strip().lower() or None
    status = one_of("--lifecycle-status", lifecycle_status, ITEM_STATUSES)
    if len(ids) == 1 and where is None and not dry_run:
        fields = {"approval_mode": mode, "approval_note": approval_note, "lifecycle_status": status}
        _set_approval(run, ids[0], {"approval_status": verdict, **fields}, sign)
        return
    if status or (mode and verdict != "approved"):
        option = "--lifecycle-status needs a single id" if status else "--mode applies only to an approval"
        raise BadUsage(f"{option}.", "Leave it out.")
    actions: dict[str, Action] = {"approved": "approve", "denied": "deny", "unreviewed": "withdraw"}
    action: Action = "approve_for_later" if mode == "delayed" else actions[verdict]
    _decide(run, action, ids, where, yes=yes, dry_run=dry_run, sign=sign, note=approval_note)


def _set_approval(run: Run, item_id: str, fields: Mapping[str, object], sign: bool) -> None:
    given = {"session_file": session_with(run, item_id), "item_id": item_id, **fields}
    if sign:
        from gitobo.cli.signing import sign_item

        reply = sign_item(run, given)
    else:
        reply = run.call(item_tools.set_approval, **given)
    later = (" for later" if reply["approval_mode"] == "delayed" else "") + (", and signed" if sign else "")
    verdict, status = word(reply["approval_status"]), word(reply["lifecycle_status"])
    run.show_line(reply, f"Item {one_line(item_id)}: ", verdict, f"{later}. It is ", status, ".")


@command("deny", session=True)
def deny(
    run: Run,
    ids: Ids = None,
    where: Where = None,
    note: Note = None,
    sign: Sign = False,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Deny items, so that no agent works on them.

    Those that are open are also closed as skipped. The agent is shown your note.

    Examples:
        git oboe deny 3 --note "Too risky"
        git oboe deny --where rule:E501 --note "Not our style"
    """
    _decide(run, "deny", ids or [], where, yes=yes, dry_run=dry_run, sign=sign, note=note)


@command("skip", session=True)
def skip(
    run: Run,
    words: Annotated[
        list[str] | None,
        argument(
            "[ID]...",
            "The items' ids or keys. Give these or --where. After a single id, the reason may follow.",
        ),
    ] = None,
    where: Where = None,
    note: Note = None,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Close items without doing them.

    Unlike `git oboe deny`, this records no verdict.

    Examples:
        git oboe skip 3 "The table goes away in March"
        git oboe skip 3 4 7 --note "Out of scope"
    """
    ids = list(words or [])
    are_ids = [_is_an_id(run, each, ids[0]) for each in ids[1:]] if note is None else []
    if not all(are_ids):
        ids, note = ids[:1], " ".join(ids[1:])
        if are_ids[0]:
            hint = "To skip several items, give the reason with --note."
            terminal.complain("warning", f"All that follows {one_line(ids[0])} is read as the reason.", hint)
    if len(ids) == 1 and where is None and not dry_run:
        reply = run.call(
            item_tools.mark_skip, session_file=session_with(run, ids[0]), item_id=ids[0], reason=note
        )
        run.show_line(reply, f"Item {one_line(ids[0])}: ", word("skipped"), ".")
    else:
        _decide(run, "skip", ids, where, yes=yes, dry_run=dry_run, note=note)


@command("tag", session=True)
def tag(
    run: Run,
    tags: Annotated[str, argument("TAG", "A tag, or several with commas between them.")],
    ids: Ids = None,
    where: Where = None,
    remove: Annotated[bool, flag("Remove the tags instead of adding them.", "--remove", "-d")] = False,
    yes: Yes = False,
    dry_run: DryRun = False,
) -> None:
    """Add tags to items, or remove them.

    Changing an item's tags does not make its approval stale.

    Examples:
        git oboe tag security 3 4
        git oboe tag later --where 'path:tests/ status:open'
        git oboe tag --remove security 4
    """
    _decide(
        run, "untag" if remove else "tag", ids or [], where, yes=yes, dry_run=dry_run, tags=comma_list(tags)
    )
