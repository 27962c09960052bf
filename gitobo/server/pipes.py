"""Standard input and output on the event loop.

The SDK's own go through a thread for every read and write, which is half of a short call's time.
"""

import asyncio
import json
import os
import select
import stat
from collections.abc import AsyncIterator, Callable

_CHUNK = 1 << 16


class Wire:
    """The descriptors stay blocking, since others may share them. So each is used only when ready.

    The lines that `intercept` does not take come out by iteration.
    """

    def __init__(self) -> None:
        self._in, self._out = os.dup(0), os.dup(1)
        # From here on, no stray print and no child process can reach the client.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self.intercept: Callable[[str], bool] = lambda line: False
        self._lines = asyncio.Queue[str | None]()
        self._begun = bytearray()
        self._writing = asyncio.Lock()
        self._after_result: dict[object, Callable[[], None]] = {}

    @staticmethod
    def is_possible() -> bool:
        modes = [os.fstat(descriptor).st_mode for descriptor in (0, 1)]
        return os.name == "posix" and all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes)

    async def __aiter__(self) -> AsyncIterator[str]:
        asyncio.get_running_loop().add_reader(self._in, self._read)
        while (line := await self._lines.get()) is not None:
            yield line

    def _read(self) -> None:
        try:
            chunk = os.read(self._in, _CHUNK)
        except ConnectionError:
            chunk = b""
        *ends, rest = (chunk or b"\n").split(b"\n")
        for end in ends:
            self._begun += end
            line, self._begun = self._begun.decode(errors="replace"), bytearray()
            if line and not self.intercept(line):
                self._lines.put_nowait(line)
        self._begun += rest
        if not chunk:
            asyncio.get_running_loop().remove_reader(self._in)
            self._lines.put_nowait(None)

    def after_result(self, request_id: object, function: Callable[[], None]) -> None:
        """Call a function once the whole result of this request has been written."""
        self._after_result[request_id] = function

    async def write(self, text: str) -> None:
        rest = memoryview(text.encode())
        message = json.loads(text) if self._after_result else {}
        then = self._after_result.pop(message["id"], None) if "result" in message else None
        async with self._writing:
            while rest:
                if not select.select([], [self._out], [], 0)[1]:
                    await self._room()
                rest = rest[os.write(self._out, rest[: select.PIPE_BUF]) :]
        if then:
            then()

    async def _room(self) -> None:
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        loop.add_writer(self._out, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_writer(self._out)

    async def flush(self) -> None:
        """Nothing is buffered."""
