"""How a command is declared: a function that takes a `Run`, and then its own options as typer's."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., None])


@dataclass
class Declared:
    """A command, or with a `group_help` a group of subcommands."""

    name: str
    group_help: str = ""
    # By name: the function, and whether it takes -s.
    functions: dict[str, tuple[Callable[..., None], bool]] = field(default_factory=dict)


REGISTRY: dict[str, Declared] = {}


def group(name: str, help_text: str) -> None:
    """Declare a group, such as `ticket`, ahead of its subcommands. Its help is written like a command's."""
    REGISTRY[name] = Declared(name, help_text)


def command(words: str, *, session: bool = False) -> Callable[[F], F]:
    """Declare `git oboe WORDS`, which must also be in `sections.SECTIONS`. With `session`, it takes -s.

    The function's docstring is the help, and ends with an example: see `help.py`.
    """

    def declare(function: F) -> F:
        path = words.split()
        REGISTRY.setdefault(path[0], Declared(path[0])).functions[path[-1]] = function, session
        return function

    return declare
