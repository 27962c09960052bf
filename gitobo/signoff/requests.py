"""The sign-offs that agents have asked for. They are local files, since asking decides nothing."""

import time
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from gitobo import permissions
from gitobo.ids import CommitId
from gitobo.store import Stored, derive_key
from gitobo.text import operand

_FOLDER = "signoff-requests"
# After this long without a call, the agent has probably gone, and the next one needs the command again.
_WAITING_SECONDS = 600
_KEPT_SECONDS = 14 * 24 * 3600


def signoff_command(base: str, head: str) -> str:
    return f"git oboe signoff {operand(f'{base}..{head}')}"


class Request(Stored):
    """An agent's request for a sign-off.

    `base` and `head` are names, so that the request follows its branch. `commit` is where the branch stood.
    """

    base: str
    head: str
    commit: CommitId
    by: str
    at: str

    @property
    def range(self) -> str:
        return f"{self.base}..{self.head}"

    @property
    def command(self) -> str:
        return signoff_command(self.base, self.head)


class Requests:
    """The requests of one clone. If one is lost, the agent only has to ask again."""

    def __init__(self, local_dir: Path) -> None:
        self._folder = local_dir / _FOLDER

    def _file(self, request: Request) -> Path:
        return self._folder / derive_key(request.base, request.head)

    def _read(self, file: Path, seconds: float) -> Request | None:
        with suppress(OSError, ValidationError):
            if time.time() - file.stat().st_mtime < seconds:
                return Request.model_validate_json(file.read_bytes())
        return None

    def all(self) -> list[Request]:
        """Oldest first. Some may have been answered since."""
        found = (self._read(file, _KEPT_SECONDS) for file in self._folder.glob("*"))
        return sorted(filter(None, found), key=lambda request: request.at)

    def stamp(self) -> object:
        """A value that changes when a request is made, renewed or removed."""
        with suppress(OSError):
            return {file.name: file.stat().st_mtime_ns for file in self._folder.iterdir()}
        return None

    def add(self, request: Request) -> bool:
        """False if an agent was waiting for this very commit already. That request is then kept."""
        file = self._file(request)
        waiting = self._read(file, _WAITING_SECONDS)
        kept = waiting if waiting and waiting.commit == request.commit else request
        with suppress(OSError):
            with permissions.creating(self._folder):
                self._folder.mkdir(exist_ok=True)
            with permissions.creating(file):
                file.write_text(kept.model_dump_json(), encoding="utf-8")
        return kept is request

    def remove(self, request: Request) -> None:
        with suppress(OSError):
            self._file(request).unlink()
