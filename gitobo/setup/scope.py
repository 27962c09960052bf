"""Whether set-up works on one project or on the user's home, and the paths and git settings there."""

import os
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gitobo.errors import InvalidInput
from gitobo.git.command import GitFailed
from gitobo.git.repo import Repo
from gitobo.setup.clients import is_personal, personal_path
from gitobo.setup.user_files import dangling_link, decode, read

_LINK_MODE = "120000"
_MOST_LINKS = 40
# What projects often link one client's file or folder to.
_MADE_BY_SETUP = ("AGENTS.md", "CLAUDE.md", ".mcp.json", ".agents", ".agents/skills", ".claude/skills")


@dataclass(frozen=True)
class Scope:
    """A repository's work tree or, if `repo` is None, the user's home."""

    repo: Repo | None

    @property
    def root(self) -> Path | None:
        return self.repo.root.resolve() if self.repo else None

    def path(self, file: str) -> Path:
        """The real path of a client's file. Links are resolved, so that no file is edited twice.

        A link to nothing is not, and `Plan.edit` refuses it: its target may be in a submodule or on a drive
        that is absent just now. Only a link to something that set-up itself makes is followed.
        """
        if is_personal(file):
            path = personal_path(file)
        else:
            assert self.root
            path = self._past_links_as_files(self.root / file)
        link = dangling_link(path)
        if link and not (
            self.root and Path(os.path.realpath(link)) in map(self.root.joinpath, _MADE_BY_SETUP)
        ):
            return path
        return Path(os.path.realpath(path))

    @cached_property
    def _links_as_files(self) -> frozenset[Path]:
        """With `core.symlinks` off, as on Windows, git checks a link out as a file that names its target."""
        if not self.repo or not self.root or self.repo.flag("core.symlinks", True):
            return frozenset()
        entries = (each.partition("\t") for each in self.listing("ls-files", "--stage", "-z"))
        links = (self.root / name for facts, _, name in entries if facts.startswith(_LINK_MODE))
        return frozenset(link for link in links if link.is_file() and not link.is_symlink())

    def _past_links_as_files(self, path: Path) -> Path:
        for _ in range(_MOST_LINKS):
            link = next((each for each in (path, *path.parents) if each in self._links_as_files), None)
            if link is None:
                return path
            target = link.parent / decode(read(link)).strip()
            path = Path(os.path.normpath(target / path.relative_to(link)))
        raise InvalidInput(
            f"The link {self.label(path)} leads back to itself.", "Correct it and run this again."
        )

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
