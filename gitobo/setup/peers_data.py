"""What oboe-mcp and On Board have left in a repository's worktrees, and importing all of it."""

import os
from functools import partial
from pathlib import Path
from typing import Any

from gitobo.errors import NotFound
from gitobo.importers.reconcile import Source, reconcile
from gitobo.importers.sources import find_sources
from gitobo.sessions.models import SESSION_FOLDERS
from gitobo.setup.site import Site
from gitobo.store import Transaction
from gitobo.tools.context import Context

DATA_FOLDERS = (*(f".github/{name}" for name in SESSION_FOLDERS), ".agent-mem")

Data = dict[Path, list[Source]]


def worktrees(site: Site) -> list[Path]:
    """This one first, so that where they disagree, its version is the one imported."""
    assert site.root
    lines = site.listing("worktree", "list", "--porcelain", "-z")
    others = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    return list(dict.fromkeys([site.root, *(Path(each).resolve() for each in others)]))


def find_data(site: Site) -> Data:
    """All is read before any is imported, so a damaged file stops everything."""
    found = {}
    for root in worktrees(site):
        if any(os.path.isdir(root / folder) for folder in DATA_FOLDERS):
            try:
                found[root] = find_sources(root)
            except NotFound as error:
                if error.__cause__:  # not an empty folder, but a file that is listed and missing
                    raise
    return found


def _take(data: Data, tx: Transaction) -> dict[str, Any]:
    rows = []
    for root, sources in data.items():
        earlier = dict(tx.files)
        report = reconcile(tx, sources)
        # A dry run commits nothing between worktrees, so what an earlier one brought seems new again.
        again = report["added"] - (len(tx.files) - len(earlier)) if earlier else 0
        unlike = sum(tx.files[path] != content for path, content in earlier.items())
        rows.append(
            {
                "worktree": str(root),
                "tools": list(dict.fromkeys(source.tool for source in sources)),
                "added": report["added"] - again,
                "same": report["same"] + again - unlike,
                "differs": report["differs"] + unlike,
                "notes": report["notes"],
            }
        )
    return {"rows": rows}


def import_data(context: Context, data: Data, *, dry_run: bool = False) -> list[dict[str, Any]]:
    """A commit for each worktree: to tell two sessions of one name apart, an import must see the last."""
    batches = [data] if dry_run and data else [{root: sources} for root, sources in data.items()]
    replies = [context.write(partial(_take, batch), dry_run=dry_run) for batch in batches]
    return [row | {"redacted": reply.get("redacted", [])} for reply in replies for row in reply["rows"]]
