"""Finding a signed approval that was put back after a denial or withdrawal.

Its signature is still intact, so only the order of the item's versions shows what happened.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from gitobo.audit.verify.problems import HistoryProblem
from gitobo.ids import CommitId, Key
from gitobo.sessions.models import Item
from gitobo.store import Record, path_of
from gitobo.times import sortable


class ItemVersion(NamedTuple):
    """One version of an item.

    `earlier` are the blobs that it replaced. `signed_at` is set if it holds a signed approval.

    An approval is identified by its signed time, since one signature can be encoded in many ways.
    """

    commit: CommitId
    blob: str
    earlier: Sequence[str | None]
    is_approved: bool
    signed_at: str | None
    # An honest merge never takes an approval over a denial, but may take one over a withdrawal.
    may_be_honest: bool = False

    @classmethod
    def of(cls, item: Item, commit: CommitId, blob: str, earlier: Sequence[str | None]) -> "ItemVersion":
        is_approved = item.verdict == "approved"
        is_signed = is_approved and item.approval is not None and item.approval.channel == "signed"
        return cls(commit, blob, earlier, is_approved, item.stamps()[0].at if is_signed else None)


class _Approvals(NamedTuple):
    """The times of an item's signed approvals: those that stand, and those that a later verdict ended."""

    standing: frozenset[str] = frozenset()
    ended: frozenset[str] = frozenset()


class Revivals:
    """Collects the versions of items, parents first, and then judges each item that was ever signed."""

    def __init__(self) -> None:
        self._versions: dict[Key, list[ItemVersion]] = defaultdict(list)
        self._had_verdict: set[Key] = set()

    def add(
        self, item: Item, commit: CommitId, blobs: Sequence[str | None], blob: str, sides: list[Record | None]
    ) -> None:
        """`blobs` and `sides` are the item in each parent of the commit."""
        earlier = [side for side in sides if isinstance(side, Item)]
        version = ItemVersion.of(item, commit, blob, blobs)
        if len(sides) > 1:
            version = version._replace(may_be_honest=all(side.verdict != "denied" for side in earlier))
        if any(side.approval and side.approval.at != version.signed_at for side in earlier):
            self._had_verdict.add(item.key)
        self._versions[item.key].append(version)

    def problems(
        self, start: str | None, versions_before: Callable[[Key], Iterable[ItemVersion]]
    ) -> Iterator[HistoryProblem]:
        """If the versions were collected from the time `start` on, `versions_before` gives the older ones.

        Those are read only where they can matter: an item's first verdict, signed after `start`, is new.
        """
        for key, versions in self._versions.items():
            if not (times := [each.signed_at for each in versions if each.signed_at is not None]):
                continue
            needs_older = start is not None and (
                key in self._had_verdict or min(map(sortable, times)) <= start
            )
            older = list(versions_before(key)) if needs_older else []
            for version in _revived([*older, *versions]):
                if version not in older:
                    path = path_of(Item.folder, key)
                    message = f"It puts back a signed approval of {path} that had been denied or withdrawn."
                    problem = HistoryProblem("signatures", message, version.commit, path)
                    yield problem.excused("A merge may do that.") if version.may_be_honest else problem


def _revived(versions: Iterable[ItemVersion]) -> Iterator[ItemVersion]:
    by_blob: dict[str | None, _Approvals] = {}
    for version in versions:
        sides = [by_blob[blob] for blob in version.earlier if blob in by_blob]
        standing = frozenset[str]().union(*(side.standing for side in sides))
        ended = frozenset[str]().union(*(side.ended for side in sides))
        if not version.is_approved:
            standing, ended = frozenset(), ended | standing
        elif (at := version.signed_at) is not None:
            if at in ended:
                yield version
            standing, ended = standing | {at}, ended - {at}  # so that it is reported only once
        by_blob[version.blob] = _Approvals(standing, ended)
