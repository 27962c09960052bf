"""Where set-up works, and how it reads the files and settings that are there."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gitobo.errors import InvalidInput
from gitobo.git.command import GitFailed
from gitobo.git.repo import Repo
from gitobo.limits import FILE_BYTES, MB
from gitobo.setup.clients import is_personal, personal_path


@dataclass(frozen=True)
class Site:
    """Where set-up happens: a repository's work tree, or with None the user's home."""

    repo: Repo | None

    @property
    def root(self) -> Path | None:
        return self.repo.root.resolve() if self.repo else None

    def path(self, file: str) -> Path:
        """A file of the table of clients, after links: two names for one file must not be edited twice."""
        if is_personal(file):
            return Path(os.path.realpath(personal_path(file)))
        assert self.root
        return Path(os.path.realpath(self.root / file))

    def holds(self, path: Path) -> bool:
        return self.root is not None and path.is_relative_to(self.root)

    def label(self, path: Path) -> str:
        for base, prefix in ((self.root, ""), (Path.home().resolve(), "~/")):
            if base and path.is_relative_to(base):
                return prefix + path.relative_to(base).as_posix()
        return str(path)

    def backup(self, path: Path) -> tuple[Path, Path]:
        """The folder of a file's backups, outside every work tree, and its name within each of them."""
        if self.repo and self.root and self.holds(path):
            return self.repo.local_dir / "backups", path.relative_to(self.root)
        home = Path.home().resolve()
        base = home if path.is_relative_to(home) else path.anchor
        return personal_path("{state}/gitobo/backups"), path.relative_to(base)

    def listing(self, *arguments: str) -> list[str]:
        """What a git command lists with -z. One that fails, as grep does with no match, lists nothing."""
        assert self.repo
        with suppress(GitFailed):
            return self.repo.git_in_work_tree.run(*arguments).split("\0")
        return []

    def setting(self, name: str) -> str | None:
        with suppress(GitFailed):
            return self.repo.run("config", "--local", "--get", name) if self.repo else None
        return None

    def set(self, name: str, value: str | None) -> None:
        assert self.repo
        self.repo.run("config", "--local", *(["--unset", name] if value is None else [name, value]))


def read(path: Path) -> bytes | None:
    try:
        if path.exists() and not path.is_file():
            raise InvalidInput("It is not a file.", "Move it away and run this again.")
        if path.stat().st_size > FILE_BYTES:
            raise InvalidInput(f"It is larger than the limit of {FILE_BYTES // MB} MB.", "Shorten it.")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InvalidInput(f"It cannot be read: {error.strerror}.", "Check it and its folders.") from error


def decode(data: bytes | None) -> str:
    """Bytes that are not UTF-8 pass through unchanged."""
    if data and b"\0" in data:
        raise InvalidInput("It is not UTF-8 text.", "Save it as UTF-8 and run this again.")
    return (data or b"").decode("utf-8-sig", "surrogateescape")
