"""Time anchors: 10,000 findings in a repository of 5,000 files, and their context 200 commits later.

    python tests/benchmarks/bench_anchors.py [FILES]

Each commit edits ten files, deletes a function, moves one to another file and renames a file. A write is
compared with the same write under the keys `place` and `row`, which make no anchor. Processor time includes
that of the git commands which gitobo starts. Exits 1 if a figure misses its bound in wall time.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median, quantiles

from workload import WORDS, git, new_repository

import gitobo

from wire import Server  # isort: skip (workload puts it on the path)

COMMITS, FUNCTIONS, ASKED, STARTS = 200, 12, 200, 15
COMMON = ["return None", "pass", "count += 1", "log.debug(result)"]
rng = random.Random(0)


def name():
    return "_".join(rng.sample(WORDS[:2000], 2))


def statement():
    return "    " + (rng.choice(COMMON) if rng.random() < 0.2 else f"{name()} = {name()}({name()})")


def function():
    return [f"def {name()}(request):", *(statement() for _ in range(8)), ""]


def commit(files, paths, is_first=False):
    parts = [b"commit refs/heads/main\ncommitter B <b@example.com> 1700000000 +0000\ndata 1\nc\n"]
    parts += [b"from refs/heads/main^0\n"] * is_first
    for path in paths:
        data = "\n".join(line for each in files.get(path, ()) for line in each).encode()
        added = b"M 100644 inline %b\ndata %d\n%b\n" % (path.encode(), len(data), data)
        parts.append(added if path in files else b"D %b\n" % path.encode())
    return b"".join(parts)


def edit(files):
    """One commit's changes. Returns the paths."""
    *edited, shrunk, source, target, renamed = touched = rng.sample(sorted(files), 14)
    for path in edited:
        lines = rng.choice(files[path])
        lines[rng.randrange(1, 9)] = statement()
        files[path].insert(0, function())
    files[shrunk].pop(rng.randrange(len(files[shrunk])))
    files[target].append(files[source].pop(rng.randrange(len(files[source]))))
    files[new := f"{renamed.rpartition('/')[0]}/{name()}.py"] = files.pop(renamed)
    return [*touched, new]


def check_out(repo, stream):
    subprocess.run(["git", "-C", repo, "fast-import", "--quiet", "--force"], input=stream, check=True)
    git(repo, "checkout", "-qf", "main")
    time.sleep(1.1)  # or git would doubt the index, and read every file at each status
    git(repo, "status", "--short")


def used():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in usages)


def timed(work, *arguments, clock=used, **keywords):
    """Wall and processor time, in milliseconds."""
    began, had = time.perf_counter(), clock()
    work(*arguments, **keywords)
    return (time.perf_counter() - began) * 1000, (clock() - had) * 1000


def medians(times):
    return [median(column) for column in zip(*times, strict=True)]


def command(repo, *words, stdin=""):
    return subprocess.run(
        ["git-oboe", *words], cwd=repo, input=stdin, text=True, capture_output=True, check=True
    ).stdout


def finding(paths, keys=("file", "line")):
    place = rng.choice(paths), 10 * rng.randrange(FUNCTIONS) + rng.randrange(2, 10)
    return {"title": name(), **dict(zip(keys, place, strict=True))}


def large_command(repo, paths):
    """The ratio for a large write by `git oboe create`."""
    times = []
    for keys in ("place", "row"), ("file", "line"):
        git(repo, "update-ref", "-d", "refs/oboe/state")
        command(repo, "sessions")
        items = json.dumps([finding(paths, keys) for _ in range(2 * len(paths))])
        times.append(timed(command, repo, "create", "--title", "Scan", "--items", "-", stdin=items))
    return [b / a for a, b in zip(*times, strict=True)]


def writes(repo, paths):
    """The ratio for a large write, and the added milliseconds for a small one."""
    large, small = [], {("place", "row"): [], ("file", "line"): []}
    with gitobo.Client(repo) as client:
        for keys in small:
            git(repo, "update-ref", "-d", "refs/oboe/state")
            client.call("oboe_list_sessions")
            items = [finding(paths, keys) for _ in range(2 * len(paths))]
            large.append(timed(client.call, "oboe_create", title="Scan", items=items))
        session = client.call("oboe_create", title="Small", items=[{}])["session_file"]
        for _ in range(31):
            for keys, times in small.items():
                one = [finding(paths, keys)]
                times.append(timed(client.call, "oboe_merge_items", session_file=session, items=one))
    plain, anchored = map(medians, small.values())
    return [b / a for a, b in zip(*large, strict=True)], [b - a for a, b in zip(plain, anchored, strict=True)]


def served(repo, paths):
    """The median and the 95th percentile of the wall time, and the mean processor time, which is coarse."""
    with Server(repo) as server:

        def clock():
            fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
            return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

        server.call("oboe_context", paths=paths[:1])
        walls, cpus = zip(
            *(timed(server.call, "oboe_context", paths=[p], clock=clock) for p in paths), strict=True
        )
    return (median(walls), sum(cpus) / len(cpus)), quantiles(walls, n=20)[-1]


def hooked(repo, paths):
    """What the hook takes beyond a command that opens the state and reads almost nothing."""
    added = []
    for number, path in enumerate(paths):
        event = {"session_id": number + 1, "tool_name": "Read", "tool_input": {"file_path": str(repo / path)}}
        hook = timed(command, repo, "context", "--hook", "claude", stdin=json.dumps(event))
        added.append([a - b for a, b in zip(hook, timed(command, repo, "sessions"), strict=True)])
    return medians(added)


def main(size=5000):
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "project")
        new_repository(repo)
        files = {f"src/p{n % 250}/m{n}.py": [function() for _ in range(FUNCTIONS)] for n in range(size)}
        check_out(repo, commit(files, files))
        by_command = large_command(repo, sorted(files))
        large, small = writes(repo, sorted(files))
        check_out(repo, b"".join(commit(files, edit(files), not n) for n in range(COMMITS)))
        replies = []
        cold = timed(lambda: replies.append(command(repo, "context", ".", "-n", "0", "--json")))
        print(dict(Counter(each["state"] for each in json.loads(replies[0])["records"])))
        one_file, slowest = served(repo, rng.sample(sorted(files), min(ASKED, size)))
        rows = {
            "a large write by command, times as long": (by_command, 2),
            "a large write by Client, times as long": (large, 2),
            "an anchor adds to one write, ms": (small, 20),
            "context . with no cache, s": ([each / 1000 for each in cold], 10),
            "context for one file through a server, ms": (one_file, 30),
            "the hook adds to a command, ms": (hooked(repo, rng.sample(sorted(files), STARTS)), 50),
        }
    print(f"{'':44}{'wall':>8}{'processor':>11}{'bound':>7}")
    for label, ((wall, cpu), bound) in rows.items():
        print(f"{label:44}{wall:8.2f}{cpu:11.2f}{bound:7}")
    print(f"One file in twenty takes over {slowest:.1f} ms of wall time through the server.")
    return any(wall > bound for (wall, _), bound in rows.values())


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
