"""Verdicts on items. Each is stamped with who gave it, when, through which channel and on what text."""

from typing import Any

from gitobo.errors import InvalidInput, Refused
from gitobo.ids import AgentName
from gitobo.policy import POLICY_FILE, strength
from gitobo.sessions.handles import item_operands
from gitobo.sessions.models import Approval, Item, Mode, Session, Verdict
from gitobo.store import Mark, Record, Snapshot, Transaction
from gitobo.store.marks import values_marked


def channel_of(view: Snapshot) -> str:
    """The channel through which the caller gives a verdict: signed, elicitation, web, terminal or agent."""
    caller = view.caller
    if caller.seals:
        return "signed"
    if caller.elicited:
        return "elicitation"
    if caller.via == "web":
        return "web"
    return "terminal" if caller.at_terminal and not caller.agent else "agent"


def author(view: Snapshot, channel: str) -> AgentName:
    """The name under which a verdict or a comment that comes through this channel is recorded."""
    caller = view.caller
    return AgentName(view.user if channel != "agent" else caller.agent or caller.client or view.user)


def stamp_of(tx: Transaction, record: Record, digest: str, verdict: str, channel: str = "") -> dict[str, Any]:
    """The fields that record a verdict's time, channel, digest and any signature, on an item or a ticket."""
    if channel or not tx.caller.seals:
        return {"at": tx.now(), "channel": channel or channel_of(tx), "digest": digest}
    seal = tx.caller.seals.get(record.key)
    if seal is None or (seal.key, seal.digest, seal.verdict) != (record.key, digest, verdict):
        raise Refused(f"{record.label} changed while it was being signed.", "Read it again, and sign that.")
    return {"at": seal.at, "channel": "signed", "digest": digest, "signature": seal.signature}


def why_approval_is_lacking(tx: Snapshot, item: Item) -> str | None:
    """Why the work tree's policy would not let this item be completed."""
    policy, approval = tx.policy, item.approval
    if policy.approval == "none":
        return None
    if approval is None or approval.status != "approved":
        return f"it is {item.verdict}"
    if item.is_stale:
        return "its text has changed since it was approved"
    return (
        None
        if policy.accepts(approval.channel)
        else f"its approval came through the channel {approval.channel}"
    )


def approve_command(view: Snapshot, session: Session, item: Item) -> str:
    """What a person runs to approve this item as the policy asks."""
    sign = "--sign " if view.policy.approval == "signed" else ""
    return f"git oboe approve {sign}{item_operands(view, session, item)}"


def require_approval(tx: Snapshot, session: Session, item: Item) -> None:
    if why := why_approval_is_lacking(tx, item):
        level = tx.policy.approval
        command = f"`{approve_command(tx, session, item)}`"
        raise Refused(
            f'{item.label} cannot be completed: {POLICY_FILE} asks for approval = "{level}", and {why}.',
            f"Run {command}." if level == "any" else f"A person must run {command} at a terminal.",
            "Ask the user through oboe_request_approval.",
        )


def as_stored(tx: Transaction, item: Item) -> Item:
    """The item with its text as it will be stored, which is after redaction."""
    text, stored = values_marked(item, Mark.COVERED), tx.stored(Item, item.key)
    is_unchanged = stored is not None and text == values_marked(stored, Mark.COVERED)
    return item if is_unchanged else item.but(**tx.clean(text, item))


def stored_digest(tx: Transaction, item: Item) -> str:
    return as_stored(tx, item).digest


def verdict_changes(verdict: str, mode: str | None = None, status: str | None = None) -> dict[str, Any]:
    """What a verdict sets. Approval for later also defers the item, unless a status is given."""
    status = status or ("deferred" if mode == "delayed" else None)
    return {"approval_status": verdict, "approval_mode": mode} | ({"status": status} if status else {})


def decide(
    tx: Transaction, item: Item, verdict: Verdict, mode: Mode | None, note: str | None, channel: str = ""
) -> Item:
    """The item with this verdict, stamped with the caller's name and channel."""
    if mode and verdict != "approved":
        raise InvalidInput(
            f"{item.label}: approval_mode goes only with approved, not with {verdict}.", "Leave the mode out."
        )
    earlier = item.approval
    if earlier is None and verdict == "unreviewed" and note is None:
        return item
    mode = (mode or "immediate") if verdict == "approved" else None
    digest = stored_digest(tx, item)
    stamp = stamp_of(tx, item, digest, verdict, channel)
    # The same verdict keeps its earlier stamp if an agent repeats it, or if a weaker channel does.
    # Otherwise it is stamped anew, since work that has been merged needs a newer approval to go on.
    if earlier and (earlier.status, earlier.mode, earlier.digest) == (verdict, mode, digest):
        given = strength(stamp["channel"])
        if given == strength("agent") or given < strength(earlier.channel):
            return item.but(approval=earlier.but(note=note))
    approval = Approval(
        status=verdict,
        mode=mode,
        note=note,
        approved_at=((earlier and earlier.approved_at) or stamp["at"]) if verdict == "approved" else None,
        by=author(tx, stamp["channel"]),
        **stamp,
    )
    return item.but(approval=approval)
