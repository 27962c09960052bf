"""No tool does more work in a larger state, unless the whole state is its input or its output.

Work is counted and not timed: the steps of SQLite's virtual machine, and the objects that are read from git.
"""

from collections import Counter

import pytest
from bench_every_tool import ENVIRONMENT, LEFT_OUT, WHOLE, Calls, build

import gitobo
from gitobo.git.objects import ObjectReader
from gitobo.store import Snapshot, index_file
from gitobo.tools import every_tool

SMALL, LARGE = 1000, 4000
STEPS_IN_A_TICK = 50
# Less than these is the work of a few more levels in a tree, or of another random key.
SLACK = {"ticks": 20, "objects": 20}


@pytest.fixture
def work(monkeypatch):
    counted, connect = Counter(), index_file.connect

    def counting_steps(target):
        db = connect(target)
        db.set_progress_handler(lambda: counted.update(["ticks"]), STEPS_IN_A_TICK)
        return db

    monkeypatch.setattr(index_file, "connect", counting_steps)
    for owner, name in ((Snapshot, "version"), (ObjectReader, "read"), (ObjectReader, "read_commit")):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, real=real: counted.update(["objects"]) or real(*a))
    return counted


def work_of_each_tool(repo, size, work):
    build(repo, size, LARGE)
    found = {}
    with gitobo.Client(repo, agent="worker") as client:
        calls = Calls(repo, client).by_tool()
        assert calls.keys() | LEFT_OUT == every_tool().keys()
        for name, prepare in calls.items():
            for _ in range(0 if name in WHOLE else 2):  # the first call may fill a cache
                given = prepare()
                work.clear()
                client.call(name, **given)
                found[name] = min(found.get(name, work), work, key=Counter.total).copy()
    return found


@pytest.mark.slow
def test_four_times_the_records_take_less_than_twice_the_work(tmp_path, monkeypatch, work):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    small, large = (work_of_each_tool(tmp_path / str(n) / "project", n, work) for n in (SMALL, LARGE))
    assert all(small["oboe_list_items"][unit] > slack for unit, slack in SLACK.items())
    assert not {
        f"{name}: {small[name][unit]} {unit}, and then {large[name][unit]}"
        for name in small
        for unit, slack in SLACK.items()
        if large[name][unit] > 2 * small[name][unit] + slack
    }
