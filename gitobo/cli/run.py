"""`Run`, which every command is given. It holds the common options, calls tools and prints replies."""

import json
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gitobo import progress
from gitobo.cli import terminal
from gitobo.cli.progress import Bars
from gitobo.errors import OboeError
from gitobo.ids import AgentName
from gitobo.replies import R, warnings_of
from gitobo.text import listed

if TYPE_CHECKING:
    from gitobo.tools import Context, Tool


class BadUsage(OboeError):
    """The command line is incomplete in a way that the parser cannot see."""


@dataclass
class Run:
    """What every command is given. The fields are the common options, from before or after its name."""

    session: str | None = None
    repo: Path | None = None
    agent: str | None = None
    as_json: bool = False
    lock_timeout: str | None = None
    lock_fail_fast: bool = False

    @cached_property
    def context(self) -> "Context":
        from gitobo.store import Caller, LockPolicy
        from gitobo.tools.context import Context, Shared

        if sys.stderr and sys.stderr.isatty():
            progress.display.set(Bars())
        caller = Caller(
            "cli", AgentName(self.agent) if self.agent else None, at_terminal=terminal.is_attended()
        )
        policy = LockPolicy.configured(self.lock_timeout, self.lock_fail_fast)
        return Context(caller, self.repo, shared=Shared(policy)).for_call()

    def perform(self, function: Callable[..., None], values: Mapping[str, object]) -> None:
        try:
            function(self, **values)
        finally:
            if "context" in vars(self):
                self.context.close()

    def call(self, tool: "Tool[R]", /, **arguments: Any) -> R:
        return tool.call(self.context, arguments)

    def from_root(self, names: list[str] | None) -> list[str] | None:
        """Paths as typed in any folder, as paths from the root. Later calls of this run start there too."""
        from gitobo.tools.internal import paths

        if names:
            names = paths.from_root(self.context, names)
            self.context = self.context.with_caller(folder=".")
        return names

    def show(self, reply: R, render: Callable[[R], object]) -> None:
        """Print a reply: as it is under --json, and otherwise for a person, with its notices after it."""
        if self.as_json:
            sys.stdout.write(json.dumps(reply, indent=2) + "\n")
            return
        render(reply)
        _show_notices(reply)

    def show_line(self, reply: Mapping[str, Any], *line: terminal.Part) -> None:
        """`show`, for a reply that comes to one line."""
        self.show(reply, lambda _: terminal.say(*line))


def show_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        terminal.complain("warning", warning)


def _show_notices(reply: Mapping[str, Any]) -> None:
    if reply.get("provisional") and "advice" in reply:
        terminal.complain("warning", reply["advice"])
    show_warnings(warnings_of(reply))
    for note in reply.get("sync", {}).get("notes", []) if "message" not in reply else ():
        terminal.complain("note", note)
    if reply.get("redacted"):
        terminal.complain("note", f"Secrets were left out of the record: {listed(reply['redacted'])}.")
    if reply.get("unreadable"):
        damaged = listed(reply["unreadable"], 3)
        terminal.complain("warning", f"Damaged records are left out: {damaged}.", "Run `git oboe doctor`.")
