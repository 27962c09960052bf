"""Time `git oboe purge` on a long history, and the sync of a clone that follows it.

    python tests/benchmarks/bench_purge.py [COMMITS]

The secret is in the first commit, so every commit is rewritten. One commit in ten adds an item, and the
others change one. The time includes the forced push. Exits 1 if the purge takes over two minutes.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from bench_report import commit
from workload import OURS, git, new_repository, oboe, prose

from gitobo.sessions.models import FACTORS, Item
from gitobo.store import REF, derive_key
from gitobo.store.records import encode

SECRET = "plumtromboneharbour"


def history(length):
    for n in range(length):
        number, action = n // 10, "item.update" if n % 10 else "session.merge"
        text = {"title": prose(n, 7), "description": prose(number, 60) if number else f"Log in with {SECRET}"}
        item = Item(
            key=derive_key(str(number)),
            session="s",
            id=number,
            category="c",
            status="pending",
            **text,
            **FACTORS,
        )
        event = {"action": action, "at": str(n), "by": {"via": "cli"}}
        files = {item.path: item.document(), "event.json": event, "format.json": {"version": 1}}
        yield commit(REF, item.title, {path: encode(document) for path, document in files.items()})


with tempfile.TemporaryDirectory() as name:
    folder, length = Path(name), int(next(iter(sys.argv[1:]), 100_000))
    git(folder, "init", "-q", "--bare", "hub")
    git(folder / "hub", "fast-import", "--quiet", input=b"".join(history(length)))
    one, other = new_repository(folder / "one"), new_repository(folder / "other")
    for clone in (one, other):
        git(clone, "remote", "add", "origin", folder / "hub")
        oboe(clone, "sync", "--remote", "origin")
    began = time.perf_counter()
    subprocess.run([*OURS, "purge", "--text", "-", "--yes"], cwd=one, input=SECRET.encode(), check=True)
    seconds = time.perf_counter() - began
    print(f"{length:,} commits: purge {seconds:.0f} s; a clone that follows it {oboe(other, 'sync'):.0f} s")
    assert git(one, "rev-parse", REF) == git(other, "rev-parse", REF)
    assert SECRET.encode() not in git(other, "log", "-p", "--max-parents=0", REF)
sys.exit(seconds > 120)
