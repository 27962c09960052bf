"""A year of a team: ten clones write, sync and sign off, beside git's own automatic gc.

    python tests/benchmarks/bench_year.py [--actions 250000] [--between-syncs 500] [--keep FOLDER]

Each clone in turn takes findings from review to done, works tickets and writes memories, with one call for
each action. It then lands one commit of code with a sign-off, and syncs. Writes are not synced to disk.
At the end come the sizes, the times of syncs, and git's own commands beside a clone that has no state.
"""

import argparse
import io
import shutil
import subprocess
import tempfile
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from itertools import count, islice
from pathlib import Path
from statistics import median

from workload import git, items, new_repository, oboe, prose, wait_for_gc

import gitobo
from gitobo.cli.main import run

CLONES, REF = 10, "refs/oboe/state"


def clone_of(hub, name):
    git(hub.parent, "clone", "-q", f"file://{hub}", name)
    settings = {"user.name": name, "user.email": f"{name}@example.com", "oboe.fsync": "false"}
    for setting in settings.items():
        git(hub.parent / name, "config", *setting)
    return hub.parent / name


class Member:
    def __init__(self, hub, name):
        self.name, self.repo = name, clone_of(hub, name)
        self.call = gitobo.Client(self.repo, agent=name).call
        self.call("oboe_sync", remote="origin")
        self.actions = self._work()

    def _work(self):
        """Yields after each action."""
        call, lead = self.call, {"agent_name": f"{self.name}-lead"}
        yield call("memory_agent_join")
        yield call("memory_agent_join", **lead, agent_role="lead")
        for week in count():
            yield call("oboe_create", title=(session := f"Review {self.name} {week}"), items=items(10))
            for number in range(1, 11):
                item, seed = {"session_file": session, "item_id": number}, f"{session}.{number}"
                text = {"title": prose(f"t{seed}", 7), "content": prose(f"c{seed}", 60)}
                yield call("oboe_set_approval", **item, approval_status="approved")
                yield call("oboe_mark_in_progress", **item)
                yield call("memory_write", memory_type="discovery", **text, related_files=[f"{self.name}.py"])
                yield call("oboe_mark_complete", **item, resolution=prose(f"r{seed}", 12))
                if number % 2:
                    yield from self._ticket(seed, lead)

    def _ticket(self, seed, lead):
        fields = {"title": prose(f"k{seed}", 7), "description": prose(f"d{seed}", 60), "target_url": "."}
        fields |= {"scope": "interactive", "required_fields": ["diff"]}
        ticket = {"ticket_id": self.call("memory_create_ticket", **lead, **fields)["id"]}
        yield
        yield self.call("memory_claim_ticket", **ticket)
        yield self.call("memory_submit_ticket", **ticket, summary=prose(f"s{seed}", 30), stay_active=True)
        yield self.call("memory_review_ticket", **lead, **ticket, verdict="approve", review_notes="Good")

    def land_code(self):
        git(self.repo, "pull", "-q", "--ff-only")
        with (self.repo / f"{self.name}.py").open("a") as file:
            file.write(f"# {prose(time.time(), 8)}\n")
        git(self.repo, "add", ".")
        git(self.repo, "commit", "-qm", "Change")
        with chdir(self.repo), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
            assert run(["signoff", "--yes", "origin/main..HEAD"]) == 0, errors.getvalue()
        git(self.repo, "push", "-q")

    def act(self, times):
        for _ in islice(self.actions, times):
            pass


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def megabytes(folder):
    return int(subprocess.check_output(["du", "-sk", folder]).split()[0]) / 1024


def pack_bytes(repo, *revisions):
    """The size of the pack that a fetch of these revisions would get."""
    asked = "".join(f"{each}\n" for each in revisions).encode()
    return len(
        git(repo, "pack-objects", "-q", "--revs", "--thin", "--delta-base-offset", "--stdout", input=asked)
    )


def simulate(hub, actions, between_syncs):
    team = [Member(hub, f"dev{n}") for n in range(CLONES)]
    for turn in range(rounds := actions // between_syncs // CLONES):
        syncs = []
        for member in team:
            member.act(between_syncs - 1)
            member.land_code()
            syncs.append(seconds(member.call, "oboe_sync"))
        print(f"Round {turn + 1} of {rounds}: a sync takes {median(syncs):.1f} s", flush=True)
    wait_for_gc(*hub.parent.iterdir())
    return team


def routine_syncs(hub, one, other):
    """Ten actions of each, and then a sync that must merge."""
    for member in (one, other, one):
        member.call("oboe_sync")
    times, sizes = [], []
    for _ in range(7):
        for member in (one, other):
            member.act(10)
        before = git(hub, "rev-parse", REF, text=True).strip()
        other.call("oboe_sync")
        sizes.append(pack_bytes(hub, REF, f"^{before}"))
        times.append(seconds(oboe, one.repo, "sync"))
        other.call("oboe_sync")
    print(f"A routine sync: {median(times):.2f} s, and {median(sizes) / 1024:.0f} KB each way")


def first_runs(hub):
    """As in CI: in a new clone, and in another that is given the first one's local files, as from a cache."""
    new, cached = clone_of(hub, "new"), clone_of(hub, "cached")
    for repo in (new, cached):
        times = [oboe(repo, "sync", "--fetch-only")]
        times += [oboe(repo, command, "main~1..main") for command in ("check", "report")]
        print("In the {} clone: sync {:.1f} s, check {:.1f} s, report {:.1f} s".format(repo.name, *times))
        if repo == new:
            shutil.copytree(new / ".git/oboe", cached / ".git/oboe")


def report(hub, team):
    print(f"{int(git(hub, 'rev-list', '--count', REF)):,} commits")
    used = team[0].repo
    routine_syncs(hub, *team[:2])
    objects, index = megabytes(used / ".git/objects"), megabytes(used / ".git/oboe")
    print(f"On the remote: {megabytes(hub):.0f} MB")
    print(f"In a clone: {objects:.0f} MB of objects, and {index:.0f} MB of index")
    print(f"On the wire: {pack_bytes(hub, REF) / 2**20:.0f} MB")
    first_runs(hub)
    plain = clone_of(hub, "plain")

    def fetch_new_code(repo):
        team[1].land_code()
        return seconds(git, repo, "fetch", "-q")

    for name, measure in {
        "git fetch": lambda repo: median(fetch_new_code(repo) for _ in range(5)),
        "git status": lambda repo: median(seconds(git, repo, "status") for _ in range(5)),
        "git gc": lambda repo: seconds(git, repo, "gc", "-q"),
        "git gc again": lambda repo: seconds(git, repo, "gc", "-q"),
    }.items():
        print(f"{name}: {measure(used):.2f} s, and {measure(plain):.2f} s with no state", flush=True)
    print(f"After gc: {megabytes(used / '.git/objects'):.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=250_000)
    parser.add_argument("--between-syncs", type=int, default=500)
    parser.add_argument("--keep", type=Path, help="leave the repositories in this new folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        git(new_repository(folder / "first"), "clone", "-q", "--bare", ".", hub := folder / "hub.git")
        shutil.rmtree(folder / "first")
        report(hub, simulate(hub, options.actions, options.between_syncs))


if __name__ == "__main__":
    main()
