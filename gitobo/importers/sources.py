"""Detects which importers apply to a file, a folder or standard input. A folder may need several."""

import shlex
from pathlib import Path
from typing import Any

from gitobo.errors import InvalidInput, NotFound
from gitobo.importers import beads, checklist
from gitobo.importers.board_file import BOARD_FILE, MARK, read_board_file
from gitobo.importers.fields import RawObject
from gitobo.importers.github import issues as github_issues
from gitobo.importers.github import review_comments
from gitobo.importers.oboe.files import SessionFiles, session_file, session_folders
from gitobo.importers.oboe.source import OboeSessions, find_oboe
from gitobo.importers.onboard.files import FILES, board_path
from gitobo.importers.onboard.source import find_onboard
from gitobo.importers.reconcile import Source
from gitobo.json_input import decode_text, parse_json_values, read_file, read_json
from gitobo.limits import check_batch
from gitobo.text import quoted

STANDARD_INPUT = "Standard input"
_WANTED = (
    "Give a Markdown checklist, beads' issues.jsonl, JSON from gh, an export, "
    "or a project root, folder or session file of oboe-mcp or On Board."
)
_MARKDOWN_SUFFIXES = (".md", ".markdown")
_JSON_SUFFIXES = (".json", ".jsonl")


def _entries(values: list[Any]) -> list[Any]:
    """The entries in `gh api`'s output, which may be a list, a list per page, a list of those, or loose."""
    for _ in range(2):
        values = [each for value in values for each in (value if isinstance(value, list) else [value])]
    return values


def source_in_text(data: bytes | str, path: Path, root: Path) -> Source:
    """`path` is where the text came from, and `root` that of the work tree."""
    text, suffix = decode_text(data, str(path)), path.suffix.lower()
    if suffix in _MARKDOWN_SUFFIXES or (suffix not in _JSON_SUFFIXES and checklist.has_task(text)):
        return checklist.read_checklist(text, path, None if path == Path(STANDARD_INPUT) else root)
    values = parse_json_values(text, str(path))
    if len(values) == 1 and (path.name == BOARD_FILE or (isinstance(values[0], dict) and MARK in values[0])):
        return read_board_file(path, values[0])
    entries = _entries(values)
    first = next((each for each in entries if isinstance(each, dict)), {})
    if "items" not in first:
        if review_comments.is_review_comment(first):
            return review_comments.read_review_comments(path, _objects(entries, path))
        if "_type" in first or "issue_type" in first or (suffix == ".jsonl" and "number" not in first):
            return beads.read_beads(path, _objects(entries, path))
        if github_issues.is_issue(first) or (not entries and path == Path(STANDARD_INPUT)):
            return github_issues.read_issues(path, _objects(entries, path))
    if len(values) > 1:
        raise InvalidInput(f"{path} holds several JSON values, and they are not from beads or gh.", _WANTED)
    return OboeSessions(SessionFiles([session_file(path, values[0])]), [])


def _objects(entries: list[Any], path: Path) -> list[RawObject]:
    check_batch(len(entries))
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict):
            raise InvalidInput(
                f"{path}: entry {number} is {quoted(entry)}, not an object.",
                "Correct or remove that entry; nothing was imported.",
            )
    return [entry for entry in entries if entry]


def _in_file(path: Path, root: Path) -> Source:
    for folder in path.absolute().parents[:2]:
        if path.absolute().relative_to(folder).as_posix() in FILES and board_path(folder) == folder:
            raise InvalidInput(
                f"{path} is only a part of an On Board folder.",
                f"Import all of it with `git oboe import {shlex.quote(str(folder))}`.",
            )
    return source_in_text(read_file(path), path, root)


def _in_folder(path: Path) -> list[Source]:
    exports = {
        file.resolve(): file for each in (path, *session_folders(path)) for file in each.glob(BOARD_FILE)
    }
    boards = [read_board_file(file, read_json(file)) for file in exports.values()]
    found: list[Source | None] = [find_oboe(path), *boards, find_onboard(path)]
    return [source for source in found if source]


def find_sources(path: Path, root: Path) -> list[Source]:
    try:
        if not path.exists():
            raise NotFound(f"There is no file or folder {path}.", _WANTED)
        if path.name == beads.FOLDER and path.is_dir():
            path /= beads.FILE
        sources = _in_folder(path) if path.is_dir() else [_in_file(path, root)]
    except OSError as error:
        message = f"Cannot read {error.filename or path}: {error.strerror}."
        raise InvalidInput(message, "Check the path and its permissions.") from error
    if not sources:
        of_beads = f"For beads' issues, run `git oboe import {shlex.quote(str(path / beads.FOLDER))}`."
        raise NotFound(
            f"{path} holds nothing to import.", of_beads if (path / beads.FOLDER).is_dir() else _WANTED
        )
    return sources
