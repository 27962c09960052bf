"""Recognising which sources a path holds. A project's root may hold the files of several programs."""

import shlex
from pathlib import Path

from gitobo.errors import InvalidInput, NotFound
from gitobo.importers.board_file import BOARD_FILE, MARK, read_board_file
from gitobo.importers.oboe.files import SessionFiles, session_file, session_folders
from gitobo.importers.oboe.source import OboeSessions, find_oboe
from gitobo.importers.onboard.files import FILES, board_path
from gitobo.importers.onboard.source import find_onboard
from gitobo.importers.reconcile import Source
from gitobo.json_input import read_json

_WANTED = (
    "Give a project root that has .github/oboe_sessions or .agent-mem, one of those folders, "
    "a session file or an export."
)


def _in_file(path: Path) -> Source:
    for folder in path.absolute().parents[:2]:
        if path.absolute().relative_to(folder).as_posix() in FILES and board_path(folder) == folder:
            raise InvalidInput(
                f"{path} is only a part of an On Board folder.",
                f"Import all of it with `git oboe import {shlex.quote(str(folder))}`.",
            )
    document = read_json(path)
    if path.name == BOARD_FILE or (isinstance(document, dict) and MARK in document):
        return read_board_file(path, document)
    return OboeSessions(SessionFiles([session_file(path, document)]), [])


def _in_folder(path: Path) -> list[Source]:
    exports = {
        file.resolve(): file for each in (path, *session_folders(path)) for file in each.glob(BOARD_FILE)
    }
    boards = [read_board_file(file, read_json(file)) for file in exports.values()]
    found: list[Source | None] = [find_oboe(path), *boards, find_onboard(path)]
    return [source for source in found if source]


def find_sources(path: Path) -> list[Source]:
    try:
        if not path.exists():
            raise NotFound(f"There is no file or folder {path}.", _WANTED)
        sources = _in_folder(path) if path.is_dir() else [_in_file(path)]
    except OSError as error:
        message = f"Cannot read {error.filename or path}: {error.strerror}."
        raise InvalidInput(message, "Check the path and its permissions.") from error
    if not sources:
        raise NotFound(f"{path} holds nothing to import.", _WANTED)
    return sources
