"""Finding an anchored line in a file's new text, by the hashes of that line and its neighbours.

A wrong match is the costly error, so each rule asks for evidence that a twin of the line could not give.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from gitobo.code.text import BEST_SCORE, NEIGHBOURS, Fingerprint, Text
from gitobo.git.files import Hunk

# Three neighbours, or the enclosing lines.
SURE_SCORE = 3
# In another file, one shared neighbour proves nothing.
_CHANCE_SCORE = 1
_HEAD_SCORE = 2
# A line this long, without its white space, is rarely written twice by chance.
_DISTINCTIVE_BYTES = 20
_SIMILAR = 0.5
_SHORTEST_START = 5
# A hunk of up to this many lines is an edit, however little of them is left.
_SMALL_HUNK = 3
_MOST_COMPARED, _COMPARED_BYTES = 200, 300


class Match(NamedTuple):
    score: int
    at: int


class Origin(NamedTuple):
    """The text in which the anchor was made, the line's index there, and how to compare it with another."""

    text: Text
    at: int
    diff: Callable[[Text, Text], list[Hunk]]

    def hunk_before(self, new: Text, index: int) -> Hunk | None:
        """The last hunk that starts at or before an index of the old text."""
        hunks = self.diff(self.text, new)
        after = bisect_right(hunks, index, key=lambda hunk: hunk.old.start)
        return hunks[after - 1] if after else None

    def mapped(self, new: Text, index: int) -> int | None:
        """Where the diff puts a line of the old text. None if it was edited or removed."""
        if (hunk := self.hunk_before(new, index)) is None:
            return index
        return None if index in hunk.old else index - hunk.old.stop + hunk.new.stop


def scored(wanted: Fingerprint, text: Text) -> list[Match]:
    """The lines with the wanted text, best first."""
    return sorted((Match(text.score(wanted, at), at) for at in text.candidates(wanted)), reverse=True)


def best_claim(old: Text, new: Text, at: int, counts: Callable[[int], bool] = lambda index: True) -> int:
    """The best score that a twin in the old text has for a line of the new, or -1 if there is none."""
    found = new.around(at)
    return max((old.score(found, twin) for twin in old.candidates(found) if counts(twin)), default=-1)


def arrivals(wanted: Fingerprint, new: Text, claim: Callable[[int], int]) -> list[Match]:
    """The lines of another file that the wanted line may have become, best first.

    `claim` gives, for an index, the best score of a twin which that file always had.
    """
    unexplained = (at for at in new.candidates(wanted) if claim(at) < BEST_SCORE)
    matches = (Match(new.score(wanted, at), at) for at in unexplained)
    return sorted((each for each in matches if each.score > max(claim(each.at), _CHANCE_SCORE)), reverse=True)


def unclaimed(
    wanted: Fingerprint, origin: Origin, new: Text, matches: Iterable[Match], *, same_file: bool
) -> Iterator[Match]:
    """The matches, without those that one of the line's old twins explains better."""
    for match in matches:

        def is_rival(twin: int, at: int = match.at) -> bool:
            return twin != origin.at and (not same_file or origin.mapped(new, twin) in (at, None))

        claim = best_claim(origin.text, new, match.at, is_rival) if wanted.twins else -1
        is_mapped = same_file and origin.mapped(new, origin.at) == match.at
        if match.score > claim or (is_mapped and match.score == claim):
            yield match


def clear_match(wanted: Fingerprint, new: Text) -> Match | None:
    """The line, if its surroundings leave so little doubt that the old text is not worth reading."""
    best, *others = scored(wanted, new) or [Match(0, 0)]
    runner_up = max(others[0].score if others else 0, wanted.twin_score)
    return best if best.score >= runner_up + SURE_SCORE else None


def follow(wanted: Fingerprint, origin: Origin | None, new: Text) -> Match | None:
    """The line in a later version of its own file. With a score below SURE_SCORE, it may be elsewhere."""
    same = new.indexes_of(wanted.line)
    is_unique = not wanted.twins and len(same) == 1
    if origin:
        matches = unclaimed(wanted, origin, new, scored(wanted, new), same_file=True)
        best, second = next(matches, None), next(matches, None)
        if best and best.score >= SURE_SCORE and (second is None or second.score < best.score):
            return best
        if (at := origin.mapped(new, origin.at)) is not None:
            mapped = Match(new.score(wanted, at), at)
            is_among_best = mapped in (best, second) or mapped.score >= (best.score if best else SURE_SCORE)
            if is_unique or (mapped.score and is_among_best and _is_kept(wanted, origin, new, mapped)):
                return mapped
    elif matches_now := scored(wanted, new):
        best, *others = matches_now
        if best.score >= SURE_SCORE:
            if best.score > wanted.twin_score and (not others or others[0].score < best.score):
                return best
            # If every twin is still there, their order tells them apart.
            if len(same) == wanted.twins + 1 > wanted.twins_before >= 0:
                in_order = same[wanted.twins_before]
                if new.score(wanted, in_order) >= best.score:
                    return Match(best.score, in_order)
    if is_unique:
        match = Match(new.score(wanted, same[0]), same[0])
        if (
            match.score
            or len(new.lines[match.at]) >= _DISTINCTIVE_BYTES
            or not (wanted.above or wanted.below)
        ):
            return match
    return None


