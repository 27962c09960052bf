"""`git oboe init`: clients, hooks, a remote and CI. Every question comes before any change."""

from dataclasses import dataclass, field
from typing import Annotated, Any, get_args

import typer

from gitobo.cli import terminal
from gitobo.cli.data.sync import show_sync
from gitobo.cli.declare import command
from gitobo.cli.params import flag, text_option
from gitobo.cli.run import BadUsage, Json, Run
from gitobo.cli.setup.plans import (
    DRY_RUN_NOTE,
    DryRunDiff,
    apply_plan,
    show_changes,
    show_notes_and_problems,
    show_outcome,
    without_scripts,
)
from gitobo.cli.terminal import bold, say
from gitobo.errors import InvalidInput
from gitobo.git.repo import Repo
from gitobo.policy import POLICY_FILE, Level
from gitobo.setup import gate, install
from gitobo.setup.clients import Client, named
from gitobo.setup.hooks import installation
from gitobo.setup.plan import Plan
from gitobo.setup.site import Site
from gitobo.templates.ci import Host
from gitobo.text import listed, quoted
from gitobo.tools import sync as sync_tools
from gitobo.tools.internal.commit_links import note_due_work
from gitobo.tools.internal.repository import remote_to_offer, repository


@dataclass
class _Choices:
    clients: list[Client] = field(default_factory=list)
    hooks: bool = False
    remote: str | None = None
    host: Any = None
    approval: Any = None
    source: str | None = None
    signing_key: str | None = None


def _one_of(flag: str, given: str | None, words: Any) -> str | None:
    if given is not None and given.lower() not in get_args(words):
        raise BadUsage(f"{flag} is {quoted(given)}.", f"Give one of {listed(get_args(words))}.")
    return given and given.lower()


def _pick(question: str, words: Any, default: str) -> str:
    known = get_args(words)
    while (answer := typer.prompt(f"  {question} ({', '.join(known)})", default).lower()) not in known:
        say("  That is not one of them.")
    return str(answer)


def _ask(repo: Repo, site: Site, remote: str | None) -> _Choices:
    choices, set_up = _Choices(), install.clients_set_up(site)
    found = [client for client in install.clients_in_use(site) if client not in set_up]
    if not found and not set_up:
        say("No agent client was found. Add one later with `git oboe setup CLIENT`.")
    choices.clients = [client for client in found if typer.confirm(f"Set up {client.title}?", True)]
    if not installation.status(repo).installed:
        choices.hooks = typer.confirm("Install git hooks, which link commits to the work they are for?", True)
    if remote and typer.confirm(
        f"Sync the state with {remote}? Whoever can read it can read all the state.", False
    ):
        choices.remote = remote
    if not site.path(POLICY_FILE).exists() and typer.confirm(
        "Have CI check approvals on pull requests?", False
    ):
        choices.host = _pick("Where", Host, gate.likely_host(Plan(site)))
        choices.approval = _pick("Which approvals count", Level, "human")
        if choices.approval == "signed":
            choices.signing_key = typer.prompt(
                "  Your ssh key for signing, which agents must not be able to use"
            )
        choices.source = (
            typer.prompt("  The URL that CI installs gitobo from", "", show_default=False) or None
        )
    return choices


def _plans(repo: Repo, site: Site, choices: _Choices) -> list[Plan]:
    plan = install.plan_setup(site, choices.clients) if choices.clients else Plan(site)
    if choices.host or choices.approval:
        gate.add_policy(plan, choices.approval or ("signed" if choices.signing_key else "human"))
    if choices.signing_key:
        gate.add_signer(plan, choices.signing_key, repo.user()[1])
    if choices.host:
        gate.add_workflow(plan, choices.host, choices.source)
    return [plan, installation.plan_install(repo)] if choices.hooks else [plan]


def _render(reply: Json) -> None:
    dry_run = reply["action"] == "dry_run"
    if not reply["changes"] and not reply["remote_sync"]:
        say(bold("Nothing to change."))
    show_changes(reply | {"changes": without_scripts(reply["changes"])}, diffs=dry_run)
    if reply["remote_sync"]:
        show_sync(reply["remote_sync"])
    if dry_run:
        say(DRY_RUN_NOTE)
    elif reply["next"]:
        say()
        say(bold("Next"))
        terminal.fields([*reply["next"].items(), ("To check", "git oboe doctor")])
    show_notes_and_problems(reply)


@command("init")
def init(
    run: Run,
    clients: Annotated[
        list[str] | None,
        text_option("Set up this client; found means all in use.", "--client", metavar="NAME"),
    ] = None,
    with_hooks: Annotated[bool, flag("Install the git hooks.", "--hooks")] = False,
    remote: Annotated[str | None, text_option("Sync the state with this remote.", metavar="NAME")] = None,
    ci: Annotated[str | None, text_option("Write a workflow: github or gitlab.", metavar="HOST")] = None,
    approval: Annotated[str | None, text_option("The policy: any, human or signed.", metavar="LEVEL")] = None,
    signing_key: Annotated[str | None, text_option("List this ssh key as a signer.", metavar="FILE")] = None,
    source: Annotated[str | None, text_option("Where CI installs gitobo from.", metavar="URL")] = None,
    dry_run: DryRunDiff = False,
) -> None:
    """Set a repository up: agent clients, hooks, a remote and CI.

    At a terminal and with no options, it asks. Nothing else needs it: the first write creates the state.
    """
    repo = repository(run.context)
    site = Site(repo)
    install.require_work_tree(site)
    try:
        chosen = named(name for name in clients or [] if name != "found")
    except InvalidInput as error:
        raise BadUsage(error.message, error.hint) from error
    if "found" in (clients or []):
        chosen += [client for client in install.clients_in_use(site) if client not in chosen]
    host, level = _one_of("--ci", ci, Host), _one_of("--approval", approval, Level)
    choices = _Choices(chosen, with_hooks, remote, host, level, source, signing_key)
    if choices == _Choices() and not clients:
        if not terminal.is_attended() or run.as_json:
            in_use = listed(client.name for client in install.clients_in_use(site)) or "none"
            raise BadUsage(
                f"With no terminal, init cannot ask what you want. Clients in use: {in_use}.",
                "Say it with options, as in `git oboe init --client found --hooks`.",
            )
        choices = _ask(repo, site, remote_to_offer(run.context))
        say()
    plans = _plans(repo, site, choices)
    # The sync goes first: it is the step most likely to be refused, and then no file has been touched.
    synced = run.call(sync_tools.sync, remote=choices.remote, dry_run=dry_run) if choices.remote else None
    applied = [apply_plan(plan, dry_run) for plan in plans]
    if choices.hooks and not dry_run:
        note_due_work(run.context)  # so that the first commit need not
    reply = {name: [entry for each in applied for entry in each[name]] for name in applied[0]}
    steps = {client.title: client.next_step for client in choices.clients}
    action = "dry_run" if dry_run else "initialized"
    show_outcome(run, {**done(action), **reply, "remote_sync": synced, "next": steps}, _render)
