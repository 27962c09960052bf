"""Whether set-up works on one project or on the user's home, and the paths and git settings there."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gitobo.git.command import GitFailed
from gitobo.git.repo import Repo
from gitobo.setup.clients import is_personal, personal_path


@dataclass(frozen=True)
class Scope:
    """A repository's work tree or, if `repo` is None, the user's home."""

    repo: Repo | None

    @property
    def root(self) -> Path | None:
        return self.repo.root.resolve() if self.repo else None

    def path(self, file: str) -> Path:
        """The real path of a client's file. Links are resolved, so that no file is edited twice."""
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
