"""Which items still need a person's verdict. That depends on the policy, which the index does not know.

So each item has a review level: the weakest policy under which it needs a verdict, counted as `strength`
counts channels. The index holds that, and one comparison then answers for any policy.
"""

from typing import get_args

from gitobo.policy import Level, strength
from gitobo.sessions import queries
from gitobo.sessions.models import OFFERED, Item, Session
from gitobo.store import Snapshot

_LEVELS: tuple[Level, ...] = get_args(Level)
_NEVER = len(_LEVELS)


def policy_level(view: Snapshot) -> int:
    return _LEVELS.index(view.policy.approval)


def review_level(item: Item) -> int:
    """A completed item counts where the policy would have wanted more, since `check` will fail on it."""
    if item.verdict == "denied" or item.status not in (*OFFERED, "completed") or item.change_request:
        return _NEVER
    if item.is_open and item.is_absent:
        return _NEVER
    if item.approval is None or item.verdict == "unreviewed" or item.is_stale:
        return _LEVELS.index("none" if item.is_open else "any")
    return strength(item.approval.channel) + 1


def is_undecided(view: Snapshot, item: Item) -> bool:
    return review_level(item) <= policy_level(view)


def undecided(view: Snapshot, session: Session) -> list[Item]:
    """Highest score first."""
    return list(queries.up_to_review_level(view, session, policy_level(view)))
