"""A ticket's life: rounds, edits, dependencies, lists, and its links to code and to session items."""

import os
import random
import time

import pytest
from members import TICKET, commit, earlier, entries, join, pair, refused, statuses, ticket, titles
from support import SESSION

from gitobo import InvalidInput


def listed(repo, **filters):
    return [each["id"] for each in repo.call("memory_list_tickets", **filters)["tickets"]]


@pytest.mark.parametrize("name", TICKET)
def test_create_needs_each_of_its_five_fields(repo, name):
    lead = join(repo, "lead")
    for missing in (None, " "):
        with refused(repo, name):
            lead.create(**{name: missing})


def test_a_claim_turns_in_progress_when_repeated_or_after_two_minutes(repo):
    with earlier(repo, seconds=121):
        lead, worker = pair(repo)
        worker.claim(aged := lead.create())
    again, fresh = lead.create(), lead.create()
    assert [worker.claim(each)["status"] for each in (fresh, again, again)] == [
        "claimed",
        "claimed",
        "in_progress",
    ]
    assert (listed(repo, status="in_progress"), listed(repo, status="claimed")) == ([again, aged], [fresh])
    assert repo.call("memory_status")["tickets"] == {"claimed": 1, "in_progress": 2}


def test_every_round_is_kept_whole(repo):
    lead, worker = pair(repo)
    work = lead.create(description="d" * 5000, selector_hints=["#login"], assigned_to="worker")
    worker.do(work, summary="First", notes="Untested")
    lead.review(work, "reject", review_notes="No", fix_instructions="f" * 5000)
    assert (
        ticket(repo, work).items()
        >= {"claimed_by": None, "assigned_to": "worker", "rejection_count": 1}.items()
    )
    with refused(repo, "It must be claimed first"):
        worker.submit(work)
    with refused(repo, "may not cancel"):
        worker.cancel_ticket(ticket_id=work)
    worker.do(work, summary="Second")
    lead.review(work, review_notes="Good")
    page = repo.call("memory_get_briefing", ticket_id=work, mode="handoff-only")["message"]
    for fact in ("d" * 5000, "f" * 5000, "#login", "First", "Untested", "### Round 2", "Second", "Good"):
        assert fact in page


@pytest.mark.parametrize(
    ("tool", "status"), [("cancel_ticket", "canceled"), ("terminate_ticket", "terminated")]
)
def test_finishing_resolves_only_the_tickets_own_rejection_warnings(repo, tool, status):
    lead, worker = pair(repo)
    work, other = lead.create(), lead.create()
    for each in (work, other):
        worker.do(each)
        lead.review(each, "reject")
    lead.remember(f"Mind {work}", "warning", priority=3, related_tickets=[work])
    getattr(lead, tool)(ticket_id=work, reason="Moot")
    assert titles(repo, pinned_only=True) == [f"Mind {work}", f"Rejected {other}: Fix login"]
    assert titles(repo, tag="auto-rejection")[1] == f"[RESOLVED:{status}] Rejected {work}: Fix login"
    assert ticket(repo, work)["ended"]["reason"] == "Moot"


def test_a_submit_hands_off_unless_the_agent_stays_or_owes_a_review(repo):
    lead, worker = pair(repo)
    lead.do(owed := worker.create())
    assert not worker.do(lead.create(), stay_active=False)["left_board"]
    worker.review(owed, review_notes="Neat")
    (progress,) = entries(repo)
    assert (progress["memory_type"], progress["content"]) == ("progress", f"{owed} was approved: Neat")
    assert worker.do(last := lead.create(), stay_active=False)["left_board"]
    (handoff,) = entries(repo, memory_type="handoff")
    assert last in handoff["content"] and not handoff["pinned"]
    assert statuses(repo) == {"lead": "active", "worker": "handed_off"}


