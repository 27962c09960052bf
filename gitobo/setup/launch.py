"""Builds the command line with which a client starts gitobo, and recognises one in a config.

A desktop client's PATH may hold little more than git. A user's own files get the program's full path.
A project's files are shared, so they say `git oboe`, and the clone's config gets an alias of that name
with the full path. Git turns to the alias only when it finds no `git-oboe` on PATH.
"""

import os
import re
import shlex
import shutil
import sysconfig
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from gitobo.errors import InvalidInput, NotFound
from gitobo.text import quoted

ALIAS = "alias.oboe"
# Git runs an alias at the top of the work tree, but a relative path means what it did where it was typed.
_ALIAS_START = '!cd "./$GIT_PREFIX" && exec '
# Not $PATH, which some clients expand themselves in their configs.
_UVX_ALIAS = "alias.oboe-uvx=!PATH=$(printenv PATH):~/.local/bin:/opt/homebrew/bin:/usr/local/bin uvx --from "
_LOCAL_SOURCE = re.compile(r"(?:^|@\s*|\+)(?:file:|~|[a-z]:[\\/])|^[\\/]|@\s*/|^\.\.", re.IGNORECASE)
_PASSWORD = re.compile(r"://[^/@\s]*:[^/@\s]*@|https?://[^/@\s]+@")


def program() -> str:
    """This installation's `git-oboe`, by its name on PATH if it has one: such links outlast upgrades."""
    folders = [
        sysconfig.get_path("scripts"),
        sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")),
    ]
    own, linked = shutil.which("git-oboe", path=os.pathsep.join(folders)), shutil.which("git-oboe")
    found = linked if linked and (not own or os.path.samefile(own, linked)) else own
    if not found or any(re.fullmatch(r"archive-v\d+", part) for part in Path(found).resolve().parts):
        raise NotFound(
            "gitobo is not installed anywhere lasting, so a client could not start it later.",
            "Install it with `uv tool install` or `pipx install`, or give `git oboe setup` --uvx SOURCE.",
        )
    return Path(found).absolute().as_posix()


def alias() -> str:
    return _ALIAS_START + shlex.quote(program())


def is_our_alias(value: str) -> bool:
    return value.startswith(_ALIAS_START)


def start(*, shared: bool, uvx: str | None = None, folder: str = "") -> list[str]:
    """The words that come before a gitobo subcommand. If `shared`, they hold no path of this machine."""
    git = ["git", *(["-C", folder] if folder else [])]
    if uvx is None:
        return [*git, "oboe"] if shared else [program()]
    if not uvx.strip() or uvx.startswith("-") or not uvx.isprintable():
        raise InvalidInput(
            f"--uvx is {quoted(uvx)}.", "Give what `uvx --from` takes: a package, URL or path."
        )
    if not shared:
        source = os.path.abspath(os.path.expanduser(uvx)) if uvx[0] in ".~" or os.path.isfile(uvx) else uvx
        if found := shutil.which("uvx"):
            return [Path(found).absolute().as_posix(), "--from", source, "gitobo"]
        raise NotFound("There is no uvx on PATH.", "Install uv, or leave out --uvx.")
    if _LOCAL_SOURCE.search(uvx) or _PASSWORD.search(uvx):
        raise InvalidInput(
            "--uvx holds a path of this machine or a credential, and a project's files are shared.",
            "Give a package or a URL that everyone can use, or add --user.",
        )
    return [*git, "-c", f"{_UVX_ALIAS}{shlex.quote(uvx)} gitobo", "oboe-uvx"]


def program_name(word: str) -> str:
    return PureWindowsPath(word).name.lower().removesuffix(".exe")


def words_of(entry: Any) -> list[str]:
    """The command line of a server entry; empty if it has none, or a malformed one."""
    if not isinstance(entry, dict) or not isinstance(arguments := entry.get("args", []), list):
        return []
    command = entry.get("command")
    words = command if isinstance(command, list) else [command, *arguments]
    return [str(word) for word in words] if all(isinstance(word, str) for word in words) else []


class Launch(NamedTuple):
    """A command line of the form `START mcp OPTIONS`."""

    start: list[str]
    options: list[str]

    def option(self, name: str) -> str | None:
        words = [
            part for word in self.options for part in (word.split("=", 1) if word[:2] == "--" else [word])
        ]
        return words[words.index(name) + 1] if name in words[:-1] else None


def recognise(entry: Any) -> Launch | None:
    """The launch of an entry that claims to be gitobo's. That is enough to edit it, but not to run it."""
    words = words_of(entry)
    for at, word in enumerate(words[1:], 1):
        by_git = program_name(words[0]) == "git" and words[at - 1] in ("oboe", "oboe-uvx")
        if word == "mcp" and (by_git or program_name(words[at - 1]) in ("git-oboe", "gitobo")):
            return Launch(words[:at], words[at + 1 :])
    return None


def is_our_hook(hook: Any) -> bool:
    command = hook.get("command") if isinstance(hook, dict) else None
    ending = r"(?:oboe|gitobo|oboe-uvx)(?:\.exe)?['\"]? (?:brief|context) --hook [a-z]+(?:; exit 0)?$"
    return isinstance(command, str) and bool(re.search(ending, command, re.IGNORECASE))
