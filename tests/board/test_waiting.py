"""Which events wake whom, and that each comes once and in order."""

import os
import subprocess

import pytest
from members import Member, earlier, join, pair, refused
from support import Repository

from gitobo.store import Caller
from gitobo.tools import Context, find_tool, waiting_call


@pytest.fixture(autouse=True)
def no_sleep(monkeypatch):
    """A wait looks once, and its whole time counts as spent. Real waiting is tested on the server."""
    monkeypatch.setattr(waiting_call.WaitingCall, "ticks", lambda self: iter([True]))
    monkeypatch.setattr(waiting_call.WaitingCall, "waited", property(lambda self: self.seconds))
    monkeypatch.setattr(waiting_call, "POLL_SECONDS", 0)


def heard(member, **options):
    events = member.wait_for_event(**options)["events"]
    return [(each.get("change", "memory"), each.get("ticket_id") or each["memory_id"]) for each in events]


def test_every_event_since_joining_comes_once_and_in_order_across_restarts(repo):
    lead = join(repo, "lead", "planner")
    work = lead.create()
    worker = join(repo.worktree("side"), "worker")
    worker.claim(work)
    worker.do(work)
    lead.leave()
    Repository.close_all()
    lead.onboard()
    before = repo.tip
    assert heard(lead) == [("claimed", work), ("started", work), ("submitted", work)]
    Repository.close_all()
    assert (heard(lead), heard(worker), repo.tip) == ([], [], before)


@pytest.mark.parametrize("remains", [None, b"", b"\xff{", b'{"commits": ["0000"]}'])
def test_a_lost_cursor_repeats_events_and_drops_none(repo, remains):
    lead = join(repo, "lead", "lead")
    lead.create()
    worker = join(repo, "worker")
    first = lead.create()
    assert heard(worker) == [("created", first)]
    second = lead.create()
    (cursor,) = repo.path.glob(".git/oboe/agents/*.cursor")
    cursor.unlink() if remains is None else cursor.write_bytes(remains)
    assert heard(worker) == [("created", first), ("created", second)]


def test_a_lost_index_changes_nothing(repo):
    lead, worker = pair(repo)
    lead.create()
    heard(worker)
    later = lead.create()
    Repository.close_all()
    files = list(repo.path.glob(".git/oboe/index*"))
    assert files
    for file in files:
        file.unlink()
    assert heard(worker) == [("created", later)]


def test_similar_names_have_their_own_cursors(repo):
    waiters = [join(repo, name) for name in ("测试-qa", "审查-qa", "qa", "QA")]
    work = join(repo, "lead").create()
    assert [heard(each) for each in waiters] == [[("created", work)]] * 4


@pytest.mark.slow
def test_at_most_50_a_call_even_from_one_commit(repo):
    lead, worker = pair(repo)
    gate = lead.create()
    made = [lead.create(depends_on=[gate]) for _ in range(70)]
    lead.cancel_ticket(ticket_id=gate)
    last = lead.create()
    calls = [heard(worker) for _ in range(4)]
    assert [len(each) for each in calls] == [50, 50, 43, 0]
    events = [event for call in calls for event in call]
    assert events[:72] == [*(("created", each) for each in [gate, *made]), ("canceled", gate)]
    assert sorted(events[72:-1]) == sorted(("ready", each) for each in made)
    assert events[-1] == ("created", last)


def test_a_reply_fits_the_clients_limit_and_notes_stay_whole(repo):
    lead, _ = pair(repo)
    work = lead.create()
    for letter in "abc":
        lead.update(work, note=letter * 3000)
    context = Context(Caller("mcp"), repo.path, reply_chars=7000)
    first, second = (find_tool("memory_wait_for_event").call(context, {"agent_name": "worker"}) for _ in "12")
    context.close()
    assert first["message"].startswith("3 events, and more are waiting:") and len(first["message"]) <= 7000
    assert (second["has_more"], second["message"][-3000:]) == (False, "c" * 3000)


def test_filters_drop_events_for_good(repo):
    lead, worker = pair(repo)
    for options, wanted in [
        ({}, ["created"]),
        ({"kinds": ["nonsense"], "only_mine": False}, ["created", "created"]),
        ({"kinds": ["memory_written", "nonsense"]}, ["memory"]),
    ]:
        lead.create(assigned_to="other")
        lead.remember(lead.create(assigned_to="worker"))
        assert [change for change, _ in heard(worker, **options)] == wanted
        assert heard(worker, only_mine=False, kinds=["memory_written", "ticket_created"]) == []


