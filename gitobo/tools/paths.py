"""Turning a path that a caller gives into the one by which git knows the file."""

import os
from pathlib import Path

from gitobo.errors import NotFound
from gitobo.text import quoted
from gitobo.tools.context import Context


def from_top(context: Context, given: str) -> str:
    """A path that starts in the caller's folder, as one from the top of the work tree. It need not exist."""
    root, path = context.store().repo.root.resolve(), context.folder() / given
    # The file itself may be a symbolic link, which git tracks as it is.
    file = Path(os.path.normpath(Path(os.path.realpath(path.parent), path.name)))
    if not file.is_relative_to(root):
        raise NotFound(
            f"{quoted(given)} is outside the work tree {root}.", "Name its repository with --repo."
        )
    return file.relative_to(root).as_posix()
