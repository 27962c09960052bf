"""`git oboe purge`: take a secret out of the state's history."""

import getpass
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import DryRun, argument, flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.terminal import dim, say
from gitobo.errors import InvalidInput
from gitobo.limits import MB, RECORD_BYTES
from gitobo.text import listed
from gitobo.tools import purge as purge_tools
from gitobo.tools.purge import Purge, PurgeReply

_SHOWN = 30
_AFTERWARDS = (
    "Rotate the secret: whoever has read it still knows it.",
    "While no agent writes, run `git gc --prune=now` here, on the remote and in each clone that has synced.",
    "A purge does not reach trailers in code commits, forks or the host's caches. Stored digests also stay, "
    "and can confirm a correct guess at the text.",
)


def _read_text() -> str:
    if sys.stdin and sys.stdin.isatty():
        try:
            return getpass.getpass("Text to purge (not shown): ")
        except EOFError:
            return ""
    data = sys.stdin.buffer.read(RECORD_BYTES + 1) if sys.stdin else b""
    if len(data) > RECORD_BYTES:
        raise InvalidInput(
            f"The text is longer than the limit of {RECORD_BYTES // MB} MB.", "Give a part of it."
        )
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput("Standard input is not UTF-8 text.", "Save the text as UTF-8.") from error


def _table(rows: Sequence[Mapping[str, object]], headers: list[str]) -> None:
    terminal.table(
        headers,
        ([row[name] for name in ("name", "field", "versions")[: len(headers)]] for row in rows[:_SHOWN]),
    )
    if len(rows) > _SHOWN:
        say(dim(f"and {len(rows) - _SHOWN:,} more, which --json lists"))


def _show_plan(reply: PurgeReply) -> None:
    is_plan = reply["action"] == "dry_run"
    if reply["changes"]:
        say(f"The text {'would become' if is_plan else 'is now'} [purged] in:")
        _table(reply["changes"], ["Record", "Field", "Versions"])
    else:
        say("This clone's history holds none of that text. If only another clone's does, sync first.")
    if reply["elsewhere"]:
        say()
        say("It also occurs here, and will stay. `--text -` removes it from all free text, but not names.")
        _table(reply["elsewhere"], ["Record", "Field"])
    if reply["changes"] and is_plan and reply["remote"]:
        say(f"The history would be rewritten here and, by a forced push, on {reply['remote']}.")
    if reply["changes"] and reply["needs_acceptance"]:
        terminal.complain(
            "warning",
            "No listed signer signs this purge, so each other clone must run `git oboe sync --accept-purge`.",
            "To sign, set oboe.signingKey to a listed key." if is_plan else "",
        )


def _show_outcome(reply: PurgeReply) -> None:
    if reply["pushed"]:
        say(f"{reply['remote']} has the purged history. Other clones follow on their next sync.")
    elif reply["marker"] and not reply["remote"]:
        say("No remote is chosen. The next sync that sends will rewrite the remote's history too.")
    if reply["old_refs"]:
        terminal.complain("warning", f"These refs still hold the old history: {listed(reply['old_refs'])}.")
    if reply["marker"]:
        if others := listed(reply["other_remotes"]):
            terminal.complain("warning", f"The text stays on {others} until this clone syncs there.")
        for line in _AFTERWARDS:
            terminal.complain("note", line)
    if failure := reply.get("push_error"):
        message = f"The text is purged here, and not yet on {reply['remote']}. {failure['message']}"
        terminal.complain("error", message, failure["hint"])


@command("purge", session=True)
def purge(
    run: Run,
    key: Annotated[
        str | None, argument("[KEY]", "An item's id, a ticket's id, a session's name, or any record's key.")
    ] = None,
    field: Annotated[
        str | None, text_option("Remove every version of this field of that record.", metavar="FIELD")
    ] = None,
    text: Annotated[
        str | None,
        text_option(
            "Read the secret from standard input, and remove it from all free text. A terminal asks "
            "for it and does not show it.",
            metavar="-",
        ),
    ] = None,
    yes: Annotated[bool, flag("Go ahead without asking.", "--yes", "-y")] = False,
    sign: Annotated[
        bool, flag("Sign the purge with oboe.signingKey, even if the repository lists no signers.", "--sign")
    ] = False,
    dry_run: DryRun = False,
) -> None:
    """Remove a secret from the state's whole history.

    Either name a record and one of its fields, or give the secret itself with `--text -`. This shows what
    would change and asks. It then rewrites the history here and on the remote, and other clones follow when
    they next sync. A purge cannot be undone.

    Examples:
        git oboe purge 3 --field description
        git oboe purge --text -
        git oboe purge --text - --yes < secret.txt
    """
    if text not in (None, "-"):
        raise BadUsage(
            "--text takes only -, to keep the text out of your shell's history.", "Pipe the text in."
        )
    if (text is None) != (key is not None and field is not None) or (text and (key or field)):
        raise BadUsage("Give KEY and --field, or else --text -.", "See `git oboe purge -h`.")
    given = {
        "key": key,
        "field": field,
        "text": text and _read_text(),
        "session_file": run.session,
    }

    def call(dry_run: bool) -> PurgeReply:
        arguments = given | {"dry_run": dry_run}
        if sign:
            return purge_tools.signed_purge(run.context, Purge.read("purge", arguments)[0])
        return run.call(purge_tools.purge, **arguments)

    asks = not (yes or dry_run)
    if asks:
        plan = call(dry_run=True)
        with redirect_stdout(sys.stderr):  # beside the question, and clear of --json
            _show_plan(plan)
        if plan["changes"] and not terminal.confirm("Rewrite the history? This cannot be undone."):
            terminal.complain("note", "Nothing was changed.", "" if terminal.can_ask() else "Add --yes.")
            raise SystemExit(1)

    def render(reply: PurgeReply) -> None:
        if not asks:
            _show_plan(reply)
        elif reply["marker"]:
            say("The text is purged.")
        if not dry_run:
            _show_outcome(reply)

    reply = call(dry_run)
    run.show(reply, render)
    if "push_error" in reply:
        raise SystemExit(1)
