"""Which pieces each client gets, and the plans that put them in and take them out."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from gitobo.errors import NotFound, OboeError
from gitobo.setup import jsonc, launch, workflow
from gitobo.setup.clients import CLIENTS, Client, Layout, Servers, is_personal
from gitobo.setup.configs import Config
from gitobo.setup.pieces import (
    IMPORT,
    MARK,
    Block,
    Entry,
    Hook,
    Occupied,
    Piece,
    Prompt,
    Script,
    Skill,
    imports_agents,
)
from gitobo.setup.plan import Plan
from gitobo.setup.site import Site, decode

# Time for a first download by uvx, and more than a tool's longest default wait.
_START_SECONDS = 120
# Stands for the command where a piece is only looked for, so that gitobo need not be installed.
_ANYWHERE = "gitobo"


def layout(site: Site, client: Client) -> Layout:
    return client.project if site.repo else client.user


def server_keys(site: Site, servers: Servers) -> list[str]:
    return [key.format(root=site.root.as_posix() if site.root else "") for key in servers.keys]


def entry(site: Site, client: Client, servers: Servers, start: list[str]) -> Entry:
    options = {"--reply-chars": str(client.reply_chars)} if client.reply_chars else {}
    if site.root and client.project == Layout():  # it has no notion of a current folder
        options["--repo"] = str(site.root)
    shared = not is_personal(servers.file)
    if client.workspace and not shared:
        options["--repo"] = client.workspace
    timeout = {client.start_timeout: _START_SECONDS} if client.start_timeout else {}
    settings = servers.extra | timeout | client.settings
    return Entry(
        site.path(servers.file), shared, servers.is_toml, server_keys(site, servers), start, options, settings
    )


def _holds(plan: Plan, piece: Piece) -> bool:
    with suppress(OboeError):
        return piece.present(plan.text(piece.path))
    return False


def _instructions(plan: Plan, file: str) -> Iterator[Block]:
    site, shared = plan.site, not is_personal(file)
    with suppress(OboeError):  # reported when the piece is put
        if file == "CLAUDE.md" and site.path(file) != site.path("AGENTS.md"):
            # Claude Code stops reading AGENTS.md once there is a CLAUDE.md, so a new one imports it.
            text = decode(plan.file(site.path(file)).before)
            if not text.strip() or imports_agents(text):
                yield Block(site.path(file), shared, IMPORT + "\n")
                file = "AGENTS.md"
        elif file.endswith("GEMINI.md"):
            folder = ".gemini/" if shared else ""
            settings = site.path(file.replace("GEMINI.md", f"{folder}settings.json"))
            names = Config(plan.text(settings)).get(["context"], dict).get("fileName")
            names = names if isinstance(names, list) else [names]
            if names and "GEMINI.md" not in names and isinstance(names[0], str):
                usable = (
                    names[0].endswith(".md") and names[0].isprintable() and not set(names[0]) & set("/\\{}")
                )
                file = file.replace("GEMINI.md", names[0]) if usable else file
    yield Block(site.path(file), shared, workflow.INSTRUCTIONS)


def _pieces(plan: Plan, client: Client, uvx: str | None = None, *, real: bool = False) -> list[Piece]:
    site, files, shared = plan.site, layout(plan.site, client), plan.site.repo is not None

    def start(file: str, folder: str = "") -> list[str]:
        return launch.start(shared=not is_personal(file), uvx=uvx, folder=folder) if real else [_ANYWHERE]

    # A client that has no project config gets the server in the user's.
    places = files.servers or client.user.servers
    used = [each for each in places if _holds(plan, entry(site, client, each, [_ANYWHERE]))] or places[:1]
    pieces: list[Piece] = [entry(site, client, each, start(each.file, client.workspace)) for each in used]
    if files.instructions:
        pieces += _instructions(plan, files.instructions)
    if files.skills:
        head = f"---\nname: oboe\ndescription: {workflow.WHEN}\n---\n<!-- {MARK} -->\n\n"
        pieces.append(Skill(site.path(f"{files.skills}/oboe/SKILL.md"), shared, head + workflow.WORKFLOW))
    if files.prompt:
        text = f"---\ndescription: {workflow.PURPOSE}\n---\n<!-- {MARK} -->\n\n{workflow.PROMPT}"
        pieces.append(Prompt(site.path(files.prompt), shared, text))
    if files.hook:
        path = site.path(files.hook)
        command = shlex.join([*start(files.hook), "brief", "--hook", client.name])
        if client.hook_shape == "script":
            pieces.append(Script(path, shared, f"#!/bin/sh\n# {MARK}\n{command} || true\n"))
        else:
            pieces.append(Hook(path, shared, client.hook_event, client.hook_shape == "grouped", command))
    return pieces


def _set_up(plan: Plan) -> list[Client]:
    """A client counts as set up when a piece that no other client has is in place."""
    pieces = {name: _pieces(plan, client) for name, client in CLIENTS.items()}
    keys = [piece.key for each in pieces.values() for piece in each]

    def tells(piece: Piece) -> bool:
        here = piece.shared or plan.site.repo is None
        return here and keys.count(piece.key) == 1 and not isinstance(piece, Block) and _holds(plan, piece)

    return [CLIENTS[name] for name, each in pieces.items() if any(map(tells, each))]


def clients_set_up(site: Site) -> list[Client]:
    return _set_up(Plan(site))


def clients_in_use(site: Site) -> list[Client]:
    """The clients that have left files in the project or in the user's home."""
    return [
        client
        for client in CLIENTS.values()
        if any(_exists(site.path(sign)) for sign in client.signs if site.repo or is_personal(sign))
    ]


