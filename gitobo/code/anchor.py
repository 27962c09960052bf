"""The types of anchoring: what a caller names, what is stored for that, and where it is found later."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, NamedTuple, NotRequired, TypedDict

from gitobo.ids import CommitId
from gitobo.store import Mark, Record, Stored, derive_key, empty

State = Literal["current", "changed", "gone", "unknown"]

_LINES = r"L?([0-9]{1,9})(?:\s*[-–]\s*L?([0-9]{1,9}))?"
_LINES_AT_START = re.compile(rf"\s*{_LINES}", re.IGNORECASE)
# `path:10`, `path:10-20`, a compiler's `path:10:5`, and GitHub's `path#L10-L20`.
_LINES_AT_END = re.compile(rf"(?::|#(?=L)){_LINES}(?::[0-9]{{1,9}})?$")


class Reference(NamedTuple):
    """Code as a caller named it: a folder, a glob, a file, or lines of a file. A line of 0 means none."""

    name: str
    line: int = 0
    end_line: int = 0
    # The name is a path from the root, whichever folder the caller is in.
    is_from_root: bool = False

    @classmethod
    def of_fields(cls, file: object, line: object = None, end_line: object = None) -> "Reference | None":
        """From an item's own keys, which may hold anything."""
        if not isinstance(file, str) or not file.strip():
            return None
        first, last = (_LINES_AT_START.match(str(each)) for each in (line, end_line))
        if first is None:
            return cls(file)
        return cls(file, int(first[1]), int(last[1] if last else first[2] or 0))

    def split(self) -> "Reference":
        """With the lines taken off the end of the name. Lines that were given apart from it win."""
        if not (found := _LINES_AT_END.search(self.name)) or not found.start():
            return self
        named = self._replace(name=self.name[: found.start()])
        return named if self.line else named._replace(line=int(found[1]), end_line=int(found[2] or 0))

    @property
    def source(self) -> str:
        """What ties an anchor to this reference. It is a hash, since the name may be an absolute path."""
        return derive_key(self.name, str(self.line), str(self.end_line))[:8]


def references_in(names: Iterable[str]) -> list[Reference]:
    return [Reference(name) for name in dict.fromkeys(names) if name.strip()]


class Anchor(Stored):
    """What a reference pointed at when it was written. It holds hashes of the code, and never the code."""

    source: str
    # From the root. A folder's ends in a slash. It is empty if the name led outside the work tree.
    path: Annotated[str, Mark.TEXT] = ""
    is_glob: bool = False
    line: int = 0
    end_line: int = 0
    # Nothing was at that path.
    was_missing: bool = False
    commit: CommitId | None = None
    blob: str = ""
    # `Text.sample` of the file, by which it is recognised under another name.
    sample: str = ""
    # The `Fingerprint` of the lines.
    fingerprint: str = ""

    @property
    def is_area(self) -> bool:
        """Whether it stands for any number of files."""
        return self.is_glob or self.path.endswith("/")


class Anchored(Record):
    """A record that may name code. Approvals do not cover its anchors."""

    # As a set, a merge keeps both sides' anchors, and `source` picks those of the merged references.
    anchors: Annotated[list[Anchor], Mark.SET, Mark.WORKFLOW] = empty(list)

    def references(self) -> list[Reference]:
        raise NotImplementedError

    def anchor_of(self, reference: Reference) -> Anchor | None:
        """None if a version of gitobo without anchors wrote the reference, or an import did."""
        source = reference.source if self.anchors else None
        return next((anchor for anchor in self.anchors if anchor.source == source), None)


class LocationView(TypedDict):
    """`line` is null for a whole file and for lines that were not found, and `path` outside the tree."""

    path: str | None
    line: int | None
    end_line: NotRequired[int]
    state: State
    # Where it was when the record was written, if that is somewhere else.
    was: NotRequired[str]
    # Why the state is `unknown`.
    reason: NotRequired[str]


def spelled(path: str | None, line: int | None = 0, end_line: int | None = 0) -> str:
    """As `path`, `path:10` or `path:10-20`."""
    lines = f":{line}-{end_line}" if line and end_line and end_line > line else f":{line}" if line else ""
    return f"{path or ''}{lines}"


class CodeLocation(NamedTuple):
    """Where an anchor's code is now. If `gone` or `unknown`, it has its last known path and no line."""

    anchor: Anchor
    state: State
    path: str
    line: int = 0
    end_line: int = 0
    reason: str = ""

    @property
    def is_stale(self) -> bool:
        return self.state in ("changed", "gone")

    @property
    def is_found(self) -> bool:
        return self.state in ("current", "changed")

    def view(self) -> LocationView:
        shown: LocationView = {"path": self.path or None, "line": self.line or None, "state": self.state}
        if self.end_line > self.line:
            shown["end_line"] = self.end_line
        if (self.path, self.line) != (self.anchor.path, self.anchor.line) and self.anchor.path:
            shown["was"] = spelled(self.anchor.path, self.anchor.line, self.anchor.end_line)
        if self.reason:
            shown["reason"] = self.reason
        return shown
