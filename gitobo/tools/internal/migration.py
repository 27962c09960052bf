"""The import that `git oboe migrate` makes: the files of oboe-mcp and On Board in every worktree."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TypedDict

from gitobo.errors import NotFound
from gitobo.importers.reconcile import Source, reconcile
from gitobo.importers.sources import find_sources
from gitobo.replies import Reply
from gitobo.store import Transaction
from gitobo.tools.context import Context

SourcesByWorktree = dict[Path, list[Source]]


class WorktreeImport(TypedDict):
    worktree: str
    tools: list[str]
    added: int
    same: int
    differs: int
    notes: list[str]
    redacted: list[str]


class _Imports(Reply):
    rows: list[WorktreeImport]


def read_worktrees(roots: Iterable[Path]) -> SourcesByWorktree:
    """Read every worktree's files before any is imported, so that a damaged file stops the whole import."""
    found = {}
    for root in roots:
        try:
            found[root] = find_sources(root, root)
        except NotFound as error:
            if error.__cause__:  # not an empty folder, but a file that is listed and missing
                raise
    return found


def _import(found: SourcesByWorktree, tx: Transaction) -> _Imports:
    rows: list[WorktreeImport] = []
    for root, sources in found.items():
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
                "redacted": [],
            }
        )
    return {"rows": rows}


def import_worktrees(context: Context, found: SourcesByWorktree, *, dry_run: bool) -> list[WorktreeImport]:
    """Import each worktree in a commit of its own.

    An import must see the result of the one before it to tell two sessions of the same name apart.
    """
    batches = [found] if dry_run and found else [{root: sources} for root, sources in found.items()]
    replies = [context.write(partial(_import, batch), dry_run=dry_run) for batch in batches]
    return [{**row, "redacted": reply.get("redacted", [])} for reply in replies for row in reply["rows"]]
