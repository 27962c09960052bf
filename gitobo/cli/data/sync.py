"""`git oboe sync`: exchange the state with a remote."""

from dataclasses import replace
from typing import Annotated

from typer import Option

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import DryRun, flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.terminal import say
from gitobo.text import counted, listed
from gitobo.tools import sync as sync_tools
from gitobo.tools.internal.state_url import confirm_url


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
            f"These files changed on both sides, and at least one version is not a valid record: {names}.",
            "One version was kept, and the history has the other.",
        )
    for note in reply["notes"]:
        terminal.complain("note", note)


@command("sync")
def sync(
    run: Run,
    remote: Annotated[
        str | None, text_option("Sync with this remote, and remember it for next time.", metavar="NAME")
    ] = None,
    url: Annotated[
        str | None,
        text_option(
            "Sync with this repository, and confirm it as the only one that private records may go to.",
            "--url",
            metavar="URL",
        ),
    ] = None,
    branch: Annotated[
        str | None,
        text_option(
            "Keep the remote's copy on this branch, which a host can protect. The choice is remembered.",
            metavar="NAME",
        ),
    ] = None,
    fetch_only: Annotated[
        bool, flag("Fetch and merge, but send nothing and remember no remote.", "--fetch-only")
    ] = False,
    dry_run: DryRun = False,
    accept_purge: Annotated[
        bool, flag("Accept another clone's purge that an earlier sync refused.", "--accept-purge")
    ] = False,
    timeout: Annotated[
        float | None,
        Option(
            min=0.1,
            max=86_400,
            metavar="SECONDS",
            help="Give each git command this long, and never let git prompt.",
        ),
    ] = None,
) -> None:
    """Share the state with a remote: fetch, merge and push.

    By themselves, `git push` and `git pull` do not carry the state. Nothing is sent until you have named a
    remote once, with --remote or --url. Anyone who can read that remote can read all the state.

    Examples:
        git oboe sync --remote origin
        git oboe sync
        git oboe sync --fetch-only --remote origin
    """
    run.context = replace(run.context, git_timeout=timeout, accept_purge=accept_purge)
    if url:
        if remote or fetch_only or dry_run:
            raise BadUsage(
                "--url cannot be combined with --remote, --fetch-only or --dry-run.", "Run it without them."
            )
        remote = confirm_url(run.context, url)
    reply = run.call(sync_tools.sync, remote=remote, branch=branch, fetch_only=fetch_only, dry_run=dry_run)
    run.show(reply, show_sync)
    if reply["unsent"] and not fetch_only and not dry_run:
        raise SystemExit(1)