def test_a_submission_wakes_coordinators_and_a_rejection_carries_its_fix(repo):
    lead, worker = pair(repo)
    reviewer, bystander = join(repo, "judge", "reviewer"), join(repo, "bystander")
    worker.do(work := lead.create(assigned_to="worker"))
    assert (heard(reviewer), heard(bystander)) == ([("submitted", work)], [])
    reviewer.review(work, "reject", review_notes="n" * 5000, fix_instructions="Redo it")
    assert worker.wait_for_event()["events"][-1]["text"] == (
        f"{work} (Fix login): submitted → open, rejected by judge (attempt 1). "
        f"Notes: {'n' * 5000} | Fix: Redo it"
    )


def test_release_reassignment_and_edits_wake_those_concerned(repo):
    lead, worker = pair(repo)
    other = join(repo, "other")
    worker.claim(work := lead.create())
    worker.update(work, release=True)
    assert heard(other)[-1] == ("released", work)
    lead.update(work, assigned_to="worker")
    worker.claim(work)
    assert heard(worker)[-1] == heard(other)[-1] == ("assigned", work)
    lead.update(work, description="It fails on Sundays.")
    assert (heard(worker), heard(other)) == ([("edited", work)], [])
    lead.update(work, assigned_to="other")
    assert heard(worker) == heard(other) == [("assigned", work), ("released", work)]


def test_a_ticket_is_ready_when_its_last_dependency_ends_or_is_dropped(repo):
    lead, worker = pair(repo)
    one, two, three = (lead.create(assigned_to="lead") for _ in range(3))
    both = lead.create(assigned_to="worker", depends_on=[one, two])
    freed = lead.create(assigned_to="worker", depends_on=[three])
    heard(worker)
    lead.cancel_ticket(ticket_id=one)
    assert heard(worker) == []
    lead.do(two)
    lead.review(two, allow_self_review=True)
    lead.update(freed, depends_on=[])
    assert heard(worker) == [("ready", both), ("edited", freed), ("ready", freed)]


def test_a_holder_who_falls_silent_wakes_those_who_may_step_in_once(repo):
    with earlier(repo, minutes=31):
        lead, worker = pair(repo)
        worker.claim(work := lead.create(assigned_to="worker"))
    reviewer, bystander = join(repo, "judge", "reviewer"), join(repo, "bystander")
    assert [heard(reviewer), heard(reviewer), heard(bystander)] == [[("stranded", work)], [], []]
    worker.onboard()
    assert heard(reviewer) == []
    worker.leave()
    assert heard(reviewer) == [("stranded", work)]


def test_idle_waits_add_up_to_a_stand_down_that_an_event_or_joining_again_resets(repo):
    lead, worker = pair(repo)

    def wait(**options):
        return worker.wait_for_event(**{"timeout_s": 120, "idle_budget_min": 3} | options)["message"]

    assert wait() == "Idle: nothing happened. 1.0 minutes of the idle budget are left."
    worker.remember("Own doing")
    assert wait().startswith("STAND-DOWN") and wait(timeout_s=1).startswith("STAND-DOWN")
    assert wait(idle_budget_min=0) == wait(idle_budget_min=None) == "Idle: nothing happened."
    lead.create()
    assert wait().startswith("1 event:") and wait().startswith("Idle")
    for rejoin in (worker.agent_join, worker.onboard):
        assert wait().startswith("STAND-DOWN")
        rejoin()
        assert wait().startswith("Idle")


@pytest.mark.parametrize(
    ("options", "seconds"),
    [
        ({}, 50),
        ({"timeout_s": -5}, 1),
        ({"timeout_s": 9999}, 200),
        ({"timeout_s": 9999, "long_wait": True}, 3600),
    ],
)
def test_the_timeout_is_clamped(repo, options, seconds):
    context = Context(Caller("mcp"), repo.path)
    tool = find_tool("memory_wait_for_event")
    assert tool.start(context, *tool.arguments.read(tool.name, options)).seconds == seconds
    context.close()


def test_only_those_on_board_wait(repo):
    with refused(repo, "NOT ON BOARD"):
        Member(repo, "stranger").wait_for_event()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("output", [">/dev/full", ">&-"])
def test_an_event_that_could_not_be_printed_comes_again(repo, output):
    lead, worker = pair(repo)
    work = lead.create()
    done = subprocess.run(["sh", "-c", f"git-oboe agent wait --agent worker {output}"], cwd=repo.path)
    assert done.returncode in (1, 2)
    assert heard(worker) == [("created", work)]
