"""`git oboe adopt`: copy a fork's items and tickets into our state, so that its commits stay traceable."""

from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.audit.report import Range
from gitobo.cli.declare import command
from gitobo.cli.params import DryRun, text_option
from gitobo.cli.run import Run
from gitobo.cli.terminal import bold, dim, say
from gitobo.text import counted, listed, one_line, quoted
from gitobo.tools import gate as gate_tools


def _show(reply: gate_tools.AdoptReply) -> None:
    done = "Would adopt" if reply["dry_run"] else "Adopted"
    say(
        f"{done} {counted(reply['records'], 'record')}." if reply["records"] else "There is nothing to adopt."
    )
    for work in reply["adopted"]:
        say("  ", bold(work["name"]), " ", one_line(work["title"], 100))
        if not reply["dry_run"]:
            say("    ", dim(work["command"]))
    if reply["already_here"]:
        say(f"Kept our own record of {listed(reply['already_here'])}.")
    if reply["adopted"] and not reply["dry_run"]:
        say("The fork's approvals count as imported. Read and approve each, then run `git oboe sync`.")
    if reply["missing"]:
        terminal.complain(
            "warning",
            f"Neither this clone nor the fork has a record for {listed(map(quoted, reply['missing']))}.",
        )


@command("adopt")
def adopt(
    run: Run,
    url: Annotated[str, text_option("The fork, as a URL or the name of a remote.", "--from", metavar="URL")],
    span: Range = None,
    dry_run: DryRun = False,
) -> None:
    """Copy in the items and tickets of a fork's pull request.

    This copies the records that the commits of the range name, so that you can approve them here. The fork's
    own approvals count only as imported, and nothing that you already have is replaced.

    Example:
        git oboe adopt --from https://example.com/contributor/app.git main..pr-7
    """
    run.show(run.call(gate_tools.adopt, fork=url, range=span, dry_run=dry_run), _show)
