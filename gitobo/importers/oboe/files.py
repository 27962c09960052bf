"""oboe-mcp's session files on disk: finding them, reading them, and following their links."""

import os
import shlex
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path, PurePath

from gitobo.errors import InvalidInput, OboeError
from gitobo.importers.board_file import BOARD_FILE
from gitobo.importers.fields import RawObject
from gitobo.json_input import read_json
from gitobo.limits import check_batch
from gitobo.sessions.models import SESSION_FOLDERS, SESSION_NAME
from gitobo.text import quoted

INDEX_FILE = "index.json"
# In an exported file that could not have its session's name, the key that holds that name.
TRUE_NAME = "gitobo_name"


@dataclass(frozen=True)
class SessionFile:
    path: Path
    document: RawObject

    @property
    def file_name(self) -> str:
        """The name by which other files refer to it. A renamed copy still has that name inside."""
        inside = self.document.get("session_file")
        if not SESSION_NAME.fullmatch(self.path.name) and isinstance(inside, str) and inside.strip():
            return inside.strip()
        return os.fsencode(self.path.name).decode(errors="replace")

    @property
    def name(self) -> str:
        name = self.document.get(TRUE_NAME)
        return name if name and isinstance(name, str) else self.file_name

    @property
    def created(self) -> str:
        if isinstance(created := self.document.get("created"), str):
            return created
        try:
            return datetime.strptime(self.name, "session_%Y%m%d_%H%M%S.json").isoformat()
        except ValueError:
            return ""


def read_session_file(path: Path) -> SessionFile:
    return session_file(path, read_json(path))


def session_file(path: Path, document: object) -> SessionFile:
    if isinstance(document, list) or (isinstance(document, dict) and "runs" in document):
        raise InvalidInput(
            f"{path} holds {'a list' if isinstance(document, list) else 'a SARIF scan'}, not a session.",
            f"Make a session of it with `git oboe create -i {shlex.quote(str(path))}`.",
        )
    if not isinstance(document, dict) or not isinstance(document.get("items"), list):
        raise InvalidInput(
            f'{path} is not an oboe-mcp session: it has no list under "items".',
            "Give a session_*.json file, or the folder that holds them.",
        )
    check_batch(len(document["items"]))
    for number, entry in enumerate(document["items"], 1):
        if not isinstance(entry, dict):
            raise InvalidInput(
                f"{path}: entry {number} of items is {quoted(entry)}, not an object.",
                "Correct or remove that entry; nothing was imported.",
            )
    return SessionFile(path, document)


def _is_session(path: Path) -> bool:
    return path.name.lower().startswith("session_") and path.suffix.lower() == ".json"


def session_folders(root: Path) -> list[Path]:
    return [
        base / name for base in (root / ".github", root) for name in SESSION_FOLDERS if (base / name).is_dir()
    ]


def session_paths(path: Path) -> tuple[list[Path], list[Path]]:
    """The session files that a sessions folder or a project root stands for, each once.

    Also returns the other JSON files of a sessions folder, which oboe-mcp does not read either.
    """
    sessions: dict[str, Path] = {}
    others: dict[str, Path] = {}
    for folder in session_folders(path) or [path]:
        for file in sorted(folder.iterdir()):
            if (
                file.suffix.lower() == ".json"
                and file.name not in (INDEX_FILE, BOARD_FILE)
                and not file.name.startswith(".")
            ):
                (sessions if _is_session(file) else others).setdefault(os.path.realpath(file), file)
    return list(sessions.values()), list(others.values())


@dataclass
class SessionFiles:
    """The files of an import, and those beside them that they link to. Each is read once."""

    given: list[SessionFile]
    _beside: dict[Path, SessionFile | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._beside = {file.path.parent / file.file_name: file for file in reversed(self.given)}

    def linked(self, file: SessionFile, name: object) -> SessionFile | None:
        if not isinstance(name, str) or PurePath(name).name != name or not _is_session(Path(name)):
            return None
        path = file.path.parent / name
        if path not in self._beside:
            try:
                self._beside[path] = read_session_file(path)
            except OboeError:  # it was not asked for, so it may be missing or broken
                self._beside[path] = None
        return self._beside[path]

    def true_name(self, file: SessionFile, name: str) -> str:
        linked = self.linked(file, name)
        return linked.name if linked else name
