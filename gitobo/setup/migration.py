"""Plans the file changes of `git oboe migrate`: entries of oboe-mcp and On Board become gitobo's.

An entry keeps its name and serves only the tools that it served before. Clients store permissions under
that name, some of them out of our reach, so no permission is lost and none is widened.
"""

import os
import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any, TypedDict

from gitobo.errors import OboeError
from gitobo.setup import client_additions, install, launch
from gitobo.setup.additions import ServerEntry
from gitobo.setup.clients import CLIENTS, AgentClient, Servers, is_personal
from gitobo.setup.config_text import ConfigText
from gitobo.setup.old_data_folders import DATA_FOLDERS, worktrees
from gitobo.setup.plan import Plan
from gitobo.setup.scope import Scope
from gitobo.text import listed, one_line
from gitobo.tools import all_tools

# For each set of tools, the programs, packages and modules that served it.
_OLD_SERVERS = {
    "sessions": re.compile(r"oboe?[-_]mcp(\.server)?([@=<>~\[].*)?"),
    "board": re.compile(r"(onboard[-_]memory([-_]mcp)?|onboard_server(\.py)?)([@=<>~\[].*)?"),
}
_LAUNCHER = re.compile(r"uvx?|pipx|py|python[\d.]*|cmd|env")
_MENTION = re.compile(r"oboe?[-_]mcp|onboard[-_](memory|server)", re.IGNORECASE)
_INSTRUCTIONS = re.compile(
    r"(.*/)?(AGENTS|CLAUDE|CLAUDE\.local|GEMINI|SKILL)\.md|\.(cursor|windsurf)rules|\.clinerules"
    r"|\.(github|claude|cursor|cline|clinerules|windsurf|gemini|codex|agents)/.*\.(md|mdc)|\.gemini/commands/.*",
    re.IGNORECASE,
)
_PERMISSIONS = (".claude/settings.json", ".claude/settings.local.json", "{claude}/settings.json")
# Often ignored by git, which then does not list them.
_AT_THE_ROOT = ("AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".github/copilot-instructions.md")


class MigratedServer(TypedDict):
    path: str
    name: str
    tools: str


class ScriptLine(TypedDict):
    path: str
    line: int
    text: str


def _toolset(entry: Any) -> str | None:
    """The set "sessions" if an entry starts oboe-mcp, "board" if it starts On Board, and otherwise None."""
    words = launch.words_of(entry)
    if not words or launch.recognise(entry):
        return None
    names = [launch.program_name(words[0])]
    if _LAUNCHER.fullmatch(names[0]):
        # Of a path, only a script counts: a folder that is named after a server may be anyone's argument.
        names += [launch.program_name(w) if w.lower().endswith(".py") else w.lower() for w in words[1:]]
        if "server.py" in names and _project_of(entry):
            return "board"
    return next((tools for tools, old in _OLD_SERVERS.items() if any(map(old.fullmatch, names))), None)


def _project_of(entry: dict[str, Any]) -> str:
    given = entry.get("env") or entry.get("environment")
    return str(given.get("AGENT_PROJECT_DIR", "")) if isinstance(given, dict) else ""


@cache
def _old_names() -> re.Pattern[str]:
    verbs = [name.removeprefix("oboe_") for name in all_tools(["sessions"])]
    return re.compile(rf"(?<![A-Za-z0-9])obo_(?=(?:{'|'.join(verbs)})(?!\w)|\*)")


def rename_tools(text: str) -> str:
    """Before oboe-mcp 0.3, the names began `obo_`. Other words that begin so are left alone."""
    return _old_names().sub("oboe_", text)


def _swap(addition: ServerEntry, name: str, tools: str, text: str) -> str:
    config = ConfigText(text, addition.is_toml)
    addition.rewrite(config, name, ["--tools", tools])
    if addition.shared and "cwd" in config.get([*addition.keys, name], dict):
        # It led to the old server's checkout, where `git oboe` is not set up.
        config.drop([*addition.keys, name, "cwd"])
    return rename_tools(config.text)


def _swap_in(plan: Plan, client: AgentClient, servers: Servers) -> Iterator[MigratedServer]:
    scope, path, shared = plan.scope, plan.scope.path(servers.file), not is_personal(servers.file)
    label, text = scope.label(path), plan.text(path)
    if not _MENTION.search(text) and "AGENT_PROJECT_DIR" not in text:
        return  # whether or not it parses
    for name, entry in (
        ConfigText(text, servers.is_toml).get(client_additions.server_keys(scope, servers), dict).items()
    ):
        if not (tools := _toolset(entry)):
            if not launch.recognise(entry) and _MENTION.search(" ".join(launch.words_of(entry))):
                plan.note(
                    f"{label}: {name} may be oboe-mcp or On Board behind a wrapper, and was left as it is."
                )
            continue
        project = os.path.expanduser(_project_of(entry))
        if not shared and os.path.isabs(project) and Path(os.path.realpath(project)) not in worktrees(scope):
            plan.note(f"{label}: {name} serves {project}, and was left for a migration there.")
            continue
        addition = client_additions.entry(
            scope, client, servers, launch.start(shared=shared, folder=client.workspace)
        )
        addition.options.pop("--repo", None)  # the entry goes on finding its project as it did
        plan.edit(path, f"server {name}", partial(_swap, addition, name, tools), shared=shared)
        if shared:
            install.add_alias(plan)
        elif servers in client.user.servers and not project:
            plan.note(f"{label} serves all your projects. Run `git oboe migrate` in each of them.")
        yield {"path": label, "name": name, "tools": tools}


def _swap_entries(plan: Plan, *, personal: bool) -> Iterator[MigratedServer]:
    for client in CLIENTS.values():
        for servers in client.user.servers if personal else client.project.servers:
            with plan.trying(plan.scope.path(servers.file)):
                yield from _swap_in(plan, client, servers)


def _instruction_files(scope: Scope) -> list[str]:
    listing = scope.listing("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    # With ./ in front, no name can be taken for one of the user's own files.
    return [f"./{file}" for file in sorted({*_AT_THE_ROOT, *filter(_INSTRUCTIONS.fullmatch, listing)})]


def plan_migration(scope: Scope, *, has_data: bool) -> tuple[Plan, list[MigratedServer]]:
    """The changes to files, and the entries that they swap."""
    install.require_work_tree(scope)
    plan = Plan(scope)
    swapped = list(_swap_entries(plan, personal=False))
    # The user's entries serve other projects too, so a project that used neither tool leaves them alone.
    if has_data or swapped:
        swapped += _swap_entries(plan, personal=True)
    stale = []
    for file in (*_instruction_files(scope), *_PERMISSIONS):
        if is_personal(file) and not swapped:
            continue
        path = scope.path(file)
        try:
            text = plan.text(path)
        except OboeError:  # not text, so it names no tool
            continue
        with plan.trying(path):
            plan.edit(path, "tool names", rename_tools, shared=not is_personal(file))
        if any(PurePosixPath(folder).name in text for folder in DATA_FOLDERS):
            stale.append(scope.label(path))
    if stale:
        plan.note(f"These name the old folders, which gitobo does not write: {listed(dict.fromkeys(stale))}.")
    return plan, swapped


def callers_of_oboe_cli(scope: Scope) -> list[ScriptLine]:
    """The lines of scripts and instruction files that name oboe-cli. Other prose is left out."""
    skipped = [f":(exclude){folder}" for folder in DATA_FOLDERS]
    options = (
        "-z",
        "-n",
        "-I",
        "-w",
        "-F",
        "--untracked",
        "--no-color",
        "--no-column",
        "--no-recurse-submodules",
    )
    output = "\0".join(scope.listing("grep", *options, "-e", "oboe-cli", "--", ".", *skipped))
    return [
        {"path": path, "line": int(line), "text": one_line(text, 120)}
        for path, line, text in re.findall(r"([^\0]*)\0(\d+)\0(.*)\n?", output)
        if _INSTRUCTIONS.fullmatch(path) or not path.lower().endswith((".md", ".rst", ".txt"))
    ]
