"""Time `git oboe audit` over many landed changes, each with a signature of its own.

    python tests/benchmarks/bench_audit.py [CHANGES] [--policy work|code|both] [--keep FOLDER]

A change is two commits on a branch, each linked to the change's item, and a merge. One lands every hour.
Under `work` the item has a signed approval, under `code` the diff has a signed sign-off, and `both` asks for
the two. One change in fifty lacks them. The clone has no index yet. Exits 1 above 20 s for 1,000 changes.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from workload import OURS, git

from gitobo.git.ranges import Graph
from gitobo.git.repo import Repo
from gitobo.links.link import Link
from gitobo.policy import Policy
from gitobo.sessions.models import FACTORS, Approval, Item, Session
from gitobo.signing.signers import NAMESPACE
from gitobo.signoff.matching import Diff
from gitobo.signoff.record import Signoff
from gitobo.store import REF, Seal, derive_key, discover
from gitobo.store.records import encode
from gitobo.times import stamp

POLICIES = {"work": ['approval = "signed"'], "code": ['code_approval = "signed"']}
POLICIES["both"] = POLICIES["work"] + POLICIES["code"]
START, SECONDS_EACH, UNAPPROVED_EVERY, FILES = datetime(2025, 1, 1, tzinfo=UTC), 0.02, 50, 200


def moment(change, minutes):
    return START + timedelta(hours=change + 1, minutes=minutes)


def commit(ref, when, message, files, parents=""):
    head = f"commit {ref}\ncommitter Dev <dev@example.com> {int(when.timestamp())} +0000\n"
    parts = [f"{head}data {len(message)}\n{message}\n{parents}".encode()]
    parts += [
        b"M 644 inline %b\ndata %d\n%b\n" % (path.encode(), len(data), data) for path, data in files.items()
    ]
    return b"".join(parts)


def action(name, when, *records):
    event = {"action": name, "at": stamp(when), "by": {"via": "cli"}}
    files = {"format.json": {"version": 1}, "event.json": event} | {r.path: r.document() for r in records}
    return commit(REF, when, name, {path: encode(document) for path, document in files.items()})


def signatures(key, seals):
    """All in one run of ssh-keygen."""
    files = [key.with_name(f"payload-{n}") for n in range(len(seals))]
    for file, seal in zip(files, seals, strict=True):
        file.write_bytes(seal.payload)
    subprocess.run(["ssh-keygen", "-q", "-Y", "sign", "-n", NAMESPACE, "-f", key, *files], check=True)
    return [file.with_suffix(".sig").read_text() for file in files]


def write_code(folder, items, rules):
    stream = [commit("refs/heads/main", START, "Add the gate", rules)]
    for n, item in enumerate(items):
        files = {f"src/m{n % FILES}.py": b"x = %d\n" % n, f"tests/t{n % FILES}.py": b"assert x == %d\n" % n}
        for step, path in enumerate(files):
            message, start = f"Step {step}\n\nOboe-Item: {item.key}", "" if step else "from refs/heads/main\n"
            stream.append(
                commit("refs/heads/topic", moment(n, 10 + step), message, {path: files[path]}, start)
            )
        stream.append(
            commit("refs/heads/main", moment(n, 30), f"Merge {n}", files, "merge refs/heads/topic\n")
        )
    git(folder, "fast-import", "--quiet", input=b"".join(stream))


def build(folder, count, policy, key):
    git(folder.parent, "init", "-q", "-b", "main", folder)
    session = Session(
        key=derive_key("s"), name="session_20250101_000000.json", title="S", created_at=stamp(START)
    )
    common = {"session": session.key, "category": "General", "status": "pending", **FACTORS}
    items = [Item(key=derive_key(str(n)), id=n, title=f"Finding {n}", **common) for n in range(count)]
    rules = {".oboe.toml": "\n".join(["[policy]", *POLICIES[policy]]).encode()}
    rules[".github/allowed_signers"] = b"lead@example.com " + key.with_suffix(".pub").read_bytes()
    write_code(folder, items, rules)
    code = Graph(Repo(discover(folder)))
    merges = [code.commit(each) for each in code.first_parents(code.resolve("main"))[1:]]
    patches = code.patch_ids(code.between(merges[0].parents[0], merges[-1].id))
    steps, to_sign = [(START, "session.create", session, *items)], []
    for n, (item, merge) in enumerate(zip(items, merges, strict=True)):
        base, head = merge.parents
        for each in code.between(base, head):
            facts = {"patch_id": patches[each.id], "files": code.changes(each), "at": stamp(each.committed)}
            who = {"kind": "item", "work": item.key, "branch": f"topic-{n}", "agent": "builder"}
            link = Link(key=Link.key_of(each.id, item.key), commit=each.id, **facts, **who)
            steps.append((each.committed, "link.add", link))
        if n % UNAPPROVED_EVERY and policy != "code":
            to_sign.append((item, Seal(item.key, item.digest, "approved", stamp(moment(n, 0)), "")))
        if n % UNAPPROVED_EVERY and policy != "work":
            files = {path: str(file) for path, file in Diff(code, Policy(), base, head).files.items()}
            who = {"by": "Lead", "email": "lead@example.com", "at": stamp(moment(n, 20)), "channel": "signed"}
            ends = {"merge_base": base, "base": base, "head": head}
            signoff = Signoff(key=derive_key("code", str(n)), verdict="approved", files=files, **ends, **who)
            to_sign.append((signoff, signoff.seal))
    for (record, seal), signature in zip(to_sign, signatures(key, [s for _, s in to_sign]), strict=True):
        when = datetime.fromisoformat(seal.at)
        if isinstance(record, Item):
            given = Approval(
                status="approved", channel="signed", at=seal.at, digest=seal.digest, signature=signature
            )
            steps.append((when, "item.approve", record.but(approval=given)))
        else:
            steps.append((when, "signoff.approve", record.but(signature=signature)))
    steps.sort(key=lambda step: step[0])
    git(
        folder,
        "fast-import",
        "--quiet",
        input=b"".join(action(name, when, *rest) for when, name, *rest in steps),
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("changes", type=int, nargs="?", default=1000)
    parser.add_argument("--policy", choices=POLICIES, default="work")
    parser.add_argument("--keep", type=Path, help="Build the repository here, and leave it.")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temp:
        os.environ |= {"HOME": temp, "GIT_CONFIG_NOSYSTEM": "1"}
        key, folder = Path(temp, "key"), (args.keep or Path(temp, "repo")).resolve()
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        build(folder, args.changes, args.policy, key)
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = subprocess.run([*OURS, "audit", "--json"], cwd=folder, stdout=subprocess.PIPE)
        wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    counts, failed = json.loads(done.stdout)["counts"], len(range(0, args.changes, UNAPPROVED_EVERY))
    assert (counts["failed"], counts["passed"]) == (failed, args.changes - failed), counts
    cpu = sum(after[:2]) - sum(before[:2])
    print(f"{args.changes:,} changes under {args.policy}: {wall:.1f} s, {cpu:.1f} s of CPU with children")
    return wall > SECONDS_EACH * max(args.changes, 1000)


if __name__ == "__main__":
    sys.exit(main())
