"""Which items still need a person's verdict under the team's policy.

The index does not know the policy. So it stores a review level for each item: the weakest policy under which
the item needs a verdict, on the scale that `strength` uses for channels. One comparison then gives the answer
for any policy.
"""

from gitobo.policy import LEVELS, strength
from gitobo.sessions import queries
from gitobo.sessions.models import OFFERED, Item, Session
from gitobo.store import Snapshot

_NEVER = len(LEVELS)


def policy_level(view: Snapshot) -> int:
    return LEVELS.index(view.policy.approval)


def review_level(item: Item) -> int:
    """The weakest policy under which the item needs a verdict.

    A completed item needs one too if its approval is too weak for the policy, since `check` will fail on it.
    """
    if item.verdict == "denied" or item.status not in (*OFFERED, "completed") or item.change_request:
        return _NEVER
    if item.is_open and item.is_absent:
        return _NEVER
    if item.approval is None or item.verdict == "unreviewed" or item.is_stale:
        return LEVELS.index("none" if item.is_open else "any")
    return strength(item.approval.channel) + 1


def is_undecided(view: Snapshot, item: Item) -> bool:
    return review_level(item) <= policy_level(view)


def undecided(view: Snapshot, session: Session) -> list[Item]:
    """A session's items that need a verdict, highest score first."""
    return list(queries.up_to_review_level(view, session, policy_level(view)))
