"""The signatures in a history: whether each is intact and listed, and whether it had been taken back."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from gitobo.sessions.models import Item
from gitobo.signing.signatures import signer
from gitobo.signing.signers import Signers
from gitobo.store import Record, Stamp

_AT_ONCE = 4


def seals_of(record: Record | None, *, only_current: bool = False) -> Iterator[Stamp]:
    """Every verdict that claims to be signed. One that lacks its signature fails like a broken one."""
    for stamp in record.stamps() if record else ():
        if stamp.channel == "signed" and (stamp.is_current or not only_current):
            yield stamp._replace(is_current=True)


def faults(seals: Sequence[Stamp], signers: Signers | None) -> list[str | None]:
    """For each seal: "broken", "unlisted" or None."""

    def fault(seal: Stamp) -> str | None:
        if signer(seal.payload, seal.signature, signers) is not None:
            return None
        return (
            "broken" if signers is None or signer(seal.payload, seal.signature, None) is None else "unlisted"
        )

    with ThreadPoolExecutor(_AT_ONCE) as pool:  # each waits for ssh-keygen
        return list(pool.map(fault, seals))


class _Past(NamedTuple):
    """The times of an item's signed approvals: those that stand, and those that a later verdict ended."""

    standing: frozenset[str] = frozenset()
    ended: frozenset[str] = frozenset()


class ApprovalHistory:
    """The earlier signed approvals of each version of an item, kept by blob so that one pass is enough.

    An approval is identified by its signed time, since one signature can be encoded in many ways.
    """

    def __init__(self) -> None:
        self._pasts: dict[str, _Past] = {}

    def revives(self, item: Item, blob: str, earlier: Sequence[str]) -> bool:
        """Take in a version. True if it holds a signed approval that was denied or withdrawn before."""
        pasts = [self._pasts[each] for each in earlier if each in self._pasts]
        standing = frozenset[str]().union(*(past.standing for past in pasts))
        ended = frozenset[str]().union(*(past.ended for past in pasts))
        revived = False
        if item.verdict != "approved":
            standing, ended = frozenset(), ended | standing
        elif seal := next(seals_of(item), None):
            revived = seal.at in ended
            standing, ended = standing | {seal.at}, ended - {seal.at}  # so that it is told only once
        if standing or ended:
            self._pasts[blob] = _Past(standing, ended)
        return revived
