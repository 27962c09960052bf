"""`git oboe report`: the work and approvals behind a range or a session, as Markdown, HTML or JSON."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import argument, flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.errors import InvalidInput
from gitobo.gate.document import Report
from gitobo.gate.markdown import to_markdown
from gitobo.gate.page import to_html
from gitobo.git.libgit2 import limit_memory
from gitobo.tools import gate as gate_tools

Range = Annotated[
    str | None,
    argument(
        "RANGE",
        "The commits, as BASE..HEAD, or BASE for short. By default, what this branch adds to the "
        "default branch.",
    ),
]
From = Annotated[
    str | None,
    text_option(
        "Also read the records in this fork, for a pull request that comes from it.", "--from", metavar="URL"
    ),
]


class Format(StrEnum):
    markdown = "markdown"
    html = "html"
    json = "json"


_SUFFIXES = {".html": Format.html, ".htm": Format.html, ".json": Format.json}


def refuse_two_outputs(run: Run, output: Path | None, form: str | None) -> None:
    """With no file to write to, --json and another format would both go to standard output."""
    if run.as_json and not output and form not in (None, "json"):
        raise BadUsage(
            f"--json and --format {form} cannot both be printed.", "Add -o FILE, or leave one out."
        )


def write(file: Path, text: str, mode: str = "w") -> None:
    try:
        with file.open(mode, encoding="utf-8", newline="\n") as stream:
            stream.write(text)
    except OSError as error:
        raise InvalidInput(f"Cannot write {file}: {error.strerror}.", "Check the path.") from error


def _rendered(document: Report, form: Format) -> str:
    if form == Format.json:
        return json.dumps(document, indent=2) + "\n"
    return to_html(document) if form == Format.html else to_markdown(document)


@command("report")
def report(
    run: Run,
    span: Range = None,
    form: Annotated[
        Format | None,
        Option(
            "--format",
            metavar="FORMAT",
            help="One of markdown, html and json. By default, the one that the suffix of the -o file "
            "implies, or else markdown.",
            case_sensitive=False,
        ),
    ] = None,
    output: Annotated[
        Path | None, text_option("Write the report to this file.", "--output", "-o", metavar="FILE")
    ] = None,
    full: Annotated[
        bool, flag("Also list the skipped and open items, which are otherwise only counted.", "--full")
    ] = False,
    fork: From = None,
    session: Annotated[
        str | None,
        text_option(
            "Report on this session instead of a range of commits.", "--session", "-s", metavar="NAME"
        ),
    ] = None,
) -> None:
    """Report the work behind a branch, and who approved it.

    The report lists the items and tickets that the commits were made for. The exit code is 0 even if they do
    not meet the policy; use `git oboe check` to enforce that.

    Examples:
        git oboe report
        git oboe report v1.0..main -o report.html
        git oboe report --session Security --full
    """
    session = run.session if session is None else session  # -s may also stand before the command
    if session and (span or fork):
        raise BadUsage("--session cannot be combined with a range or --from.", "Give one or the other.")
    refuse_two_outputs(run, output, form)
    limit_memory()
    document = run.call(gate_tools.report, range=span, fork=fork, session_file=session, full=full)
    if output:
        write(output, _rendered(document, form or _SUFFIXES.get(output.suffix.lower(), Format.markdown)))
        run.show_line(document, f"Wrote {output}.")
    elif form or run.as_json or not terminal.width():
        sys.stdout.write(_rendered(document, form or (Format.json if run.as_json else Format.markdown)))
    else:
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(_rendered(document, Format.markdown).replace("\u200b", "")))
