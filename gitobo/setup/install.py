"""Plans `git oboe setup`: the changes to each client's files, and what to tell the user about them."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from gitobo.errors import NotFound
from gitobo.setup import jsonc, launch
from gitobo.setup.additions import (
    Addition,
    HookEntry,
    HookScript,
    InstructionsBlock,
    ServerEntry,
    UsersOwnFile,
)
from gitobo.setup.client_additions import additions_for, installed_clients, runs_git_oboe
from gitobo.setup.clients import CLIENTS, AgentClient, is_personal
from gitobo.setup.plan import Plan
from gitobo.setup.scope import Scope

_FEWER_TOOLS = ({"sessions"}, {"board"}, {"core"})


def clients_set_up(scope: Scope) -> list[AgentClient]:
    return installed_clients(Plan(scope))


def clients_in_use(scope: Scope) -> list[AgentClient]:
    """The clients that have left files in the project or in the user's home."""
    return [
        client
        for client in CLIENTS.values()
        if any(os.path.exists(scope.path(sign)) for sign in client.signs if scope.repo or is_personal(sign))
    ]


def require_work_tree(scope: Scope) -> None:
    if scope.repo and scope.repo.location.work_tree is None:
        raise NotFound(f"{scope.root} is a bare repository.", "Run this in a work tree.")


def add_alias(plan: Plan) -> None:
    old, new = plan.scope.setting(launch.ALIAS), launch.alias()
    if old is not None and not launch.is_our_alias(old):
        plan.note(f"The git setting {launch.ALIAS} is your own. A client with a short PATH will run that.")
    elif old != new:
        plan.settings[launch.ALIAS] = old, new


def _note_entry(plan: Plan, client: AgentClient, entry: ServerEntry) -> None:
    label, text = plan.scope.label(entry.path), plan.text(entry.path)
    if client.plain_json and not jsonc.is_plain(text):
        plan.note(f"{label} has comments or a trailing comma, which {client.title} does not accept.")
    sets = {found.option("--tools") for found in entry.ours(text).values()}
    if sets in _FEWER_TOOLS and "--tools" not in entry.options:
        plan.note(
            f"{label} serves only the {sets.pop()} tools. For all of them, add `--tools sessions,board`."
        )
    if plan.scope.repo and not client.project.servers and entry.path in plan.changes:
        plan.note(f"{client.title} has no project config, so its entry in {label} serves all your projects.")


def _note_instructions(plan: Plan, client: AgentClient, block: InstructionsBlock) -> None:
    limit = client.instruction_bytes
    if limit and block.end_in_bytes(plan.text(block.path)) > limit:
        plan.note(
            f"{client.title} reads only the first {limit // 1024} KiB of {plan.scope.label(block.path)}, "
            "and gitobo's block ends after that. Move the block up, or shorten the file."
        )


def _for_all_readers(entry: ServerEntry, entries: Sequence[ServerEntry], tools: str | None) -> ServerEntry:
    """Settings that suit all the clients that share an entry.

    It gets the shortest limit on replies, and is restricted to the core tools only if all of them need that.
    """
    readers, options = [each for each in entries if each.key == entry.key], dict(entry.options)
    if limits := [each.options["--reply-chars"] for each in readers if "--reply-chars" in each.options]:
        options["--reply-chars"] = min(limits, key=int)
    first_options = entry.first_options if all(each.first_options for each in readers) else []
    return replace(
        entry, options=options | ({"--tools": tools} if tools else {}), first_options=first_options
    )


def _add(plan: Plan, client: AgentClient, addition: Addition) -> None:
    path, label = addition.path, plan.scope.label(addition.path)
    if isinstance(addition, HookScript) and (file := next(filter(os.path.isfile, path.parents), None)):
        plan.note(f"{client.title} gets no hook, since {plan.scope.label(file)} is a file and not a folder.")
        return
    # If the file cannot be changed, the user is shown what it would hold if it had been empty.
    with plan.trying(
        path, partial(addition.add_to, "") if isinstance(addition, ServerEntry | HookEntry) else str
    ):
        try:
            plan.edit(path, addition.what, addition.add_to, shared=addition.shared)
        except UsersOwnFile as error:
            plan.note(f"{label}: {error.message}")
        plan.file(path).executable = isinstance(addition, HookScript)
        if isinstance(addition, ServerEntry):
            _note_entry(plan, client, addition)
        elif isinstance(addition, InstructionsBlock):
            _note_instructions(plan, client, addition)


def plan_setup(
    scope: Scope, clients: Sequence[AgentClient], *, uvx: str | None = None, tools: str | None = None
) -> Plan:
    """`tools` is the server's `--tools`. Without it, an entry that is there keeps the tools that it has."""
    require_work_tree(scope)
    plan = Plan(scope)
    everyone = [*clients, *installed_clients(plan)]
    entries = [
        each for client in everyone for each in additions_for(plan, client) if isinstance(each, ServerEntry)
    ]
    needs_alias = False
    for client in clients:
        for addition in additions_for(plan, client, uvx, real=True):
            needs_alias |= runs_git_oboe(addition)
            if isinstance(addition, ServerEntry):
                addition = _for_all_readers(addition, entries, tools)
            _add(plan, client, addition)
    if needs_alias and uvx is None:
        add_alias(plan)
    return plan
