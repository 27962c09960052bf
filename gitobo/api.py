"""The Python API: the tools, called in this process."""

import os
import threading
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

from gitobo.ids import AgentName
from gitobo.store import Caller
from gitobo.tools import Context, find_tool
from gitobo.tools.internal.repository import repository


class Client:
    """The state of the repository that holds `repo`, used under the name `agent`.

    Threads may share a client, and take turns. Do not carry one across `fork`.
    """

    def __init__(self, repo: str | os.PathLike[str] = ".", *, agent: str | None = None) -> None:
        self._context = Context(Caller("api", AgentName(agent) if agent else None), Path(repo).absolute())
        self._turn = threading.Lock()
        repository(self._context)

    def call(self, tool: str, /, **arguments: Any) -> Any:
        """Run a tool by its name and return its reply. A refusal raises an `OboeError`."""
        given = {
            name: os.fspath(value) if isinstance(value, os.PathLike) else value
            for name, value in arguments.items()
        }
        with self._turn:
            # A reply shares its lists with records that the store keeps in memory.
            return deepcopy(find_tool(tool).call(self._context, given))

    def close(self) -> None:
        with self._turn:
            self._context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
