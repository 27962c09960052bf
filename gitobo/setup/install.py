"""Plans `git oboe setup` and `setup --remove`: what each client gets, and in which files."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from gitobo.errors import NotFound, OboeError
from gitobo.setup import jsonc, launch
from gitobo.setup.additions import (
    IMPORT,
    MARK,
    Addition,
    HookEntry,
    HookScript,
    InstructionsBlock,
    Prompt,
    ServerEntry,
    Skill,
    UsersOwnFile,
    imports_agents,
)
from gitobo.setup.agent_instructions import INSTRUCTIONS, PROMPT, PURPOSE, WHEN, WORKFLOW
from gitobo.setup.clients import CLIENTS, Client, Layout, Servers, is_personal
from gitobo.setup.config_text import ConfigText
from gitobo.setup.plan import Plan
from gitobo.setup.scope import Scope
from gitobo.setup.user_files import decode

# Time for a first download by uvx, and more than a tool's longest default wait.
_START_SECONDS = 120
# Stands for the command where a addition is only looked for, so that gitobo need not be installed.
_ANYWHERE = "gitobo"
_SKILL = f"---\nname: oboe\ndescription: {WHEN}\n---\n<!-- {MARK} -->\n\n{WORKFLOW}"
_PROMPT = f"---\ndescription: {PURPOSE}\n---\n<!-- {MARK} -->\n\n{PROMPT}"


def layout(scope: Scope, client: Client) -> Layout:
    return client.project if scope.repo else client.user


def server_keys(scope: Scope, servers: Servers) -> list[str]:
    return [key.format(root=scope.root.as_posix() if scope.root else "") for key in servers.keys]


def entry(scope: Scope, client: Client, servers: Servers, start: list[str]) -> ServerEntry:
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
        settings,
    )


def _is_installed(plan: Plan, addition: Addition) -> bool:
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


def _additions(plan: Plan, client: Client, uvx: str | None = None, *, real: bool = False) -> list[Addition]:
    scope, files, shared = plan.scope, layout(plan.scope, client), plan.scope.repo is not None

    def start(file: str, folder: str = "") -> list[str]:
        return launch.start(shared=not is_personal(file), uvx=uvx, folder=folder) if real else [_ANYWHERE]

    # A client that has no project config gets the server in the user's.
    places = files.servers or client.user.servers
    used = [
        each for each in places if _is_installed(plan, entry(scope, client, each, [_ANYWHERE]))
    ] or places[:1]
    additions: list[Addition] = [
        entry(scope, client, each, start(each.file, client.workspace)) for each in used
    ]
    if files.instructions:
        additions += _instructions(plan, files.instructions)
    if files.skills:
        additions.append(Skill(scope.path(f"{files.skills}/oboe/SKILL.md"), shared, _SKILL))
    if files.prompt:
        additions.append(Prompt(scope.path(files.prompt), shared, _PROMPT))
    if files.hook:
        path = scope.path(files.hook)
        command = shlex.join([*start(files.hook), "brief", "--hook", client.name])
        if client.hook_shape == "script":
            additions.append(HookScript(path, shared, f"#!/bin/sh\n# {MARK}\n{command} || true\n"))
        else:
            additions.append(
                HookEntry(path, shared, client.hook_event, client.hook_shape == "grouped", command)
            )
    return additions


def _set_up(plan: Plan) -> list[Client]:
    """A client counts as set up when a addition that no other client has is in place."""
    additions = {name: _additions(plan, client) for name, client in CLIENTS.items()}
    keys = [addition.key for each in additions.values() for addition in each]

    def is_evidence(addition: Addition) -> bool:
        here = addition.shared or plan.scope.repo is None
        return (
            here
            and keys.count(addition.key) == 1
            and not isinstance(addition, InstructionsBlock)
            and _is_installed(plan, addition)
        )

    return [CLIENTS[name] for name, each in additions.items() if any(map(is_evidence, each))]


def clients_set_up(scope: Scope) -> list[Client]:
    return _set_up(Plan(scope))


def clients_in_use(scope: Scope) -> list[Client]:
    """The clients that have left files in the project or in the user's home."""
    return [
        client
        for client in CLIENTS.values()
        if any(_exists(scope.path(sign)) for sign in client.signs if scope.repo or is_personal(sign))
    ]


def _exists(path: Path) -> bool:
    with suppress(OSError):
        return path.exists()
    return False


def require_work_tree(scope: Scope) -> None:
    if scope.repo and scope.repo.location.work_tree is None:
        raise NotFound(f"{scope.root} is a bare repository.", "Run this in a work tree.")


