"""Reads files for an agent: from the context folders, and from the project at bootstrap.

A path or symlink that leads out of the folder is treated as missing.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from gitobo.board import settings
from gitobo.errors import InvalidInput, NotFound
from gitobo.text import listed, quoted


def inside(folder: Path, name: str) -> Path | None:
    """The regular file of this name, if it really lies in the folder."""
    try:
        path = (folder / name).resolve()
        return path if path.is_relative_to(folder.resolve()) and path.is_file() else None
    except (OSError, ValueError, RuntimeError):
        return None


def read_start(path: Path, most: int) -> tuple[str, bool]:
    """Up to `most` characters, and whether there are more."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(most + 1)
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.", "Check its permissions.") from error
    return text[:most], len(text) > most


def context_folders(root: Path) -> list[Path]:
    names = settings.text("CONTEXT_DIRS").split(os.pathsep)
    return [root / os.path.expanduser(name.strip()) for name in names if name.strip()]


def _shown(folder: Path, name: str) -> Path | None:
    """Like `inside`, but None for a hidden file.

    `.env` and `.git` are not shown, even if the folder is `.`.
    """
    path = inside(folder, name)
    is_hidden = path and any(part.startswith(".") for part in path.relative_to(folder.resolve()).parts)
    return None if is_hidden else path


def files_in(folder: Path) -> Iterator[str]:
    """Relative paths, without hidden files."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            path = Path(parent, name).relative_to(folder).as_posix()
            if _shown(folder, path):
                yield path


def find_context_file(root: Path, name: str) -> Path:
    """By relative path in any folder, and failing that by base name."""
    folders = context_folders(root)
    if not folders:
        raise NotFound("No context folder is set.", "Name folders in AGENT_MEM_CONTEXT_DIRS.")
    for folder in folders:
        if path := _shown(folder, name):
            return path
    for folder in folders:
        for known in files_in(folder):
            if known.rpartition("/")[2] == name:
                return folder / known
    raise NotFound(
        f"There is no file {quoted(name)} inside {listed(folders)}.",
        "List the files with `git oboe memory context`.",
        "List the files with memory_context_dirs.",
    )
