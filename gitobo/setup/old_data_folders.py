"""Finds the worktrees that hold data folders of oboe-mcp or On Board, for `git oboe migrate`."""

import os
from pathlib import Path

from gitobo.sessions.models import SESSION_FOLDERS
from gitobo.setup.scope import Scope

DATA_FOLDERS = (*(f".github/{name}" for name in SESSION_FOLDERS), ".agent-mem")


def worktrees(scope: Scope) -> list[Path]:
    """This one first, so that where they disagree, its version is the one imported."""
    assert scope.root
    lines = scope.listing("worktree", "list", "--porcelain", "-z")
    others = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    return list(dict.fromkeys([scope.root, *(Path(each).resolve() for each in others)]))


def worktrees_with_data(scope: Scope) -> list[Path]:
    return [root for root in worktrees(scope) if any(os.path.isdir(root / folder) for folder in DATA_FOLDERS)]
