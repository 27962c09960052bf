"""Time `git oboe verify` on histories of several lengths, whole and with --since.

    python tests/benchmarks/bench_verify.py [COMMITS ...]

One commit in ten adds an item, and the others change one. Exits 1 if a commit of the last size costs more
than twice as much as one of the first, or if checking the newest 1,000 does.
"""

import resource
import subprocess
import sys
import tempfile
import time

from bench_report import commit
from workload import OURS, git

from gitobo.sessions.models import FACTORS, Item
from gitobo.store import REF, derive_key
from gitobo.store.records import encode


def history(length):
    for n in range(length):
        key, action = derive_key(str(n // 10)), "item.update" if n % 10 else "session.merge"
        item = Item(
            key=key, session="s", id=n // 10, title=f"v{n}", category="c", status="pending", **FACTORS
        )
        event = {"action": action, "at": str(n), "by": {"via": "cli"}}
        files = {item.path: item.document(), "event.json": event, "format.json": {"version": 1}}
        yield commit(REF, action, {path: encode(document) for path, document in files.items()})


def cpu_seconds(folder, label, *command):
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = sum(after[:2]) - sum(before[:2])
    print(f"  {label:<16}{wall:6.1f} s, {cpu:5.1f} s of CPU with children", flush=True)
    return cpu


def measure(length):
    """The CPU seconds for each commit of the whole history, and for the newest 1,000."""
    print(f"{length:,} commits")
    with tempfile.TemporaryDirectory() as folder:
        git(folder, "init", "-q")
        git(folder, "fast-import", "--quiet", input=b"".join(history(length)))
        whole = cpu_seconds(folder, "whole", *OURS, "verify")
        newest = cpu_seconds(folder, "the newest 1,000", *OURS, "verify", "--since", f"{REF}~1000")
    return whole / length, newest


if __name__ == "__main__":
    costs = [measure(int(length)) for length in sys.argv[1:] or [10_000, 100_000]]
    sys.exit(any(last > 2 * first for first, last in zip(costs[0], costs[-1], strict=True)))
