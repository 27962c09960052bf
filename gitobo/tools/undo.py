"""The tool that reverses one action."""

from pydantic import Field

from gitobo.audit.undo.reversal import UndoResult, undo
from gitobo.store import Transaction
from gitobo.tools.arguments import InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import tool


class Undo(InRepository):
    commit: str | None = Field(None, description="From oboe_history; by default the latest action")
    dry_run: bool = False


class UndoReply(UndoResult):
    dry_run: bool


@tool("oboe_undo")
def undo_action(context: Context, args: Undo) -> UndoReply:
    """Reverse one action in a new commit. Call it again to go further back."""

    def change(tx: Transaction) -> UndoReply:
        return {**undo(tx, args.commit), "dry_run": args.dry_run}

    return context.write(change, dry_run=args.dry_run)
