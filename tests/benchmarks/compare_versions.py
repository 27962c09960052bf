"""This checkout beside an earlier commit, in one run, on the work that a person waits for.

python tests/benchmarks/compare_versions.py COMMIT [PART ...] [--environments DIR]

Both are installed as a user would install them, and they take turns on the same data.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import bench_hooks
import bench_report
import bench_verify
from compare import PEERS, install
from timing import SESSION, Contender, take_turns
from workload import WORDS, git, items, new_repository, write_board

CHECKOUT = Path(__file__).parents[2]
SMALL, LARGE = 10_000, 100_000


class Version:
    def __init__(self, name, environment):
        self.name, self.bin = name, environment / "bin"
        self.program = self.bin / "git-oboe"

    def seconds(self, repo, *arguments):
        return seconds(repo, self.program, *arguments)


def seconds(folder, *command):
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def row(name, earlier, now, unit):
    print(f"{name:44}{earlier:9.2f}{now:9.2f} {unit:6}{earlier / now:6.2f}", flush=True)


def medians(rounds, contenders, measure):
    return map(median, zip(*([measure(each) for each in contenders] for _ in range(rounds)), strict=True))


def report(scratch, versions):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key := scratch / "key"], check=True)
    bench_report.build(repo := scratch / "report", LARGE, key)
    runs = [[bench_report.timed(repo, [each.program], True) for each in versions] for _ in range(3)]
    for column, unit in ((0, "s"), (2, "MB")):
        row("report in a new clone", *(median(run[n][column] for run in runs) for n in (0, 1)), unit)


@cache
def imported(scratch, version, size):
    """A repository with this many memories, and the seconds that their import took."""
    if not (board := scratch / f"board{size}").exists():
        write_board(board, size)
    repo = new_repository(scratch / f"{version.name}{size}")
    return repo, version.seconds(repo, "import", board)


def bulk(scratch, versions):
    def first_index(version):
        repo = imported(scratch, version, LARGE)[0]
        shutil.rmtree(repo / ".git/oboe")
        return version.seconds(repo, "memory", "status")

    row("import", *(imported(scratch, each, LARGE)[1] for each in versions), "s")
    row("first index", *medians(3, versions, first_index), "s")


def search(scratch, versions):
    def twenty_words(rank, turn):
        return "memory_search", {"query": " ".join(WORDS[rank + turn :][:20]), "limit": 10}

    with ExitStack() as stack:
        servers = [
            stack.enter_context(Contender([each.program, "mcp"], imported(scratch, each, size)[0]))
            for size in (SMALL, LARGE)
            for each in versions
        ]
        for name, rank in (("the commonest words", 0), ("words in 4% of entries", 140)):
            times = take_turns(servers, partial(twenty_words, rank))
            row(f"search for 20 of {name}, {SMALL:,}", *times[:2], "ms")
            row(f"  at {LARGE:,}", *times[2:], "ms")


def verify(scratch, versions):
    repo = new_repository(scratch / "verify")
    git(repo, "fast-import", "--quiet", input=b"".join(bench_verify.history(LARGE)))
    row("verify", *(each.seconds(repo, "verify") for each in versions), "s")


def board(scratch, versions):
    for each in versions:
        print(f"{each.name}:", flush=True)
        subprocess.run([each.bin / "python", Path(__file__).with_name("bench_board_growth.py")], check=True)


def with_session(folder, *program):
    (new_repository(folder) / ".git/items.json").write_text(json.dumps(items(100)))
    seconds(folder, *program, "-s", SESSION, "create", "-i", ".git/items.json")
    return folder


def hooks(scratch, versions):
    plain, numbers = new_repository(scratch / "plain"), iter(range(1, 100))
    repos = {each: with_session(scratch / f"hooks-{each.name}", each.program) for each in versions}

    def added_ms(version):
        repo, number = repos[version], next(numbers)
        with patch.dict(os.environ, PATH=f"{version.bin}{os.pathsep}{os.environ['PATH']}"):
            version.seconds(repo, "hooks", "install")
            version.seconds(repo, "in-progress", number)
            version.seconds(repo, "complete", number, "Done")
            added = bench_hooks.commit(repo)[0] - bench_hooks.commit(plain)[0]
        assert git(repo, "log", "-1", "--format=%s", "refs/oboe/state").startswith(b"link")
        return added

    row("added to a commit with an item to link", *medians(15, versions, added_ms), "ms")


def start(scratch, versions):
    if not (peer := versions[0].bin.parents[1] / "oboe").exists():
        install(peer, PEERS["oboe"])
    programs = [peer / "bin/oboe-cli", *(each.program for each in versions)]
    commands = [(with_session(scratch / f"start{n}", each), each, "next") for n, each in enumerate(programs)]
    theirs, *ours = medians(30, commands, lambda command: seconds(*command) * 1000)
    row("next, from cold", *ours, "ms")
    row(f"  against oboe-cli's {theirs:.0f} ms", *(each / theirs for each in ours), "times")


def approval(scratch, versions):
    """From the start of the person's sync until the waiting agent has its reply."""
    pauses = random.Random(0)

    def slowest(version):
        agent = with_session(scratch / f"agent-{version.name}", version.program)
        git(scratch, "clone", "-q", "--bare", agent, hub := scratch / f"hub-{version.name}")
        person, times = new_repository(scratch / f"person-{version.name}"), []
        for repo in (agent, person):
            git(repo, "remote", "add", "origin", hub)
            version.seconds(repo, "sync", "--remote", "origin")
        git(agent, "config", "oboe.autoSync", "true")
        with Contender([version.program, "mcp"], agent) as server:
            for number in range(1, 6):
                item = {"session_file": SESSION, "item_id": number}
                server.call("oboe_request_approval", **item)  # which gives the command for the person
                waiting = server.start("oboe_request_approval", **item, timeout_s=120)
                time.sleep(pauses.uniform(4, 7))
                version.seconds(person, "approve", number)
                began = time.perf_counter()
                version.seconds(person, "sync")
                while not server.is_answered(waiting):
                    time.sleep(0.01)
                times.append(time.perf_counter() - began)
                assert server.finish(waiting).json["outcome"] == "approved"
        return max(times)

    row("an approval from another clone, slowest of 5", *map(slowest, versions), "s")


PARTS = {part.__name__: part for part in (report, bulk, search, verify, board, hooks, start, approval)}


def installed(folder, commit):
    """The commit's environment is kept for another run, and this checkout's is not."""
    if not (earlier := folder / commit).exists():
        with tempfile.TemporaryDirectory() as source:
            subprocess.run(["tar", "-x", "-C", source], input=git(CHECKOUT, "archive", commit), check=True)
            install(earlier, source)
    install(folder / "checkout", CHECKOUT)
    return Version("earlier", earlier), Version("now", folder / "checkout")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("parts", nargs="*", help=f"by default, all of: {', '.join(PARTS)}")
    parser.add_argument("--environments", type=Path, help="keep the installed programs here, for another run")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        versions = installed((options.environments or Path(scratch)).absolute(), options.commit)
        print(f"{f'Load {os.getloadavg()[0]:.1f}':44}{'earlier':>9}{'now':>9}{'ratio':>13}")
        for name in options.parts or PARTS:
            PARTS[name](Path(scratch), versions)


if __name__ == "__main__":
    main()
