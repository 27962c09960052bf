"""The server's messages as bytes on a pipe: their order, their size, cancelling and the end of input."""

import json
import os
import subprocess
import time
from contextlib import contextmanager

import pytest
from support import SESSION
from wire import ProtocolError, Server

from gitobo.limits import MB
from gitobo.locks import lock

MODERN = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": {"name": "modern", "version": "1"},
    "io.modelcontextprotocol/clientCapabilities": {},
}
needs_own_pipes = pytest.mark.skipif(
    os.name != "posix", reason="only there does the server read the pipes itself"
)


@pytest.fixture(autouse=True)
def session(repo):
    repo.call("oboe_create", title="Review", session_file=SESSION, items=[{"title": "é" * 5000}])


class Connection:
    def __init__(self, process):
        self.process = process

    def send(self, *messages):
        lines = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
        self.process.stdin.write(lines)
        self.process.stdin.flush()

    def receive(self):
        return json.loads(self.process.stdout.readline())

    def ask(self, message):
        self.send(message)
        return self.receive()


@contextmanager
def connected(repo, version=None):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(["git-oboe", "mcp"], cwd=repo.path, encoding="utf-8", **pipes) as server:
        connection = Connection(server)
        if version:
            hello = {"protocolVersion": version, "clientInfo": {"name": "old", "version": "1"}}
            connection.ask({"id": 0, "method": "initialize", "params": hello | {"capabilities": {}}})
            connection.send({"method": "notifications/initialized"})
        try:
            yield connection
        finally:
            server.kill()


def call(number, name="oboe_next", meta=None, **arguments):
    params = {"name": name, "arguments": {"session_file": SESSION, **arguments}, "_meta": meta or {}}
    return {"id": number, "method": "tools/call", "params": params}


def adding(number, meta=None):
    return call(number, "oboe_merge_items", meta, items=[{"title": f"Item {number}"}])


@pytest.mark.slow
@pytest.mark.parametrize("version", ["2024-11-05", "2025-11-25", None])
@pytest.mark.parametrize("arguments", [{}, {"after": "no such item"}])
def test_a_later_call_gets_the_same_message_as_the_first(repo, version, arguments):
    envelope = {} if version else MODERN
    with connected(repo, version) as connection:
        first, second = (
            connection.ask(call(n, meta=envelope | {"progressToken": n, "x/use": n}, **arguments))
            for n in (1, "two")
        )
    assert first["result"]["isError"] == bool(arguments)
    assert second == first | {"id": "two"}


@pytest.mark.slow
def test_another_envelope_is_judged_by_the_sdk_and_names_its_own_client(repo):
    other = MODERN | {"io.modelcontextprotocol/clientInfo": {"name": "other", "version": "1"}}
    unknown = MODERN | {"io.modelcontextprotocol/protocolVersion": "1999-01-01"}
    clients = []
    with connected(repo) as connection:
        for number, meta in enumerate([MODERN, MODERN, other, other], 1):
            connection.ask(adding(number, meta))
            clients.append(json.loads(repo.git("show", "refs/oboe/state:event.json"))["by"]["client"])
        assert ["error" in connection.ask(adding(n, unknown)) for n in (5, 6)] == [True, True]
    assert clients == ["modern", "modern", "other", "other"]


@pytest.mark.slow
def test_a_malformed_call_gets_the_sdks_refusal(repo):
    with Server(repo.path) as server:
        for params in (
            {},
            {"name": 1},
            {"name": "oboe_next", "arguments": []},
            {"name": "oboe_next", "_meta": 1},
        ):
            assert not server.call("oboe_next", session_file=SESSION).is_error
            with pytest.raises(ProtocolError):
                server.request("tools/call", **params)


