"""`git oboe why FILE:LINE`"""

import os
import re
from pathlib import Path
from typing import Annotated

from gitobo.audit.why import explain
from gitobo.cli import terminal
from gitobo.cli.params import argument
from gitobo.cli.run import BadUsage, Json, Run, command
from gitobo.cli.terminal import Styled, bold, dim, say, word
from gitobo.errors import NotFound
from gitobo.git.code import Code
from gitobo.text import one_line, quoted

# Compilers and editors add a column, and grep a colon.
_PLACE = re.compile(r"([^\0]+?):0*([1-9][0-9]{0,8})(?::[0-9]+)?:?")
_TRACED = {
    "trailer": "the commit's trailer",
    "link": "a stored link",
    "patch": "a linked commit with the same patch, as after a rebase",
    "files": "a linked commit with the same file contents, as after a squash",
}


def _approval(approval: Json | None) -> Styled:
    if approval is None:
        return Styled("none", "yellow")
    marks = ["stale: the text has changed since"] if approval["stale"] else []
    if approval.get("self_reviewed"):
        marks.append("self-reviewed")
    who = f" by {approval['by']}" if approval["by"] else ""
    facts = [f"{approval['verdict']}{who} ({approval['channel']})", terminal.when(approval["at"]), *marks]
    fine = approval["verdict"] == "approved" and not marks
    return Styled(one_line(", ".join(filter(None, facts))), "green" if fine else "yellow")


def _work(work: Json) -> None:
    say()
    name = f"Item {work['id']}" if work["kind"] == "item" else work["id"]
    say(bold(one_line(f"{name}: {work['title']}")))
    terminal.fields(
        [
            ("Description", work["description"]),
            ("Status", word(work["status"])),
            ("Outcome", work["outcome"]),
            ("Approval", _approval(work["approval"])),
            ("Note", (work["approval"] or {}).get("note")),
            ("Session", work.get("session_file")),
            ("Found by", _TRACED.get(work.get("traced_by", ""), "the ticket that was made from it")),
        ]
    )
    if work.get("from_item"):
        _work(work["from_item"])


def _render(reply: Json) -> None:
    say(dim(one_line(f"{reply['file']}:{reply['line']}")), "  ", one_line(reply["text"], 200))
    if commit := reply["commit"]:
        short, by = commit["id"][:10], one_line(f"{commit['author']}, {terminal.when(commit['at'])}")
        say(Styled(short, "yellow"), " ", commit["subject"], dim(f" ({by})"))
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
        say("  ", dim(memory["id"]), "  ", one_line(f"{memory['memory_type']}: {memory['title']}", 200))
        terminal.paragraph(one_line(memory["content"], 300), 4)


@command("why")
def why(run: Run, place: Annotated[str, argument("FILE:LINE")]) -> None:
    """Show the work that a line was written for, its approval and related memories."""
    found = _PLACE.fullmatch(place)
    if not found:
        raise BadUsage(
            f"{quoted(place)} is not a file and a line.", "Write it as src/app.py:42; lines start at 1."
        )
    store = run.context.store()
    root, given = store.repo.root.resolve(), run.context.folder() / found[1]
    file = Path(os.path.realpath(given.parent), given.name)
    if not file.is_relative_to(root):
        raise NotFound(
            f"{quoted(found[1])} is outside the work tree {root}.", "Name its repository with --repo."
        )
    path = file.relative_to(root).as_posix()
    run.show(run.context.read(lambda view: explain(view, Code(store.repo), path, int(found[2]))), _render)
