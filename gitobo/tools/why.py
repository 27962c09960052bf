"""The tools that find the work for which code was written: for one line, and for a whole file."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import Field

from gitobo.audit.blame import Blame, blame
from gitobo.audit.past.branch import Branch
from gitobo.audit.why import Explanation, explain
from gitobo.errors import InvalidInput, NotFound
from gitobo.git.code import CommitReader
from gitobo.git.ranges import Graph
from gitobo.store import Snapshot
from gitobo.tools.arguments import InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import tool
from gitobo.tools.paths import from_top
from gitobo.tools.system_text import SystemText

T = TypeVar("T")
_LAST_LINE = 10**9 - 1


def _on_branch(context: Context, answer: Callable[[Branch, CommitReader], T]) -> T:
    store = context.store()

    def look(view: Snapshot) -> T:
        if (branch := Branch.default(store, view, Graph(store.repo))) is None:
            raise NotFound(
                "The repository has no commits, so no line can be traced.", "Commit the file first."
            )
        return answer(branch, CommitReader(store.repo))

    return context.read(look, history=True)


class Why(InRepository):
    file: SystemText = Field(min_length=1)
    line: int = Field(ge=1, le=_LAST_LINE)


@tool("oboe_why", read_only=True)
def why(context: Context, args: Why) -> Explanation:
    """The work that a line was written for, its approval when the line landed, and related memories."""
    path = from_top(context, args.file)
    return _on_branch(context, lambda branch, files: explain(branch, files, path, args.line))


class BlameFile(InRepository):
    file: SystemText = Field(min_length=1)
    line: int | None = Field(None, ge=1, le=_LAST_LINE, description="The first line; by default 1")
    end_line: int | None = Field(None, ge=1, le=_LAST_LINE, description="By default the file's last")


@tool("oboe_blame", read_only=True)
def blame_file(context: Context, args: BlameFile) -> Blame:
    """The work, agents and approvers behind each run of lines in a file."""
    path = from_top(context, args.file)
    span = (args.line or 1, args.end_line or _LAST_LINE) if args.line or args.end_line else None
    if span and span[1] < span[0]:
        raise InvalidInput(f"Line {span[1]} comes before line {span[0]}.", "Give the first line first.")
    return _on_branch(context, lambda branch, files: blame(branch, files, path, span))
