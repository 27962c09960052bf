"""Adds the line that calls gitobo to a git hook file, and removes it.

The line hands over to hooks/around, which runs the file again without it and then runs our script.
So the file keeps its name, input and exit status, and may end in `exec` or `exit`. The line holds no
path of this machine and does nothing in a clone without our scripts, so it may be committed.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gitobo import permissions
from gitobo.errors import Refused, StorageError
from gitobo.setup.plan import Action, FileEdit, Plan, PlanView
from gitobo.setup.user_files import read

SCRIPTS = "oboe-hooks"

_LINE = re.compile(rb"^.*/oboe-hooks/around.* # gitobo\r?\n", re.MULTILINE)
_SHELL = re.compile(rb"#![^\n\r]*\b(?:ba|da|z|k|a)?sh(?: [^\n\r]*)?\n")
_OURS = b"#!/bin/sh\n# Written by `git oboe hooks install`. Lines that you add below will run, and stay.\n"
_KEPT = ".before-oboe"
_RUN_KEPT = b"# gitobo runs the hook that was here:"


@dataclass
class HookPlan(Plan):
    """A plan that can also move a hook aside, or back, as it is: a link stays a link, and a mode stays."""

    aside: dict[Path, Path] = field(default_factory=dict)
    back: dict[Path, Path] = field(default_factory=dict)

    def describe(self) -> PlanView:
        view, label = super().describe(), self.scope.label
        moves: dict[Action, dict[Path, Path]] = {"create": self.aside, "update": self.back}
        view["changes"] += [
            {"path": label(new), "action": action, "what": [f"moved from {label(old)}"], "diff": ""}
            for action, paths in moves.items()
            for old, new in paths.items()
        ]
        return view

    def apply(self) -> list[Path]:
        moved = []
        try:
            try:
                for hook, kept in self.aside.items():
                    with permissions.creating(kept.parent):
                        kept.parent.mkdir(exist_ok=True)
                    hook.rename(kept)
                    moved.append(hook)
                folders = super().apply()
            except BaseException:
                for hook in moved:
                    self.aside[hook].replace(hook)
                raise
            for hook, kept in self.aside.items():
                # Some hooks act on the name that they are called by. Without links, they get the new one.
                with suppress(OSError), permissions.creating(_link_place(hook).parent):
                    _link_place(hook).parent.mkdir(exist_ok=True)
                    _link_place(hook).symlink_to(os.path.relpath(kept, _link_place(hook).parent))
            for kept, hook in self.back.items():
                link = (
                    kept if kept.is_symlink() else _link_place(kept.with_name(kept.name.removesuffix(_KEPT)))
                )
                kept.replace(hook)
                with suppress(OSError):
                    link.unlink(missing_ok=True)
                    link.parent.rmdir()
        except OSError as error:
            raise StorageError(f"Cannot move {error.filename}: {error.strerror}.", "Check it.") from error
        return folders


def _link_place(hook: Path) -> Path:
    """Where a hook that is a link is moved: the same name at the same depth, so its target stays."""
    return hook.parent.with_name(hook.parent.name + _KEPT) / hook.name


def _renamed(hook: Path) -> Path:
    return hook.with_name(hook.name + _KEPT)


def line(name: str, *runner: str) -> bytes:
    # Git sets GIT_DIR for a hook unless it is .git. Asking git would cost every commit three processes.
    command = " ".join([name, str(len(runner) + 1), *runner])
    return (
        f'[ "${{OBOE_HOOK-}}" = {name} ] || {{ oboe="${{GIT_DIR:-.git}}"; '
        f'[ ! -f "$oboe/commondir" ] || oboe="$oboe/../.."; oboe="$oboe/{SCRIPTS}/around"; '
        f'[ ! -x "$oboe" ] || exec "$oboe" {command} "$0" "$@"; }} # gitobo\n'
    ).encode()


def _set(plan: Plan, path: Path, data: bytes | None, what: str, *, executable: bool = False) -> None:
    change = plan.file(path)
    change.after, change.what, change.executable = data, [what], executable


def _with_line(data: bytes, ours: bytes) -> bytes:
    if ours in data.replace(b"\r\n", b"\n"):
        return data
    data = _LINE.sub(b"", data)
    at = len(_OURS) if data.startswith(_OURS) else data.find(b"\n") + 1 if data.startswith(b"#!") else 0
    return data[:at] + ours + data[at:]


def add_for_husky(plan: HookPlan, path: Path, name: str) -> None:
    """Add our line to a husky hook. Husky runs its files with `sh -e`, whatever their first line or mode."""
    if path.is_symlink():
        raise Refused("It is a link, which other hooks may share.", "Replace it with a file that calls it.")
    _set(plan, path, _with_line(read(path) or b"", line(name, "sh", "-e")), f"call gitobo's {name}")


def add(plan: HookPlan, path: Path, name: str) -> None:
    data, what = read(path), f"call gitobo's {name}"
    if not os.path.lexists(path):
        _set(plan, path, _OURS + line(name), what, executable=True)
        return
    runs = data is not None and os.access(path, os.X_OK)
    if data and _LINE.search(data) and not runs:
        raise Refused("It is not executable, so git passes over it.", f"Run `chmod +x {path}`.")
    if data and (_LINE.search(data) or (runs and _SHELL.match(data) and not path.is_symlink())):
        _set(plan, path, _with_line(data, line(name)), what)
        return
    if taken := [each for each in (_link_place(path), _renamed(path)) if os.path.lexists(each)]:
        raise Refused(
            f"It must be moved aside, but {plan.scope.label(taken[0])} exists.", "Remove one of them."
        )
    plan.aside[path] = _link_place(path) if path.is_symlink() else _renamed(path)
    calls = (
        f' {path.name}\nhere=$(CDPATH= cd "${{0%/*}}" && pwd -P)\n'
        f'for hook in "${{here}}{_KEPT}/{path.name}" "$here/{path.name}{_KEPT}"; do\n'
        '\t[ ! -x "$hook" ] || exec "$hook" "$@"\ndone\n'
    )
    stub = b"#!/bin/sh\n" + line(name) + _RUN_KEPT + calls.encode()
    plan._files[path] = FileEdit(None, stub, [what], executable=True)


def remove(plan: HookPlan, path: Path) -> None:
    data = read(path)
    if not data or not _LINE.search(data):
        return
    # A hook manager may have renamed the file since, so it says what its name was.
    if found := re.search(re.escape(_RUN_KEPT) + rb" ([a-z.-]+)\n", data):
        was = path.with_name(found[1].decode())
        kept = next((each for each in (_renamed(was), _link_place(was)) if os.path.lexists(each)), None)
        if kept:
            plan.back[kept] = path
            return
    rest = _LINE.sub(b"", data)
    _set(plan, path, None if rest in (b"", _OURS) else rest, "no longer call gitobo")