def test_lists_put_critical_first_and_then_the_newest(repo):
    lead, worker = join(repo, "lead", "lead"), join(repo, "Émile")
    critical, low = lead.create(priority="Critical", assigned_to="Émile"), lead.create(priority="low")
    old, new, gone = lead.create(), lead.create(), lead.create()
    worker.claim(old)
    lead.cancel_ticket(ticket_id=gone)
    assert listed(repo) == [critical, new, old, low]
    assert listed(repo, include_closed=True, limit=2, offset=1) == [gone, new]
    assert listed(repo, assigned_to="éMI") == [critical, old]
    assert (listed(repo, status="canceled"), listed(repo, status="in_review")) == ([gone], [])


def test_a_claim_without_an_id_takes_the_best_ready_ticket(repo):
    lead, worker = pair(repo)
    worker.do(rejected := lead.create(priority="low"))
    lead.review(rejected, "reject")
    older, newer, assigned = lead.create(), lead.create(), lead.create(assigned_to="worker")
    high = lead.create(priority="high")
    lead.create(priority="critical", assigned_to="other")
    lead.create(priority="critical", depends_on=[older])
    assert [worker.claim().get("id") for _ in range(6)] == [rejected, high, assigned, older, newer, None]


def test_dependencies_hold_a_ticket_back_and_form_no_cycle(repo):
    lead, worker = pair(repo)
    first = lead.create()
    second = lead.create(depends_on=[first])
    with refused(repo, f"{second} waits for {first}"):
        lead.claim(second)
    with refused(repo, f"{first} -> {second} -> {first}"):
        lead.update(first, depends_on=[second])
    with refused(repo, "cycle"):
        lead.update(first, depends_on=[first])
    with refused(repo, "There is no ticket"):
        lead.create(depends_on=["TK-000000000000"])
    assert f"Now ready: {second}." in lead.cancel_ticket(ticket_id=first)["message"]
    assert worker.claim(second)["cautions"] == [f"It depends on {first}, which is canceled, not closed."]


def test_update_is_one_commit_or_none(repo):
    lead, worker = pair(repo)
    worker.claim(work := lead.create(tags=["a"]))
    with refused(repo, "Nothing was given"):
        lead.update(work)
    with refused(repo, "may not edit"):
        worker.update(work, release=True, note="Too hard", priority="low")
    before = repo.tip
    assert lead.update(work, title="Fix login")["message"].endswith("unchanged.")
    lead.update(work, assigned_to=" new  hand ", tags=[], note="Moved")
    assert repo.git("rev-parse", "refs/oboe/state^") == before
    assert ticket(repo, work).items() >= {"status": "open", "assigned_to": "new hand", "tags": []}.items()
    assert lead.update(work, assigned_to="", note="Moved")["assigned_to"] is None
    assert [note["text"] for note in ticket(repo, work)["notes"]] == ["Moved", "Moved"]


def test_a_submission_names_the_diff_of_all_its_rounds(repo):
    lead, side = join(repo, "lead", "lead"), repo.worktree("side")
    worker = join(side, "worker")
    worker.claim(work := lead.create())
    commit(side, "one.py")
    (side.path / "forgotten.py").write_text("")
    assert "Uncommitted: forgotten.py." in worker.submit(work)["message"]
    lead.review(work, "reject")
    assert "in worktree side show" in worker.claim(work)["message"]
    head = commit(side, "forgotten.py")
    submission = worker.submit(work)["submission"]
    assert (submission["branch"], submission["commit"], submission["uncommitted"]) == ("side", head, 0)
    assert repo.git(*submission["diff_command"].split()[1:], "--name-only").split() == [
        "forgotten.py",
        "one.py",
    ]


@pytest.fixture
def built_on(repo):
    """A lead, a ticket, and the commit of its closed dependency, which is on another branch."""
    lead, side = join(repo, "lead", "lead"), repo.worktree("side")
    worker = join(side, "worker")
    worker.claim(first := lead.create())
    head = commit(side, "one.py")
    worker.submit(first)
    lead.review(first)
    return lead, lead.create(depends_on=[first]), head


