"""What set-up adds to a client's files: a server entry, a hook, instructions, a skill and a prompt.

Each kind can be found in a file's text, added to it and removed from it. None of them touches the disk.
"""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from gitobo.errors import InvalidInput, Refused
from gitobo.setup import launch
from gitobo.setup.config_text import ConfigText
from gitobo.setup.jsonc import Keys, newline_of, with_last_newline

SERVER = "oboe"
MARK = "Written by `git oboe setup`, which replaces it. Delete this line to keep your own version."
IMPORT = "@AGENTS.md"

_BEGIN, _END = "<!-- gitobo:begin -->", "<!-- gitobo:end -->"
_MARKER = re.compile(r"^[ \t]*<!-- gitobo:(begin|end) -->[ \t]*(?:\r?\n|\Z)", re.MULTILINE)


class UsersOwnFile(Refused):
    """The user has a file of their own in that place, which is theirs to keep."""


@dataclass(frozen=True)
class Addition(ABC):
    """One thing that set-up adds to one file. `shared` says that the file belongs to the project.

    A missing file has the empty text, and a file whose text becomes empty is deleted.
    """

    what: ClassVar[str]
    path: Path
    shared: bool

    @property
    def key(self) -> tuple[Path, str]:
        """An identity that is the same for all clients that have this addition in common."""
        return self.path, self.what

    @abstractmethod
    def is_in(self, text: str) -> bool: ...

    @abstractmethod
    def add_to(self, text: str) -> str: ...

    @abstractmethod
    def remove_from(self, text: str) -> str:
        """Call this only if `is_in(text)`."""


def _unless_empty(config: ConfigText) -> str:
    return "" if "".join(config.text.split()) in ("", "{}", '{"version":1}') else config.text


@dataclass(frozen=True)
class ServerEntry(Addition):
    """The MCP server's entry in a client's config. Ours is recognised by its command, whatever its name."""

    what = "server"
    is_toml: bool
    keys: Keys
    start: list[str]
    # Options that every entry of ours gets, and those that only a new one does.
    options: dict[str, str]
    first_options: list[str]
    settings: dict[str, Any]
    command_is_list: bool

    def ours(self, text: str) -> dict[str, launch.Launch]:
        servers = ConfigText(text, self.is_toml).get(self.keys, dict)
        return {name: found for name, entry in servers.items() if (found := launch.recognise(entry))}

    def is_in(self, text: str) -> bool:
        return bool(self.ours(text))

    def command(self, options: list[str]) -> dict[str, Any]:
        """Our command line, with the user's own options kept unless we set one of the same name."""
        kept = list(options)
        for name, value in self.options.items():
            kept = [word for word in kept if not word.startswith(f"{name}=")]
            at = kept.index(name) if name in kept else len(kept)
            kept[at : at + 2] = [name, value]
        words = [*self.start, "mcp", *kept]
        return {"command": words} if self.command_is_list else {"command": words[0], "args": words[1:]}

    def rewrite(self, config: ConfigText, name: str, options: list[str]) -> None:
        """Make an entry start gitobo, and keep all else that it says."""
        entry = config.get([*self.keys, name], dict)
        for key, value in (self.settings | entry | self.command(options)).items():
            if entry.get(key) != value:
                config.put([*self.keys, name, key], value)

    def add_to(self, text: str) -> str:
        config = ConfigText(text, self.is_toml)
        if ours := self.ours(text):
            for name, found in ours.items():
                self.rewrite(config, name, found.options)
        elif SERVER in config.get(self.keys, dict):
            raise Refused(
                f"It has a server named {SERVER} that is not gitobo.",
                "If that is oboe-mcp, run `git oboe migrate`. Otherwise rename it and run this again.",
            )
        else:
            config.put([*self.keys, SERVER], self.command(self.first_options) | self.settings)
        return config.text

    def remove_from(self, text: str) -> str:
        """Remove our entry. One under another name than set-up gives it is the user's own, and stays."""
        if SERVER not in self.ours(text):
            return text
        config = ConfigText(text, self.is_toml)
        config.drop([*self.keys, SERVER])
        return _unless_empty(config)