def _exists(path: Path) -> bool:
    with suppress(OSError):
        return path.exists()
    return False


def require_work_tree(site: Site) -> None:
    if site.repo and site.repo.location.work_tree is None:
        raise NotFound(f"{site.root} is a bare repository.", "Run this in a work tree.")


def add_alias(plan: Plan) -> None:
    old, new = plan.site.setting(launch.ALIAS), launch.alias()
    if old is not None and not launch.is_our_alias(old):
        plan.note(f"The git setting {launch.ALIAS} is your own. A client with a short PATH will run that.")
    elif old != new:
        plan.settings[launch.ALIAS] = old, new


def _remark(plan: Plan, client: Client, piece: Entry) -> None:
    label, text = plan.site.label(piece.path), plan.text(piece.path)
    if client.plain_json and not jsonc.is_plain(text):
        plan.note(f"{label} has comments or a trailing comma, which {client.title} does not accept.")
    sets = {found.option("--tools") for found in piece.ours(text).values()}
    if sets in ({"sessions"}, {"board"}):
        plan.note(
            f"{label} serves only the {sets.pop()} tools. For all of them, delete --tools and its value."
        )
    if plan.site.repo and not client.project.servers and piece.path in plan.changes:
        plan.note(f"{client.title} has no project config, so its entry in {label} serves all your projects.")


def plan_setup(site: Site, clients: Sequence[Client], *, uvx: str | None = None) -> Plan:
    require_work_tree(site)
    plan = Plan(site)
    # Where two clients read one entry, the shorter limit on replies holds.
    everyone = [*clients, *_set_up(plan)]
    entries = [each for client in everyone for each in _pieces(plan, client) if isinstance(each, Entry)]
    uses_git = False
    for client in clients:
        for piece in _pieces(plan, client, uvx, real=True):
            if isinstance(piece, Entry):
                limits = [each.options.get("--reply-chars") for each in entries if each.key == piece.key]
                if any(limits):
                    piece.options["--reply-chars"] = min(filter(None, limits), key=int)
            uses_git |= piece.shared and isinstance(piece, Entry | Hook | Script)
            with plan.trying(piece.path, partial(piece.put, "") if isinstance(piece, Entry | Hook) else str):
                try:
                    plan.edit(piece.path, piece.what, piece.put, shared=piece.shared)
                except Occupied as error:
                    plan.note(f"{site.label(piece.path)}: {error.message}")
                plan.file(piece.path).executable = isinstance(piece, Script)
                if isinstance(piece, Entry):
                    _remark(plan, client, piece)
    if uses_git and uvx is None:
        add_alias(plan)
    return plan


def _without(pieces: Sequence[Piece], text: str) -> str:
    for piece in pieces:
        text = piece.drop(text) if piece.present(text) else text
    return text


def _restore(plan: Plan, path: Path, pieces: Sequence[Piece]) -> None:
    """Go back to the very bytes from before set-up, unless the user has changed something since.

    Dropping alone cannot know whether an empty table, a last newline or the file itself was there before.
    """
    with suppress(OboeError):
        for data in plan.earlier(path):
            text = decode(data)
            if any(piece.present(text) for piece in pieces):
                continue
            for piece in pieces:
                text = piece.put(text)
            if _without(pieces, text) == plan.text(path):
                plan.file(path).after = data
            return


def plan_removal(site: Site, clients: Sequence[Client]) -> Plan:
    """What another client that is set up also needs stays."""
    require_work_tree(site)
    plan = Plan(site)
    staying = [client for client in _set_up(plan) if client not in clients]
    needed = {piece.key for client in staying for piece in _pieces(plan, client)}
    by_file: dict[Path, dict[tuple[Path, str], Piece]] = {}
    for piece in [piece for client in clients for piece in _pieces(plan, client)]:
        if piece.key not in needed:
            by_file.setdefault(piece.path, {})[piece.key] = piece
    for path, pieces in by_file.items():
        with plan.trying(path):
            for piece in pieces.values():
                plan.edit(path, piece.what, partial(_without, [piece]), shared=piece.shared)
            if path in plan.changes:
                _restore(plan, path, list(pieces.values()))
    old = site.setting(launch.ALIAS)
    if old and launch.is_our_alias(old) and not _runs_git(plan):
        plan.settings[launch.ALIAS] = old, None
    return plan


def _runs_git(plan: Plan) -> bool:
    pieces = [piece for client in CLIENTS.values() for piece in _pieces(plan, client)]
    return any(
        each.shared and isinstance(each, Entry | Hook | Script) and _holds(plan, each) for each in pieces
    )
