"""Reads and writes the server's standard input and output on the event loop, without blocking it.

The SDK's own streams go through a thread for every read and write, which is half of a short call's time.
"""

import asyncio
import json
import os
import select
import stat
from collections.abc import AsyncIterator, Callable

_CHUNK = 1 << 16
_QUIET_SECONDS = 0.1


class StdioPipes:
    """Standard input and output, used from the event loop.

    The descriptors stay in blocking mode, since other processes may share them. So each is used only when it
    is ready.
    """

    def __init__(self) -> None:
        self._in, self._out = os.dup(0), os.dup(1)
        # From here on, no stray print and no child process can reach the client.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        self._lines = asyncio.Queue[str | None]()
        self._begun = bytearray()
        self._outgoing = asyncio.Queue[str | None]()
        self._written = 0
        self._after_result: dict[object, Callable[[], None]] = {}

    @staticmethod
    def is_possible() -> bool:
        modes = [os.fstat(descriptor).st_mode for descriptor in (0, 1)]
        return os.name == "posix" and all(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for mode in modes)

    async def __aiter__(self) -> AsyncIterator[str]:
        asyncio.get_running_loop().add_reader(self._in, self._read)
        while (line := await self._lines.get()) is not None:
            yield line
        # The SDK cancels every call at the end of input, even one that is just handing over its reply.
        written = None
        while written != self._written:
            written = self._written
            await asyncio.sleep(_QUIET_SECONDS)

    def _read(self) -> None:
        try:
            chunk = os.read(self._in, _CHUNK)
        except ConnectionError:
            chunk = b""
        *ends, rest = (chunk or b"\n").split(b"\n")
        for end in ends:
            self._begun += end
            line, self._begun = self._begun.decode(errors="replace"), bytearray()
            if line:
                self._lines.put_nowait(line)
        self._begun += rest
        if not chunk:
            asyncio.get_running_loop().remove_reader(self._in)
            self._lines.put_nowait(None)

    def after_result(self, request_id: object, function: Callable[[], None]) -> None:
        """Call a function once the whole result of this request has been written."""
        self._after_result[request_id] = function

    async def write(self, text: str) -> None:
        """Queue a message.

        This must never wait: at the end of input, the SDK drops any reply not yet taken.
        """
        self._outgoing.put_nowait(text)
        self._written += 1

    def close(self) -> None:
        self._outgoing.put_nowait(None)

    async def send_all(self) -> None:
        """Write the messages in order, until `close`."""
        while (text := await self._outgoing.get()) is not None:
            rest = memoryview(text.encode())
            message = json.loads(text) if self._after_result else {}
            then = self._after_result.pop(message["id"], None) if "result" in message else None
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
        """Do nothing, since `send_all` writes each message as soon as it can."""
