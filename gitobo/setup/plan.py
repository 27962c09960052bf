"""A plan of changes to the user's files. It can be shown as a diff, and is applied whole or not at all."""

import codecs
import difflib
import operator
import os
import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import Literal, TypedDict

from gitobo import disk, permissions
from gitobo.errors import OboeError, Refused, StorageError
from gitobo.git.command import GitFailed
from gitobo.setup.scope import Scope
from gitobo.setup.user_files import dangling_link, decode, read

_CONTEXT = 2

Action = Literal["create", "update", "delete"]


def _common_lines(old: list[str], new: list[str]) -> int:
    """How many lines they begin with in common."""
    return sum(takewhile(bool, map(operator.eq, old, new)))


def _diff(label: str, before: str, after: str) -> str:
    """Only the part that differs goes to difflib, whose time grows with the square of the lines."""
    old, new = before.splitlines(), after.splitlines()
    head = max(_common_lines(old, new) - _CONTEXT, 0)
    tail = max(_common_lines(old[head:][::-1], new[head:][::-1]) - 2 * _CONTEXT, 0)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    return "\n".join(
        re.sub(r"(?<=[-+])\d+", lambda at: str(int(at[0]) + head), line) if line.startswith("@@") else line
        for line in difflib.unified_diff(old, new, label, label, n=_CONTEXT, lineterm="")
    )


@dataclass
class FileEdit:
    """A file's content before and after. None means that the file does not exist."""

    before: bytes | None
    after: bytes | None
    what: list[str] = field(default_factory=list)
    executable: bool = False

    def set_text(self, text: str) -> None:
        bom = codecs.BOM_UTF8 if (self.before or b"").startswith(codecs.BOM_UTF8) else b""
        self.after = bom + text.encode("utf-8", "surrogateescape") if text else None


class ChangeView(TypedDict):
    path: str
    action: Action
    what: list[str]
    diff: str


class SkippedFile(TypedDict):
    """A file that is left unchanged, and why. `paste` is any text that the user can add by hand."""

    path: str
    message: str
    hint: str
    paste: str


class PlanView(TypedDict):
    changes: list[ChangeView]
    problems: list[SkippedFile]
    notes: list[str]


