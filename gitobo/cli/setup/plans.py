"""Applying planned changes to the user's files, and showing them. For setup, hooks, init and migrate."""

import sys
from collections.abc import Callable
from pathlib import PurePath
from typing import Annotated

from gitobo.cli.params import flag
from gitobo.cli.run import Json, Run
from gitobo.cli.terminal import Styled, complain, dim, say
from gitobo.setup.hooks.hook_file import SCRIPTS
from gitobo.setup.plan import Plan
from gitobo.text import printable

DryRunDiff = Annotated[bool, flag("Show a diff and change nothing.", "--dry-run")]

DRY_RUN_NOTE = "Nothing was changed. Run this again without --dry-run."
_STYLES = {"create": "green", "update": "yellow", "delete": "red", "+": "green", "-": "red", "@": "cyan"}


def apply_plan(plan: Plan, dry_run: bool) -> Json:
    """Apply a plan, unless this is a dry run, and return the keys that describe it in a reply."""
    reply = plan.describe()
    return reply | {"backups": [] if dry_run else [plan.site.label(folder) for folder in plan.apply()]}


def show_outcome(run: Run, reply: Json, render: Callable[[Json], None]) -> None:
    """Show the outcome of a plan, and exit 1 if any file could not be changed."""
    run.show(reply | {"status": "error"} if reply["problems"] else reply, render)
    if reply["problems"]:
        raise SystemExit(1)


def show_changes(reply: Json, *, diffs: bool) -> None:
    changes = reply["changes"]
    for change in changes if diffs else ():
        for n, line in enumerate(change["diff"].splitlines()):
            say(Styled(line, "bold" if n < 2 else _STYLES.get(line[:1], "")))
        say()
    width = max((len(change["path"]) for change in changes), default=0) + 2
    for change in changes:
        action = Styled(change["action"], _STYLES[change["action"]])
        say("  ", action, "  ", change["path"].ljust(width), dim(", ".join(change["what"])))
    for folder in reply.get("backups", []):
        say(dim(f"The old files are in {folder}"))


def show_notes_and_problems(reply: Json) -> None:
    sys.stdout.flush()
    for note in reply["notes"]:
        complain("note", note)
    for problem in reply["problems"]:
        hint = problem["hint"] + (" Or merge this in by hand:" if problem["paste"] else "")
        complain("error", f"{problem['path']} was left as it is. {problem['message']}", hint)
        sys.stderr.write(printable(problem["paste"]))


def without_scripts(changes: list[Json]) -> list[Json]:
    """Show our own hook scripts as one line with no diff, since they are not the user's to review."""
    own = [each for each in changes if PurePath(each["path"]).parent.name == SCRIPTS]
    folder = [each | {"path": f"{PurePath(each['path']).parent}/", "diff": ""} for each in own[:1]]
    return [each for each in changes if each not in own] + folder
