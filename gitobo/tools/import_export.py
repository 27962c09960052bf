"""Tools that import other programs' files, and export the state as files."""

import os
from pathlib import Path
from typing import Literal

from pydantic import Field

from gitobo import progress
from gitobo.errors import InvalidInput
from gitobo.importers.board_file import board_document
from gitobo.importers.oboe.export import ExportReport, documents, write_files
from gitobo.importers.reconcile import ImportReport, reconcile
from gitobo.importers.sources import STANDARD_INPUT, find_sources, source_in_text
from gitobo.replies import with_keys, with_warnings
from gitobo.store import Transaction
from gitobo.sync.queries import has_private_records
from gitobo.tools.arguments import InRepository
from gitobo.tools.common import damage
from gitobo.tools.context import Context
from gitobo.tools.declare import tool
from gitobo.tools.system_text import SystemText


def _path(context: Context, given: str) -> Path:
    """A relative path starts in the call's folder, but one from a shell starts where the shell is."""
    path = Path(os.path.expanduser(given))
    return path if context.caller.via == "cli" else context.folder() / path


class Import(InRepository):
    path: SystemText = Field("", description="A file, a project root, or an oboe-mcp or On Board folder")
    text: str | None = Field(None, description="What such a file would hold, instead of path")
    update: bool = Field(False, description="Where a record differs from ours, take the source's")
    dry_run: bool = False


class ImportReply(ImportReport):
    status: Literal["ok"]
    action: Literal["imported", "dry_run"]


@tool("oboe_import")
def import_files(context: Context, args: Import) -> ImportReply:
    """Bring in a Markdown checklist, beads' or GitHub's issues, a pull request's review comments,
    oboe-mcp's sessions or On Board's board, as one commit."""
    root = context.store().repo.root  # with no repository, say so before reading anything
    if bool(args.path) == (args.text is not None):
        raise InvalidInput("Give exactly one of path and text.", "A path of . is the current folder.")
    with progress.stage("Reading"):
        if args.text is None:
            sources = find_sources(_path(context, args.path), root)
        else:
            sources = [source_in_text(args.text, Path(STANDARD_INPUT), root)]

    def change(tx: Transaction) -> ImportReply:
        with progress.stage("Importing", sum(source.size for source in sources)) as step:
            report = reconcile(tx, sources, update=args.update, step=step)
        return {"status": "ok", "action": "dry_run" if args.dry_run else "imported", **report}

    return context.write(change, dry_run=args.dry_run)


class Export(InRepository):
    path: SystemText = Field(description="The folder to write to")


class ExportReply(ExportReport):
    status: Literal["ok"]
    action: Literal["exported"]


@tool("oboe_export")
def export_files(context: Context, args: Export) -> ExportReply:
    """Write every session as a file that oboe-mcp opens, and the board as JSON. No file is overwritten."""
    sessions, board, damaged = context.read(
        lambda view: (documents(view), board_document(view), damage(view))
    )
    with progress.stage("Exporting"):
        report = write_files(_path(context, args.path), sessions, board)
    reply: ExportReply = {"status": "ok", "action": "exported", **report}
    private = "The files hold private records. Do not commit them where the code's readers can read them."
    return with_warnings(with_keys(reply, **damaged), [private] if context.read(has_private_records) else [])
