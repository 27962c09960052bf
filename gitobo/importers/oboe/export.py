"""Exporting sessions as the files that oboe-mcp opens. An export never replaces or deletes a file."""

import json
import os
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from gitobo.errors import OboeError, Refused, StorageError
from gitobo.ids import Key
from gitobo.importers import queries
from gitobo.importers.board_file import BOARD_FILE, MODELS
from gitobo.importers.fields import RawObject
from gitobo.importers.oboe.files import INDEX_FILE, TRUE_NAME
from gitobo.json_input import read_json
from gitobo.replies import Reply
from gitobo.sessions.fields import TAGS
from gitobo.sessions.lifecycle import free_name
from gitobo.sessions.models import CLOSED, ITEM_STATUSES, SESSION_NAME, Item, Session
from gitobo.sessions.queries import children
from gitobo.sessions.session_status import summarize
from gitobo.sessions.views import item_fields, session_view
from gitobo.store import Snapshot
from gitobo.text import listed

FileName = Callable[[Session], str]

_ONLY_WHEN_SET = ("completed_at", "cancelled_at", "cancel_reason")
_FALLBACK_TIME = datetime(2000, 1, 1)


def item_document(view: Snapshot, item: Item, file_name: FileName) -> RawObject:
    document = item_fields(view, item)
    if item.tags:  # an import would take them for a key of the caller's own, which an approval covers
        del document[TAGS]
    if item.blocker and isinstance(name := item.blocker.get("session_file"), str):
        child = queries.child_named(view, item.session, name)
        document["blocker"] = item.blocker | {"session_file": file_name(child) if child else name}
    return document


def session_document(view: Snapshot, session: Session, file_name: FileName) -> RawObject:
    """A session's file without its items. It refers to other sessions by the names of their files."""
    document: RawObject = {**session_view(view, session)}
    known, awaited = children(view, session), summarize(view, session).active_child
    listed_children = document["child_session_files"]
    absent = listed_children[: len(listed_children) - len(known)]
    document |= {
        "session_file": file_name(session),
        "child_session_files": absent + [file_name(child) for child in known],
        "active_child_session": awaited and file_name(awaited),
    }
    if parent := view.get(Session, session.parent):
        document["parent_session_file"] = file_name(parent)
    if session.cancelled:
        document["completed_at"] = session.closed_at
    if file_name(session) != session.name:
        document[TRUE_NAME] = session.name
    return {
        name: value for name, value in document.items() if value is not None or name not in _ONLY_WHEN_SET
    }


def _file_names(sessions: list[Session]) -> dict[Key, str]:
    """Of the sessions that share a name, the oldest keeps it, and each other gets the next free name."""
    owners: dict[str, Key] = {
        each.name: each.key for each in reversed(sessions) if SESSION_NAME.fullmatch(each.name)
    }
    for session in sessions:
        if owners.get(session.name) != session.key:
            moment = _FALLBACK_TIME
            with suppress(ValueError):
                moment = min(
                    datetime.strptime(session.name, "session_%Y%m%d_%H%M%S.json"), datetime(9999, 1, 1)
                )
            owners[free_name(owners.get, moment)] = session.key
    return {key: name for name, key in owners.items()}


def documents(view: Snapshot) -> dict[str, RawObject]:
    """Every session that is not trimmed, by file name."""
    sessions = list(queries.untrimmed_sessions(view))
    names = _file_names(sessions)

    def file_name(session: Session) -> str:
        return names.get(session.key, session.name)

    def with_items(session: Session) -> RawObject:
        items = queries.items_in_id_order(view, session.key)
        entries = [item_document(view, item, file_name) for item in items]
        return session_document(view, session, file_name) | {"items": entries}

    return {names[session.key]: with_items(session) for session in sessions}


def _index(files: dict[str, RawObject]) -> RawObject:
    """oboe-mcp lists only the sessions in its index. Without one, its next write would index one session."""

    def row(name: str, document: RawObject) -> RawObject:
        counts = Counter(entry["status"] for entry in document["items"])
        still_open = {str(status): counts[status] for status in ITEM_STATUSES if status not in CLOSED}
        return {
            "file": name,
            **{key: document[key] for key in ("title", "status")},
            **still_open,
            "actionable": counts["pending"] + counts["in_progress"],
            "open": sum(still_open.values()),
            "created": document["created"][:10],
            **{key: document[key] for key in ("parent_session_file", "active_child_session")},
        }

    rows = [row(name, files[name]) for name in sorted(files)]
    return {"format_version": 1, "last_updated": datetime.now().isoformat(), "sessions": rows}


def _file_holds(path: Path, document: RawObject) -> bool:
    try:
        return json.dumps(read_json(path), sort_keys=True) == json.dumps(document, sort_keys=True)
    except OboeError:
        return False


class ExportReport(Reply):
    path: str
    total_sessions: int
    total_items: int
    # How many records of each kind the board's file holds.
    board: dict[str, int]
    written: list[str]
    unchanged: list[str]
    # The name of each session whose file has another, by the file's.
    renamed: dict[str, str]
    notes: list[str]


def write_files(folder: Path, sessions: dict[str, RawObject], board: RawObject | None) -> ExportReport:
    """Write every file that the folder lacks. If one cannot be written, none is."""
    files = sessions | ({BOARD_FILE: board} if board else {})
    there = [name for name in files if os.path.lexists(folder / name)]
    if other := [name for name in there if not _file_holds(folder / name, files[name])]:
        raise Refused(
            f"{folder} already holds another version of {listed(other, 5)}. Nothing was written.",
            "Move that folder away first, or export to a new one.",
        )
    written: list[str] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        missing = {name: files[name] for name in sorted(files.keys() - there)}
        foreign = any(path.name not in files for path in folder.glob("session_*.json"))
        if missing.keys() & sessions and not foreign and not os.path.lexists(folder / INDEX_FILE):
            missing[INDEX_FILE] = _index(sessions)
        for name, document in missing.items():
            # ASCII, so that it reads the same whatever encoding the reader assumes.
            with (folder / name).open("x", encoding="ascii", newline="\n") as stream:
                written.append(name)
                stream.write(json.dumps(document, indent=2) + "\n")
    except OSError as error:
        for name in written:
            with suppress(OSError):
                (folder / name).unlink()
        reason = "it is not a folder" if os.path.isfile(folder) else error.strerror
        raise StorageError(
            f"Cannot write to {folder}: {reason}.", "Check the path, free space and permissions."
        ) from error
    notes = []
    if sessions.keys() & written and INDEX_FILE not in written:
        notes.append("The folder held other files. Run `oboe-cli reindex`, so that oboe-mcp lists them all.")
    return {
        "path": str(folder),
        "total_sessions": len(sessions),
        "total_items": sum(len(document["items"]) for document in sessions.values()),
        "board": {model.folder: len(board[model.folder]) if board else 0 for model in MODELS},
        "written": written,
        "unchanged": there,
        "renamed": {name: each[TRUE_NAME] for name, each in sessions.items() if TRUE_NAME in each},
        "notes": notes,
    }
