"""Writers over MCP and the command line are killed and paused, beside gc, pack-refs and sync.

python tests/soak.py [--writers 32] [--kills 2000] [--seed 1]

Each write adds one item with a title of its own. The oracle is the list of titles that were acknowledged,
and the state as plain git reads it.
"""

import argparse
import itertools
import random
import signal
import subprocess
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import wire
from forked import ForkedProcess
from support import REF, SESSION, Repository

_KILL_SHARE = 0.7
# Each write on the command line costs a start-up. More of those would starve the run.
_ONE_COMMAND_LINE_IN = 8
_LONGEST_PAUSE = 0.3


class Soak:
    def __init__(self, folder, seed):
        self.repo = Repository.create(folder / "project", fsync=True)
        self.hub, self.peer = Repository(folder / "hub.git"), Repository(folder / "peer")
        self.repo.git("clone", "-q", "--bare", self.repo.path, self.hub.path)
        self.repo.git("remote", "add", "origin", self.hub.path)
        self.repo.git("clone", "-q", self.hub.path, self.peer.path)
        self.repo.call("oboe_create", title="Soak", session_file=SESSION)
        for clone in (self.repo, self.peer):
            clone.call("oboe_sync", remote="origin")
        self.rng, self.numbers, self.over = random.Random(seed), itertools.count(), threading.Event()
        self.acknowledged, self.errors, self.tally = [], [], Counter()
        # The processes that are past their start-up, where a kill would prove little.
        self.targets = set()
        self.longest_gap = 0.0

    def over_mcp(self):
        while not self.over.is_set():
            with (
                wire.Server(self.repo.path, env={"OBOE_LOCK_TIMEOUT": "none"}, start=ForkedProcess) as server,
                suppress(ConnectionError),
            ):
                self.targets.add(server.process)
                while not self.over.is_set():
                    title = f"mcp {next(self.numbers)}"
                    reply = server.call("oboe_merge_items", session_file=SESSION, items=[{"title": title}])
                    (self.errors if reply.is_error else self.acknowledged).append(
                        reply.text if reply.is_error else title
                    )
            self.targets.discard(server.process)

    def command(self, *arguments):
        """Run a command as a target. True if it succeeded."""
        line = ["git-oboe", *arguments, "--lock-timeout", "none"]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(line, cwd=self.repo.path, **pipes) as process:
            while process.poll() is None and not _has_opened_the_index(process):
                time.sleep(0.02)
            self.targets.add(process)
            errors = process.communicate()[1]
        self.targets.discard(process)
        if process.returncode > 0:
            self.errors.append(errors)
        return process.returncode == 0

    def over_the_command_line(self):
        while not self.over.is_set():
            if self.command("add", "-s", SESSION, title := f"cli {next(self.numbers)}"):
                self.acknowledged.append(title)

    def housekeeping(self):
        while not self.over.wait(5):
            for chore in (["pack-refs", "--all"], ["gc", "--quiet"]):
                done = subprocess.run(["git", *chore], cwd=self.repo.path, capture_output=True)
                self.tally[chore[0]] += done.returncode == 0  # it fails if it meets a writer's lock

    def syncing(self):
        while not self.over.wait(1):
            title = f"peer {next(self.numbers)}"
            self.peer.call("oboe_merge_items", session_file=SESSION, items=[{"title": title}])
            self.acknowledged.append(title)
            self.peer.call("oboe_sync")
            self.tally["sync"] += self.command("sync")

    def strike(self, kills, workers):
        """Each kill or pause waits for a write since the last, or the run could starve and prove nothing."""
        while self.tally["kill"] < kills and not any(each.done() for each in workers):
            written, began = len(self.acknowledged), time.monotonic()
            while len(self.acknowledged) == written and not any(each.done() for each in workers):
                time.sleep(0.005)
            self.longest_gap = max(self.longest_gap, time.monotonic() - began)
            time.sleep(self.rng.uniform(0, 0.05))
            if not (alive := [process for process in list(self.targets) if process.poll() is None]):
                continue
            # Most writers are only queueing at any moment, so prefer those that are at work.
            target = self.rng.choice([each for each in alive if _is_running(each)] or alive)
            if self.rng.random() < _KILL_SHARE:
                target.kill()
                self.tally["kill"] += 1
            else:
                target.send_signal(signal.SIGSTOP)
                pause = self.rng.uniform(0, _LONGEST_PAUSE)
                threading.Timer(pause, target.send_signal, [signal.SIGCONT]).start()
                self.tally["pause"] += 1

    def run(self, writers, kills):
        jobs = [self.housekeeping, self.syncing]
        jobs += [
            self.over_mcp if n % _ONE_COMMAND_LINE_IN else self.over_the_command_line for n in range(writers)
        ]
        with ThreadPoolExecutor(len(jobs)) as pool:
            workers = [pool.submit(job) for job in jobs]
            try:
                self.strike(kills, workers)
            finally:
                self.over.set()
        for worker in workers:
            worker.result()

    def faults(self):
        for clone in (self.peer, self.repo, self.peer):
            clone.call("oboe_sync")
        found = list(self.errors)
        for clone in (self.repo, self.peer):
            titles = Counter(item["title"] for item in clone.records("items"))
            found += [f"lost: {title}" for title in self.acknowledged if not titles[title]]
            found += [f"applied twice: {title}" for title, count in titles.items() if count > 1]
            for check in (["fsck", "--no-dangling"], ["oboe", "verify"]):
                done = subprocess.run(["git", *check], cwd=clone.path, capture_output=True, text=True)
                if done.returncode:
                    found.append(f"git {check[0]}: {done.stdout}{done.stderr}")
        self.tally["acknowledged"], self.tally["commits"] = (
            len(self.acknowledged),
            int(self.repo.git("rev-list", "--count", REF)),
        )
        return found


def _has_opened_the_index(process):
    try:
        return "index-" in Path(f"/proc/{process.pid}/maps").read_text()
    except OSError:
        return True


def _is_running(process):
    """Whether one of its threads is running or waits for the disk. Without /proc the answer is no."""
    with suppress(OSError):
        threads = Path(f"/proc/{process.pid}/task").iterdir()
        return any((each / "stat").read_text().rpartition(") ")[2][0] in "RD" for each in threads)
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for flag, default in (("--writers", 32), ("--kills", 2000), ("--seed", 1)):
        parser.add_argument(flag, type=int, default=default)
    options = parser.parse_args()
    wire.PATIENCE = 300  # all the servers start at once
    began = time.monotonic()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        soak = Soak(Path(folder).resolve(), options.seed)
        soak.run(options.writers, options.kills)
        faults = soak.faults()
    print(*faults, f"{len(faults)} faults in {time.monotonic() - began:.0f} s: {dict(soak.tally)}", sep="\n")
    print(f"The longest time with no acknowledged write was {soak.longest_gap:.1f} s.")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    main()
