"""`git oboe why FILE:LINE`: the work that a line of code was written for."""

import re
from typing import Annotated

from gitobo.audit import wording
from gitobo.audit.why import ExplainedWork, Explanation, WorkApproval
from gitobo.board.markdown import stale_mark
from gitobo.cli import terminal
from gitobo.cli.audit.audit import VERDICT_STYLES
from gitobo.cli.declare import command
from gitobo.cli.params import argument
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.terminal import Styled, bold, dim, say, word
from gitobo.code.wording import described
from gitobo.text import one_line, quoted
from gitobo.tools import why as why_tools

# Compilers and editors add a column, and grep a colon.
_PLACE = re.compile(r"([^\0]+?):0*([1-9][0-9]{0,8})(?::[0-9]+)?:?")
_TRACED = {
    "trailer": "the commit's trailer",
    "link": "a stored link",
    "patch": "a linked commit with the same patch, as after a rebase",
    "fixup": "the commit that it fixes up",
    "revert": "the commit that it reverts",
    "submission": "the ticket's submission",
    "files": "a linked commit with the same file contents, as after a squash",
}


def _approval(approval: WorkApproval | None) -> Styled:
    if approval is None:
        return Styled("none", "yellow")
    marks = ["stale: the text has changed since"] if approval["stale"] else []
    if approval.get("self_reviewed"):
        marks.append("self-reviewed")
    if approval["doubt"]:
        marks.append(f"but {approval['doubt']}")
    name, channel = approval["signer"] or approval["by"], approval["channel"]
    if channel == "signed" and not approval["signer"]:
        channel = "unverified signature"
    elif approval["signer"] and approval["by"] not in (None, name):
        name, channel = approval["by"], f"signed by {name}"
    who = f" by {name}" if name else ""
    facts = [f"{approval['verdict']}{who} ({channel})", terminal.when(approval["at"]), *marks]
    fine = approval["verdict"] == "approved" and not marks
    return Styled(one_line(", ".join(filter(None, facts))), "green" if fine else "yellow")


def _change(reply: Explanation) -> None:
    """Who wrote the commit, and how it landed."""
    landed, standing = reply["landed"], Styled("not yet", "dim")
    if landed:
        where = f"{terminal.when(landed['at'])} in {landed['commit'][:10]}"
        standing = Styled(f"{where}, {landed['verdict']}", VERDICT_STYLES[landed["verdict"]])
    terminal.fields(
        [
            ("Agent", one_line(wording.agents(reply["agents"]))),
            ("Landed", standing),
            ("Sign-off", one_line(wording.approvers(reply["signoffs"]))),
            ("Remarks", "\n".join(map(one_line, wording.remarks(landed))) if landed else None),
        ]
    )


def _work(work: ExplainedWork) -> None:
    say()
    name = f"Item {work['id']}" if work["kind"] == "item" else str(work["id"])
    say(bold(one_line(f"{name}: {work['title']}")))
    terminal.fields(
        [
            ("Description", work["description"]),
            ("Code", ", ".join(map(described, work.get("locations", [])))),
            ("Status", word(work["status"])),
            ("Outcome", work["outcome"]),
            ("Approval", _approval(work["approval"])),
            ("Note", work["approval"]["note"] if work["approval"] else None),
            ("Approval now", _approval(work["approval_now"]) if "approval_now" in work else None),
            ("Session", work.get("session_file")),
            ("Found by", _TRACED.get(work.get("traced_by", ""), "the ticket that was made from it")),
        ]
    )
    if item := work.get("from_item"):
        _work(item)


def _render(reply: Explanation) -> None:
    say(dim(one_line(f"{reply['file']}:{reply['line']}")), "  ", one_line(reply["text"], 200))
    if commit := reply["commit"]:
        short, by = commit["id"][:10], one_line(f"{commit['author']}, {terminal.when(commit['at'])}")
        say(Styled(short, "yellow"), " ", commit["subject"], dim(f" ({by})"))
        _change(reply)
        if not reply["work"] and not reply["missing"]:
            say(f"This commit is linked to no work. Link it with `git oboe link ID {short}`.")
    else:
        say("This line is not committed yet.")
    for work in reply["work"]:
        _work(work)
    for each in reply["missing"]:
        say(
            f"It names the {each['kind']} {one_line(each['key'], 40)}, which is missing. Try `git oboe sync`."
        )
    if reply["memories"]:
        say()
        say(bold("Memories"))
    for memory in reply["memories"]:
        say(
            "  ",
            dim(memory["id"]),
            "  ",
            one_line(f"{memory['memory_type']}: {stale_mark(memory)}{memory['title']}", 200),
        )
        terminal.paragraph(one_line(memory["content"], 300), 4)


@command("why")
def why(run: Run, place: Annotated[str, argument("FILE:LINE", "A file, and a line number in it.")]) -> None:
    """Show why a line of code was written, and who approved it.

    This finds the line's commit, and shows the item or ticket that it was made for, the approval and any
    related memories.

    Example:
        git oboe why src/app.py:42
    """
    found = _PLACE.fullmatch(place)
    if not found:
        raise BadUsage(
            f"{quoted(place)} is not a file and a line.", "Write it as src/app.py:42; lines start at 1."
        )
    run.show(run.call(why_tools.why, file=found[1], line=int(found[2])), _render)
