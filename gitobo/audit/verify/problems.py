"""What `verify` finds."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from gitobo.ids import CommitId

Check = Literal["format", "records", "events", "signatures", "remotes"]
Level = Literal["failure", "note"]


@dataclass(frozen=True)
class HistoryProblem:
    """A failure or a note that `verify` found. Only failures make it exit 1."""

    check: Check
    message: str
    commit: CommitId | None = None
    path: str | None = None
    level: Level = "failure"
    hint: str = ""

    def excused(self, why: str) -> Self:
        """The same as a note, with the reason why it fails nothing."""
        return replace(self, level="note", message=f"{self.message} {why}")
