"""What the hooks add to a commit, against a twin repository without them.

python tests/benchmarks/bench_hooks.py [--items N] [--rounds N]

Exits 1 if a median passes its budget: 30 ms with nothing to link, and otherwise four times a bare
`python -c 'import pygit2'`. CPU time is shown too, as it depends less on the machine's load.
"""

import argparse
import os
import resource
import subprocess
import sys
import sysconfig
import tempfile
import time
from itertools import count
from pathlib import Path
from statistics import median

from timing import SESSION
from workload import git

import gitobo

IDLE_MS, TIMES_PYGIT2 = 30, 4
_numbers = count(1)


def timed(*command, cwd=None):
    """Milliseconds on the clock, and of CPU."""

    def now():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.perf_counter(), usage.ru_utime + usage.ru_stime

    before = now()
    subprocess.run(command, cwd=cwd, check=True, capture_output=True)
    return [1000 * (end - start) for start, end in zip(before, now(), strict=True)]


def commit(folder, *flags):
    (folder / "app.py").write_text(f"{next(_numbers)}\n")
    git(folder, "add", "app.py")
    return timed("git", "commit", "-qm", "Change", *flags, cwd=folder)


def cases(here, elsewhere):
    """Name, what happens before each commit, the commit's flags, and whether it must be linked."""
    ids = count(1)

    def add(client, times=1):
        for _ in range(times):
            client.call("oboe_merge_items", session_file=SESSION, items=[{"title": f"New {next(_numbers)}"}])

    def finish():
        item = {"session_file": SESSION, "item_id": next(ids)}
        here.call("oboe_mark_in_progress", **item)
        here.call("oboe_mark_complete", resolution="Done", **item)

    return [
        ("Nothing to link, state unchanged", lambda: None, [], False),
        ("Nothing to link, amend", lambda: None, ["--amend"], False),
        ("Nothing to link, after 1 change here", lambda: add(here), [], False),
        ("Nothing to link, after 30 changes elsewhere", lambda: add(elsewhere, 30), [], False),
        ("An item to link", finish, [], True),
        ("An amend of a linked commit", lambda: None, ["--amend"], True),
    ]


def measure(folder, items, rounds):
    plain, hooked, other = folder / "plain", folder / "hooked", folder / "other"
    for each in (plain, hooked):
        git(folder, "init", "-q", each)
        commit(each)
    git(hooked, "worktree", "add", "-q", other)
    here, elsewhere = gitobo.Client(hooked), gitobo.Client(other)
    batch = [{"title": f"Finding {n}"} for n in range(items)]
    here.call("oboe_create", session_file=SESSION, title="Review", description="", items=batch)
    git(hooked, "oboe", "hooks", "install")
    print(f"{'':46}{'added ms':>10}{'CPU ms':>10}{'budget ms':>12}{'import pygit2':>16}")
    within = True
    for name, prepare, flags, links in cases(here, elsewhere):
        added, bare = [], []
        for _ in range(rounds):
            prepare()
            added.append([a - b for a, b in zip(commit(hooked, *flags), commit(plain, *flags), strict=True)])
            subject = git(hooked, "log", "-1", "--format=%s", "refs/oboe/state")
            assert links == (git(hooked, "rev-parse", "HEAD")[:10] in subject), subject
            if links:
                bare.append(timed(sys.executable, "-c", "import pygit2")[0])
        clock, cpu = map(median, zip(*added, strict=True))
        budget = TIMES_PYGIT2 * median(bare) if links else IDLE_MS
        ratio = f"{clock / median(bare):.1f} times" if links else ""
        print(f"{name:46}{clock:10.0f}{cpu:10.0f}{budget:12.0f}{ratio:>16}")
        within &= clock <= budget
    here.close()
    elsewhere.close()
    return within


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=11)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, ".gitconfig").write_text("[user]\nname = A\nemail = a@example.com\n[gc]\nauto = 0\n")
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ.update(HOME=folder, PATH=sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
        within = measure(Path(folder), options.items, options.rounds)
    print(f"{options.items:,} items; {os.cpu_count()} cores; load {os.getloadavg()[0]:.1f}")
    sys.exit(not within)


if __name__ == "__main__":
    main()
