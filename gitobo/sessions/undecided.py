"""The items of a session that still need a person's verdict, in the order in which to show them."""

from gitobo.sessions import queries
from gitobo.sessions.approvals import shortfall
from gitobo.sessions.models import OFFERED, Item, Session
from gitobo.store import Snapshot


def is_undecided(view: Snapshot, item: Item) -> bool:
    """A completed item counts where the policy would have wanted more, since `check` will fail on it."""
    if item.verdict == "denied" or item.status not in (*OFFERED, "completed"):
        return False
    lacking = shortfall(view, item) is not None
    return lacking or (item.is_open and (item.verdict == "unreviewed" or item.is_stale))


def undecided(view: Snapshot, session: Session) -> list[Item]:
    statuses = OFFERED if view.policy.approval == "none" else (*OFFERED, "completed")
    found = (item for status in statuses for item in queries.not_denied(view, session, status))
    return [item for item in found if is_undecided(view, item)]
