"""How gitobo's costs grow with its state. These are parts of compare.py, and need no peer."""

import json
import re
import shutil
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from unittest.mock import patch

from timing import SESSION, WORK, Contender, take_turns
from workload import OURS, git, items, lengthen_history, new_repository, oboe, wait_for_gc, write_board

import gitobo
from gitobo.limits import BATCH_ITEMS
from gitobo.sync.remote import Remote

CALLS, COMMITS = 10_000, 100_000


def _row(name, small, large, unit):
    print(f"{name:22}{small:9.2f}{large:10.2f} {unit:3}{large / small:6.2f} times", flush=True)


def _first_index(repo):
    shutil.rmtree(repo / ".git/oboe")
    return oboe(repo, "memory", "status")


def _imported(repo, size):
    """The seconds that it takes to import this many memories, in files as large as the limit allows."""
    seconds = 0
    for first in range(0, size, BATCH_ITEMS):
        write_board(board := repo / ".agent-mem", min(size - first, BATCH_ITEMS), first)
        seconds += oboe(repo, "import", board)
        shutil.rmtree(board)
    return seconds


def _growth(scratch, sizes):
    repos = [new_repository(scratch / f"scale{sizes[1]}-{size}") for size in sizes]
    print(f"\n{'':22}{sizes[0]:9,}{sizes[1]:10,}")
    _row("import", *map(_imported, repos, sizes), "s")
    _row("first index", *map(_first_index, repos), "s")
    lengthen_history(repos[-1], COMMITS)
    with ExitStack() as stack:
        servers = [
            stack.enter_context(Contender([*OURS, "mcp"], repo)).with_session(size).on_board()
            for repo, size in zip(repos, sizes, strict=True)
        ]
        for name, call in WORK.items():
            _row(name, *take_turns(servers, call), "ms")
    with Contender([*OURS, "mcp"], repos[-1]) as server:
        work = [call for name, call in WORK.items() if name != "ticket claim"]
        for n in range(CALLS):
            server.time(*work[n % len(work)](n))
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        now, peak = (int(re.search(rf"{name}:\s*(\d+)", status)[1]) // 1024 for name in ("VmRSS", "VmHWM"))
        print(f"Server after {CALLS:,} calls at size {sizes[1]:,}: {now} MB resident, {peak} MB at most")
    small = new_repository(scratch / f"scale{sizes[1]}-100")
    (small / "items.json").write_text(json.dumps(items(100)))
    oboe(small, "create", "-s", SESSION, "-i", "items.json")
    rounds = [[oboe(repo, "next") * 1000 for repo in (small, repos[-1])] for _ in range(15)]
    _row("cold next, 100 records", *map(median, zip(*rounds, strict=True)), "ms")


def scale(scratch, peers):
    _growth(scratch, (10_000, 100_000))


def million(scratch, peers):
    _growth(scratch, (10_000, 1_000_000))


def packing(repo):
    """Of a repository in which gitobo has just made every commit itself."""
    wait_for_gc(repo)
    actions = int(git(repo, "rev-list", "--count", "refs/oboe/state"))

    def counts():
        return dict(line.split(": ") for line in git(repo, "count-objects", "-v", text=True).splitlines())

    packed = counts()["in-pack"]
    git(repo, "gc", "-q")
    each = int(counts()["size-pack"]) / actions
    print(f"  {actions:,} actions: {packed} objects were packed unasked; all packed, {each:.2f} KB an action")


def sync(scratch, peers):
    """Five changes in each of two clones, then one's sync, without the time in git's fetch and push."""
    seconds = []
    for size in (1000, 100_000):
        first, hub, second = (scratch / f"sync{size}" / name for name in ("first", "hub.git", "second"))
        write_board(new_repository(first) / ".agent-mem", size * 10 // 11)
        oboe(first, "import", ".agent-mem")
        git(first, "clone", "-q", "--bare", first, hub)
        git(first, "remote", "add", "origin", hub)
        git(first, "clone", "-q", hub, second)
        for repo in (first, second):
            oboe(repo, "sync", "--remote", "origin")
        with gitobo.Client(first, agent="one") as one, gitobo.Client(second, agent="two") as two:
            seconds.append(median(_sync_round(one, two, n) for n in range(11)) * 1000)
    print(f"\n{'':22}{1000:9,}{100_000:10,}")
    _row("sync of 10 changes", *seconds, "ms")


def _sync_round(one, two, number):
    for client in (one, two):
        client.call("memory_agent_join")
        client.call("oboe_sync")
    for client in (one, two):
        for n in range(5):
            client.call("memory_write", memory_type="progress", title=f"{number} {n}", content="A note")
    one.call("oboe_sync")
    real, transfers = Remote._git, []

    def timed(*arguments):
        began = time.perf_counter()
        result = real(*arguments)
        transfers.append(time.perf_counter() - began)
        return result

    with patch.object(Remote, "_git", timed):
        began = time.perf_counter()
        reply = two.call("oboe_sync")
        elapsed = time.perf_counter() - began
    assert reply["received"]["records"] == reply["sent"]["records"] == {"memories": 5}
    return elapsed - sum(transfers)
