"""`git oboe sync` and `git oboe conflicts`."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from gitobo.cli import terminal
from gitobo.cli.params import DryRun, argument, flag, text_option
from gitobo.cli.run import BadUsage, Json, Run, command
from gitobo.cli.terminal import Styled, bold, dim, say
from gitobo.store import Snapshot, Transaction
from gitobo.sync import disputes, settling
from gitobo.sync.anomalies import tangles
from gitobo.text import counted, listed, one_line, quoted
from gitobo.tools import sync as sync_tools


def _flow(flow: sync_tools.Transferred) -> str:
    singular = {"memories": "memory"}
    records = (
        counted(n, singular.get(name, name.removesuffix("s")), name)
        for name, n in sorted(flow["records"].items())
    )
    changes = counted(flow["actions"], "change")
    return f"{changes} ({listed(records)})" if flow["records"] else changes


def show_sync(reply: sync_tools.SyncReply) -> None:
    dry, remote = reply["action"] == "dry_run", reply["remote"]
    received, sent = any(reply["received"].values()), any(reply["sent"].values())
    if received:
        say(f"{'Would receive' if dry else 'Received'} {_flow(reply['received'])} from {remote}.")
    if sent:
        say(f"{'Would send' if dry else 'Sent'} {_flow(reply['sent'])} to {remote}.")
    if not (received or sent):
        say(f"Nothing new on {remote}." if reply["unsent"] else f"Up to date with {remote}.")
    if conflicts := len(reply["conflicts"]):
        found = counted(conflicts, "conflict")
        say(
            f"That would leave {found}."
            if dry
            else f"Both values are kept of {found}. See `git oboe conflicts`."
        )
    if reply["unmerged"]:
        names = listed(reply["unmerged"], 3)
        terminal.complain(
            "warning",
            f"These changed on both sides and are not records on both: {names}.",
            "One side's was kept, and the history has the other.",
        )
    for note in reply["notes"]:
        terminal.complain("note", note)


@command("sync")
def sync(
    run: Run,
    remote: Annotated[str | None, text_option("The remote; it is remembered.", metavar="NAME")] = None,
    branch: Annotated[str | None, text_option("Keep the remote's copy on a branch.", metavar="NAME")] = None,
    fetch_only: Annotated[bool, flag("Send nothing, and remember nothing.", "--fetch-only")] = False,
    dry_run: DryRun = False,
    accept_purge: Annotated[bool, flag("Follow a purge that sync has refused.", "--accept-purge")] = False,
    timeout: Annotated[
        float | None,
        Option(min=0.1, max=86_400, metavar="SECONDS", help="Limit git's time, and never prompt."),
    ] = None,
) -> None:
    """Exchange the state with a remote: fetch, merge and push.

    Nothing is sent until a remote has been named with --remote.
    """
    run.context = replace(run.context, git_timeout=timeout, accept_purge=accept_purge)
    reply = run.call(sync_tools.sync, remote=remote, branch=branch, fetch_only=fetch_only, dry_run=dry_run)
    run.show(reply, show_sync)
    if reply["unsent"] and not fetch_only and not dry_run:
        raise SystemExit(1)


def _value(side: Json, other: Json, prefix: str = "") -> list[str]:
    """The fields in which a side differs from the other, without the bookkeeping."""
    shown = []
    for name, value in side.items():
        if isinstance(value, dict):
            inner = other.get(name)
            shown += _value(value, inner if isinstance(inner, dict) else {}, f"{name}.")
        elif name == "status" or (
            value != other.get(name) and not name.endswith(("at", "place", "digest", "base", "signature"))
        ):
            shown.append(f"{prefix}{name}: {value if isinstance(value, str) else quoted(value)}")
    return shown


def _conflict(conflict: Json) -> None:
    record = conflict["record"]
    handle = record.get("item_id", record.get("id", record.get("session_file", conflict["key"])))
    name = f"{conflict['kind']} {handle}"
    title = f" ({record['title']})" if "title" in record else ""
    say(Styled(conflict["id"], "yellow"), " ", bold(one_line(f"{conflict['group']} of {name}{title}")))
    sides = conflict["sides"]
    for side, other in zip(sides, reversed(sides), strict=True):
        who = (
            f"by {one_line(side['by'])}, {terminal.when(side['at'])}" if side["by"] else "by someone unknown"
        )
        say(f"  {side['number']}  ", dim(who), Styled("  (current)" if side["current"] else "", "green"))
        values = _value(side["value"], other["value"]) or [
            quoted(side["value"]) if side["value"] else "(not set)"
        ]
        terminal.paragraph("\n".join(values), 5)
    say()


def _conflicts(reply: Json) -> None:
    for conflict in reply["conflicts"]:
        _conflict(conflict)
    if reply["conflicts"]:
        say("Settle one with `git oboe conflicts ID --keep 1`, 2 or current.")
    for tangle in reply["tangles"]:
        say(tangle["message"], " ", dim(tangle["hint"]))
    if not reply["conflicts"] and not reply["tangles"]:
        say("No conflicts.")


@command("conflicts")
def conflicts(
    run: Run,
    conflict_id: Annotated[str | None, argument("[ID]", "The start of an id is enough.")] = None,
    keep: Annotated[str | None, text_option("Settle it: 1, 2 or current.", metavar="SIDE")] = None,
) -> None:
    """Show what two clones changed differently, or settle it."""
    if keep is not None and (conflict_id is None or keep not in ("1", "2", "current")):
        raise BadUsage(
            "--keep takes 1, 2 or current, and one conflict.", "List them with `git oboe conflicts`."
        )

    def look(view: Snapshot) -> Json:
        if conflict_id:
            return {"conflicts": [disputes.find_dispute(view, conflict_id).shown()], "tangles": []}
        return {
            "conflicts": [each.shown() for each in disputes.unsettled(view)],
            "tangles": list(tangles(view)),
        }

    def settle(tx: Transaction) -> Json:
        dispute = disputes.find_dispute(tx, conflict_id or "")
        notes = settling.settle(tx, dispute, None if keep == "current" else int(keep or 0) - 1)
        about = dispute.record.label if dispute.record else dispute.conflict.record
        tx.describe("conflict.settle", f"conflict: settled ({dispute.conflict.group} of {about})")
        return {"status": "ok", "action": "settled", "id": dispute.conflict.key, "kept": keep, "notes": notes}

    if keep is None:
        run.show(run.context.read(look), _conflicts)
    else:
        reply = run.context.write(settle)
        run.show_line(reply, f"Conflict {reply['id']} is settled.")
        for note in () if run.as_json else reply["notes"]:
            terminal.complain("note", note)
