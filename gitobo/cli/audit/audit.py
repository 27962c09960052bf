"""`git oboe audit`: judge what has landed, as a table, JSON, HTML or CSV."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from gitobo.audit import wording
from gitobo.audit.document import EXCEPTIONS, Audit, AuditedChange
from gitobo.audit.formats import to_csv, to_html
from gitobo.cli import terminal
from gitobo.cli.audit.report import refuse_two_outputs, write
from gitobo.cli.declare import command
from gitobo.cli.params import argument, flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.terminal import Styled, bold, dim, say
from gitobo.text import one_line
from gitobo.tools.audit import audit_range

VERDICT_STYLES = {"failed": "red", "overridden": "yellow", "passed": "green", "unchecked": "dim"}


class Format(StrEnum):
    table = "table"
    json = "json"
    html = "html"
    csv = "csv"


_SUFFIXES = {".json": Format.json, ".html": Format.html, ".htm": Format.html, ".csv": Format.csv}


def _verdict(change: AuditedChange) -> Styled:
    return Styled(change["verdict"], VERDICT_STYLES[change["verdict"]])


def _exception(change: AuditedChange) -> None:
    when = dim(f" ({terminal.when(change['at'])})")
    say(_verdict(change), " ", Styled(change["commit"][:10], "yellow"), " ", change["subject"], when)
    for remark in wording.remarks(change):
        terminal.paragraph(one_line(remark), 2)
    say()


def _row(change: AuditedChange) -> list[terminal.Part]:
    return [
        _verdict(change),
        terminal.when(change["at"])[:10],
        Styled(change["commit"][:10], "yellow"),
        change["subject"],
        ", ".join(each["name"] for each in change["work"]),
        wording.agents(change["agents"]),
        wording.approvers(change["approvers"]),
    ]


def _conclusion(document: Audit) -> list[terminal.Part]:
    gravest = next((verdict for verdict, number in document["counts"].items() if number), "unchecked")
    headline = Styled(wording.headline(document), VERDICT_STYLES[gravest])
    return [headline, " ", one_line(f"({wording.scope(document)}). {wording.tally(document)}")]


def _show(document: Audit) -> None:
    if exceptions := [each for each in document["changes"] if each["verdict"] in EXCEPTIONS]:
        say(bold("Exceptions"))
    for change in exceptions:
        _exception(change)
    if document["changes"]:
        headers = ["Verdict", "Landed", "Commit", "Subject", "Work", "Agent", "Approver"]
        terminal.table(headers, map(_row, document["changes"]), droppable=["Work", "Agent"])
        say()
    say(*_conclusion(document))


def _rendered(document: Audit, form: Format) -> str:
    if form == Format.json:
        return json.dumps(document, indent=2) + "\n"
    return to_html(document) if form == Format.html else to_csv(document)


def _print_as_utf8(text: str) -> None:
    """Whatever the console's encoding, and with the line ends as they are."""
    if buffer := getattr(sys.stdout, "buffer", None):
        buffer.write(text.encode(errors="backslashreplace"))
    else:
        sys.stdout.write(text)


@command("audit")
def audit(
    run: Run,
    span: Annotated[
        str | None, argument("RANGE", "BRANCH or START..BRANCH. By default, the whole of the default branch.")
    ] = None,
    since: Annotated[
        str | None,
        text_option("Keep only changes that landed at or after this date or time.", metavar="DATE"),
    ] = None,
    until: Annotated[
        str | None, text_option("Keep only changes that landed before this date or time.", metavar="DATE")
    ] = None,
    path: Annotated[
        list[str] | None,
        text_option("Keep only changes to this file, folder or pattern. Can be repeated.", metavar="PATH"),
    ] = None,
    approver: Annotated[
        str | None,
        text_option("Keep only changes that this person approved, signed off or overrode.", metavar="NAME"),
    ] = None,
    only_exceptions: Annotated[
        bool, flag("List only the changes that failed or were overridden.", "--exceptions")
    ] = False,
    form: Annotated[
        Format | None,
        Option(
            "--format",
            metavar="FORMAT",
            help="One of table, json, html and csv. By default, the one that the suffix of the -o file "
            "implies, or else table.",
            case_sensitive=False,
        ),
    ] = None,
    output: Annotated[
        Path | None, text_option("Write the audit to this file.", "--output", "-o", metavar="FILE")
    ] = None,
) -> None:
    """Check past changes against the policy of their time.

    Each change that has landed on the branch is judged by the policy, keys and approvals that applied when it
    landed. Exceptions come first: changes that failed the policy, and those for which someone overrode it.
    The exit code is 1 if there are any.

    Here --agent is a filter: it keeps the changes that were written by an agent with that name, client or
    model.

    Examples:
        git oboe audit
        git oboe audit v1.0..v2.0 --exceptions
        git oboe audit --since 2027-01-01 --until 2027-04-01 -o q1.html
    """
    if output and (form := form or _SUFFIXES.get(output.suffix.lower())) in (None, Format.table):
        raise BadUsage(
            f"Cannot write {output}: an audit is saved only as CSV, HTML or JSON.",
            "End its name in .csv, .html or .json.",
        )
    refuse_two_outputs(run, output, form)
    filters = {"since": since, "until": until, "paths": path or [], "agent": run.agent, "approver": approver}
    document = run.call(audit_range, range=span, only_exceptions=only_exceptions, **filters)
    if output and form:
        write(output, _rendered(document, form))
        run.show_line(document, f"Wrote {output}. ", *_conclusion(document))
    elif form and form != Format.table:
        _print_as_utf8(_rendered(document, form))
    else:
        run.show(document, _show)
    if wording.exception_count(document):
        raise SystemExit(1)
