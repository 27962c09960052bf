"""`HistoryProblem`, the type of each failure or note that `verify` reports."""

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
        """This problem as a note instead of a failure, with the reason added to its message."""
        return replace(self, level="note", message=f"{self.message} {why}")
