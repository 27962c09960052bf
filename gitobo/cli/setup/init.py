"""`git oboe init`: clients, hooks, a remote and CI. Every question comes before any change."""

from dataclasses import dataclass, field
from typing import Annotated, TypeVar, get_args

import typer

from gitobo.cli import terminal
from gitobo.cli.data.sync import show_sync
from gitobo.cli.declare import command
from gitobo.cli.params import flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.setup.plans import (
    DRY_RUN_NOTE,
    DryRunDiff,
    PlanReply,
    apply_plans,
    show_changes,
    show_notes_and_problems,
    show_outcome,
    without_scripts,
)
from gitobo.cli.terminal import bold, say
from gitobo.errors import InvalidInput
from gitobo.git.repo import Repo
from gitobo.policy import LEVELS, POLICY_FILE, Level
from gitobo.setup import ci, install
from gitobo.setup.clients import AgentClient, named
from gitobo.setup.hooks import installation
from gitobo.setup.plan import Plan
from gitobo.setup.scope import Scope
from gitobo.templates.ci import Host
from gitobo.text import listed, quoted
from gitobo.tools import sync as sync_tools
from gitobo.tools.internal.commit_links import note_due_work
from gitobo.tools.internal.repository import remote_to_offer, repository

Word = TypeVar("Word", bound=str)

_HOSTS: tuple[Host, ...] = get_args(Host)


class InitReply(PlanReply):
    remote_sync: sync_tools.SyncReply | None
    # What the user must do next, by the title of each client.
    next: dict[str, str]


@dataclass
class _Choices:
    clients: list[AgentClient] = field(default_factory=list)
    hooks: bool = False
    remote: str | None = None
    host: Host | None = None
    approval: Level | None = None
    source: str | None = None
    signing_key: str | None = None
    code_approval: Level | None = None


def _one_of(flag: str, given: str | None, words: tuple[Word, ...]) -> Word | None:
    chosen = next((word for word in words if word == (given or "").lower()), None)
    if given is not None and chosen is None:
        raise BadUsage(f"{flag} is {quoted(given)}.", f"Give one of {listed(words)}.")
    return chosen


def _pick(question: str, words: tuple[Word, ...], default: Word) -> Word:
    while (answer := typer.prompt(f"  {question} ({', '.join(words)})", default).lower()) not in words:
        say("  That is not one of them.")
    return words[words.index(answer)]


def _ask(repo: Repo, scope: Scope, remote: str | None) -> _Choices:
    choices, set_up = _Choices(), install.clients_set_up(scope)
    found = [client for client in install.clients_in_use(scope) if client not in set_up]
    if not found and not set_up:
        say("No agent client was found. Add one later with `git oboe setup CLIENT`.")
    choices.clients = [client for client in found if typer.confirm(f"Set up {client.title}?", True)]
    if not installation.status(repo)["installed"]:
        choices.hooks = typer.confirm("Install git hooks, which link commits to the work they are for?", True)
    if remote and typer.confirm(
        f"Sync the state with {remote}? Whoever can read it can read all the state.", False
    ):
        choices.remote = remote
    if not scope.path(POLICY_FILE).exists() and typer.confirm(
        "Have CI check approvals on pull requests?", False
    ):
        choices.host = _pick("Where", _HOSTS, ci.likely_host(Plan(scope)))
        choices.approval = _pick("Which approvals count", LEVELS, "human")
        if choices.approval == "signed":
            choices.signing_key = typer.prompt(
                "  Your ssh key for signing, which agents must not be able to use"
            )
        choices.source = (
            typer.prompt("  The URL that CI installs gitobo from", "", show_default=False) or None
        )
    return choices


def _plans(repo: Repo, scope: Scope, choices: _Choices) -> list[Plan]:
    plan = install.plan_setup(scope, choices.clients) if choices.clients else Plan(scope)
    if choices.code_approval:
        ci.add_policy(plan, choices.approval, choices.code_approval)
    elif choices.host or choices.approval:
        ci.add_policy(plan, choices.approval or ("signed" if choices.signing_key else "human"))
    if choices.signing_key:
        ci.add_signer(plan, choices.signing_key, repo.user()[1])
    if choices.host:
        ci.add_workflow(plan, choices.host, choices.source)
    return [plan, installation.plan_install(repo)] if choices.hooks else [plan]


