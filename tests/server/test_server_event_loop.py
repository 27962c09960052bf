"""The server keeps answering while a read or a write is stuck, and uses only the SDK's public names."""

import ast
import os
from importlib import import_module
from pathlib import Path

import pytest
from support import REF
from wire import Server

import gitobo.server

WAIT = {"agent_name": "ada", "timeout_s": 55}


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("memory_status", {}),
        ("memory_update_state", {"agent_name": "ada", "key": "phase", "value": "1"}),
        ("memory_wait_for_event", WAIT),
    ],
)
def test_a_ping_is_answered_while_a_call_is_stuck_on_the_disk(repo, tool, arguments):
    repo.call("memory_onboard", agent_name="ada")
    ref = repo.path / ".git" / REF
    with Server(repo.path) as server:
        if tool == "memory_wait_for_event":  # it is stuck in one of its polls, and not at its start
            stuck = server.start(tool, **arguments)
            server.call("memory_status")
            server.call("memory_status")
        os.mkfifo(pipe := ref.with_name("pipe"))
        pipe.replace(ref)
        if tool != "memory_wait_for_event":
            stuck = server.start(tool, **arguments)
        with ref.open("wb"):  # this returns once the server has opened the pipe to read it
            assert server.request("ping") == {}
            assert not server.is_answered(stuck)


def test_every_name_from_the_sdk_is_one_that_it_exports():
    imported = [
        (node.module, alias.name)
        for file in Path(gitobo.server.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "mcp"
        for alias in node.names
    ]
    assert ("mcp.server", "Server") in imported
    for module, name in set(imported) - {("mcp", "types")}:
        assert name in import_module(module).__all__, (module, name)
