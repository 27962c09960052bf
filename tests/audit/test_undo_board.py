"""`git oboe undo` on the board, where rights decide who may."""

import pytest
from approval_support import (
    claimed_ticket,
    new_key,
    new_session,
    ok,
    refused_undo,
    set_policy,
    stored,
    submitted_ticket,
)

LEAD, WORKER = ("--agent", "lead"), ("--agent", "worker")


def ticket_of(repo):
    return repo.records("tickets")[0]


@pytest.fixture(autouse=True)
def stays_sound(repo):
    yield
    ok(repo.oboe("verify"))


def test_a_ticket_goes_back_step_by_step_and_keeps_its_rounds(repo):
    new_session(repo, {})
    ticket = submitted_ticket(repo, "--from-item", "1")
    ok(repo.oboe("ticket", "review", ticket, "approve", "Fine", *LEAD))
    assert "may not review" in refused_undo(repo, *WORKER)
    seen = []
    for who in (LEAD, WORKER, WORKER, LEAD):
        ok(repo.oboe("undo", *who))
        seen.append((ticket_of(repo)["status"], stored(repo)["status"]))
    assert seen == [
        ("submitted", "blocked"),
        ("claimed", "blocked"),
        ("open", "blocked"),
        ("canceled", "pending"),
    ]
    assert (len(ticket_of(repo)["submissions"]), len(ticket_of(repo)["reviews"])) == (1, 1)
    assert [memory["archived"] for memory in repo.records("memories")] == [True]


def test_only_those_who_could_make_a_move_take_it_back(repo):
    ticket = claimed_ticket(repo)
    ok(repo.oboe("agent", "join", "other", "--role", "worker"))
    claim = repo.git("rev-parse", f"{repo.tip}^")
    assert "may not release" in refused_undo(repo, claim, "--agent", "other")
    assert "may not release" in refused_undo(repo, claim)
    assert "NOT ON BOARD" in refused_undo(repo, claim, "--agent", "stranger")
    for change, right in [
        (["update", ticket, "--title", "New"], "edit"),
        (["terminate", ticket], "terminate"),
    ]:
        ok(repo.oboe("ticket", *change, *LEAD))
        assert f"may not {right}" in refused_undo(repo, *WORKER)
        ok(repo.oboe("undo", *LEAD))
    assert (ticket_of(repo)["title"], ticket_of(repo)["status"]) == ("Fix the parser", "claimed")


def test_an_agent_cannot_undo_a_persons_review(repo):
    ticket = submitted_ticket(repo)
    new_key(repo)
    ok(repo.oboe("ticket", "review", ticket, "reject", "No", "--sign"))
    assert "A person reviewed" in refused_undo(repo, *LEAD)


def test_an_approval_that_was_taken_back_needs_a_new_review(repo):
    ticket = submitted_ticket(repo)
    ok(repo.oboe("ticket", "review", ticket, "approve", "Fine", *LEAD))
    ok(repo.oboe("undo", *LEAD))
    assert "cannot give it again" in refused_undo(repo, repo.tip, *LEAD)


def test_a_holder_cannot_undo_its_rejection_where_self_review_is_forbidden(repo):
    ticket = submitted_ticket(repo)
    ok(repo.oboe("agent", "join", "worker", "--role", "reviewer"))
    ok(repo.oboe("ticket", "review", ticket, "reject", "No", *LEAD))
    set_policy(repo, "none", "self_review = false")
    assert "self-review" in refused_undo(repo, *WORKER)


def test_a_submitter_who_left_can_rejoin_and_take_the_submission_back(repo):
    ticket = claimed_ticket(repo)
    ok(repo.oboe("ticket", "submit", ticket, "Done", *WORKER))
    submission = repo.tip
    ok(repo.oboe("agent", "join", "worker"))
    ok(repo.oboe("undo", submission, *WORKER))
    assert ticket_of(repo)["status"] == "claimed"


def test_a_note_stays_and_is_marked_withdrawn(repo):
    ticket = claimed_ticket(repo)
    ok(repo.oboe("ticket", "update", ticket, "--note", "Wrong", *LEAD))
    assert "lead's" in refused_undo(repo, *WORKER)
    ok(repo.oboe("undo", *LEAD))
    assert [note["text"][:9] for note in ticket_of(repo)["notes"]] == ["Wrong", "Withdrawn"]


def test_memories_values_and_agents_are_hidden_or_restored(repo):
    ok(repo.oboe("agent", "join", "lead"))
    said = {"agent_name": "lead", "memory_type": "decision", "title": "Use tabs", "content": "Always"}
    memory = repo.call("memory_write", priority=3, **said)["id"]
    written = repo.records("memories")
    repo.call("memory_unpin", agent_name="lead", memory_id=memory)
    for value in ("one", "two"):
        repo.call("memory_update_state", agent_name="lead", key="phase", value=value)
    values = [ok(repo.oboe("undo")) and repo.records("values")[0].get("value") for _ in range(2)]
    assert values == ["one", None]
    ok(repo.oboe("undo"))
    assert repo.records("memories") == written
    ok(repo.oboe("undo"))
    assert "Use tabs" not in ok(repo.oboe("memory", "list")).out + ok(repo.oboe("brief")).out
    ok(repo.oboe("undo", *LEAD))
    assert "handed_off_at" in repo.records("agents")[0]


def test_a_finished_tickets_text_stays_as_it_was_reviewed(repo):
    ticket = submitted_ticket(repo)
    ok(repo.oboe("ticket", "update", ticket, "--title", "New", *LEAD))
    edit = repo.tip
    ok(repo.oboe("ticket", "review", ticket, "approve", "Fine", *LEAD))
    assert "it is closed" in refused_undo(repo, edit, *LEAD)


def test_a_compaction_is_undone_with_its_digest(repo, monkeypatch):
    monkeypatch.setattr("gitobo.board.settings.most_live", lambda: 1)
    ok(repo.oboe("agent", "join", "lead"))
    for title in ("One", "Two", "Three"):
        repo.call("memory_write", agent_name="lead", memory_type="context", title=title, content=title)
    before = repo.records("memories")
    ok(repo.oboe("memory", "compact", *LEAD))
    assert repo.records("memories") != before
    ok(repo.oboe("undo"))
    assert repo.records("memories") == before
    assert [value["space"] for value in repo.records("values")] == ["undone"]
