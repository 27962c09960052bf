"""Time `git oboe verify` on histories of several lengths.

    python tests/benchmarks/bench_verify.py [COMMITS ...]

One commit in ten adds an item, and the others change one. Exits 1 if a commit of the last size costs
more than twice as much as one of the first.
"""

import resource
import subprocess
import sys
import tempfile

from bench_report import commit
from workload import git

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


def cpu_seconds(length):
    with tempfile.TemporaryDirectory() as folder:
        git(folder, "init", "-q")
        git(folder, "fast-import", "--quiet", input=b"".join(history(length)))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run(["git", "oboe", "verify"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    costs = []
    for length in map(int, sys.argv[1:] or [10_000, 100_000]):
        seconds = cpu_seconds(length)
        costs.append(seconds / length)
        print(f"{length:>7,} commits: {seconds:5.1f} s of CPU, {1000 * costs[-1]:.2f} ms each", flush=True)
    sys.exit(costs[-1] > 2 * costs[0])