def _is_kept(wanted: Fingerprint, origin: Origin, new: Text, mapped: Match) -> bool:
    """Whether the diff paired the right twins. It may pair a deleted function's line with the next one's."""

    def is_rival(twin: int) -> bool:
        return twin != origin.at and origin.mapped(new, twin) is None

    return not wanted.twins or mapped.score >= best_claim(origin.text, new, mapped.at, is_rival)


def has_doubtful_twin(wanted: Fingerprint, origin: Origin | None, new: Text) -> bool:
    """Whether a line is left that might be the wanted one, though `follow` would not vouch for it."""
    matches = scored(wanted, new)
    if origin:
        return any(match.score for match in unclaimed(wanted, origin, new, matches, same_file=True))
    return any(match.score >= SURE_SCORE for match in matches)


def _similarity(old: bytes, new: bytes) -> float:
    ratio = SequenceMatcher(None, old[:_COMPARED_BYTES], new[:_COMPARED_BYTES], autojunk=False).ratio()
    # A statement that was wrapped or unwrapped begins as it did, however little of it is on its first line.
    is_rewrapped = min(len(old), len(new)) >= _SHORTEST_START and (old.startswith(new) or new.startswith(old))
    return 1 + ratio if is_rewrapped else ratio


def replacement(origin: Origin, new: Text) -> int | None:
    """The most similar line of the hunk that replaced the line."""
    hunk = origin.hunk_before(new, origin.at)
    if hunk is None or origin.at not in hunk.old or not hunk.new:
        return None
    level = hunk.new.start + (origin.at - hunk.old.start) * len(hunk.new) // len(hunk.old)
    nearest = sorted(hunk.new, key=lambda index: abs(index - level))[:_MOST_COMPARED]
    line = origin.text.lines[origin.at]
    similarity = {index: _similarity(line, new.lines[index]) for index in nearest}
    best = max(similarity, key=similarity.__getitem__)
    is_enclosed_alike = new.enclosing[best] == origin.text.enclosing[origin.at]
    if similarity[best] >= _SIMILAR and (is_enclosed_alike or len(hunk.old) <= _SMALL_HUNK):
        return best
    return level if len(hunk.old) <= _SMALL_HUNK and is_enclosed_alike else None


def gap(wanted: Fingerprint, new: Text) -> int | None:
    """Another line that now stands between the wanted line's neighbours."""
    places = {0} if not wanted.above else set()
    for side, direction in ((wanted.above, 1), (wanted.below, -1)):
        for distance, neighbour in enumerate(side, 1):
            if len(indexes := new.indexes_of(neighbour)) <= _MOST_COMPARED:
                places.update(index + direction * distance for index in indexes)
    # A line that begins like the wanted one may stand a little further off, or anywhere in the same block.
    near = {at + step for at in places for step in range(-NEIGHBOURS, NEIGHBOURS + 1)}
    near.update(new.inside(wanted.enclosing)[:_MOST_COMPARED])
    matches = []
    for at in near:
        if 0 <= at < len(new.hashes) and ((begins_alike := new.head(at) == wanted.head) or at in places):
            above, below, enclosed = new.shared(wanted, at)
            is_bounded = (above or not wanted.above) and (below or not wanted.below)
            if is_bounded or (enclosed and above + below + begins_alike >= 2):
                matches.append(Match(new.score(wanted, at) + _HEAD_SCORE * begins_alike, -at))
    if not matches or max(matches).score < min(SURE_SCORE, len(wanted.above) + len(wanted.below)):
        return None
    at = -max(matches).at
    # If a neighbour stands there, the gap has closed. The first lines below may be a range's own.
    has_closed = new.hashes[at] in (wanted.line, *wanted.above, *wanted.below[wanted.length - 1 :])
    return None if has_closed else at


def is_surrounded(wanted: Fingerprint, new: Text) -> bool:
    """Whether the line's block and most of its neighbours are still here, so that it has not moved away."""
    lost = {*wanted.above, *wanted.below} - new.distinct
    return bool(new.inside(wanted.enclosing)) and len(lost) < 2 and not new.indexes_of(wanted.line)
