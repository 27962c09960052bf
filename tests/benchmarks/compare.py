"""gitobo beside oboe-mcp and On Board, in one run. The peers are installed in environments of their own.

python tests/benchmarks/compare.py [calls] [start] [writers] [scale] [million] [sync] [limits] [--peers DIR]
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
import venv
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import bounds
import growth
from timing import ROUNDS, SESSION, WORK, Contender, take_turns
from workload import OURS, git, items, new_repository, oboe, write_board

PEERS = {"oboe": "oboe-mcp==0.4.0", "onboard": "onboard-memory-mcp==4.2.0"}
WRITER = """
import json, sys, time, gitobo
with gitobo.Client(agent=sys.argv[1]) as client:
    client.call("memory_agent_join")
    client.call("memory_write", memory_type="progress", title="Warm-up", content="This loads the code")
    print(flush=True)
    end, waits = float(sys.stdin.readline()), []
    while (start := time.time()) < end:
        client.call("memory_write", memory_type="progress", title=f"{len(waits)}", content="A note")
        waits.append(time.time() - start)
    print(json.dumps(waits), flush=True)
    sys.stdin.read()  # an interpreter that exits would take the processor from those still writing
"""


def install(folder, requirement):
    venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin/pip", "install", "-q", requirement], check=True)


def install_peers(folder):
    for name, requirement in PEERS.items():
        if not (folder / name).exists():
            install(folder / name, requirement)
    return {
        "oboe": [folder / "oboe/bin/oboe-mcp"],
        "cli": [folder / "oboe/bin/oboe-cli"],
        "onboard": [folder / "onboard/bin/onboard-memory-mcp"],
    }


def calls(scratch, peers):
    for size in (300, 10_000):
        with ExitStack() as stack:
            ours = {}
            for label in ("gitobo", "no fsync"):
                repo = new_repository(scratch / f"{label}{size}")
                git(repo, "config", "oboe.fsync", str(label == "gitobo"))
                write_board(repo / ".agent-mem", size)
                oboe(repo, "import", ".agent-mem")
                ours[label] = (
                    stack.enter_context(Contender([*OURS, "mcp"], repo)).with_session(size).on_board()
                )
            theirs = new_repository(scratch / f"peers{size}")
            write_board(theirs / ".agent-mem", size)
            sessions = stack.enter_context(Contender(peers["oboe"], theirs)).with_session(size)
            board = stack.enter_context(Contender(peers["onboard"], theirs)).on_board()
            print(f"\n{f'Size {size:,}':16}  peer ms   gitobo  faster  no fsync  faster")
            for name, call in WORK.items():
                peer = sessions if call(0)[0].startswith("oboe_") else board
                slow, fast, off = take_turns([peer, *ours.values()], call)
                print(
                    f"{name:16}{slow:9.2f}{fast:9.2f}{slow / fast:7.1f}x{off:10.2f}{slow / off:7.1f}x",
                    flush=True,
                )


def start(scratch, peers):
    """Installed as the peer is, since start-up depends on cached bytecode and on what else is there."""
    install(scratch / "ours", Path(__file__).parents[2])
    repo = new_repository(scratch / "start")
    (repo / "items.json").write_text(json.dumps(items(100)))
    commands = {"oboe-cli": peers["cli"], "gitobo": [scratch / "ours/bin/git-oboe"]}
    for command in commands.values():
        subprocess.run(
            [*command, "-s", SESSION, "create", "-i", "items.json"], cwd=repo, check=True, capture_output=True
        )

    def seconds(action):
        began = time.perf_counter()
        action()
        return time.perf_counter() - began

    def first_answers(command):
        with Contender(command, repo) as contender:
            return contender.started_in, contender.listed_in

    rounds = [
        [
            *(
                seconds(lambda c=c: subprocess.run([*c, "next"], cwd=repo, check=True, capture_output=True))
                for c in commands.values()
            ),
            *first_answers(peers["oboe"]),
            *first_answers([*commands["gitobo"], "mcp"]),
        ]
        for _ in range(ROUNDS // 2)
    ]
    theirs, ours, *servers = (median(column) * 1000 for column in zip(*rounds, strict=True))
    print(f"\nnext from cold: oboe-cli {theirs:.0f} ms, gitobo {ours:.0f} ms ({ours / theirs:.2f} times)")
    for name, theirs, ours in zip(("initialize", "tools/list"), servers[:2], servers[2:], strict=True):
        print(f"{name}: oboe-mcp {theirs:.0f} ms, gitobo {ours:.0f} ms")


def writers(scratch, peers, seconds=30):
    print()
    for count in (1, 32):
        repo = new_repository(scratch / f"writers{count}")
        pipes = {"cwd": repo, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes = [subprocess.Popen([sys.executable, "-c", WRITER, f"w{n}"], **pipes) for n in range(count)]
        for process in processes:
            process.stdout.readline()
        began = time.time()
        for process in processes:
            print(began + seconds, file=process.stdin, flush=True)
        waits = [wait for process in processes for wait in json.loads(process.stdout.readline())]
        rate = len(waits) / (time.time() - began)
        print(f"{count} writing: {rate:.0f} writes a second, longest wait {max(waits):.2f} s")
        for process in processes:
            process.communicate()
        if count == 1:
            growth.packing(repo)


PARTS = {
    "calls": calls,
    "start": start,
    "writers": writers,
    "scale": growth.scale,
    "million": growth.million,
    "sync": growth.sync,
    "limits": bounds.limits,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help="by default, all of them")
    parser.add_argument("--peers", type=Path, help="keep the peers' environments here, for another run")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"no such part: {', '.join(unknown)}")
    machine = f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    print(f"{machine}, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        peers = install_peers((options.peers or Path(folder, "peers")).absolute())
        for name in options.parts or PARTS:
            PARTS[name](Path(folder), peers)


if __name__ == "__main__":
    main()