@dataclass(frozen=True)
class HookEntry(Addition):
    """A hook, in a list of hooks or in a list of groups of them."""

    what = "hook"
    event: str
    grouped: bool
    command: str
    # The pattern for the tools after which it runs.
    matcher: str = ""

    def _find(self, config: ConfigText) -> tuple[Keys, str] | None:
        for n, each in enumerate(config.get(["hooks", self.event], list)):
            if launch.is_our_hook(each):
                return ["hooks", self.event, n], each["command"]
            inner = each.get("hooks") if isinstance(each, dict) else None
            for m, hook in enumerate(inner if isinstance(inner, list) else []):
                if launch.is_our_hook(hook):
                    group: Keys = ["hooks", self.event, n]
                    return [*group, "hooks", m], hook["command"]
        return None

    def is_in(self, text: str) -> bool:
        return self._find(ConfigText(text)) is not None

    def add_to(self, text: str) -> str:
        config, hook = ConfigText(text), {"type": "command", "command": self.command}
        if found := self._find(config):
            if found[1] != self.command:
                config.put([*found[0], "command"], self.command)
            return config.text
        if not self.grouped and "version" not in config.load():
            config.put(["version"], 1)
        matcher: dict[str, Any] = {"matcher": self.matcher} if self.matcher else {}
        end = len(config.get(["hooks", self.event], list))
        config.put(
            ["hooks", self.event, end], matcher | {"hooks": [hook]} if self.grouped else hook | matcher
        )
        return config.text

    def remove_from(self, text: str) -> str:
        config = ConfigText(text)
        while found := self._find(config):
            keys: Any = found[0]
            # A group with a matcher and no hooks is not valid.
            alone = len(keys) > 3 and len(config.get(keys[:2], list)[keys[2]]["hooks"]) == 1
            config.drop(keys[:3] if alone else keys)
        return _unless_empty(config)


@dataclass(frozen=True)
class InstructionsBlock(Addition):
    """Lines between two markers in an instruction file."""

    what = "instructions"
    body: str

    def _span(self, text: str) -> tuple[int, int] | None:
        markers = list(_MARKER.finditer(text))
        if not markers:
            return None
        if [marker[1] for marker in markers] != ["begin", "end"]:
            lines = ", ".join(str(text.count("\n", 0, marker.start()) + 1) for marker in markers[:5])
            raise InvalidInput(
                f"gitobo's markers (line {lines}) are not one pair.",
                f"Leave one {_BEGIN} and one {_END} after it, or none, and run this again.",
            )
        return markers[0].start(), markers[1].end()

    def is_in(self, text: str) -> bool:
        return self._span(text) is not None

    def end_in_bytes(self, text: str) -> int:
        return len(text[: (self._span(text) or (0, 0))[1]].encode(errors="replace"))

    def add_to(self, text: str) -> str:
        if self.body == IMPORT + "\n" and imports_agents(text):
            return text
        newline = newline_of(text)
        block = f"{_BEGIN}\n\n{self.body}\n{_END}\n".replace("\n", newline)
        if span := self._span(text):
            return text[: span[0]] + block + text[span[1] :]
        return with_last_newline(text) + newline + block if text else block

    def remove_from(self, text: str) -> str:
        start, end = self._span(text) or (0, 0)
        return re.sub(r"(?<=\n)\r?\n\Z", "", text[:start]) + text[end:]


def imports_agents(text: str) -> bool:
    return bool(re.search(r"(?<!\S)@(?:\./)?AGENTS\.md\b", text))


@dataclass(frozen=True)
class _WholeFile(Addition):
    """A file that is all ours, for as long as it holds `MARK`."""

    content: str

    def is_in(self, text: str) -> bool:
        return MARK in text

    def add_to(self, text: str) -> str:
        if text.strip() and not self.is_in(text):
            raise UsersOwnFile(f"It is your own, so gitobo's {self.what} was left out.")
        return self.content.replace("\n", newline_of(text))

    def remove_from(self, text: str) -> str:
        return ""


class Skill(_WholeFile):
    what = "skill"


class PromptFile(_WholeFile):
    what = "prompt"


class HookScript(_WholeFile):
    what = "hook"


class Plugin(_WholeFile):
    what = "file hook"


class ObsoleteFile(_WholeFile):
    """A file that an earlier version of gitobo wrote. Both set-up and its removal delete it."""

    what = "no longer read"

    def add_to(self, text: str) -> str:
        return "" if self.is_in(text) else text
