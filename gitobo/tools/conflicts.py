"""Tools that show what two clones changed differently, and settle it."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from gitobo.replies import Reply
from gitobo.store import Snapshot, Transaction
from gitobo.sync import conflict_views, settling
from gitobo.sync.anomalies import Anomaly, find_anomalies
from gitobo.sync.conflict_views import ShownConflict
from gitobo.tools.arguments import InRepository
from gitobo.tools.declare import reads, writes


class Conflicts(InRepository):
    conflict_id: str | None = Field(None, description="Only this one; the start of its id is enough")


class ConflictsReply(Reply):
    conflicts: list[ShownConflict]
    tangles: list[Anomaly]


@reads("oboe_conflicts")
def list_conflicts(view: Snapshot, args: Conflicts) -> ConflictsReply:
    """The open conflicts, each with both values and who wrote them."""
    if args.conflict_id:
        return {"conflicts": [conflict_views.find_dispute(view, args.conflict_id).shown()], "tangles": []}
    return {
        "conflicts": [each.shown() for each in conflict_views.unsettled(view)],
        "tangles": list(find_anomalies(view)),
    }


class SettleConflict(InRepository):
    conflict_id: str
    keep: Annotated[Literal["1", "2", "current"], BeforeValidator(str)] = Field(
        description="A side's number, or current to leave the record as it is"
    )


class SettleReply(Reply):
    status: Literal["ok"]
    action: Literal["settled"]
    id: str
    kept: str
    notes: list[str]


@writes("oboe_settle_conflict")
def settle_conflict(tx: Transaction, args: SettleConflict) -> SettleReply:
    """Close a conflict, keeping one of its values."""
    dispute = conflict_views.find_dispute(tx, args.conflict_id)
    notes = settling.settle(tx, dispute, None if args.keep == "current" else int(args.keep) - 1)
    about = dispute.record.label if dispute.record else dispute.conflict.record
    tx.describe("conflict.settle", f"conflict: settled ({dispute.conflict.group} of {about})")
    return {
        "status": "ok",
        "action": "settled",
        "id": dispute.conflict.key,
        "kept": args.keep,
        "notes": notes,
    }