@pytest.mark.slow
def test_calls_sent_without_waiting_run_in_order_and_their_replies_stay_whole(repo):
    """The replies outgrow the pipe before any is read."""
    with connected(repo, "2025-11-25") as connection:
        connection.ask(call(100))
        batch = [adding(n) for n in range(1, 21)]
        batch[8]["params"]["name"] = "obo_merge_items"
        connection.send(*batch, *map(call, range(21, 61)))
        assert sorted(connection.receive()["id"] for _ in range(60)) == list(range(1, 61))
    titles = {item["id"]: item["title"] for item in repo.records("items")}
    assert [titles[n + 1] for n in range(1, 21)] == [f"Item {n}" for n in range(1, 21)]


@pytest.mark.slow
@needs_own_pipes
@pytest.mark.parametrize("named", [2, "2"])
def test_a_write_that_is_cancelled_before_its_turn_is_not_made(repo, named):
    with connected(repo, "2025-11-25") as connection:
        connection.ask(call(100))
        with lock(repo.path / ".git/oboe/move.lock"):
            connection.send(adding(1), adding(2))
            connection.ask({"id": 3, "method": "ping"})
            connection.send({"method": "notifications/cancelled", "params": {"requestId": named}})
            assert connection.ask({"id": 4, "method": "ping"})["id"] == 4
        assert [connection.receive()["id"], connection.ask(adding(5))["id"]] == [1, 5]
    assert {item["title"] for item in repo.records("items")} >= {"Item 1", "Item 5"}
    assert len(repo.records("items")) == 3


@pytest.mark.slow
@needs_own_pipes
def test_the_end_of_input_leaves_no_reply_cut_and_no_call_unanswered(repo):
    """The replies to the reads outgrow the pipe, and the writes cannot finish."""
    with connected(repo, "2025-11-25") as connection:
        connection.ask(call(100))
        with lock(repo.path / ".git/oboe/move.lock"):
            connection.send(*map(call, range(1, 21)), adding(21), adding(22))
            connection.process.stdin.close()
            time.sleep(0.5)
            replies = {reply["id"]: reply for reply in map(json.loads, connection.process.stdout)}
        assert connection.process.wait() == 0
    assert sorted(replies) == list(range(1, 23))
    assert replies[22]["error"] == {"code": -32000, "message": "Connection closed"}


@pytest.mark.slow
@needs_own_pipes
@pytest.mark.parametrize(
    ("shape", "number"),
    [
        ('{"jsonrpc": "2.0", "id": 7, "method": "tools/call", "params": %s}', 7),
        ('{"method":"tools/call","params":%s,"jsonrpc":"2.0","id":"a-7"}', "a-7"),
    ],
)
@pytest.mark.parametrize(
    ("items", "limit"),
    [
        pytest.param('{"id": 1},' * 1_000_000, "the limit is 100,000. Split it", id="batch"),
        pytest.param(json.dumps({"title": "x" * 9 * MB}), "the limit for a record is 1 MB", id="record"),
    ],
)
def test_a_call_far_past_a_limit_is_refused_before_it_is_parsed(repo, shape, number, items, limit):
    params = f'{{"name": "oboe_create", "arguments": {{"title": "Big", "items": [{items} never read]}}}}'
    with connected(repo, "2025-11-25") as connection:
        print(shape % params, file=connection.process.stdin, flush=True)
        reply = connection.receive()
        assert not connection.ask(call(8))["result"]["isError"]
    assert (reply["id"], reply["result"]["isError"]) == (number, True)
    assert limit in reply["result"]["content"][0]["text"]


@pytest.mark.slow
def test_a_read_is_answered_while_a_write_waits_for_a_lock(repo):
    with connected(repo, "2025-11-25") as connection:
        with lock(repo.path / ".git/oboe/move.lock"):
            connection.send(adding(1), call(2))
            assert connection.receive()["id"] == 2
        assert connection.receive()["id"] == 1


@pytest.mark.slow
def test_a_large_call_within_the_limits_is_served(repo):
    items = [{"title": f"Item {n}", "description": "word " * 190_000} for n in range(10)]
    with Server(repo.path) as server:
        assert not server.call("oboe_merge_items", session_file=SESSION, items=items).is_error
    assert len(repo.records("items")) == 11
