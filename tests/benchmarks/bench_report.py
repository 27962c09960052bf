"""Time `git oboe report` on 50 commits, beside a short and a long history of the state.

    python tests/benchmarks/bench_report.py [STATE_COMMITS ...]

The commits name ten signed items. The rest of the history adds an item in one commit of ten, and
changes one in the others. A new clone is one with no index. Exits 1 if, with the index, the last size
takes more than twice as long as the first.
"""

import os
import resource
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

COMMITS, SIGNED, ROUNDS, NEW_ROUNDS = 50, 10, 7, 3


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
        seal = sign(str(key), each.key, each.digest, "approved")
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


def timed(folder, as_new_clone):
    """Seconds on the clock and of processor time."""
    if as_new_clone:
        shutil.rmtree(folder / ".git/oboe", ignore_errors=True)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    report = subprocess.check_output([*OURS, "report"], cwd=folder)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert b"10 items each have a signed approval" in report
    return wall, sum(after[:2]) - sum(before[:2])


def compare(folders, as_new_clone):
    """Print each size's medians, and return how many times as long the last takes as the first."""
    count, case = (NEW_ROUNDS, "in a new clone") if as_new_clone else (ROUNDS, "with the index")
    # In turns, so that other load on the machine falls on every size alike.
    rounds = [[timed(folder, as_new_clone) for folder in folders.values()] for _ in range(count)]
    medians = [
        [statistics.median(kind) for kind in zip(*runs, strict=True)] for runs in zip(*rounds, strict=True)
    ]
    for size, (wall, cpu) in zip(folders, medians, strict=True):
        print(f"{size:>7,} state commits, {case}, median of {count}: {wall:.2f} s, {cpu:.2f} s CPU")
    return medians[-1][0] / medians[0][0]


def main(sizes):
    with tempfile.TemporaryDirectory() as temp:
        os.environ |= {"HOME": temp, "GIT_CONFIG_NOSYSTEM": "1"}
        key, folders = Path(temp, "key"), {size: Path(temp, str(size)) for size in sizes}
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        for size, folder in folders.items():
            build(folder, size, key)
        compare(folders, as_new_clone=True)
        ratio = compare(folders, as_new_clone=False)
    print(f"Ratio with the index: {ratio:.2f}; the target is at most 2.")
    return ratio > 2


if __name__ == "__main__":
    sys.exit(main([int(size) for size in sys.argv[1:]] or [1_000, 100_000]))
