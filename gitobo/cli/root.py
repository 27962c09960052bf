"""Builds the typer application from the declared commands, importing each only when it is needed."""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from gitobo import __version__
from gitobo.cli.declare import Declared
from gitobo.cli.help import Definitions, help_of, write_help
from gitobo.cli.params import common, flag
from gitobo.cli.run import Run
from gitobo.cli.sections import MODULES, SECTIONS, declared


def _as_callback(function: Callable[..., None], session: bool) -> Callable[..., None]:
    """Wrap a command for typer, with the common options in place of its first parameter, the `Run`."""
    shared = common(session)

    @wraps(function)
    def invoke(invocation: typer.Context, **values: Any) -> None:
        given = {name: value for name in shared if (value := values.pop(name)) is not None}
        invocation.obj = (invocation.obj or {}) | given
        Run(**invocation.obj).perform(function, values)
        if invocation.parent is None and invocation.invoked_subcommand is None:
            typer.echo(invocation.get_help())
            raise SystemExit(1)

    kind = inspect.Parameter.KEYWORD_ONLY
    _, *own = inspect.signature(function).parameters.values()
    own += [inspect.Parameter(name, kind, default=None, annotation=each) for name, each in shared.items()]
    parameters = [
        inspect.Parameter("invocation", kind, annotation=typer.Context),
        *(each.replace(kind=kind) for each in own),
    ]
    invoke.__dict__["__signature__"] = inspect.Signature(parameters)
    invoke.__annotations__ = {each.name: each.annotation for each in parameters}
    return invoke


def _new_app(**settings: Any) -> typer.Typer:
    return typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
        **settings,
    )


class _PlainHelp:
    """Replaces typer's usage line and help with ours."""

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return ["[OPTIONS]", *help_of(self).operands.split()]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        formatter.write_usage(ctx.command_path, " ".join(self.collect_usage_pieces(ctx)))
        write_help(self, formatter, self.subcommands())

    def subcommands(self) -> dict[str, Definitions]:
        return {}


class _Command(_PlainHelp, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> Any:
        if help_of(self).operands.startswith("[FILTER]"):
            # The parser would take `-status:closed` for the option -s. A filter ignores a leading space.
            args = [f" {each}" if re.match(r"-[a-z]+:", each) else each for each in args]
        return super().parse_args(ctx, args)


class _Group(_PlainHelp, TyperGroup):
    def subcommands(self) -> dict[str, Definitions]:
        return {"Commands": [(name, help_of(each).summary) for name, each in self.commands.items()]}


def _build(each: Declared) -> Any:
    as_group = {"cls": _Group, "name": each.name, "help": each.group_help, "no_args_is_help": True}
    app = _new_app(**as_group) if each.group_help else _new_app()
    for name, (function, session) in each.functions.items():
        app.command(name, cls=_Command)(_as_callback(function, session))
    return typer.main.get_group(app) if each.group_help else typer.main.get_command(app)


class _LazyGroup(_PlainHelp, TyperGroup):
    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands = dict.fromkeys(MODULES, self)  # typer looks here to suggest a name for a typo

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return _build(declared(cmd_name)) if cmd_name in MODULES else None

    def subcommands(self) -> dict[str, Definitions]:
        width = max(map(len, MODULES))
        return {
            section: [
                (name.ljust(width), help_of(self.get_command(None, name)).summary)
                for name in " ".join(modules.values()).split()
            ]
            for section, modules in SECTIONS.items()
        }


def _root(run: Run, version: Annotated[bool, flag("Show gitobo's version.", "--version")] = False) -> None:
    """Keep coding agents' review queues, tickets and memory in git.

    A session is a queue of items, such as the findings of a code review, that a person approves or denies and
    an agent works through. The board holds the tickets that agents hand to each other, and the memories that
    they leave. All of this is called the state. It is stored as commits on refs/oboe/state, apart from your
    branches.

    `git oboe COMMAND -h` explains a command and gives examples. The common options can stand before or after
    the command.

    Examples:
        git oboe demo     # watch a short review in a temporary repository
        git oboe init     # connect your agents to this repository
        git oboe inbox    # see what waits for your decision
        git oboe review   # go through it, with one key for each decision
    """
    if version:
        typer.echo(f"gitobo {__version__}")
        raise SystemExit(0)


def root_command() -> Any:
    app = _new_app(cls=_LazyGroup, invoke_without_command=True)
    app.callback()(_as_callback(_root, session=True))
    return typer.main.get_command(app)
