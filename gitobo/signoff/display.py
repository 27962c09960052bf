"""Renders a diff for the person who signs it off, so that no attribute or control code can hide a change."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from gitobo.git.diffs import ABSENT, FileChange, FileVersions, Version, hunks
from gitobo.sessions.approved_text import visible

_MODES = {
    "100644": "a file",
    "100755": "an executable file",
    "120000": "a symbolic link",
    "160000": "a submodule",
}


class FileDiff(NamedTuple):
    """One file's diff. `notes` tell of changes that lines cannot show, such as a new mode.

    In `lines`, control codes and invisible characters are spelt out.
    """

    path: str
    notes: list[str]
    lines: list[str]

    @property
    def name(self) -> str:
        return shown_path(self.path)


def shown_path(path: str) -> str:
    return visible(path).replace("\n", "\\n")


def _readable(files: FileVersions, version: Version) -> bytes | None:
    """A file's content, or None if it is binary or too large.

    Git calls a file binary for a single NUL, which would let a script hide from its reviewer. Here a tenth of
    it must be NULs or invalid UTF-8.
    """
    if version == ABSENT:
        return b""
    if version.is_submodule:
        return f"Subproject commit {version.blob}\n".encode()
    content = files.content(version.blob)
    if content is None or b"\0" not in content:
        return content
    text = content.decode(errors="replace")
    return content if 10 * (text.count("\0") + text.count("\ufffd")) < len(text) else None


def file_diff(files: FileVersions, path: str, change: FileChange, *notes: str) -> FileDiff:
    old, new = change
    said = list(notes)
    was, now = (_MODES.get(each.mode, f"mode {each.mode}") for each in change)
    if ABSENT in change:
        said.append("deleted" if new == ABSENT else "new" if new.mode == "100644" else f"new, and {now}")
    elif old.mode != new.mode:
        said.append(f"was {was}, and is now {now}")
    before, after = (_readable(files, each) for each in change) if old.blob != new.blob else (b"", b"")
    lines = []
    if after is None:
        said.append(f"binary or too large to show: {files.size(new.blob):,} bytes, blob {new.blob[:12]}")
    elif before is None and new != ABSENT:
        said.append("was binary or too large to show, so all of it is shown as added")
    if after is not None:
        # Where every line ends in CRLF, before and after, saying so on each would hide what matters.
        is_crlf = all(each.count(b"\n") == each.count(b"\r\n") for each in (before or b"", after))
        found = (line.removesuffix(b"\r") if is_crlf else line for line in hunks(before or b"", after))
        lines = [visible(line.decode(errors="backslashreplace")) for line in found]
    return FileDiff(path, said, lines)


def _renames(changes: Mapping[str, FileChange]) -> dict[str, str]:
    """The deleted file that each added one continues: one with the same content, or else the same name."""
    renames: dict[str, str] = {}
    likenesses: list[Callable[[str, Version], str]] = [
        lambda path, version: version.blob,
        lambda path, version: posixpath.basename(path),
    ]
    for likeness in likenesses:
        deleted, taken = defaultdict(list), set(renames.values())
        for path, (old, new) in changes.items():
            if new == ABSENT and path not in taken:
                deleted[likeness(path, old)].append(path)
        for path, (old, new) in changes.items():
            if old == ABSENT and path not in renames and (alike := deleted[likeness(path, new)]):
                renames[path] = alike.pop()
    return renames


def file_diffs(files: FileVersions, changes: Mapping[str, FileChange]) -> Iterator[FileDiff]:
    """The diff of each changed file. A renamed file shows only what else has changed in it."""
    renames = _renames(changes)
    new_names = {old: new for new, old in renames.items()}
    for path, change in changes.items():
        if path in new_names:
            yield FileDiff(path, [f"renamed to {shown_path(new_names[path])}"], [])
        elif source := renames.get(path):
            moved = FileChange(changes[source].old, change.new)
            yield file_diff(files, path, moved, f"renamed from {shown_path(source)}")
        else:
            yield file_diff(files, path, change)
