"""A wait that is parked in a real server."""

import asyncio
import json
import subprocess

import pytest
from sdk_client import both_generations, call, connect, in_a_loop
from wire import PROTOCOL, Server

WAIT = {"agent_name": "worker", "timeout_s": 55}


@pytest.fixture
def create(repo):
    for name in ("lead", "worker"):
        repo.call("memory_onboard", agent_name=name, agent_role=name)
    fields = {"description": "D", "target_url": ".", "scope": "interactive", "required_fields": ["summary"]}
    return lambda: repo.call("memory_create_ticket", agent_name="lead", title="Fix", **fields)["id"]


@pytest.mark.slow
def test_a_parked_wait_sends_progress_blocks_nothing_and_makes_no_commit(repo, create):
    before = repo.tip
    with Server(repo.worktree("side").path) as server:
        parked = server.start("memory_wait_for_event", **WAIT)
        assert "worker" in server.call("memory_status").text
        progress = server.hear("notifications/progress")["params"]
        assert (progress["progressToken"], progress["total"]) == (parked, 55)
        assert repo.tip == before
        assert not server.call("memory_update_state", agent_name="lead", key="phase", value="1").is_error
        assert not server.is_answered(parked)
        work = create()
        assert server.finish(parked).text == f"1 event:\n- {work} (Fix): created by lead for anyone"


@pytest.mark.slow
def test_a_killed_wait_loses_nothing_and_a_finished_one_repeats_nothing(repo, create):
    with Server(repo.path) as server:
        first = create()
        assert first in server.call("memory_wait_for_event", **WAIT).text
        server.start("memory_wait_for_event", **WAIT)
        server.call("memory_status")
    second = create()
    with Server(repo.path) as server:
        text = server.call("memory_wait_for_event", **WAIT).text
        assert second in text and first not in text
        idle = server.call("memory_wait_for_event", agent_name="worker", timeout_s=1)
        assert idle.text.startswith("Idle") and not idle.is_error


@pytest.mark.slow
def test_a_cancelled_wait_leaves_the_cursor_alone(repo, create):
    with Server(repo.path) as server:
        passed_over = create()
        parked = server.start("memory_wait_for_event", kinds=["memory_written"], **WAIT)
        server.call("memory_status")
        server.cancel(parked)
        server.call("memory_status")
        repo.call("memory_write", agent_name="lead", memory_type="todo", title="Later", content="C")
        text = server.call("memory_wait_for_event", kinds=["ticket_created", "memory_written"], **WAIT).text
        assert passed_over in text and "Later" in text


@pytest.mark.slow
def test_closing_the_input_ends_a_parked_server(repo, create):
    with Server(repo.path) as server:
        server.start("memory_wait_for_event", agent_name="worker", timeout_s=3600, long_wait=True)
        server.call("memory_status")
        server.process.stdin.close()
        assert server.process.wait(60) == 0


@both_generations
@in_a_loop
async def test_the_sdks_client_cancels_and_is_woken(repo, create, mode):
    async with connect(repo.path, mode) as client:
        abandoned = asyncio.create_task(call(client, "memory_wait_for_event", **WAIT))
        await call(client, "memory_status")
        abandoned.cancel()
        await asyncio.gather(abandoned, return_exceptions=True)
        parked = asyncio.create_task(call(client, "memory_wait_for_event", **WAIT))
        await call(client, "memory_status")
        assert create() in await parked


@pytest.mark.slow
def test_an_event_whose_reply_could_not_be_written_comes_again(repo, create):
    work, hello = (
        create(),
        {"protocolVersion": PROTOCOL, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}},
    )
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "memory_wait_for_event", "arguments": WAIT}},
    ]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["git-oboe", "mcp"], cwd=repo.path, text=True, bufsize=1, **pipes) as server:
        for message in messages:
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin)
            if message is messages[0]:
                server.stdout.readline()
                server.stdout.close()
        assert any("BrokenPipeError" in line for line in server.stderr)
        server.kill()
    assert work in repo.call("memory_wait_for_event", agent_name="worker", timeout_s=1)["message"]


@pytest.mark.slow
def test_a_write_that_is_cancelled_while_it_waits_is_not_made(repo, create):
    lock, before = repo.path / ".git/refs/oboe/state.lock", repo.tip
    with Server(repo.path) as server:
        lock.touch()
        write = server.start("memory_update_state", agent_name="lead", key="phase", value="Never mind")
        while "Never mind" not in repo.git("cat-file", "--batch-all-objects", "--batch"):
            assert not server.is_answered(write)
        server.cancel(write)
        server.call("memory_status")
        lock.unlink()
        server.call("memory_status")
    assert repo.tip == before
