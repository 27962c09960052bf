"""Extracts each command's usage, text and options, for the man page, the reference and completion."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from gitobo.cli.help import Definitions, Help, help_of
from gitobo.cli.root import root_command
from gitobo.cli.sections import SECTIONS


@dataclass(frozen=True)
class CommandDoc:
    """`words` is empty for `git oboe` itself. `verbs` are the subcommands of a group."""

    words: tuple[str, ...]
    section: str
    help: Help
    flags: list[str]
    verbs: list[str]

    @property
    def usage(self) -> str:
        return " ".join(filter(None, ["git oboe", *self.words, self.help.operands]))

    @property
    def parameters(self) -> Definitions:
        """Its own arguments and options. Only `git oboe` itself lists the common ones."""
        return [*self.help.arguments, *self.help.options, *([] if self.words else self.help.common_options)]


def _describe(words: tuple[str, ...], section: str, command: Any) -> CommandDoc:
    options = [param for param in command.params if param.param_type_name == "option" and not param.hidden]
    flags = [flag for param in options for flag in (*param.opts, *param.secondary_opts) if flag[:2] == "--"]
    return CommandDoc(words, section, help_of(command), flags, list(getattr(command, "commands", ())))


def command_docs() -> Iterator[CommandDoc]:
    """`git oboe` itself, then each command, with a group's subcommands after it."""
    root = root_command()
    yield _describe((), "", root)
    for section, modules in SECTIONS.items():
        for name in " ".join(modules.values()).split():
            command = root.get_command(None, name)
            yield _describe((name,), section, command)
            for verb, below in getattr(command, "commands", {}).items():
                yield _describe((name, verb), section, below)
