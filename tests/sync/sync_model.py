"""Three clones and two remotes go through a random history, and an oracle judges the outcome.

    python tests/sync/sync_model.py [--histories 5000] [--first 0] [--no-purges]

The oracle knows nothing of the merge. Every write has a value and a caller's name of its own, and the
parents of the final history say who had seen what.
"""

import argparse
import json
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import gitobo
from gitobo.sync.remote import Remote

STEPS = 24
REF, SESSION = "refs/oboe/state", "session_20270101_090000.json"
CLONES, REMOTES = ("a", "b", "c"), ("origin", "backup")
FIELDS = ("title", "title", "range", "description")


def git(folder, *arguments):
    return subprocess.run(
        ["git", "-C", folder, *arguments], check=True, capture_output=True, text=True
    ).stdout


class World:
    def __init__(self, folder, seed, purges, stack):
        self.folder, self.rng, self.purges, self.stack = folder, random.Random(seed), purges, stack
        # Each write's item, field and value, by the name of its caller.
        self.writes, self.purged, self.counts = {}, set(), Counter()
        for name in (*REMOTES, *CLONES):
            git(folder, "init", "-q", "--template=", *["--bare"] * (name in REMOTES), name)
        for name in CLONES:
            remotes = "".join(f'[remote "{each}"]\nurl = ../{each}\n' for each in (*REMOTES, *CLONES))
            with (folder / name / ".git/config").open("a") as config:
                config.write(f"{remotes}[oboe]\nfsync = false\nremote = origin\n")
        self.clients = {name: self.client(name) for name in CLONES}
        items = [{"title": "first", "range": [0, 0], "description": "first"}] * 2
        self.clients["a"].call("oboe_create", title="Review", session_file=SESSION, items=items)
        for name in CLONES:
            self.sync(name, "origin")

    def client(self, name):
        return self.stack.enter_context(gitobo.Client(self.folder / name))

    def sync(self, name, remote, client=None, **options):
        return (client or self.clients[name]).call("oboe_sync", remote=remote, **options)

    def item(self, name, number):
        return self.clients[name].call("oboe_get_item", session_file=SESSION, item_id=number)

    def write(self, name):
        """Text holds a new secret, or else copies the one that it replaces."""
        number, field, serial = self.rng.choice((1, 1, 2)), self.rng.choice(FIELDS), len(self.writes) + 1
        old = self.item(name, number)[field]
        if field == "range":
            value = self.rng.choice(([serial, old[1]], [old[0], serial]))
        elif field == "title":
            secret = self.rng.choice([f"{serial:02}secret", *re.findall(r"\d\dsecret", old)])
            value = f"w{serial} {secret}"
        else:
            value = self.rng.choice([f"{serial:02} described", f"{old} and {serial:02} described"])
        change = {"items": [{"id": number, field: value}], "agent_name": f"w{serial}"}
        self.clients[name].call("oboe_update_items", session_file=SESSION, **change)
        self.writes[f"w{serial}"] = number, field, value

    def overlap(self, name):
        """While a sync is between two of its steps, the clone writes and syncs again, and so may another."""
        step = self.rng.choice(("fetch", "push"))
        original, is_after = getattr(Remote, step), self.rng.random() < 0.5

        def meanwhile():
            self.write(name)
            self.sync(name, "origin", fetch_only=self.rng.random() < 0.6)
            if self.rng.random() < 0.5:
                self.rng.choice([self.write, partial(self.sync, remote="origin")])(self.rng.choice(CLONES))

        def interrupted(*arguments, **options):
            patch.stop()
            if not is_after:
                meanwhile()
            result = original(*arguments, **options)
            if is_after:
                meanwhile()
            return result

        patch = mock.patch.object(Remote, step, interrupted)
        patch.start()
        try:
            self.sync(name, "origin", self.client(name))
        finally:
            patch.stop()

    @contextmanager
    def rejecting(self):
        hook = self.folder / "origin/hooks/pre-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text("#!/bin/sh\necho 'Read only.' >&2\nexit 1\n")
        hook.chmod(0o755)
        yield
        hook.unlink()

    def rejected(self, name):
        with self.rejecting(), suppress(gitobo.OboeError):
            self.sync(name, "origin")

    def purge(self, name):
        item = self.item(name, self.rng.choice((1, 1, 2)))
        if self.rng.random() < 0.6:
            gone = re.findall(r"\d\dsecret", item["title"])
            what = {"text": "".join(gone)}
        else:
            gone = re.findall(r"\d\d described", item["description"])
            what = {"key": item["item_key"], "field": "description"}
        if gone and self.purges:
            with self.rejecting() if self.rng.random() < 0.5 else ExitStack():
                reply = self.clients[name].call("oboe_purge", **what)
            # A purge fetches first, and may find that another clone has purged the same.
            assert reply["marker"] or self.purged.issuperset(gone), f"{name} found no {what} to purge"
            self.purged.update(gone)
            self.counts["purges"] += 1

    def run(self):
        steps = {
            self.write: 10,
            partial(self.sync, remote="origin"): 3,
            partial(self.sync, remote="backup"): 1,
            lambda name: self.sync(name, self.rng.choice(("origin", *CLONES)), fetch_only=True): 3,
            self.overlap: 2,
            self.rejected: 1,
            self.purge: 1.5,
        }
        for step in self.rng.choices(list(steps), steps.values(), k=STEPS):
            step(self.rng.choice(CLONES))
        for name, remote in (("a", "backup"), *((name, "origin") for name in "abcab"), ("a", "backup")):
            self.sync(name, remote)

    def judge(self):
        trees = {git(self.folder / name, "ls-tree", REF) for name in (*CLONES, *REMOTES)}
        if len({re.sub(r".*event.json\n", "", each) for each in trees}) > 1:
            return ["the clones and remotes have not converged"]
        events = self.clients["a"].call("oboe_history", brief=True, limit=0)["events"]
        if Counter(event["agent"] for event in events if event["agent"]) != Counter(self.writes.keys()):
            return ["a write is missing from the history, or is there twice"]
        faults = list(self.judge_values({event["commit"]: event["agent"] for event in events}))
        for name in (*CLONES, *REMOTES) if self.purged else ():
            history = git(self.folder / name, "log", "--all", "--reflog", "-p", "-m")
            faults += [f"{name} still holds {text}" for text in self.purged if text in history]
        return faults

    def judge_values(self, writers):
        here, saw = self.folder / "a", {}
        for line in git(here, "rev-list", "--parents", "--topo-order", "--reverse", REF).splitlines():
            commit, *parents = line.split()
            saw[commit] = {writers[commit]}.union(*(saw[parent] for parent in parents))
        saw = {writers[commit]: seen for commit, seen in saw.items()}
        listed = git(here, "ls-tree", "-r", "--object-only", REF, "conflicts/").split()
        conflicts = (
            json.loads("[" + git(here, "show", *listed).replace("}\n{", "},{") + "]") if listed else []
        )
        self.counts["conflicts"] += len(conflicts)
        for number, field in product((1, 2), ("title", "range")):
            item, stored = self.item("a", number), field.replace("range", "extra.range")
            # A purge takes only the secret out of a title, and leaves its first word.
            same = (lambda value: value.split()[0]) if field == "title" else tuple
            wrote = {same(value): who for who, (*at, value) in self.writes.items() if at == [number, field]}
            pairs = [
                {wrote.get(same(side[stored])) for side in each["sides"]}
                for each in conflicts
                if (each["record"], each["group"]) == (item["item_key"], stored)
            ]
            writes, present = set(wrote.values()), wrote.get(same(item[field]))
            standing = {who for who in writes if not any(who in saw[other] for other in writes - {who})}
            for who in standing.difference([present], *pairs):
                yield f"the {field} of item {number} by {who} is lost"
            rivals = {who for pair in pairs if present in pair for who in pair - {present, None}}
            if writes and not present:
                yield f"nobody wrote the {field} of item {number}, {item[field]}"
            # A value that was replaced may stand only by beating one that was written without seeing it.
            elif present in writes - standing and all(
                present in saw[who] or who in saw[present] for who in rivals
            ):
                yield f"the {field} of item {number} is set back to that of {present}"


def play(seed, purges=True):
    """The faults of one history, and counts of what happened in it."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        world = World(Path(folder), seed, purges, stack)
        try:
            world.run()
        except gitobo.OboeError as error:
            return [f"refused: {error.message}"], world.counts
        except AssertionError as error:
            return [str(error)], world.counts
        return world.judge(), world.counts + Counter(writes=len(world.writes))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--histories", type=int, default=5000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--no-purges", action="store_true", help="for a version that has none")
    options = parser.parse_args()
    seeds, totals = range(options.first, options.first + options.histories), Counter()
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        for seed, (faults, counts) in zip(
            seeds, pool.map(partial(play, purges=not options.no_purges), seeds), strict=True
        ):
            totals += counts + Counter(histories=1, failed=bool(faults))
            if faults or not totals["histories"] % 250:
                print(f"seed {seed}: {'; '.join(faults) or dict(totals)}", flush=True)
    print(dict(totals))
    sys.exit(bool(totals["failed"]))
