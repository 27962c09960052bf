"""Pairing the items that earlier scans made with the findings of a new scan.

A line number does not identify a finding, since lines move, and neither does a hash of the code, since code
repeats. So findings of one tool, rule, file and message form a group. Within a group, each item pairs with at
most one finding, by the best clue that the two share. An item's anchor says where its code is now, which is
one more clue, and takes it to the group of another file if its code has moved there.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from gitobo.code.anchor import CodeLocation
from gitobo.code.locations import locations_of_each
from gitobo.importers.sarif.scan import Scan
from gitobo.sessions.models import Finding, Item
from gitobo.store import Snapshot

Clues = Mapping[str, str]

# The clues that a pair must share, best first:
#   layout   all the lines of a group. It recognises a scan that is merged again after its files were edited.
#   place    the line that the anchor gives for an item, and that the scan gives for a finding
#   scope    that the finding is about a file as a whole
_PASSES = (
    ("fingerprint",),
    ("layout", "line"),
    ("place", "code"),
    ("code", "context"),
    ("code", "line"),
    ("snippet",),
    ("scope",),
    ("code",),
    ("place",),
    ("line",),
    (),
)
# The most items with equal clues that are tried for one finding, which keeps the work linear.
_MOST_TRIED = 50


def is_same_code(known: Clues, scanned: Clues) -> bool | None:
    """Whether two findings are on the same code, by the best clue that both have. None if they share none."""
    for name in ("scope", "region", "snippet", "code"):
        if name in known and name in scanned:
            return known[name] == scanned[name]
    return None


@dataclass(frozen=True)
class KnownFinding:
    """An item that a scan made, with the group and the clues that it has where its code is now."""

    item: Item
    finding: Finding
    group: str
    clues: Clues
    # Its anchor says that its code was edited or removed, or leaves that in doubt among several copies.
    is_lost: bool

    @property
    def is_dismissed(self) -> bool:
        """Whether someone decided against it. That decision applies only to the code that they saw."""
        return self.item.verdict == "denied" or (self.item.status == "skipped" and not self.item.was_fixed)


class FindingMatcher:
    """Matches one scan's findings with items. A finding is identified by its index in the scan's lists."""

    def __init__(self, view: Snapshot, scan: Scan) -> None:
        self._view, self._scan = view, scan
        self.findings = [draft.finding for draft in scan.drafts if draft.finding]
        self._by_group, self._by_file = defaultdict(list), defaultdict(list)
        for number, finding in enumerate(self.findings):
            self._by_group[finding.group].append(number)
            self._by_file[scan.reported[number].file].append(number)
        self._clues = [each.clues | {"place": each.clues.get("line", "")} for each in self.findings]
        self._moved_groups = cache(self._groups_after_move)

    def _groups_after_move(self, old_file: str, new_file: str) -> dict[str, str]:
        """For the findings in the new file, the group that each would have in the old, and the one it has."""
        reported, numbers = self._scan.reported, self._by_file.get(new_file, ())
        return {reported[number].group_in(old_file): self.findings[number].group for number in numbers}

    def _known(self, item: Item, finding: Finding, location: CodeLocation | None) -> KnownFinding:
        group, clues = finding.group, dict(finding.clues)
        if location is None:
            return KnownFinding(item, finding, group, clues, is_lost=False)
        file = str(item.extra["file"])
        # A finding about a whole file does not go along with the file's first line.
        stays = location.path == file or ("scope" in clues and group in self._by_group)
        if not stays and (moved := self._moved_groups(file, location.path).get(group)):
            group, clues = moved, {name: clues[name] for name in clues.keys() - {"line", "layout"}}
        if location.line and (location.path == file or group != finding.group):
            clues["place"] = str(location.line)
        return KnownFinding(
            item, finding, group, clues, bool(location.anchor.fingerprint) and location.state != "current"
        )

    def locate(self, items: Sequence[Item]) -> list[KnownFinding]:
        locations = locations_of_each(self._view, items)
        return [
            self._known(item, item.finding, next(iter(each), None))
            for item, each in zip(items, locations, strict=True)
            if item.finding
        ]

    def _may_pair(self, known: KnownFinding, number: int, names: Sequence[str]) -> bool:
        is_same = is_same_code(known.clues, self._clues[number])
        if not names:  # by order alone
            return is_same is None
        if not known.is_dismissed:
            return True
        # The same line of text elsewhere in the file may be another's, unless more than that agrees.
        return is_same is not False and not (
            names == ("code",) and known.is_lost and known.item.verdict == "denied"
        )

    def _pair_by(
        self,
        names: Sequence[str],
        items: dict[int, KnownFinding],
        numbers: Iterable[int],
        may_pair: Callable[[KnownFinding, int, Sequence[str]], bool],
    ) -> dict[int, KnownFinding]:
        """The pairs that agree on these clues, taking equals in order. Their items leave `items`."""
        waiting: dict[Hashable, list[int]] = defaultdict(list)
        for at, known in reversed(items.items()):
            if all(name in known.clues for name in names):
                waiting[tuple(known.clues[name] for name in names)].append(at)
        pairs = {}
        for number in numbers if waiting else ():
            equals = waiting.get(tuple(self._clues[number].get(name) for name in names), [])
            for back, at in enumerate(islice(reversed(equals), _MOST_TRIED), 1):
                if may_pair(items[at], number, names):
                    pairs[number] = items.pop(equals.pop(-back))
                    break
        return pairs

    def match(
        self, everything: Iterable[KnownFinding]
    ) -> tuple[dict[int, KnownFinding], dict[int, KnownFinding]]:
        """The item of each finding that has one, and for others the denied item whose code they replace."""
        groups = defaultdict(list)
        for known in everything:
            groups[known.group].append(known)
        pairs: dict[int, KnownFinding] = {}
        replaced: dict[int, KnownFinding] = {}
        for group, members in groups.items():
            items, numbers = dict(enumerate(members)), self._by_group.get(group, [])
            # Two findings can change places, so the layout alone must not say which one was dismissed.
            trusts_layout = not any(known.is_dismissed for known in members)
            for names in _PASSES:
                if items and numbers and (trusts_layout or "layout" not in names):
                    pairs |= self._pair_by(names, items, numbers, self._may_pair)
                    numbers = [number for number in numbers if number not in pairs]
            denied = {at: known for at, known in items.items() if known.item.verdict == "denied"}
            for clue in ("place", "line") if denied else ():
                rest = (number for number in numbers if number not in replaced)
                replaced |= self._pair_by([clue], denied, rest, lambda *_: True)
        return pairs, replaced