@dataclass
class Plan:
    scope: Scope
    problems: list[SkippedFile] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Settings of the clone's git config: the old value and the new.
    settings: dict[str, tuple[str | None, str | None]] = field(default_factory=dict)
    _files: dict[Path, FileEdit] = field(default_factory=dict)

    @property
    def changes(self) -> dict[Path, FileEdit]:
        return {path: change for path, change in self._files.items() if change.before != change.after}

    def file(self, path: Path) -> FileEdit:
        if path not in self._files:
            data = read(path)
            self._files[path] = FileEdit(data, data)
        return self._files[path]

    def text(self, path: Path) -> str:
        """The file as the plan so far would leave it."""
        return decode(self.file(path).after)

    def edit(self, path: Path, what: str, change: Callable[[str], str], *, shared: bool) -> None:
        old = self.text(path)
        if (new := change(old)) == old:
            return
        if link := dangling_link(path):
            raise Refused(
                f"The link {self.scope.label(link)} leads to {os.readlink(link)}, which does not exist.",
                "Restore its target or remove the link, and run this again.",
            )
        if file := next(filter(os.path.isfile, path.parents), None):
            raise Refused(
                f"{self.scope.label(file)} is a file, not a folder.", "Move it away and run this again."
            )
        # A cloned project decides where its links lead.
        if shared and (not self.scope.holds(path) or ".git" in self.scope.backup(path)[1].parts):
            raise Refused("A link in the project leads here, outside its files.", "Change it by hand.")
        if path.exists() and not os.access(path, os.W_OK):
            raise Refused("It is read-only.", "Make it writable and run this again.")
        self.file(path).set_text(new)
        if what not in self.file(path).what:
            self.file(path).what.append(what)

    @contextmanager
    def trying(self, path: Path, paste: Callable[[], str] = str) -> Iterator[None]:
        """Record an error in one file as a problem, so that the rest of the plan goes ahead."""
        try:
            yield
        except OboeError as error:
            problem = SkippedFile(
                path=self.scope.label(path), message=error.message, hint=error.hint, paste=paste()
            )
            if problem not in self.problems:
                self.problems.append(problem)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def backups_of(self, path: Path) -> Iterator[bytes]:
        """A file's backups, newest first."""
        folder, name = self.scope.backup(path)
        for each in sorted(folder.glob("*"), reverse=True):
            with suppress(OSError):
                yield (each / name).read_bytes()

    def describe(self) -> PlanView:
        def row(label: str, change: FileEdit) -> ChangeView:
            action: Action = (
                "create" if change.before is None else "delete" if change.after is None else "update"
            )
            old, new = (
                (data or b"").decode("utf-8-sig", "replace") for data in (change.before, change.after)
            )
            return {"path": label, "action": action, "what": change.what, "diff": _diff(label, old, new)}

        def line(name: str, value: str | None) -> bytes | None:
            return None if value is None else os.fsencode(f"{name} = {value}")

        rows = [row(self.scope.label(path), change) for path, change in self.changes.items()]
        rows.sort(key=lambda each: each["path"])
        for name, (old, new) in self.settings.items():
            what = ["this clone's path to gitobo"] if name.startswith("alias.") else []
            rows.append(row(f"git config {name}", FileEdit(line(name, old), line(name, new), what)))
        return {"changes": rows, "problems": self.problems, "notes": self.notes}

    def apply(self) -> list[Path]:
        """Make the changes, and return the folders that hold the old files. Any failure undoes them all."""
        undo: list[Callable[[], None]] = []
        try:
            try:
                folders = self._back_up()
                for path, change in self.changes.items():
                    self._make(path, change, undo)
                for name, (old, new) in self.settings.items():
                    undo.append(lambda name=name, old=old: self.scope.set(name, old))  # type: ignore[misc]
                    self.scope.set(name, new)
            except BaseException:
                for step in reversed(undo):
                    with suppress(OSError, GitFailed):
                        step()
                raise
        except (OSError, GitFailed) as error:
            reason = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) else error
            raise StorageError(
                f"Cannot write {reason}. No file was changed.", "Check it and try again."
            ) from error
        return folders

    def _make(self, path: Path, change: FileEdit, undo: list[Callable[[], None]]) -> None:
        if read(path) != change.before:  # a running client rewrites its own config
            raise Refused(
                f"{self.scope.label(path)} changed meanwhile. No file was changed.", "Run this again."
            )
        mode = path.stat().st_mode if change.before is not None else None
        undo.append(lambda: self._write(path, change.before, mode))
        with permissions.creating(path):
            self._write(path, change.after, mode, executable=change.executable)

    def _back_up(self) -> list[Path]:
        stamp, folders = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}", []
        for path, change in self.changes.items():
            if change.before is not None:
                folder, name = self.scope.backup(path)
                with permissions.creating(folder):
                    (folder / stamp).mkdir(0o700, parents=True, exist_ok=True)  # configs hold tokens
                (folder / stamp / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, folder / stamp / name)
                folders.append(folder / stamp)
        return list(dict.fromkeys(folders))

    def _write(self, path: Path, data: bytes | None, mode: int | None, *, executable: bool = False) -> None:
        if data is None:
            path.unlink(missing_ok=True)
            with suppress(OSError):  # up to the first folder that holds anything else
                for folder in path.parents:
                    if folder in (self.scope.root, Path.home().resolve()):
                        break
                    folder.rmdir()
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
        try:
            draft.touch(0o600 if mode is not None else 0o777 if executable else 0o666, exist_ok=False)
            with draft.open("wb") as stream:
                stream.write(data)
                stream.flush()
                disk.sync_file(stream.fileno())
            if mode is not None:
                draft.chmod(mode | 0o100 if executable else mode)
            draft.replace(path)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(path)) from error
        finally:
            draft.unlink(missing_ok=True)
