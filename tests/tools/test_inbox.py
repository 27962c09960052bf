"""Everything that waits for a person, and the command for each."""

import shlex
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from approval_support import (
    Person,
    claimed_ticket,
    new_session,
    ok,
    on_item,
    on_posix,
    set_policy,
    submitted_ticket,
)
from support import SESSION, until
from web_support import add_conflict

import gitobo

OTHER = "session_20270102_090000.json"


def entries(repo, **paging):
    return repo.call("oboe_inbox", **paging)["entries"]


def counts(repo):
    return {kind: number for kind, number in repo.call("oboe_inbox")["counts"].items() if number}


def test_an_empty_inbox_says_so(repo):
    assert ok(repo.oboe("inbox")).out == "Nothing waits for you.\n"


def test_each_kind_is_listed_with_a_command_that_deals_with_it(repo, monkeypatch):
    new_session(repo, {"title": "Asked", "id": "-a b"}, {"title": "Started", "id": 2}, {"title": "Other"})
    on_item(repo, "request_approval", "-a b", agent_name="ada")
    on_item(repo, "mark_in_progress", 2, agent_name="bo")
    monkeypatch.setattr("gitobo.sessions.holds._ABANDONED_AFTER", timedelta(0))
    submitted_ticket(repo)
    claimed_ticket(repo)
    repo.call("memory_handoff", agent_name="worker", summary="Gone", next_steps=["None"])
    listed = entries(repo)
    assert [each["kind"] for each in listed] == [
        "question",
        "submission",
        "abandoned",
        "abandoned",
        "approval",
    ]
    assert (listed[0]["why"], listed[-1]["items"]) == ("ada has asked for your answer", 3)
    assert entries(repo, offset=1, limit=2) == listed[1:3]
    assert all(each["command"] in ok(repo.oboe("inbox")).out for each in listed[:1])
    for entry in listed:
        ok(repo.oboe(*shlex.split(entry["show_command"])[2:]))
    for entry in listed[:-1]:
        ok(repo.oboe("--agent", "lead", *shlex.split(entry["command"])[2:]))
    assert counts(repo) == {"approval": 1}


def test_a_conflict_and_a_signoff_that_was_asked_for_are_listed(repo):
    new_session(repo, {})
    add_conflict(repo, "Ours", "Theirs")
    repo.git("switch", "-qc", "work")
    (repo.path / "a.py").write_text("x = 1\n")
    repo.git("add", "a.py")
    repo.git("commit", "-qm", "Add a")
    repo.call("oboe_request_signoff")
    signoff, conflict, *_ = entries(repo)
    assert (signoff["title"], signoff["command"]) == ("Add a", "git oboe signoff main..work")
    assert "Theirs" in ok(repo.oboe(*conflict["command"].split()[2:])).out


def test_a_blocked_agent_comes_first(repo):
    new_session(repo, {"title": "Earlier"}, {"title": "Blocking"})
    for number in (1, 2):
        on_item(repo, "request_approval", number)
    with ThreadPoolExecutor() as agents, gitobo.Client(repo.path) as agent:
        waiting = agents.submit(agent.call, "oboe_request_approval", session_file=SESSION, item_id=2)
        until(lambda: entries(repo)[0]["agent_is_waiting"])
        assert [each["title"] for each in entries(repo)] == ["Blocking", "Earlier", "Review"]
        ok(repo.oboe("deny", 1, 2, "--note", "Not now"))
        assert waiting.result()["user_note"] == "Not now"
    assert counts(repo) == {}


@pytest.mark.parametrize(("policy", "needed"), [("none", 2), ("any", 3), ("human", 5), ("signed", 5)])
def test_the_items_that_need_a_verdict_follow_the_policy(repo, policy, needed):
    approved, done = {"approval_status": "approved"}, {"status": "completed"}
    left_alone = [{"approval_status": "denied"}, {"status": "skipped"}, {"status": "blocked"}]
    new_session(repo, approved, {}, {}, done, approved, approved | done, *left_alone)
    on_item(repo, "update_field", field="title", value="Stale now")
    on_item(repo, "comment", 2, text="Smaller, please", request_changes=True)
    repo.call("oboe_create", session_file=OTHER, title="Cancelled", items=[{}])
    repo.call("oboe_cancel_session", session_file=OTHER)
    set_policy(repo, policy)
    assert [each["items"] for each in entries(repo)] == [needed]
    assert repo.call("oboe_search", query="approval:needed")["total"] == needed


def test_status_shows_every_open_session(repo):
    new_session(repo, {})
    repo.call("oboe_create", session_file=OTHER, title="Speed", items=[{}, {}])
    assert [each["total"] for each in repo.oboe("status", "--json").json["sessions"]] == [1, 2]
    assert ok(repo.oboe("status", "--compact")).out.splitlines()[1].startswith("Speed: 0/2 done")


@on_posix
@pytest.mark.slow
def test_review_with_no_session_works_through_all_of_it(repo):
    new_session(repo, {"title": "Asked"})
    repo.call("oboe_create", session_file=OTHER, title="Speed", items=[{"title": "Add an index"}])
    on_item(repo, "request_approval")
    ticket, prompt = submitted_ticket(repo), "stop\n> "
    with Person(repo, "review") as person:
        assert "an agent has asked · Review" in person.answers(prompt, "c")
        person.answers("What should change", "Smaller\n")
        assert "It parses now" in person.answers(prompt, "a")
        assert "Add an index" in person.answers(prompt, "a")
        assert "Nothing is left" in person.answers(prompt, "q")
        assert person.ends() == 0
    assert on_item(repo, "request_approval")["user_note"] == "Smaller"
    assert (
        repo.oboe("ticket", "show", ticket, "--json").json["rounds"][0]["reviews"][0]["channel"] == "terminal"
    )
    assert counts(repo) == {}
