"""For `doctor`: starts each configured gitobo server as its client would, and asks it for its tools."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from gitobo import __version__
from gitobo.errors import OboeError
from gitobo.setup import jsonc, launch
from gitobo.setup.client_additions import server_keys
from gitobo.setup.clients import CLIENTS, AgentClient, is_personal
from gitobo.setup.config_text import ConfigText
from gitobo.setup.scope import Scope
from gitobo.setup.user_files import decode, read
from gitobo.store.repair.result import CheckResult
from gitobo.text import counted, one_line

TIMEOUT_SECONDS = 60
# About what a client that was started from the desktop hands on.
_INHERITED = ("HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TMPDIR")
_ON_WINDOWS = ("SYSTEMROOT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATHEXT", "TEMP")
_OUR_VARIABLES = ("OBOE_", "AGENT_")
_HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "gitobo-doctor", "version": __version__},
}


class _NoAnswer(Exception):
    """The server did not answer. The argument says what happened instead."""


@dataclass(frozen=True)
class _Entry:
    client: AgentClient
    label: str
    shared: bool
    entry: dict[str, Any]
    launch: launch.Launch

    @property
    def hint(self) -> str:
        scope = "" if self.shared else " --user"
        return f"Run `git oboe setup {self.client.name}{scope}`."


def short_path() -> str:
    """A minimal PATH, like a desktop client's: the system's folders and git's."""
    git = shutil.which("git")
    folders = [folder for folder in os.defpath.split(os.pathsep) if os.path.isabs(folder)]
    return os.pathsep.join(dict.fromkeys(folders + ([os.path.dirname(git)] if git else [])))


def _is_safe(found: _Entry) -> bool:
    """Whether an entry may be run.

    A project's config is untrusted, so it may start only the installed gitobo.
    """
    known = [["git-oboe"], ["gitobo"], launch.start(shared=True)]
    known.append(launch.start(shared=True, folder=found.client.workspace))
    with suppress(OboeError):
        known.append([launch.program()])
    return not found.shared or found.launch.start in known


def _ask_for_tools(requests: IO[bytes], replies: IO[bytes]) -> int:
    def send(**message: Any) -> None:
        requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        requests.flush()

    def ask(number: int, method: str, params: dict[str, Any]) -> Any:
        send(id=number, method=method, params=params)
        while (message := json.loads(replies.readline())).get("id") != number:
            pass
        return message["result"]

    ask(1, "initialize", _HELLO)
    send(method="notifications/initialized")
    return len(ask(2, "tools/list", {})["tools"])


def count_tools(words: list[str], folder: Path, environment: dict[str, str]) -> int:
    program = shutil.which(words[0], path=environment["PATH"])
    if program is None:
        raise _NoAnswer(f"{words[0]} is not found with PATH={environment['PATH']}")
    with tempfile.TemporaryFile() as errors:
        pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": errors}
        try:
            process = subprocess.Popen([program, *words[1:]], cwd=folder, env=environment, **pipes)
        except (OSError, ValueError) as error:
            raise _NoAnswer(str(error)) from error
        counts = []

        def talk() -> None:
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                counts.append(_ask_for_tools(process.stdin, process.stdout))  # type: ignore[arg-type]

        talker = threading.Thread(target=talk, daemon=True)
        talker.start()
        talker.join(TIMEOUT_SECONDS)
        silent = talker.is_alive()
        with suppress(OSError):
            process.stdin.close()  # type: ignore[union-attr]
        if silent:
            process.terminate()  # git passes this on to the server, as it could not a kill
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        process.kill()
        process.wait()
        if counts:
            return counts[0]
        errors.seek(0)
        said = one_line(errors.read(2000).decode(errors="replace"), 300)
        raise _NoAnswer(f"no answer in {TIMEOUT_SECONDS} s" if silent else said or "it does not speak MCP")


def _check(scope: Scope, found: _Entry) -> CheckResult:
    name, words = found.client.name, launch.words_of(found.entry)
    if found.entry.get("disabled") is True or found.entry.get("enabled") is False:
        return CheckResult(name, "skipped", f"{found.label}: the server is switched off.")
    if not _is_safe(found):
        message = f"{found.label}: not started, since a project's config may name anyone's code."
        return CheckResult(name, "skipped", message, "If you trust it, try it by hand.", [shlex.join(words)])
    given = found.entry.get("env") or found.entry.get("environment")
    own = {
        variable: str(value)
        for variable, value in (given.items() if isinstance(given, dict) else ())
        if not found.shared or variable.startswith(_OUR_VARIABLES)
    }
    inherited = {key: value for key, value in os.environ.items() if key in _INHERITED + _ON_WINDOWS}
    folder = scope.root or Path.home()
    if workspace := found.client.workspace:
        words, folder = [word.replace(workspace, str(folder)) for word in words], Path.home()
    try:
        tools = count_tools(words, folder, inherited | {"PATH": short_path()} | own)
    except _NoAnswer as error:
        message = f"{found.label}: the server does not answer when PATH is short."
        return CheckResult(name, "problem", message, found.hint, [f"{shlex.join(words)}: {error}"])
    return CheckResult(name, "ok", f"{found.label}: the server answers, with {counted(tools, 'tool')}.")


def _entries(scope: Scope) -> Iterator[_Entry | CheckResult]:
    seen = set()
    for client in CLIENTS.values():
        for servers in (*(client.project.servers if scope.repo else ()), *client.user.servers):
            path, text = scope.path(servers.file), ""
            if (path, servers.keys) in seen:
                continue
            seen.add((path, servers.keys))
            label = scope.label(path)
            try:
                text = decode(read(path))
                entries = ConfigText(text, servers.is_toml).get(server_keys(scope, servers), dict)
            except OboeError as error:
                if "oboe" in text:  # a config that never mentions us is not ours to judge
                    yield CheckResult(client.name, "problem", f"{label}: {error.message}", error.hint)
                continue
            for entry in entries.values():
                if not (ours := launch.recognise(entry)):
                    continue
                if client.plain_json and not jsonc.is_plain(text):
                    message = f"{label}: {client.title} does not accept comments or trailing commas."
                    yield CheckResult(client.name, "problem", message, "Remove them.")
                else:
                    yield _Entry(client, label, not is_personal(servers.file), entry, ours)


def examine(scope: Scope) -> list[CheckResult]:
    """One result for each entry of ours, in the project's configs and the user's."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(
            pool.map(lambda each: _check(scope, each) if isinstance(each, _Entry) else each, _entries(scope))
        )
