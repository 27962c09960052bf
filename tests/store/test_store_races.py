"""Many real writers at once, some of them killed. Plain git says what happened."""

import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from store_support import assert_git_is_sound, create, note_keys, worker
from store_worker import open_store, write
from support import REF, SESSION, Repository


def _start_together(processes):
    for process in processes:
        assert process.stdout.readline() == "ready\n"
    for process in processes:
        process.stdin.write("go\n")


@pytest.mark.slow
@pytest.mark.parametrize("queue", ["on", "off"])
def test_sixteen_agents_start_and_complete_each_item_once(repo, queue):
    repo.git("config", "gc.auto", "0")
    create(repo, *(f"Finding {n}" for n in range(200)))
    with ExitStack() as stack:
        agents = {
            name: stack.enter_context(
                worker(repo, "drain", queue, SESSION, env={"OBOE_AGENT": name, "OBOE_LOCK_TIMEOUT": "300"})
            )
            for name in (f"agent-{n}" for n in range(16))
        }
        _start_together(agents.values())
        claimed = [(item, name) for name, agent in agents.items() for item in agent.stdout.read().split()]
        assert [agent.wait() for agent in agents.values()] == [0] * 16

    assert sorted(int(item) for item, _ in claimed) == list(range(1, 201))
    assert len({name for _, name in claimed}) > 1
    assert {(str(item["id"]), item["resolution"]) for item in repo.records("items")} == set(claimed)
    log = [line.split(" ", 1) for line in repo.git("log", "--format=%H %s", REF).splitlines()[:-1]]
    text = repo.git("show", *(f"{commit}:event.json" for commit, _ in log))
    events = json.loads("[" + text.replace("}\n{", "},{") + "]")
    done = Counter(
        (subject.split()[1].rstrip(":"), event["by"]["agent"], event["action"])
        for (_, subject), event in zip(log, events, strict=True)
    )
    assert done == {(*claim, action): 1 for claim in claimed for action in ("item.start", "item.complete")}
    assert repo.git("status", "--porcelain") == ""
    assert_git_is_sound(repo)


@pytest.mark.slow
def test_two_hundred_kills_lose_no_acknowledged_write(repo):
    repo.git("config", "gc.auto", "0")
    repo.git("config", "oboe.fsync", "true")
    chance = random.Random(2)

    def kill_after(delay):
        with worker(repo, "forever") as process:
            first = process.stdout.readline()  # from here on it does nothing but write
            time.sleep(delay)
            process.kill()
            assert process.wait() == -9, "it failed by itself"
            return (first + process.stdout.read()).split()

    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(kill_after, [chance.uniform(0, 0.03) for _ in range(200)]))
    acknowledged = {key for keys in runs for key in keys}
    acknowledged.add(write(open_store(repo.path)))

    stored = note_keys(repo)
    assert len(acknowledged) > 200
    assert acknowledged <= stored
    assert sorted(repo.git("log", "--format=%s", REF).split()) == sorted(stored)
    assert_git_is_sound(repo)
    assert repo.oboe("doctor").code == 0


@pytest.mark.slow
def test_racing_first_commits_make_one_history(repo, tmp_path):
    with ExitStack() as stack:
        racers = [stack.enter_context(worker(repo, "first_writes")) for _ in range(4)]
        for round_ in range(15):
            fresh = Repository.create(tmp_path / f"fresh-{round_}")
            for racer in racers:
                racer.stdin.write(f"{fresh.path}\n")
            _start_together(racers)
            acknowledged = {racer.stdout.readline().strip() for racer in racers}
            assert note_keys(fresh) == acknowledged
            assert fresh.git("rev-list", "--count", REF) == "4"


@pytest.mark.slow
def test_writes_beside_gc_and_pack_refs_are_kept(repo):
    with worker(repo, "forever", 0.005) as first, worker(repo, "forever", 0.005) as second:
        acknowledged = []
        for _ in range(6):
            acknowledged += [first.stdout.readline().strip(), second.stdout.readline().strip()]
            repo.git("gc", "--quiet")
            repo.git("pack-refs", "--all")
        for process in (first, second):
            process.kill()
            assert process.wait() == -9, "it failed by itself"
            acknowledged += process.stdout.read().split()
    assert set(acknowledged) <= note_keys(repo)
    assert_git_is_sound(repo)
