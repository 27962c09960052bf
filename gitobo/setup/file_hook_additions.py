"""What set-up writes so that a client runs the file hook: an entry, a script or a plugin."""

import json
import shlex
from collections.abc import Callable, Iterator

from gitobo.setup.additions import MARK, Addition, HookEntry, HookScript, Plugin
from gitobo.setup.clients import AgentClient, Layout
from gitobo.setup.file_hook import FILE_HOOKS
from gitobo.setup.scope import Scope
from gitobo.templates import source


class FileHookEntry(HookEntry):
    what = "file hook"


class FileHookScript(HookScript):
    what = "file hook"


def file_hook_additions(
    scope: Scope, client: AgentClient, files: Layout, start: Callable[[str], list[str]]
) -> Iterator[Addition]:
    """`start` gives the words that start gitobo from a file."""
    hook, file, shared = FILE_HOOKS.get(client.name), files.plugin or files.hook, scope.repo is not None
    if hook is None or not file:
        return
    words = [*start(file), "context", "--hook", client.name]
    if files.plugin:
        script = source("opencode-plugin.js").replace("COMMAND_LINE", json.dumps(words))
        yield Plugin(scope.path(file), shared, f"// {MARK}\n{script}")
    elif client.hook_shape == "script":
        path = scope.path(f"{file.rpartition('/')[0]}/{hook.event}")
        yield FileHookScript(path, shared, f"#!/bin/sh\n# {MARK}\n{shlex.join(words)} || true\n")
    else:
        # A teammate's older gitobo exits with 2 on this command, which some clients take as a veto.
        command = f"{shlex.join(words)}; exit 0"
        grouped = client.hook_shape == "grouped"
        yield FileHookEntry(scope.path(file), shared, hook.event, grouped, command, hook.matcher)