def _render(reply: InitReply) -> None:
    dry_run = reply["action"] == "dry_run"
    if not reply["changes"] and not reply["remote_sync"]:
        say(bold("Nothing to change."))
    show_changes(without_scripts(reply["changes"]), reply["backups"], diffs=dry_run)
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
        text_option(
            "Connect this client, as `git oboe setup` does. `found` means every client that is in "
            "use. Can be repeated.",
            "--client",
            metavar="NAME",
        ),
    ] = None,
    with_hooks: Annotated[
        bool, flag("Install the git hooks that link commits to their work.", "--hooks")
    ] = False,
    remote: Annotated[
        str | None,
        text_option(
            "Sync the state with this remote, whose readers can then read all of it.", metavar="NAME"
        ),
    ] = None,
    host_name: Annotated[
        str | None,
        text_option(
            "Write a CI workflow that checks pull requests, for github or gitlab.", "--ci", metavar="HOST"
        ),
    ] = None,
    approval: Annotated[
        str | None,
        text_option(
            "The approval that the policy requires of items and tickets: none, any (an agent's counts "
            "too), human or signed.",
            metavar="LEVEL",
        ),
    ] = None,
    code_approval: Annotated[
        str | None,
        text_option(
            "The sign-off that the policy requires of each branch's diff: human or signed.", metavar="LEVEL"
        ),
    ] = None,
    signing_key: Annotated[
        str | None,
        text_option(
            "Sign your approvals with this ssh key, and add it to the allowed signers.", metavar="FILE"
        ),
    ] = None,
    source: Annotated[str | None, text_option("The URL that CI installs gitobo from.", metavar="URL")] = None,
    dry_run: DryRunDiff = False,
) -> None:
    """Set up a repository: agent clients, hooks, sync and CI.

    At a terminal and with no options, this asks about each step before it changes anything. It is optional:
    the other commands work without it.

    Examples:
        git oboe init
        git oboe init --client found --hooks
        git oboe init --remote origin --ci github --approval human --dry-run
    """
    repo = repository(run.context)
    scope = Scope(repo)
    install.require_work_tree(scope)
    try:
        chosen = named(name for name in clients or [] if name != "found")
    except InvalidInput as error:
        raise BadUsage(error.message, error.hint) from error
    if "found" in (clients or []):
        chosen += [client for client in install.clients_in_use(scope) if client not in chosen]
    host, level = _one_of("--ci", host_name, _HOSTS), _one_of("--approval", approval, LEVELS)
    code_level = _one_of("--code-approval", code_approval, LEVELS[-2:])
    choices = _Choices(chosen, with_hooks, remote, host, level, source, signing_key, code_level)
    if choices == _Choices() and not clients:
        if not terminal.is_attended() or run.as_json:
            in_use = listed(client.name for client in install.clients_in_use(scope)) or "none"
            raise BadUsage(
                f"With no terminal, init cannot ask what you want. Clients in use: {in_use}.",
                "Say it with options, as in `git oboe init --client found --hooks`.",
            )
        choices = _ask(repo, scope, remote_to_offer(run.context))
        say()
    plans = _plans(repo, scope, choices)
    # The sync goes first: it is the step most likely to be refused, and then no file has been touched.
    synced = run.call(sync_tools.sync, remote=choices.remote, dry_run=dry_run) if choices.remote else None
    applied = apply_plans(plans, "initialized", dry_run)
    if choices.hooks and not dry_run:
        note_due_work(run.context)  # so that the first commit need not
    steps = {client.title: client.next_step for client in choices.clients}
    reply: InitReply = {**applied, "remote_sync": synced, "next": steps}
    show_outcome(run, reply, _render)
