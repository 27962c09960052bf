"""Applies planned changes to the user's files and prints them, for setup, hooks, init and migrate."""

import sys
from collections.abc import Callable, Sequence
from pathlib import PurePath
from typing import Annotated, Literal, TypeVar

from gitobo.cli.params import flag
from gitobo.cli.run import Run
from gitobo.cli.terminal import Styled, complain, dim, say
from gitobo.replies import Reply
from gitobo.setup.hooks.hook_file import SCRIPTS
from gitobo.setup.plan import ChangeView, Plan, PlanView
from gitobo.text import printable

DryRunDiff = Annotated[bool, flag("Show the changes as a diff, and change nothing.", "--dry-run")]

DRY_RUN_NOTE = "Nothing was changed. Run this again without --dry-run."
_STYLES = {"create": "green", "update": "yellow", "delete": "red", "+": "green", "-": "red", "@": "cyan"}


class PlanReply(Reply, PlanView):
    """The keys that the replies of these commands share. The status is "error" if there is any problem."""

    status: Literal["ok", "error"]
    action: str
    backups: list[str]


P = TypeVar("P", bound=PlanReply)


def apply_plans(plans: Sequence[Plan], action: str, dry_run: bool) -> PlanReply:
    """Apply the plans, unless this is a dry run, and describe them. `action` names what was done."""
    views = [plan.describe() for plan in plans]
    backups = [plan.scope.label(folder) for plan in plans if not dry_run for folder in plan.apply()]
    problems = [problem for view in views for problem in view["problems"]]
    return {
        "status": "error" if problems else "ok",
        "action": "dry_run" if dry_run else action,
        "changes": [change for view in views for change in view["changes"]],
        "problems": problems,
        "notes": [note for view in views for note in view["notes"]],
        "backups": backups,
    }


def show_outcome(run: Run, reply: P, render: Callable[[P], None]) -> None:
    """Show the reply, and exit 1 if any file could not be changed."""
    run.show(reply, render)
    if reply["problems"]:
        raise SystemExit(1)


def show_changes(changes: list[ChangeView], backups: Sequence[str] = (), *, diffs: bool) -> None:
    for change in changes if diffs else ():
        for n, line in enumerate(change["diff"].splitlines()):
            say(Styled(line, "bold" if n < 2 else _STYLES.get(line[:1], "")))
        say()
    width = max((len(change["path"]) for change in changes), default=0) + 2
    for change in changes:
        action = Styled(change["action"], _STYLES[change["action"]])
        say("  ", action, "  ", change["path"].ljust(width), dim(", ".join(change["what"])))
    for folder in backups:
        say(dim(f"The old files are in {folder}"))


def show_notes_and_problems(reply: PlanView) -> None:
    sys.stdout.flush()
    for note in reply["notes"]:
        complain("note", note)
    for problem in reply["problems"]:
        hint = problem["hint"] + (" Or merge this in by hand:" if problem["paste"] else "")
        complain("error", f"{problem['path']} was left as it is. {problem['message']}", hint)
        sys.stderr.write(printable(problem["paste"]))


def without_scripts(changes: list[ChangeView]) -> list[ChangeView]:
    """Show our own hook scripts as one line with no diff, since they are not the user's to review."""
    own = [each for each in changes if PurePath(each["path"]).parent.name == SCRIPTS]
    folder: list[ChangeView] = [
        {**each, "path": f"{PurePath(each['path']).parent}/", "diff": ""} for each in own[:1]
    ]
    return [each for each in changes if each not in own] + folder
