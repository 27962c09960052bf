"""What a keyword search and a first index cost as the board grows.

python tests/benchmarks/search_cost.py [SIZE ...]
"""

import argparse
import subprocess
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from workload import WORDS, prose

import gitobo
from gitobo.board.models import Memory
from gitobo.kinds import KINDS
from gitobo.store import Caller, Store, derive_key, discover
from gitobo.times import stamp

ROUNDS = 25
QUERIES = {
    "Two ordinary words": lambda n: f"{WORDS[200 + n]} {WORDS[900 + n]}",
    "The start of a word": lambda n: WORDS[500 + n][:4],
    "Two of the commonest words": lambda n: f"{WORDS[n % 5]} {WORDS[5 + n % 5]}",
    "Twenty of the commonest words": lambda n: " ".join(WORDS[n % 5 :][:20]),
    "Twenty words, each in about 4% of entries": lambda n: " ".join(WORDS[140 + n :][:20]),
}


def fill(folder, size):
    """Write a board, and return the processor seconds that a new index of it takes."""
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "config", "oboe.fsync", "false"], check=True)
    now = datetime.now(UTC)

    def change(tx):
        tx.describe("import", "memory: benchmark data")
        for n in range(size):
            text = {"title": prose(f"t{n}", 7), "content": prose(f"c{n}", 60), "tags": [WORDS[n % 40]]}
            created = stamp(now - timedelta(seconds=size - n))
            tx.put(Memory(key=derive_key(str(n)), agent="lead", type="discovery", created_at=created, **text))

    with closing(Store(discover(folder), KINDS)) as store:
        store.write(Caller("api"), change)
        store.index.discard()
        start = time.process_time()
        store.read(Caller("api"), lambda view: None)
        return time.process_time() - start


def milliseconds(client, query):
    start = time.process_time()
    client.call("memory_search", query=query, limit=10)
    return (time.process_time() - start) * 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", metavar="SIZE", type=int, nargs="*", default=[10_000, 100_000])
    sizes = parser.parse_args().sizes
    rows = [["Processor time", *(f"{size:,} memories" for size in sizes)], ["---"] * (len(sizes) + 1)]
    with ExitStack() as stack:
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in sizes]
        indexing = [f"{fill(folder, size):.1f} s" for folder, size in zip(folders, sizes, strict=True)]
        clients = [stack.enter_context(gitobo.Client(folder)) for folder in folders]
        for name, query in QUERIES.items():
            turns = [[milliseconds(client, query(n)) for client in clients] for n in range(ROUNDS)]
            rows.append([name, *(f"{median(times):.1f} ms" for times in zip(*turns, strict=True))])
    rows.append(["Building the whole index", *indexing])
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


if __name__ == "__main__":
    main()