def add_alias(plan: Plan) -> None:
    old, new = plan.scope.setting(launch.ALIAS), launch.alias()
    if old is not None and not launch.is_our_alias(old):
        plan.note(f"The git setting {launch.ALIAS} is your own. A client with a short PATH will run that.")
    elif old != new:
        plan.settings[launch.ALIAS] = old, new


def _add_notes(plan: Plan, client: Client, addition: ServerEntry) -> None:
    label, text = plan.scope.label(addition.path), plan.text(addition.path)
    if client.plain_json and not jsonc.is_plain(text):
        plan.note(f"{label} has comments or a trailing comma, which {client.title} does not accept.")
    sets = {found.option("--tools") for found in addition.ours(text).values()}
    if sets in ({"sessions"}, {"board"}):
        plan.note(
            f"{label} serves only the {sets.pop()} tools. For all of them, delete --tools and its value."
        )
    if plan.scope.repo and not client.project.servers and addition.path in plan.changes:
        plan.note(f"{client.title} has no project config, so its entry in {label} serves all your projects.")


def plan_setup(scope: Scope, clients: Sequence[Client], *, uvx: str | None = None) -> Plan:
    require_work_tree(scope)
    plan = Plan(scope)
    # Where two clients read one entry, the shorter limit on replies holds.
    everyone = [*clients, *_set_up(plan)]
    entries = [
        each for client in everyone for each in _additions(plan, client) if isinstance(each, ServerEntry)
    ]
    uses_git = False
    for client in clients:
        for addition in _additions(plan, client, uvx, real=True):
            if isinstance(addition, ServerEntry):
                limits = [each.options.get("--reply-chars") for each in entries if each.key == addition.key]
                if any(limits):
                    addition.options["--reply-chars"] = min(filter(None, limits), key=int)
            uses_git |= addition.shared and isinstance(addition, ServerEntry | HookEntry | HookScript)
            with plan.trying(
                addition.path,
                partial(addition.add_to, "") if isinstance(addition, ServerEntry | HookEntry) else str,
            ):
                try:
                    plan.edit(addition.path, addition.what, addition.add_to, shared=addition.shared)
                except UsersOwnFile as error:
                    plan.note(f"{scope.label(addition.path)}: {error.message}")
                plan.file(addition.path).executable = isinstance(addition, HookScript)
                if isinstance(addition, ServerEntry):
                    _add_notes(plan, client, addition)
    if uses_git and uvx is None:
        add_alias(plan)
    return plan


def _without(additions: Sequence[Addition], text: str) -> str:
    for addition in additions:
        text = addition.remove_from(text) if addition.is_in(text) else text
    return text


def _restore(plan: Plan, path: Path, additions: Sequence[Addition]) -> None:
    """Go back to the very bytes from before set-up, unless the user has changed something since.

    Dropping alone cannot know whether an empty table, a last newline or the file itself was there before.
    """
    with suppress(OboeError):
        for data in plan.backups_of(path):
            text = decode(data)
            if any(addition.is_in(text) for addition in additions):
                continue
            for addition in additions:
                text = addition.add_to(text)
            if _without(additions, text) == plan.text(path):
                plan.file(path).after = data
            return


def plan_removal(scope: Scope, clients: Sequence[Client]) -> Plan:
    """What another client that is set up also needs stays."""
    require_work_tree(scope)
    plan = Plan(scope)
    staying = [client for client in _set_up(plan) if client not in clients]
    needed = {addition.key for client in staying for addition in _additions(plan, client)}
    by_file: dict[Path, dict[tuple[Path, str], Addition]] = {}
    for addition in [addition for client in clients for addition in _additions(plan, client)]:
        if addition.key not in needed:
            by_file.setdefault(addition.path, {})[addition.key] = addition
    for path, additions in by_file.items():
        with plan.trying(path):
            for addition in additions.values():
                plan.edit(path, addition.what, partial(_without, [addition]), shared=addition.shared)
            if path in plan.changes:
                _restore(plan, path, list(additions.values()))
    old = scope.setting(launch.ALIAS)
    if old and launch.is_our_alias(old) and not _runs_git(plan):
        plan.settings[launch.ALIAS] = old, None
    return plan


def _runs_git(plan: Plan) -> bool:
    additions = [addition for client in CLIENTS.values() for addition in _additions(plan, client)]
    return any(
        each.shared and isinstance(each, ServerEntry | HookEntry | HookScript) and _is_installed(plan, each)
        for each in additions
    )
