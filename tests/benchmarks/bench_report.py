"""Time `git oboe report` on 50 commits, beside a short and a long history of the state.

    python tests/benchmarks/bench_report.py [STATE_COMMITS ...] [--rounds N]

The commits name ten signed items. The rest of the history adds an item in one commit of ten, and
changes one in the others. A new clone is one with no index. Exits 1 if, with the index, the last size takes
more than twice as long as the first, or if a run takes more than 150 MB.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from workload import OURS, git, new_repository

from gitobo.links.link import Link
from gitobo.sessions.models import FACTORS, Approval, Item, Session
from gitobo.signing.seals import sign
from gitobo.store import REF, derive_key
from gitobo.store.records import encode
from gitobo.times import now

COMMITS, SIGNED, MOST_MB = 50, 10, 150
# A process starts with its parent's peak memory, so a small one starts the command and reports on it.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def commit(ref, message, files, start=""):
    parts = [f"commit {ref}\ncommitter B <b@example.com> {int(time.time()) - 60} +0000\n".encode()]
    parts += [b"data %d\n%b\n" % (len(message), message.encode()), start.encode()]
    parts += [
        b"M 100644 inline %b\ndata %d\n%b\n" % (p.encode(), len(data), data) for p, data in files.items()
    ]
    return b"".join(parts)


def state_commit(*records):
    event = {"action": "item.update", "at": now(), "by": {"agent": "bench", "via": "cli"}}
    files = {"format.json": encode({"version": 1}), "event.json": encode(event)}
    return commit(REF, "change", files | {record.path: encode(record.document()) for record in records})


def session(number):
    name = f"session_20270101_{number:06}.json"
    return Session(key=derive_key("session", str(number)), name=name, title="Review", created_at=now())


def item(number):
    fields = {"title": f"Finding {number}", "category": "General", "status": "pending", **FACTORS}
    return Item(
        key=derive_key("item", str(number)), session=session(number // COMMITS).key, id=number, **fields
    )


def build(folder, size, key):
    git(new_repository(folder), "symbolic-ref", "HEAD", "refs/heads/fix")
    rules = {".oboe.toml": b'[policy]\napproval = "signed"\n'}
    rules[".github/allowed_signers"] = b"b@example.com " + key.with_suffix(".pub").read_bytes()
    code = [commit("refs/heads/main", "Add the policy", rules, "from refs/heads/main^0\n")]
    items = [item(n % SIGNED) for n in range(COMMITS)]
    for n, each in enumerate(items):
        start = "" if n else "from refs/heads/main\n"
        code.append(commit("refs/heads/fix", f"Fix\n\nOboe-Item: {each.key}", {f"{n}.py": b"%d" % n}, start))
    git(folder, "fast-import", "--quiet", input=b"".join(code))
    state = [state_commit(session(0), *items)]
    for each in items[:SIGNED]:
        seal = sign(str(key), {each.key: each.digest}, "approved")[each.key]
        stamp = {"at": seal.at, "digest": seal.digest, "signature": seal.signature}
        state.append(state_commit(each.but(approval=Approval(status="approved", channel="signed", **stamp))))
    oids = git(folder, "rev-list", "--reverse", "main..fix").decode().split()
    for n, (each, oid) in enumerate(zip(items, oids, strict=True)):
        files = {f"{n}.py": git(folder, "rev-parse", f"{oid}:{n}.py").decode().strip()}
        link = Link(
            key=Link.key_of(oid, each.key), commit=oid, kind="item", work=each.key, files=files, at=now()
        )
        state.append(state_commit(link))
    for n in range(size - len(state)):
        number = COMMITS + n // 10
        opened = [session(number // COMMITS)] if n % (10 * COMMITS) == 0 else []
        state.append(state_commit(item(number).but(description=f"Edit {n}"), *opened))
    git(folder, "fast-import", "--quiet", input=b"".join(state))


def timed(folder, program, as_new_clone):
    """Seconds on the clock and of processor time, and the megabytes of the largest process."""
    if as_new_clone:
        shutil.rmtree(folder / ".git/oboe", ignore_errors=True)
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-Sc", METER, *program, "report"], cwd=folder)
    assert b"10 items each have a signed approval" in output
    return time.perf_counter() - start, *map(float, output.split()[-2:])


def compare(folders, case, count, *, as_new_clone):
    """Print each size's medians, and return them."""
    # In turns, so that other load on the machine falls on every size alike.
    rounds = [[timed(folder, OURS, as_new_clone) for folder in folders.values()] for _ in range(count)]
    medians = [
        [statistics.median(kind) for kind in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)
    ]
    for size, (wall, cpu, memory) in zip(folders, medians, strict=True):
        print(f"{size:>7,} state commits, {case}: {wall:.2f} s, {cpu:.2f} s CPU, {memory:.0f} MB", flush=True)
    return medians


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1_000, 100_000])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp:
        os.environ |= {"HOME": temp, "GIT_CONFIG_NOSYSTEM": "1"}
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        key, folders = Path(temp, "key"), {size: Path(temp, str(size)) for size in options.sizes}
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        for size, folder in folders.items():
            build(folder, size, key)
        new = compare(folders, "in a new clone", options.rounds, as_new_clone=True)
        indexed = compare(folders, "with the index", options.rounds, as_new_clone=False)
    ratio = indexed[-1][0] / indexed[0][0]
    print(f"Medians of {options.rounds}. Ratio with the index: {ratio:.2f}; the target is at most 2.")
    return ratio > 2 or new[-1][2] > MOST_MB


if __name__ == "__main__":
    sys.exit(main())
