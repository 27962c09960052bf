"""The search that finds each anchor's code in today's files.

Most code is found in its own file. For the rest, one search of the tree serves all the anchors together:
for a file that was renamed, and for a line that was moved to another file.
"""

import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from gitobo.code import matching
from gitobo.code.anchor import Anchor, CodeLocation, State
from gitobo.code.matching import SURE_SCORE, Match, Origin
from gitobo.code.paths import Target
from gitobo.code.text import SAMPLE_SIZE, Fingerprint, Text, from_hex
from gitobo.code.texts import Texts
from gitobo.code.tree_search import Hits, Search, search_tree
from gitobo.git.files import Unreadable

# Of the files that a search finds, only the best are compared line by line.
_MOST_FILES = 20
# The part of their lines that two files must share to be one file under two names. A sample is a rough guide.
_RENAMED, _RENAMED_BY_SAMPLE = 1 / 3, 1 / 2


def searches_for(anchor: Anchor) -> tuple[Search | None, Search | None]:
    """The search for the anchor's file under another name, and that for its line in another file."""
    sample, wanted = from_hex(anchor.sample), Fingerprint.decoded(anchor.fingerprint)
    return (
        Search(sample, (3 * len(sample) + 7) // 8, anchor.commit) if sample else None,
        Search(tuple(wanted.clues), 1, anchor.commit, wanted.line) if wanted and wanted.clues else None,
    )


def locate(texts: Texts, anchors: Sequence[Anchor]) -> list[CodeLocation]:
    # By path, so that a file is still in memory when the next anchor needs it.
    order = sorted(range(len(anchors)), key=lambda number: anchors[number].path)
    found: dict[int, CodeLocation] = {}
    lost: dict[int, tuple[Search | None, Search | None]] = {}
    for number in order:
        if location := _Trail(texts, anchors[number]).in_own_file():
            found[number] = location
        else:
            for_file, for_line = searches_for(anchors[number])
            lost[number] = None if texts.get(anchors[number].path) else for_file, for_line
    hits = search_tree(texts, {search for both in lost.values() for search in both if search})
    for number, both in lost.items():
        file_hits, line_hits = (hits[search] if search else {} for search in both)
        found[number] = _Trail(texts, anchors[number]).in_tree(file_hits, line_hits)
    return [found[number] for number in range(len(anchors))]


def _best_first(hits: Hits) -> list[str]:
    return sorted(hits, key=lambda path: (-hits[path], path))[:_MOST_FILES]


class _Sighting(NamedTuple):
    """A line in another file. One that is not sure can only cast doubt."""

    match: Match
    path: str
    text: Text
    is_sure: bool


def _likely_lines(
    wanted: Fingerprint, own: Text | None, path: str, text: Text, matches: Sequence[Match]
) -> Iterator[_Sighting]:
    """Without the old file to compare with, any line may be an old twin."""
    for match in matches:
        is_enclosed = text.enclosing[match.at] == wanted.enclosing != 0
        # While the line's own file still has its function, one of that name elsewhere is a copy.
        is_copy = is_enclosed and own is not None and own.inside(wanted.enclosing)
        if match.score >= max(SURE_SCORE, wanted.twin_score) and not is_copy:
            is_sure = match.score > wanted.twin_score and (
                is_enclosed if wanted.enclosing else match.score > SURE_SCORE
            )
            yield _Sighting(match, path, text, is_sure)


class _Trail:
    """The search for one anchor's code."""

    def __init__(self, texts: Texts, anchor: Anchor) -> None:
        self._texts, self._files, self._anchor = texts, texts.files, anchor
        self._wanted = Fingerprint.decoded(anchor.fingerprint)

    @cached_property
    def _old(self) -> Text | None:
        """The file as it was. A shallow clone lacks it, and so do all clones if it was never committed."""
        return self._texts.of_blob(self._anchor.blob)

    @cached_property
    def _origin(self) -> Origin | None:
        old, wanted = self._old, self._wanted
        if old is None or wanted is None or not old.lines:
            return None
        index = old.index_at(self._anchor.line)
        return Origin(old, index, self._texts.diff) if old.hashes[index] == wanted.line else None

    def _without_line(self, state: State, path: str = "", reason: str = "") -> CodeLocation:
        return CodeLocation(self._anchor, state, path or self._anchor.path, reason=reason)

    def _at(self, wanted: Fingerprint, path: str, text: Text, index: int) -> CodeLocation:
        is_same = text.hash_of_range(index, wanted.length) == wanted.whole
        line = min(max(text.numbers[index] + wanted.offset, 1), text.line_count)
        end = text.numbers[min(index + wanted.length, len(text.numbers)) - 1] if self._anchor.end_line else 0
        return CodeLocation(self._anchor, "current" if is_same else "changed", path, line, end)

    def in_own_file(self) -> CodeLocation | None:
        """None if the tree must be searched."""
        anchor, wanted = self._anchor, self._wanted
        if not anchor.path:
            return self._without_line("unknown", reason="the path is outside the work tree")
        if anchor.is_area:
            return self._of_area()
        try:
            text = self._texts.read(anchor.path)
        except Unreadable as why:
            return self._without_line("unknown", reason=str(why))
        if text is None:
            if anchor.blob and (wanted or not anchor.line):
                return None
            if self._files.is_folder(anchor.path):
                return self._without_line("current", f"{anchor.path}/")
            return self._without_line("unknown", reason="there is no such file here")
        if wanted is None and anchor.line:
            reason = f"line {anchor.line:,} could not be read when the record was written"
            is_short = text.line_count < anchor.line
            return self._without_line(
                "unknown", reason=f"the file ends at line {text.line_count:,}" if is_short else reason
            )
        if wanted is None:
            return self._of_file(anchor.path, text)
        if text.blob == anchor.blob and anchor.line <= text.line_count:
            return CodeLocation(
                anchor, "current", anchor.path, anchor.line, min(anchor.end_line, text.line_count)
            )
        match = matching.clear_match(wanted, text) or matching.follow(wanted, self._origin, text)
        if match and match.score >= min(SURE_SCORE, len(wanted.above) + len(wanted.below)):
            return self._at(wanted, anchor.path, text, match.at)
        return self._edited(wanted, anchor.path, text) if matching.is_surrounded(wanted, text) else None

    def _of_area(self) -> CodeLocation:
        if self._files.is_folder(Target(self._anchor.path, is_glob=self._anchor.is_glob).folder):
            return self._without_line("current")
        if self._anchor.was_missing:
            return self._without_line("unknown", reason="there is no such folder here")
        return self._not_in_tree(self._anchor.path)

    def _of_file(self, path: str, text: Text) -> CodeLocation:
        """Files are edited all the time, so a whole file has `changed` only once it is half rewritten."""
        if text.blob == self._anchor.blob:
            return self._without_line("current", path)
        old = self._old.distinct if self._old else set(from_hex(self._anchor.sample))
        return self._without_line(
            "changed" if 0 < len(old) >= 2 * len(old & text.distinct) else "current", path
        )

    def in_tree(self, file_hits: Hits, line_hits: Hits) -> CodeLocation:
        wanted, path = self._wanted, self._anchor.path
        text, renames = self._texts.get(path), self._renames(file_hits)
        if len(renames) == 1:
            path, text = renames[0], self._texts.get(renames[0])
        if wanted is None:
            if text:
                return self._of_file(path, text)
            return self._in_doubt(path) if renames else self._not_in_tree(path)
        near = matching.follow(wanted, self._origin, text) if text else None
        if text and near and near.score >= SURE_SCORE:
            return self._at(wanted, path, text, near.at)
        far = self._elsewhere(wanted, text, [each for each in _best_first(line_hits) if each != path])
        best = far[0] if far and all(other.match.score < far[0].match.score for other in far[1:]) else None
        if best and best.is_sure and (near is None or best.match.score > near.score):
            return self._at(wanted, best.path, best.text, best.match.at)
        if text and near:
            return self._at(wanted, path, text, near.at)
        if text and (edited := self._edited(wanted, path, text)).state != "gone":
            return edited
        return self._in_doubt(path) if far or len(renames) > 1 else self._not_in_tree(path)

    def _not_in_tree(self, path: str) -> CodeLocation:
        """A submodule's files are not searched, and it may not even be checked out."""
        if self._files.is_in_submodule(path):
            return self._without_line("unknown", path, "the code is not at its old place in the submodule")
        return self._without_line("gone", path)

    def _in_doubt(self, path: str) -> CodeLocation:
        return self._without_line("unknown", path, "there is code like it, which may or may not be the same")

    @cached_property
    def _old_tree(self) -> str | None:
        return self._files.tree_of(self._anchor.commit)

    def _renames(self, hits: Hits) -> list[str]:
        """The new files that are most like the old one. There are several only in a tie."""
        name, sample = posixpath.basename(self._anchor.path), set(from_hex(self._anchor.sample))
        new = {path: count for path, count in hits.items() if not self._files.blob_in(self._old_tree, path)}
        likeness = {}
        for path in _best_first(new):
            if (text := self._texts.get(path)) is None:
                continue
            if self._old:
                old = self._old.distinct
                share = len(old & text.distinct) / len(old | text.distinct)
            else:
                old, smallest = sample, sorted(sample.union(text.sample))[:SAMPLE_SIZE]
                share = len(sample.intersection(text.sample, smallest)) / len(smallest)
            has_same_name = posixpath.basename(path) == name
            # If only the folder differs, the lines that the file has gained since do not count against it.
            evidence = len(old & text.distinct) / len(old) if has_same_name else share
            if evidence >= (_RENAMED if self._old else _RENAMED_BY_SAMPLE):
                likeness[path] = (text.blob == self._anchor.blob, share, has_same_name)
        return [path for path, each in likeness.items() if each == max(likeness.values())]

    def _elsewhere(self, wanted: Fingerprint, own: Text | None, paths: Sequence[str]) -> list[_Sighting]:
        """The lines of other files that may be this one, best first."""
        found: list[_Sighting] = []
        extension = posixpath.splitext(self._anchor.path)[1]
        for path in paths:
            if (text := self._texts.get(path)) is None:
                continue
            matches = matching.arrivals(wanted, text, self._texts.claims(path, self._anchor.commit))
            if self._old_tree and self._origin:
                # Every old twin has been ruled out, so a low score will do.
                matches = list(matching.unclaimed(wanted, self._origin, text, matches, same_file=False))
                found += [_Sighting(match, path, text, is_sure=True) for match in matches]
            elif posixpath.splitext(path)[1] == extension:  # a copy in the documentation does not count
                found += _likely_lines(wanted, own, path, text, matches)
        return sorted(found, key=lambda each: -each.match.score)

    def _edited(self, wanted: Fingerprint, path: str, text: Text) -> CodeLocation:
        """For a line that is nowhere to be found as it was."""
        index = matching.replacement(self._origin, text) if self._origin else None
        if index is None:
            index = matching.gap(wanted, text)
        if index is not None and text.hashes[index] != wanted.line:
            return self._at(wanted, path, text, index)
        if matching.has_doubtful_twin(wanted, self._origin, text):
            return self._in_doubt(path)
        return self._without_line("gone", path)
