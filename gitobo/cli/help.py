"""Builds a command's help from its definition, for `-h`, the man page and the reference.

A command's docstring is its help: one short sentence, any further paragraphs, and then its examples.

    Show one item in full.

    Example:
        git oboe show 3

Typer's own help names Python types and ranges, so only its parameters are used here, and not its text.
"""

import inspect
import re
from typing import Any, NamedTuple

from gitobo.cli.params import common

Definitions = list[tuple[str, str]]

_EXAMPLES = re.compile(r"^Examples?:$", re.MULTILINE)


class Help(NamedTuple):
    """`operands` is what follows the command's name in its usage line."""

    operands: str
    text: str
    examples: list[str]
    arguments: Definitions
    options: Definitions
    common_options: Definitions

    @property
    def summary(self) -> str:
        return self.text.partition("\n")[0]


def _operand(argument: Any) -> str:
    name = argument.metavar or argument.name.upper()
    return (name if argument.required else f"[{name}]") + ("..." if argument.nargs == -1 else "")


def _definition(option: Any) -> tuple[str, str]:
    names = ", ".join([*sorted(option.opts, key=lambda name: name.startswith("--")), *option.secondary_opts])
    if option.is_flag:
        return names, option.help or ""
    default = f" Default: {option.default}." if option.default else ""
    return f"{names} {option.metavar or option.name.upper()}", (option.help or "") + default


def help_of(command: Any) -> Help:
    text, *examples = _EXAMPLES.split(inspect.cleandoc(command.help or ""))
    shown = [param for param in command.params if not param.hidden]
    arguments = [param for param in shown if param.param_type_name == "argument"]
    options = [param for param in shown if param.param_type_name == "option"]
    shared = common(session=True)
    return Help(
        "COMMAND" if hasattr(command, "commands") else " ".join(map(_operand, arguments)),
        text.strip(),
        [line.strip() for block in examples for line in block.splitlines() if line.strip()],
        [(argument.metavar, argument.help) for argument in arguments],
        [_definition(option) for option in options if option.name not in shared],
        [_definition(option) for option in options if option.name in shared],
    )


def write_help(command: Any, formatter: Any, commands: dict[str, Definitions]) -> None:
    """Write all that follows the usage line. `commands` are a group's subcommands, by heading."""
    found = help_of(command)
    formatter.write_paragraph()
    with formatter.indentation():
        formatter.write_text(found.text)
    if found.examples:
        with formatter.section("Examples" if len(found.examples) > 1 else "Example"):
            for example in found.examples:  # never wrapped, so that it can be copied
                formatter.write(f"  {example}\n")
    lists = {"Arguments": found.arguments, "Options": found.options, "Common options": found.common_options}
    for heading, definitions in (commands | lists).items():
        if definitions:
            with formatter.section(heading):
                formatter.write_dl(definitions)