def test_a_claim_names_a_dependency_that_is_not_in_head(repo, built_on):
    lead, second, head = built_on
    assert f"{head[:10]} (side) is not in your HEAD yet" in lead.claim(second)["message"]
    lead.update(second, release=True)
    repo.git("merge", "-q", "--no-ff", "-m", "Merge", "side")
    assert lead.claim(second)["cautions"] == []


@pytest.mark.parametrize("damaged", ["side", "HEAD^"])
def test_a_cut_off_commit_does_not_hang_a_claim(repo, built_on, damaged):
    _, second, _ = built_on
    commit(repo, "two.py")
    commit(repo, "three.py")
    name = repo.git("rev-parse", damaged)
    file = repo.path / ".git/objects" / name[:2] / name[2:]
    file.chmod(0o644)
    os.truncate(file, file.stat().st_size // 2)
    assert "not in your HEAD yet" in repo.run("ticket", "claim", second, "--agent", "lead").out


@pytest.fixture
def handed(repo):
    repo.call("oboe_create", title="Review", session_file=SESSION, items=[{"title": "Leak", "file": "io.py"}])
    lead, worker = pair(repo)
    work = lead.create_ticket(from_item=1)["id"]
    worker.do(work, summary="Closed the file")
    return lead, work, lambda: repo.call("oboe_get_item", session_file=SESSION, item_id=1)


def test_approving_a_ticket_completes_its_item(repo, handed):
    lead, work, item = handed
    assert (ticket(repo, work)["target_url"], item()["status"]) == ("io.py", "blocked")
    with refused(repo, f"already waiting for {work}"):
        lead.create_ticket(from_item=1)
    lead.review(work)
    assert (item()["status"], item()["resolution"]) == ("completed", "Closed the file")


def test_any_other_end_returns_the_item(handed):
    lead, work, item = handed
    lead.review(work, "reject")
    assert item()["status"] == "blocked"
    lead.terminate_ticket(ticket_id=work)
    assert item()["status"] == "pending"


def test_a_policy_that_wants_an_approval_returns_the_item(repo, handed):
    lead, work, item = handed
    (repo.path / ".oboe.toml").write_text('[policy]\napproval = "human"\n')
    assert lead.review(work)["status"] == "closed"
    assert item()["status"] == "pending"


@pytest.mark.slow
def test_a_ticket_full_of_notes_is_still_reviewed_and_closed_and_its_versions_are_packed(repo):
    lead, worker = pair(repo)
    worker.claim(work := lead.create())
    rng = random.Random(0)
    for size in (2500, 200, 1):
        with pytest.raises(InvalidInput, match="the limit for a record is 1 MB"):
            while True:
                worker.update(work, note=rng.randbytes(size).hex())
    for verdict in ("reject", "approve"):
        worker.do(work, summary="Done. " * 800)
        with refused(repo, "the limit for a record is 1 MB"):
            worker.update(work, note="More")
        lead.review(work, verdict, review_notes="Seen. " * 800)
    assert ticket(repo, work)["status"] == "closed"
    deadline = time.monotonic() + 60
    while not list(repo.path.glob(".git/objects/pack/*.pack")):
        assert time.monotonic() < deadline, "100 MB were written, and none of it was packed"
        time.sleep(0.1)


def test_a_full_item_is_still_approved_and_completed(repo):
    repo.call(
        "oboe_create", title="Review", session_file=SESSION, items=[{"description": "x" * (2**20 - 300)}]
    )
    item = {"session_file": SESSION, "item_id": 1}
    repo.call("oboe_set_approval", approval_status="approved", **item)
    with refused(repo, "the limit for a record is 1 MB"):
        repo.call("oboe_mark_complete", resolution="x" * 200_000, **item)
    assert repo.call("oboe_mark_complete", resolution="Done", **item)["progress"]["remaining"] == 0
