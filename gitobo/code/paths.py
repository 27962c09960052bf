"""Turns a caller's path into one from the work tree's root, and matches paths to folders and globs."""

import posixpath
import re
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import NamedTuple

from gitobo.code.anchor import Reference
from gitobo.git.files import Files

_WILDCARD = re.compile(r"[*?]|\[.+\]")
# A URL, a Windows drive or a home folder. None of them is a relative path, whatever this system thinks.
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]+://|[a-z]:[/\\]|~/", re.IGNORECASE)
_LONGEST = 4096


class Target(NamedTuple):
    """What a reference leads to. `path` is from the root, and a folder's ends in a slash."""

    path: str
    line: int = 0
    end_line: int = 0
    is_glob: bool = False
    exists: bool = True

    @property
    def is_area(self) -> bool:
        return self.is_glob or self.path.endswith("/")

    @property
    def folder(self) -> str:
        """For a folder or a glob, the deepest folder that holds all of its files."""
        parts = self.path.split("/")[:-1]
        fixed = takewhile(lambda part: not (self.is_glob and _WILDCARD.search(part)), parts)
        return "/".join(fixed) or "."

    def covers(self, path: str) -> bool:
        """As in git's pathspecs, `*` also matches a slash."""
        if not self.is_glob:
            return self.path in (path, "./") or (self.is_area and path.startswith(self.path))
        patterns = {self.path, self.path.replace("**/", "")}
        return any(fnmatchcase(path, each) or fnmatchcase(path, f"{each}/*") for each in patterns)

    def overlaps(self, other: "Target") -> bool:
        """Whether some file may belong to both. Two globs are taken to overlap if their folders do."""
        if not (self.is_area and other.is_area):
            return self.covers(other.path) or other.covers(self.path)
        ours, theirs = Target(f"{self.folder}/"), Target(f"{other.folder}/")
        return ours.covers(theirs.path) or theirs.covers(ours.path)


def resolve(files: Files, reference: Reference, folder: str = "") -> Target | None:
    """Where a reference leads from `folder`, or failing that from the root. None if outside the work tree.

    A name that exists is taken literally, even if it looks like a glob or ends like a line number.
    """
    if len(reference.name) > _LONGEST:
        return None
    tidy = reference._replace(name=reference.name.strip().replace("\\", "/")).split()
    folders = dict.fromkeys(["" if reference.is_from_root else folder, ""])
    missing: list[Target | None] = []
    for start in folders:
        for each in dict.fromkeys((reference, reference.split(), tidy)):
            path = files.from_root(each.name, start)
            if path and files.exists(path):
                is_folder = files.is_folder(path)
                return Target(f"{path}/") if is_folder else Target(path, each.line, each.end_line)
        missing.append(None if path is None or _ELSEWHERE.match(tidy.name) else _unseen(path, tidy))
    # Of a glob or a file that is yet to be written, the folder may exist.
    likely = (each for each in missing if each and files.is_folder(_parent(each)))
    target = next(likely, missing[0])
    return target._replace(exists=files.is_folder(target.folder)) if target and target.is_glob else target


def _unseen(path: str, reference: Reference) -> Target:
    if _WILDCARD.search(reference.name) and not reference.line:
        return Target(path, is_glob=True)
    if reference.name.endswith("/"):
        return Target(f"{path}/", exists=False)
    return Target(path, reference.line, reference.end_line, exists=False)


def _parent(target: Target) -> str:
    return target.folder if target.is_glob else posixpath.dirname(target.path.rstrip("/")) or "."
