"""Works out which additions a client gets, in which of its files, and which clients already have theirs."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from gitobo.errors import OboeError
from gitobo.setup import launch
from gitobo.setup.additions import (
    IMPORT,
    MARK,
    Addition,
    HookEntry,
    HookScript,
    InstructionsBlock,
    ObsoleteFile,
    PromptFile,
    ServerEntry,
    Skill,
    imports_agents,
)
from gitobo.setup.agent_instructions import INSTRUCTIONS, PROMPT, PURPOSE, WHEN, WORKFLOW
from gitobo.setup.clients import CLIENTS, AgentClient, Layout, Servers, is_personal
from gitobo.setup.config_text import ConfigText
from gitobo.setup.file_hook_additions import file_hook_additions
from gitobo.setup.plan import Plan
from gitobo.setup.scope import Scope
from gitobo.setup.user_files import decode

# Time for a first download by uvx, and more than a tool's longest default wait.
_START_SECONDS = 120
# Stands for the command where an addition is only looked for, so that gitobo need not be installed.
_ANYWHERE = "gitobo"


def _markdown(body: str, *front_matter: str) -> str:
    return "\n".join(["---", *front_matter, "---", "", f"<!-- {MARK} -->", "", body])


_SKILL = _markdown(WORKFLOW, "name: oboe", f"description: {WHEN}")
_PROMPT = _markdown(PROMPT, f"description: {PURPOSE}")
# A skill that only the user can start is a slash command.
_PROMPT_AS_SKILL = _markdown(PROMPT, "name: obo", f"description: {PURPOSE}", "disable-model-invocation: true")


def server_keys(scope: Scope, servers: Servers) -> list[str]:
    return [key.format(root=scope.root.as_posix() if scope.root else "") for key in servers.keys]


def entry(scope: Scope, client: AgentClient, servers: Servers, start: list[str]) -> ServerEntry:
    options = {"--reply-chars": str(client.reply_chars)} if client.reply_chars else {}
    if scope.root and client.project == Layout():  # it has no notion of a current folder
        options["--repo"] = str(scope.root)
    shared = not is_personal(servers.file)
    if client.workspace and not shared:
        options["--repo"] = client.workspace
    timeout = {client.start_timeout: _START_SECONDS} if client.start_timeout else {}
    settings = servers.extra | timeout | client.settings
    return ServerEntry(
        scope.path(servers.file),
        shared,
        servers.is_toml,
        server_keys(scope, servers),
        start,
        options,
        ["--tools", "core"] if client.limits_tools else [],
        settings,
        client.command_is_list,
    )


def is_installed(plan: Plan, addition: Addition) -> bool:
    with suppress(OboeError):
        return addition.is_in(plan.text(addition.path))
    return False


def _instructions(plan: Plan, file: str) -> Iterator[InstructionsBlock]:
    scope, shared = plan.scope, not is_personal(file)
    with suppress(OboeError):  # reported when the addition is put
        if file == "CLAUDE.md" and scope.path(file) != scope.path("AGENTS.md"):
            # Claude Code stops reading AGENTS.md once there is a CLAUDE.md, so a new one imports it.
            text = decode(plan.file(scope.path(file)).before)
            if not text.strip() or imports_agents(text):
                yield InstructionsBlock(scope.path(file), shared, IMPORT + "\n")
                file = "AGENTS.md"
        elif file.endswith("GEMINI.md"):
            folder = ".gemini/" if shared else ""
            settings = scope.path(file.replace("GEMINI.md", f"{folder}settings.json"))
            names = ConfigText(plan.text(settings)).get(["context"], dict).get("fileName")
            names = names if isinstance(names, list) else [names]
            if names and "GEMINI.md" not in names and isinstance(names[0], str):
                usable = (
                    names[0].endswith(".md") and names[0].isprintable() and not set(names[0]) & set("/\\{}")
                )
                file = file.replace("GEMINI.md", names[0]) if usable else file
    yield InstructionsBlock(scope.path(file), shared, INSTRUCTIONS)


def _is_preferred(plan: Plan, servers: Servers) -> bool:
    path = plan.scope.path(servers.file)
    if servers.preferred_if != "table":
        return bool(servers.preferred_if) and os.path.exists(
            path if servers.preferred_if == "file" else path.parent
        )
    with suppress(OboeError):
        *above, table = servers.keys
        return table in ConfigText(decode(plan.file(path).before)).get(above, dict)
    return False


def _places(plan: Plan, client: AgentClient, places: Sequence[Servers]) -> list[Servers]:
    """Those that have an entry of ours, or else the one that is to get it."""
    used = [each for each in places if is_installed(plan, entry(plan.scope, client, each, [_ANYWHERE]))]
    return used or [next((each for each in places if _is_preferred(plan, each)), places[0])]


def additions_for(
    plan: Plan, client: AgentClient, uvx: str | None = None, *, real: bool = False
) -> list[Addition]:
    """The additions that a client gets.

    Unless they are `real`, they hold no usable command, and serve only to find or remove what is there.
    """
    scope, shared = plan.scope, plan.scope.repo is not None
    files = client.project if shared else client.user

    def start(file: str, folder: str = "") -> list[str]:
        return launch.start(shared=not is_personal(file), uvx=uvx, folder=folder) if real else [_ANYWHERE]

    # A client that has no project config gets the server in the user's.
    places = _places(plan, client, files.servers or client.user.servers)
    additions: list[Addition] = [
        entry(scope, client, each, start(each.file, client.workspace)) for each in places
    ]
    if files.instructions:
        additions += _instructions(plan, files.instructions)
    if files.skills:
        additions.append(Skill(scope.path(f"{files.skills}/oboe/SKILL.md"), shared, _SKILL))
    if files.prompt:
        text = _PROMPT_AS_SKILL if files.prompt.endswith("SKILL.md") else _PROMPT
        additions.append(PromptFile(scope.path(files.prompt), shared, text))
    if files.hook:
        path = scope.path(files.hook)
        command = shlex.join([*start(files.hook), "brief", "--hook", client.name])
        if client.hook_shape == "script":
            additions.append(HookScript(path, shared, f"#!/bin/sh\n# {MARK}\n{command} || true\n"))
        else:
            additions.append(
                HookEntry(path, shared, client.hook_event, client.hook_shape == "grouped", command)
            )
    additions += file_hook_additions(scope, client, files, start)
    return additions + [ObsoleteFile(scope.path(file), shared, "") for file in files.obsolete]


def runs_git_oboe(addition: Addition) -> bool:
    """Whether it starts `git oboe`, which on a short PATH needs the clone's alias."""
    return addition.shared and isinstance(addition, ServerEntry | HookEntry | HookScript)


def installed_clients(plan: Plan) -> list[AgentClient]:
    """The clients that are set up, which are those with an addition in place that no other client uses."""
    additions = {name: additions_for(plan, client) for name, client in CLIENTS.items()}
    keys = [addition.key for each in additions.values() for addition in each]

    def is_evidence(addition: Addition) -> bool:
        here = addition.shared or plan.scope.repo is None
        return (
            here
            and keys.count(addition.key) == 1
            and not isinstance(addition, InstructionsBlock)
            and is_installed(plan, addition)
        )

    return [CLIENTS[name] for name, each in additions.items() if any(map(is_evidence, each))]
