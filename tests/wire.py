"""A small MCP client over stdio that shares no code with the server's SDK.

with Server(repo.path) as server:
    server.call("memory_onboard", agent_name="ada").text
    parked = server.start("memory_wait_for_event", agent_name="ada")  # other calls may go on meanwhile
    server.finish(parked).text
"""

import itertools
import json
import os
import subprocess
import threading
from dataclasses import dataclass

PROTOCOL = "2025-06-18"
PATIENCE = 60


@dataclass(frozen=True)
class Reply:
    text: str
    is_error: bool

    @property
    def json(self):
        assert not self.is_error, self.text
        return json.loads(self.text)


class ProtocolError(Exception):
    """The server answered with a JSON-RPC error, which is the argument."""


class Server:
    """One `git-oboe mcp` process, started in a folder and killed on leaving the block. Threads may share it.

    `heard` holds every notification and request that the server has sent.
    """

    def __init__(
        self,
        folder,
        *options,
        env=None,
        capabilities=None,
        command=("git-oboe", "mcp"),
        start=subprocess.Popen,
    ):
        self.process = start(
            [*command, *map(str, options)],
            cwd=folder,
            env=os.environ | (env or {}),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.heard = []
        self._answers = {}
        self._ended = False
        self._ids = itertools.count(1)
        self._news = threading.Condition()
        self._writing = threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        hello = {"protocolVersion": PROTOCOL, "clientInfo": {"name": "wire", "version": "1"}}
        try:
            self.info = self.request("initialize", **hello, capabilities=capabilities or {})
        except BaseException:
            self.kill()
            raise
        self.send(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self._reader.join(PATIENCE)

    def call(self, tool, /, **arguments):
        return self.finish(self.start(tool, **arguments))

    def start(self, tool, /, **arguments):
        """Send a call without waiting for it. Its number is its progress token too."""
        number = next(self._ids)
        params = {"name": tool, "arguments": arguments, "_meta": {"progressToken": number}}
        self.send(id=number, method="tools/call", params=params)
        return number

    def finish(self, number):
        result = self._result(number)
        return Reply("\n".join(part["text"] for part in result["content"]), bool(result.get("isError")))

    def is_answered(self, number):
        return number in self._answers

    def cancel(self, number):
        self.send(method="notifications/cancelled", params={"requestId": number})

    def request(self, method, /, **params):
        number = next(self._ids)
        self.send(id=number, method=method, params=params)
        return self._result(number)

    def hear(self, method):
        """Wait for the server's next notification or request of this method, and take it from `heard`."""
        message = self._until(lambda: next((m for m in self.heard if m["method"] == method), None), method)
        self.heard.remove(message)
        return message

    def send(self, **message):
        with self._writing:
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
            self.process.stdin.flush()

    def _result(self, number):
        message = self._until(lambda: self._answers.pop(number, None), f"answer to request {number}")
        if "error" in message:
            raise ProtocolError(message["error"])
        return message["result"]

    def _until(self, look, wanted):
        with self._news:
            found = self._news.wait_for(lambda: look() or self._ended, PATIENCE)
        if found is True:
            raise ConnectionError(f"The server exited, and sent no {wanted}")
        if not found:
            raise TimeoutError(f"No {wanted} in {PATIENCE} s")
        return found

    def _read(self):
        try:
            for message in map(json.loads, self.process.stdout):
                with self._news:
                    if "method" in message:
                        self.heard.append(message)
                    else:
                        self._answers[message["id"]] = message
                    self._news.notify_all()
        finally:
            with self._news:
                self._ended = True
                self._news.notify_all()
