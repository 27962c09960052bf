"""How a kind of secret is declared."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

Span = tuple[int, int]


class SecretRule(NamedTuple):
    """The rule for finding one kind of secret.

    `find` gives the start and end of each such secret in a text, and must take linear time.

    It is called only for a text that holds one of the `keywords`, in any case. Patterns are kept as
    strings for the same reason: a command that writes ordinary text then compiles none of them.
    """

    kind: str
    keywords: tuple[str, ...]
    find: Callable[[str], Iterable[Span]]
