"""`Redactor`, which redacts text unless the repository has turned `oboe.redactSecrets` off."""

from collections.abc import Callable
from typing import Any, Self

from gitobo.git.repo import Repo
from gitobo.store.redact.values import LONGEST_SCANNED, redact
from gitobo.text import one_line


class Redactor:
    """Redacts unless it is turned off, and collects the kinds of secret that it has `found`."""

    def __init__(self, enabled: bool = True) -> None:
        self.enabled = enabled
        self.found: set[str] = set()

    @classmethod
    def of(cls, repo: Repo) -> Self:
        return cls(repo.flag("oboe.redactSecrets", True))

    def clean(self, value: Any, stored: Callable[[], Any] = lambda: None) -> Any:
        """A JSON value as it would be stored. `stored` is as for `redact`."""
        return redact(value, self.found, stored) if self.enabled else value

    def one_line(self, text: str, width: int) -> str:
        """`text.one_line` for text that will be stored. It redacts first: half a secret is not recognised."""
        return one_line(self.clean(text[:LONGEST_SCANNED]), width)
