"""Real processes that sync at once, are killed, or sync by themselves."""

import os
import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from support import REF, SESSION, until
from sync_support import TICKET, converge, write_script
from wire import Server

WRITER = """
import sys, gitobo
name, count, syncs = sys.argv[1], int(sys.argv[2]), sys.argv[3] == "sync"
with gitobo.Client(agent=name) as client:
    client.call("memory_agent_join")
    for n in range(count):
        client.call("memory_write", memory_type="context", title=f"{name} {n}", content="c")
        if syncs:
            client.call("oboe_sync", remote="origin")
"""
SYNCER = """
import gitobo
with gitobo.Client(agent="beta") as client:
    while True:
        print(client.call("memory_checkpoint", summary="Going on")["id"], flush=True)
        client.call("oboe_sync")
"""


def writer(clone, name, count, mode):
    return subprocess.Popen([sys.executable, "-c", WRITER, name, str(count), mode], cwd=clone.path)


@pytest.mark.slow
def test_eight_clones_write_and_sync_at_once(hub):
    clones = [hub.clone(f"c{n}") for n in range(8)]
    processes = [writer(clone, f"w{n}", 4, "sync") for n, clone in enumerate(clones)]
    assert [process.wait() for process in processes] == [0] * 8
    converge(*clones)
    assert len(hub.records("memories")) == 32


@pytest.mark.slow
def test_writers_lose_nothing_to_a_sync_beside_them(pair, hub):
    one, other = pair
    processes = [writer(one, f"w{n}", 100, "only") for n in range(2)]
    syncs = 0
    while any(process.poll() is None for process in processes):
        other.note(f"Remote {syncs}")
        other.sync()
        one.sync()
        syncs += 1
    assert [process.wait() for process in processes] == [0, 0]
    converge(one, other)
    assert len(hub.records("memories")) == 200 + syncs


@pytest.mark.slow
def test_a_killed_sync_can_be_run_again(pair, hub):
    one, other = pair
    rng, acknowledged = random.Random(1), set()
    for n in range(12):
        one.note(f"Remote {n}")
        one.sync()
        command = [sys.executable, "-c", SYNCER]
        with subprocess.Popen(command, cwd=other.path, stdout=subprocess.PIPE, text=True) as process:
            acknowledged.add(process.stdout.readline().strip())
            time.sleep(rng.uniform(0, 0.3))
            process.kill()
            acknowledged.update(process.stdout.read().split())
    (other.path / ".git/refs/oboe-remotes/origin/state.lock").touch()
    other.note("Last")
    converge(other, one)
    assert acknowledged <= {memory["key"] for memory in hub.records("memories")}
    assert other.git("rev-parse", "refs/oboe-remotes/origin/state") == hub.tip
    other.git("fsck", "--no-dangling")


def automatic(*clones):
    for clone in clones:
        clone.git("config", "oboe.autoSync", "true")


@pytest.mark.slow
def test_of_two_clones_that_claim_at_once_exactly_one_is_told_yes(pair, hub):
    one, other = pair
    tickets = [one.ticket() for _ in range(50)]
    converge(one, other)
    automatic(one, other)
    winners = {}
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        servers = {clone.agent: stack.enter_context(Server(clone.path)) for clone in pair}
        for ticket in tickets:
            calls = {
                name: pool.submit(server.call, "memory_claim_ticket", agent_name=name, ticket_id=ticket)
                for name, server in servers.items()
            }
            [winners[ticket]] = [name for name, call in calls.items() if not call.result().is_error]
            assert all(winners[ticket] in call.result().text for call in calls.values())
    converge(one, other)
    assert {f"TK-{each['key']}": each["hold"]["agent"] for each in hub.records("tickets")} == winners
    assert hub.records("conflicts") == []


@pytest.mark.slow
def test_the_remote_decides_who_starts_an_item_too(pair):
    automatic(*pair)
    taken = [clone.queue("next", mark_in_progress=True)["id"] for clone in pair]
    assert taken == [1, 2]


def test_offline_a_claim_is_made_here_and_marked(pair, hub):
    one = pair[0]
    ticket = one.ticket()
    automatic(one)
    hub.path.rename(hub.path.with_name("gone"))
    done = one.oboe("ticket", "claim", ticket, "--agent", "alpha")
    assert done.code == 0 and "This claim is provisional" in done.err
    assert one.get(ticket)["provisional"]


@pytest.mark.slow
def test_agents_in_two_clones_wake_each_other(pair):
    one, other = pair
    other.board("wait_for_event")  # its first sync
    automatic(one, other)
    with Server(one.path) as here, Server(other.path) as there, ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(there.call, "memory_wait_for_event", agent_name="beta")
        here.call("memory_create_ticket", agent_name="alpha", title="From afar", **TICKET)
        assert "From afar" in waiting.result().text


@pytest.mark.slow
def test_an_approval_from_another_clone_ends_an_agents_wait(pair, hub):
    one, other = pair
    automatic(other)
    asked = {"session_file": SESSION, "item_id": 1, "timeout_s": 45}  # an idle server syncs once a minute
    with Server(other.path) as server:
        server.call("oboe_mark_skip", session_file=SESSION, item_id=2)
        assert "cannot_ask" in server.call("oboe_request_approval", **asked).text
        until(lambda: other.git("rev-parse", "refs/oboe-remotes/origin/state") == other.tip)
        time.sleep(1)  # for the sync that follows a write to end
        one.queue("set_approval", item_id=1, approval_status="denied")
        one.sync()
        assert '"outcome":"denied"' in server.call("oboe_request_approval", **asked).text


@pytest.mark.slow
def test_a_remote_that_hangs_holds_up_no_other_call_and_leaves_no_process(pair, tmp_path):
    one = pair[0]
    automatic(one)
    pids = tmp_path / "pids"
    one.git(
        "config",
        "remote.origin.uploadpack",
        write_script(tmp_path / "hang", f'echo $$ >> "{pids}"; exec sleep 600'),
    )

    def alive():
        listed = subprocess.run(
            ["ps", "-o", "stat=", "-p", ",".join(pids.read_text().split())], capture_output=True
        )
        return [state for state in listed.stdout.split() if not state.startswith(b"Z")]

    with ThreadPoolExecutor(1) as pool, Server(one.path) as server:
        server.call("memory_status")
        syncing = pool.submit(server.call, "oboe_sync")
        until(lambda: pids.exists() and len(alive()) == 2)
        before = one.git("rev-parse", REF)
        assert not server.call("memory_checkpoint", agent_name="alpha", summary="Meanwhile").is_error
        assert one.tip != before and not syncing.done()
        os.kill(server.process.pid, signal.SIGTERM)
        until(lambda: not alive(), 10)
