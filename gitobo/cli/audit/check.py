"""`git oboe check`: hold commits to the team's policy, at a terminal or in CI."""

import os
import sys
from pathlib import Path

from gitobo.cli import terminal
from gitobo.cli.audit.report import From, Range, write
from gitobo.cli.declare import command
from gitobo.cli.run import Run
from gitobo.cli.terminal import Styled, dim, say, word
from gitobo.errors import OboeError
from gitobo.gate.document import Report
from gitobo.gate.markdown import to_markdown
from gitobo.gate.wording import described, headline, is_overridden, scope
from gitobo.git.libgit2 import limit_memory
from gitobo.text import one_line
from gitobo.tools import gate as gate_tools

_STYLES = {"passed": "green", "failed": "red", "unchecked": "yellow"}


def _in_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def _line(*parts: str) -> str:
    """Text that GitHub's runner cannot take for a command: `::` at a line's start, or `##[` anywhere."""
    line = one_line(" ".join(parts))
    return line.replace("##[", "## [") if _in_actions() else line


def _annotate(level: str, *parts: str) -> None:
    # On standard error, which the runner reads too, so that --json still prints only JSON.
    print(f"::{level} title=gitobo::{_line(*parts).replace('%', '%25')}", file=sys.stderr)


def _show(document: Report) -> None:
    for problem in [] if _in_actions() else document["attention"]:  # the log shows annotations already
        say(word(problem["level"]), ": ", _line(problem["about"] or problem["message"]))
        if problem["about"]:
            terminal.paragraph(_line(problem["message"]), 2)
        if problem["hint"]:
            say("  ", dim(_line(problem["hint"])))
        if problem["command"]:
            say("    ", _line(problem["command"]))
    style = "yellow" if is_overridden(document) else _STYLES[document["verdict"]]
    say(Styled(headline(document), style), " ", _line(f"({scope(document)}).", document["summary"]))


@command("check")
def check(run: Run, commit_range: Range = None, fork: From = None) -> None:
    """Check that a branch has the approvals that it needs.

    The policy is read from .oboe.toml on the base branch, so a pull request cannot loosen its own rules. The
    exit code is 1 if the commits do not meet it. In GitHub Actions, this also writes annotations and the step
    summary.

    Examples:
        git oboe check
        git oboe check origin/main..origin/fix
    """
    limit_memory()
    try:
        document = run.call(gate_tools.check, range=commit_range, fork=fork)
    except OboeError as error:
        if not _in_actions():
            raise
        _annotate("error", error.message, error.hint)
        raise SystemExit(1) from error
    if _in_actions():
        for problem in document["attention"]:
            _annotate(
                problem["level"],
                described(problem["about"], problem["message"]),
                problem["hint"],
                problem["command"],
            )
        if document["verdict"] == "unchecked":
            _annotate("notice", "Nothing was checked.", document["summary"])
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            write(Path(summary), to_markdown(document), "a")
    run.show(document, _show)
    if document["verdict"] == "failed":
        raise SystemExit(1)
