"""How long the inbox, a filtered search and a bulk verdict take among many items, through a running server.

python tests/benchmarks/bench_triage.py [--items N] [--keep FOLDER]

The items are findings in 20 sessions, of 20 rules, in 2,000 files. It fails if the median of the inbox or of
a search passes 50 ms, or if the verdict takes 5 seconds. Processor time is the server's own, read from /proc,
on Linux. With --keep, the repository is left in that folder, and a later run uses it again.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from workload import WORDS, git, new_repository, prose

import gitobo

from bench_waiting import cpu_seconds  # isort: skip (workload puts the tests' helpers on the path)
from wire import Server  # isort: skip

ROUNDS = 21
CALL_MS, VERDICT_SECONDS = 50, 5
SESSIONS, RULES, FOLDERS, FILES, LINES = 20, 20, 200, 2000, 60
SEARCHES = {
    "A rule": "rule:R7",
    "Rule, status and a negated tag": "rule:R7,R8 status:pending -tag:later",
    "All that need a verdict": "approval:needed",
    "A rare word and a status": f"{WORDS[900]} status:open",
    "A word in a tenth of the items": f"{WORDS[30]} status:open",
    "One file": "path:src/part7/file7.py status:open",
    "A rule, changed since yesterday": "rule:R7 since:yesterday",
}
# These are timed too, but have no bound: their cost follows the number of matches.
WIDE_SEARCHES = {
    "The commonest word": WORDS[0],
    "A folder of ten files": "path:src/part7/",
    "All that changed since yesterday": "since:yesterday",
}


def path_of(number):
    return f"src/part{number % FOLDERS}/file{number}.py"


def finding(n):
    where = {"file": path_of(n % FILES), "line": n // FILES % LINES + 1, "rule": f"R{n // 7 % RULES}"}
    tags = {"oboe": {"tags": ["later"]}} if n % 9 == 0 else {}
    return {"title": prose(f"i{n}", 7), "description": prose(f"e{n}", 25), **where, **tags}


def fill(repo, count):
    new_repository(repo)
    for number in range(FILES):
        (file := repo / path_of(number)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text("".join(f"value_{number}_{line} = compute({line})\n" for line in range(LINES)))
    git(repo, "add", ".")
    git(repo, "commit", "-qm", "Add the code")
    with gitobo.Client(repo) as client:
        for part in range(SESSIONS):
            numbers = range(part * count // SESSIONS, (part + 1) * count // SESSIONS)
            client.call("oboe_create", title=f"Scan {part}", items=[finding(n) for n in numbers])


def processor_ms(server):
    return 1000 * cpu_seconds(server.process.pid) if sys.platform == "linux" else float("nan")


def timed(server, tool, **arguments):
    start = time.perf_counter()
    reply = server.call(tool, **arguments).json
    return (time.perf_counter() - start) * 1000, reply


def measure(repo):
    """Returns the names of what was too slow."""
    searches = {name: {"query": query} for name, query in (SEARCHES | WIDE_SEARCHES).items()}
    slow = []
    with Server(repo) as server:
        print("| Call | Matches | First, ms | Median, ms | Processor, ms |\n|---|--:|--:|--:|--:|")
        for name, arguments in {"Inbox": {}, **searches}.items():
            tool = "oboe_search" if arguments else "oboe_inbox"
            (first, reply), before = timed(server, tool, **arguments), processor_ms(server)
            assert reply["total"], name
            usual = median(timed(server, tool, **arguments)[0] for _ in range(ROUNDS))
            used = (processor_ms(server) - before) / ROUNDS
            print(f"| {name} | {reply['total']:,} | {first:.0f} | {usual:.0f} | {used:.0f} |", flush=True)
            slow += [name] if usual > CALL_MS and name not in WIDE_SEARCHES else []
        # The search that follows waits for the index, which a server updates after its reply.
        before = processor_ms(server)
        verdict_ms, reply = timed(server, "oboe_triage", action="deny", where="rule:R7", note="Not our style")
        index_ms, denied = timed(server, "oboe_search", query="approval:denied")
        assert reply["changed"] == denied["total"] > 0
        print(
            f"\nDenying {reply['changed']:,} items took {verdict_ms / 1000:.2f} s, and indexing them "
            f"{index_ms / 1000:.2f} s more. Processor: {(processor_ms(server) - before) / 1000:.2f} s."
        )
        slow += ["the verdict"] if verdict_ms + index_ms > VERDICT_SECONDS * 1000 else []
    git(repo, "update-ref", "refs/oboe/state", "refs/oboe/state^")
    return slow


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        repo = options.keep or Path(folder, "project")
        if not repo.exists():
            fill(repo, options.items)
        with gitobo.Client(repo) as client:  # a kept repository may need a new index, and its anchors listed
            client.call("oboe_search", query=SEARCHES["One file"])
        slow = measure(repo)
    sys.exit(f"Too slow: {', '.join(slow)}." if slow else 0)


if __name__ == "__main__":
    main()
