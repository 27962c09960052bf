"""Whether waiting and onboarding grow linearly: python tests/benchmarks/bench_board_growth.py

It uses only the public API, so it can time another version too: run it with that version's Python.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

import gitobo

FIELDS = {"description": "Do it.", "target_url": ".", "scope": "interactive", "required_fields": ["summary"]}


def git(*arguments):
    subprocess.run(["git", *map(str, arguments)], check=True, capture_output=True)


def clone(folder, *agents):
    git("init", folder)
    for name, value in {"user.name": "Tester", "user.email": "t@example.com", "oboe.fsync": "false"}.items():
        git("-C", folder, "config", name, value)
    client = gitobo.Client(folder)
    for name in agents:
        client.call("memory_agent_join", agent_name=name)
    return client


def timed(work):
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return f"{time.perf_counter() - wall:7.3f} s, {time.process_time() - processor:7.3f} s of processor time"


def wait_on_a_chain(folder, tickets):
    """Hear of every ticket of a chain in which each depends on the one before."""
    client, needs = clone(folder, "lead", "worker"), []
    for n in range(tickets):
        given = {"agent_name": "lead", "title": f"Step {n}", "depends_on": needs, **FIELDS}
        needs = [client.call("memory_create_ticket", **given)["id"]]

    def hear_all():
        heard = 0
        while heard < tickets:
            heard += len(client.call("memory_wait_for_event", agent_name="worker")["events"])

    return timed(hear_all)


def onboard_among_conflicts(folder, conflicts):
    """Two clones set one value differently, and sync, again and again."""
    git("init", "--bare", folder / "hub")
    clients = {name: clone(folder / name, name) for name in ("ada", "bo")}
    for name, client in clients.items():
        git("-C", folder / name, "remote", "add", "origin", folder / "hub")
        client.call("oboe_sync", remote="origin")
    for n in range(conflicts):
        for name, client in clients.items():
            client.call("memory_update_state", agent_name=name, key="phase", value=f"{name} {n}")
        for client in clients.values():
            client.call("oboe_sync")
    clients["bo"].call("oboe_history", limit=1)  # brings the index up to date
    return timed(lambda: clients["bo"].call("memory_onboard", agent_name="bo"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tickets", type=int, nargs="*", default=[250, 500, 1000])
    parser.add_argument("--conflicts", type=int, nargs="*", default=[50, 100, 200])
    options = parser.parse_args()
    for measure, sizes in ((wait_on_a_chain, options.tickets), (onboard_among_conflicts, options.conflicts)):
        for size in sizes:
            with tempfile.TemporaryDirectory() as folder:
                print(f"{measure.__name__:24} {size:6,} {measure(Path(folder), size)}", flush=True)


if __name__ == "__main__":
    main()
