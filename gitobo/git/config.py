"""A repository's git config, as `git config --list` gives it: with every include and variable applied."""

import os
import re

from gitobo import permissions
from gitobo.cache import Expiry
from gitobo.errors import InvalidInput, StorageError
from gitobo.git.command import GitFailed
from gitobo.git.discovery import RepoLocation
from gitobo.permissions import Sharing
from gitobo.text import one_line

_CACHE_SECONDS = 3
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False, "": False}
_INTEGER = re.compile(r"[-+]?(?:0x([0-9a-f]+)|([0-9]+))[kmg]?")
_GROUP, _ALL = Sharing(0o660), Sharing(0o664)
_NAMED_SHARING = {"umask": None, "group": _GROUP, "all": _ALL, "world": _ALL, "everybody": _ALL}


def _canonical(name: str) -> str:
    """A name as git lists it. Only the subsection, as in `remote.Origin.url`, keeps its case."""
    section, *subsection, key = name.split(".")
    return ".".join([section.lower(), *subsection, key.lower()])


def _boolean(name: str, value: str) -> bool:
    if value.lower() in _BOOLEANS:
        return _BOOLEANS[value.lower()]
    if number := _INTEGER.fullmatch(value.lower()):
        return bool((number[1] or number[2]).strip("0"))
    raise InvalidInput(
        f"The git setting {name} is '{value}', not true or false.", f"Run `git config {name} true`."
    )


def _sharing(value: str) -> Sharing | None:
    """What a value of `core.sharedRepository` means."""
    if value in _NAMED_SHARING:
        return _NAMED_SHARING[value]
    if not re.fullmatch("[0-7]+", value):
        return _GROUP if _boolean("core.sharedRepository", value) else None
    mode = int(value, 8)
    if mode <= 2:
        return (None, _GROUP, _ALL)[mode]
    if mode & 0o600 != 0o600:
        raise InvalidInput(
            f"The git setting core.sharedRepository is '{value}', which shuts out a file's owner.",
            "Run `git config core.sharedRepository group`.",
        )
    return Sharing(mode & 0o666, replace=True)


class Config:
    """A repository's cached git config.

    A change to the repository's own file is seen at once, and a change to any other within a few seconds.
    """

    def __init__(self, location: RepoLocation) -> None:
        self._location = location
        self._read()

    def _read(self) -> None:
        location = self._location
        expiry = Expiry(location.config_files, _CACHE_SECONDS)
        try:
            listing = location.git().run("config", "--list", "-z")
        except (GitFailed, OSError) as error:
            raise StorageError(
                f"Cannot read the git config of {location.root}: {error}.",
                "Mend that, until `git config --list` works there.",
            ) from error
        entries = (entry.partition("\n") for entry in listing.split("\0"))
        self._values = {name: value if has_value else "true" for name, has_value, value in entries}
        permissions.configure(location.root, None)  # a work tree may lie inside a bare repository
        permissions.configure(
            location.common_dir, _sharing(self._values.get("core.sharedrepository", "umask"))
        )
        self._expiry = expiry

    def setting(self, name: str) -> str | None:
        if self._expiry.has_passed():
            self._read()
        return self._values.get(_canonical(name))

    def flag(self, name: str, default: bool) -> bool:
        value = self.setting(name)
        return default if value is None else _boolean(name, value)

    def user(self) -> tuple[str, str]:
        """The name and address that `git commit` would give its author. Nothing is guessed from the host."""
        name, email = (
            os.environ.get(f"GIT_AUTHOR_{part.upper()}")
            or self.setting(f"author.{part}")
            or self.setting(f"user.{part}")
            for part in ("name", "email")
        )
        if not email and not self.flag("user.useConfigOnly", False):
            email = os.environ.get("EMAIL")
        return _for_a_commit(name) or "gitobo", _for_a_commit(email) or "gitobo@localhost"


def _for_a_commit(given: str | None) -> str:
    text = os.fsencode(given or "").decode(errors="replace").replace("<", "").replace(">", "")
    return one_line(text).strip(" .,:;\"'\\")
