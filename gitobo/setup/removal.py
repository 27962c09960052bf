"""Plans `git oboe setup --remove`: takes out what set-up added, and leaves what is the user's."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from gitobo.errors import OboeError
from gitobo.setup import launch
from gitobo.setup.additions import SERVER, Addition, ServerEntry
from gitobo.setup.client_additions import additions_for, installed_clients, is_installed, runs_git_oboe
from gitobo.setup.clients import CLIENTS, AgentClient
from gitobo.setup.config_text import ConfigText
from gitobo.setup.install import require_work_tree
from gitobo.setup.plan import Plan
from gitobo.setup.scope import Scope
from gitobo.setup.user_files import decode


def _without(additions: Sequence[Addition], text: str) -> str:
    for addition in additions:
        text = addition.remove_from(text) if addition.is_in(text) else text
    return text


def _restore(plan: Plan, path: Path, additions: Sequence[Addition]) -> None:
    """Go back to the very bytes from before set-up, unless the user has changed something since.

    Removal alone cannot know whether an empty table, a last newline or the file itself was there before.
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


def _was_migrated(plan: Plan, entry: ServerEntry) -> bool:
    """Whether the entry with set-up's own name started another program before it started gitobo."""
    for data in plan.backups_of(entry.path):
        with suppress(OboeError):
            servers = ConfigText(decode(data), entry.is_toml).get(entry.keys, dict)
            if not launch.recognise(servers.get(SERVER)):
                return SERVER in servers
    return False


def _remove(plan: Plan, addition: Addition) -> None:
    path = addition.path
    if not (isinstance(addition, ServerEntry) and _was_migrated(plan, addition)):
        plan.edit(path, addition.what, partial(_without, [addition]), shared=addition.shared)
    for name in addition.ours(plan.text(path)) if isinstance(addition, ServerEntry) else ():
        plan.note(f"{plan.scope.label(path)}: the entry {name} stays, since set-up did not create it.")


def plan_removal(scope: Scope, clients: Sequence[AgentClient]) -> Plan:
    """Plan the removal of these clients' additions, apart from those that another client still needs."""
    require_work_tree(scope)
    plan = Plan(scope)
    staying = [client for client in installed_clients(plan) if client not in clients]
    needed = {addition.key for client in staying for addition in additions_for(plan, client)}
    by_file: dict[Path, list[Addition]] = {}
    for addition in [addition for client in clients for addition in additions_for(plan, client)]:
        if addition.key not in needed:
            by_file.setdefault(addition.path, []).append(addition)
    for path, additions in by_file.items():
        with plan.trying(path):
            for addition in additions:
                _remove(plan, addition)
            if path in plan.changes:
                _restore(plan, path, additions)
    alias = scope.setting(launch.ALIAS)
    if alias and launch.is_our_alias(alias) and not _needs_alias(plan):
        plan.settings[launch.ALIAS] = alias, None
    return plan


def _needs_alias(plan: Plan) -> bool:
    additions = [addition for client in CLIENTS.values() for addition in additions_for(plan, client)]
    return any(runs_git_oboe(each) and is_installed(plan, each) for each in additions)
