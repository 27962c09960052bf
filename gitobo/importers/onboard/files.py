"""On Board's folder on disk: recognising it, and reading its files."""

import os
from dataclasses import dataclass
from pathlib import Path

from gitobo.errors import InvalidInput
from gitobo.importers.fields import RawObject
from gitobo.json_input import read_json
from gitobo.limits import MB, RECORD_BYTES, check_batch
from gitobo.text import quoted

FOLDER = ".agent-mem"
TICKET_INDEX = "tickets/_index.json"
# For each file that holds a list, the key that it is under.
LISTS = {
    "memories.json": "entries",
    "archive.json": "entries",
    "digests.json": "digests",
    TICKET_INDEX: "tickets",
}
FILES = (*LISTS, "project.json", "agents.json", "state.json")


@dataclass(frozen=True)
class BoardFolder:
    path: Path
    # By file name: the objects of its list, and all else that it holds.
    lists: dict[str, list[RawObject]]
    objects: dict[str, RawObject]
    # The Markdown files under tickets/, by their path in the folder.
    ticket_files: dict[str, str]
    not_plain_files: list[Path]


def board_path(path: Path) -> Path | None:
    """The board that a folder is or holds. Other tools also have a project.json or a state.json."""
    if (path / FOLDER).is_dir():
        path /= FOLDER
    held = {name for name in FILES if (path / name).is_file()}
    if not held and not any(path.glob("tickets/**/TK-*.md")):
        return None
    if FOLDER[1:] in path.resolve().name or held & {"memories.json", TICKET_INDEX}:
        return path
    known = (*FILES, "tickets", "checkpoints", "watch-", ".")
    return path if all(each.name.startswith(known) for each in path.iterdir()) else None


def _read_object(path: Path, key: str | None) -> tuple[list[RawObject], RawObject]:
    document = read_json(path) if path.exists() else {}
    if key and isinstance(document, list):
        document = {key: document}
    hint = "Correct that file or move it away; nothing was imported."
    if not isinstance(document, dict):
        raise InvalidInput(f"{path} holds {quoted(document)}, not an object.", hint)
    if key is None or (entries := document.pop(key, None)) is None:
        return [], document
    if not isinstance(entries, list):
        raise InvalidInput(f"{path}: {key} is {quoted(entries)}, not a list.", hint)
    if odd := [entry for entry in entries if entry and not isinstance(entry, dict)]:
        document[key] = odd
    return [entry for entry in entries if entry and isinstance(entry, dict)], document


def _read_ticket_file(path: Path) -> str:
    if path.stat().st_size > RECORD_BYTES:
        raise InvalidInput(
            f"{path} is larger than the limit of {RECORD_BYTES // MB} MB for a record.",
            "Shorten that file or move it away; nothing was imported.",
        )
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"{path} is not UTF-8 text (byte {error.start}).", "Save it as UTF-8 and try again."
        ) from error


def _fail(error: OSError) -> None:
    raise error


def _read_ticket_files(folder: Path) -> tuple[dict[str, str], list[Path]]:
    ticket_files, not_plain_files = {}, []
    tickets = folder / "tickets"
    for parent, _, names in os.walk(tickets, onerror=_fail) if tickets.is_dir() else ():
        for path in (Path(parent, name) for name in names if name.lower().endswith(".md") and name[0] != "."):
            # A link could lead to any file of this machine, which would then be stored whole.
            if path.is_symlink() or not path.is_file():
                not_plain_files.append(path)
            else:
                name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="replace")
                ticket_files[name] = _read_ticket_file(path)
    return dict(sorted(ticket_files.items())), sorted(not_plain_files)


def read_folder(path: Path) -> BoardFolder:
    lists, objects = {}, {}
    for name in FILES:
        lists[name], objects[name] = _read_object(path / name, LISTS.get(name))
        try:
            check_batch(len(lists[name] or objects[name]))
        except InvalidInput as error:
            raise InvalidInput(f"{path / name}: {error.message}", error.hint) from error
    return BoardFolder(path, lists, objects, *_read_ticket_files(path))
