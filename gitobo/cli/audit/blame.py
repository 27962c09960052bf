"""`git oboe blame FILE`: the work, agent and approver behind each run of lines."""

import re
from typing import Annotated

from gitobo.audit import wording
from gitobo.audit.blame import Blame, BlamedWork, LineRun
from gitobo.audit.document import EXCEPTIONS
from gitobo.cli import terminal
from gitobo.cli.audit.audit import VERDICT_STYLES
from gitobo.cli.declare import command
from gitobo.cli.params import argument, flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.terminal import Styled, bold, dim, say
from gitobo.text import one_line, quoted
from gitobo.tools.why import blame_file

_SPAN = re.compile(r"0*([1-9][0-9]{0,8})?(?:[,-]0*([1-9][0-9]{0,8})?)?")


def _work(run: LineRun) -> str:
    def one(work: BlamedWork) -> str:
        remark = f" ({work['remark']})" if work["remark"] else ""
        return f"{work['name']}{remark}: {work['title'] or 'missing; try `git oboe sync`'}"

    return one_line("; ".join(map(one, run["work"])))


def _standing(run: LineRun) -> Styled:
    """Empty unless there is something to say."""
    if (landed := run["landed"]) is None:
        return dim("not landed" if run["commit"] else "not committed")
    verdict = landed["verdict"]
    return Styled(verdict if verdict in EXCEPTIONS else "", VERDICT_STYLES[verdict])


def _heading(run: LineRun) -> None:
    commit, standing = run["commit"], _standing(run)
    if commit is None:
        say(standing)
        return
    what = bold(_work(run)) if run["work"] else commit["subject"]
    say(Styled(commit["id"][:10], "yellow"), " ", what, "  " if standing.text else "", standing)
    facts = [f"by {wording.agents(run['agents']) or commit['author']}", terminal.when(commit["at"])[:10]]
    if run["approvers"]:
        facts.append(f"approved by {wording.approvers(run['approvers'])}")
    facts += map(wording.override, run["landed"]["overrides"] if run["landed"] else [])
    say(" " * 11, dim(one_line(" · ".join(facts))))


def _show(reply: Blame) -> None:
    for run in reply["runs"]:
        _heading(run)
        for number, text in enumerate(run["lines"], run["start"]):
            say(dim(f"{number:>10}"), " ", text)


def _show_table(reply: Blame) -> None:
    rows = (
        [
            f"{run['start']}-{run['end']}" if run["end"] > run["start"] else run["start"],
            Styled(run["commit"]["id"][:10], "yellow") if run["commit"] else "",
            _work(run),
            wording.agents(run["agents"]),
            wording.approvers(run["approvers"]),
            _standing(run),
        ]
        for run in reply["runs"]
    )
    terminal.table(["Lines", "Commit", "Work", "Agent", "Approver", "Remark"], rows, droppable=["Commit"])


@command("blame")
def blame(
    run: Run,
    file: Annotated[str, argument("FILE", "The file to explain.")],
    lines: Annotated[
        str | None, text_option("Show only these lines.", "--lines", "-L", metavar="FIRST,LAST")
    ] = None,
    brief: Annotated[
        bool, flag("Print one row for each group of lines, without the code.", "--oneline", "--brief")
    ] = False,
) -> None:
    """Show the work, agent and approver behind a file's lines.

    This is like `git blame`, but shows each group of lines with the item or ticket that it was written for.
    The approvals are those that stood when the lines landed on the default branch.

    Examples:
        git oboe blame src/app.py
        git oboe blame src/app.py -L 10,40 --oneline
    """
    if (span := _SPAN.fullmatch(lines or "")) is None:
        raise BadUsage(f"{quoted(lines)} is not a range of lines.", "Write it as -L 10,20; lines start at 1.")
    first, last = (int(number) if number else None for number in span.groups())
    reply = run.call(blame_file, file=file, line=first, end_line=last)
    if reply["runs"]:
        run.show(reply, _show_table if brief else _show)
    else:
        run.show_line(reply, "The file is empty.")
