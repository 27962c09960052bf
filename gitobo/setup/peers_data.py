"""Where oboe-mcp and On Board keep their data, and which worktrees have any."""

import os
from pathlib import Path

from gitobo.sessions.models import SESSION_FOLDERS
from gitobo.setup.site import Site

DATA_FOLDERS = (*(f".github/{name}" for name in SESSION_FOLDERS), ".agent-mem")


def worktrees(site: Site) -> list[Path]:
    """This one first, so that where they disagree, its version is the one imported."""
    assert site.root
    lines = site.listing("worktree", "list", "--porcelain", "-z")
    others = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    return list(dict.fromkeys([site.root, *(Path(each).resolve() for each in others)]))


def worktrees_with_data(site: Site) -> list[Path]:
    return [root for root in worktrees(site) if any(os.path.isdir(root / folder) for folder in DATA_FOLDERS)]
