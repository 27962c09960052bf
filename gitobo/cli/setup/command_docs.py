"""Extracts each command's usage, text and options, for the man page, the reference and completion."""

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import typer

from gitobo.cli.root import root_command
from gitobo.cli.sections import SECTIONS


@dataclass(frozen=True)
class CommandDoc:
    """`words` is empty for `git oboe` itself. A command's `options` leave out the common ones."""

    words: tuple[str, ...]
    section: str
    operands: str
    text: str
    options: list[tuple[str, str]]
    flags: list[str]
    verbs: list[str]

    @property
    def usage(self) -> str:
        return " ".join(filter(None, ["git oboe", *self.words, self.operands]))


def _describe(
    words: tuple[str, ...], section: str, command: Any, shared: list[tuple[str, str]]
) -> CommandDoc:
    context = typer.Context(command)
    records = [record for param in command.params if (record := param.get_help_record(context))]
    options = [param for param in command.params if param.param_type_name == "option" and not param.hidden]
    return CommandDoc(
        words,
        section,
        " ".join(command.collect_usage_pieces(context)[1:]),
        inspect.cleandoc(command.help or ""),
        [
            (name, text)
            for name, text in records
            if (name, text) not in shared and text not in ("", "[required]")
        ],
        [flag for param in options for flag in (*param.opts, *param.secondary_opts) if flag.startswith("--")],
        list(getattr(command, "commands", ())),
    )


def command_docs() -> Iterator[CommandDoc]:
    """`git oboe` itself, then each command, with a group's subcommands after it."""
    root = root_command()
    top = _describe((), "", root, [])
    yield top
    for section, modules in SECTIONS.items():
        for name in " ".join(modules.values()).split():
            command = root.get_command(None, name)
            yield _describe((name,), section, command, top.options)
            for verb, below in getattr(command, "commands", {}).items():
                yield _describe((name, verb), section, below, top.options)
