"""The tool that finds the work for which a line of code was written."""

import os
from pathlib import Path

from pydantic import Field

from gitobo.audit.why import Explanation, explain
from gitobo.errors import NotFound
from gitobo.git.code import Code
from gitobo.text import quoted
from gitobo.tools.arguments import InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import tool
from gitobo.tools.system_text import SystemText


class Why(InRepository):
    file: SystemText = Field(min_length=1)
    line: int = Field(ge=1, lt=10**9)


@tool("oboe_why", read_only=True)
def why(context: Context, args: Why) -> Explanation:
    """The work that a line was written for, its approval, and related memories."""
    store = context.store()
    root, given = store.repo.root.resolve(), context.folder() / args.file
    # The file itself may be a symbolic link, which git blames as it is.
    file = Path(os.path.realpath(given.parent), given.name)
    if not file.is_relative_to(root):
        raise NotFound(
            f"{quoted(args.file)} is outside the work tree {root}.", "Name its repository with --repo."
        )
    path = file.relative_to(root).as_posix()
    return context.read(lambda view: explain(view, Code(store.repo), path, args.line))
