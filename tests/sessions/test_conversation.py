"""Comments, requests for changes, and the reasons that reach an agent."""

from contextlib import closing

import pytest
from session_support import holds, refusal, start
from support import SESSION

from gitobo.sessions.revisions import word_diff
from gitobo.store import Caller
from gitobo.tools import Context, find_tool


def as_person(repo, tool, item_id=1, /, **arguments):
    with closing(Context(Caller("cli", at_terminal=True), repo.path)) as context:
        return find_tool(f"oboe_{tool}").call(
            context, {"session_file": SESSION, "item_id": item_id, **arguments}
        )


def send_back(repo, text="Use a partial index"):
    return as_person(repo, "comment", text=text, request_changes=True)


def said(queue):
    return [each["text"] for each in queue.get_item(1).get("oboe", {}).get("comments", [])]


def test_the_agent_gets_the_words_revises_and_the_person_sees_what_changed(repo):
    queue = start(repo, {"title": "Add an index", "description": "Index every order by date."})
    assert queue.request_approval(1)["outcome"] == "cannot_ask"
    send_back(repo)
    for _ in range(2):  # asking again without a revision gets the same answer
        holds(queue.request_approval(1), outcome="changes_requested", user_note="Use a partial index")
    queue.set(1, "description", "Index open orders by date.")
    assert queue.request_approval(1)["outcome"] == "cannot_ask"
    changed = "Index [-every order-]{+open orders+} by date."
    assert queue.get_item(1)["oboe"]["revision"] == {"Description": changed}
    page = repo.oboe("show", 1).out
    assert changed in page and "Tester asked for changes" in page
    as_person(repo, "set_approval", approval_status="approved")
    assert queue.request_approval(1)["outcome"] == "approved"
    assert "revision" not in queue.get_item(1)["oboe"]
    assert repo.oboe("verify").code == 0


def test_an_agent_may_answer_a_request_in_words(repo):
    queue = start(repo, {})
    send_back(repo)
    as_person(repo, "comment", text="And name it well")
    assert queue.get_item(1)["oboe"]["changes_requested"] == "Use a partial index"
    queue.comment(1, text="This database has none", agent_name="ada")
    assert queue.request_approval(1, agent_name="ada")["outcome"] == "cannot_ask"
    assert "ada (agent)" in repo.oboe("show", 1).out


def test_a_comment_ends_the_wait_unless_it_is_the_askers_own(repo):
    queue = start(repo, {})
    queue.request_approval(1)
    queue.comment(1, text="For context")
    assert queue.request_approval(1, timeout_s=0)["outcome"] == "waiting"
    as_person(repo, "comment", text="Why now?")
    holds(queue.request_approval(1), outcome="commented", user_note="Why now?")


def test_a_request_withdraws_the_verdict_and_warns_whoever_starts_anyway(repo):
    queue = start(repo, {"approval_status": "denied", "approval_note": "No", "status": "skipped"})
    holds(send_back(repo), approval_status="unreviewed", approval_note=None, lifecycle_status="pending")
    send_back(repo)
    assert said(queue) == ["Use a partial index"]
    assert "asked for changes: Use a partial index" in queue.mark_in_progress(1)["oboe"]["warnings"][0]


def test_undo_withdraws_a_comment_and_can_itself_be_undone(repo):
    queue = start(repo, {})
    queue.comment(1, text="First")
    send_back(repo, "Second")
    repo.call("oboe_undo")
    assert (said(queue), "changes_requested" in queue.get_item(1)["oboe"]) == (["First"], False)
    repo.call("oboe_undo", commit=repo.tip)
    assert said(queue) == ["First", "Second"]
    assert repo.oboe("verify").code == 0


def test_comments_and_tags_leave_the_approval_and_the_callers_own_keys_alone(repo):
    queue = start(
        repo, {"approval_status": "approved", "tags": "mine", "comments": 3, "oboe": {"tags": ["DB", "db"]}}
    )
    queue.comment(1, text="A token: ghp_" + "a1B2" * 9)
    item = queue.get_item(1)
    holds(item, tags="mine", comments=3, approval_stale=False)
    assert item["oboe"]["tags"] == ["DB"] and "a1B2" not in said(queue)[0]
    assert queue.update_items(items=[item | {"effort": 1}])["stale_approvals"] == []
    assert queue.set(1, "oboe.tags", "slow, sql")["new_value"] == ["slow", "sql"]
    assert queue.set(1, "oboe.tags", "")["new_value"] == []


@pytest.mark.parametrize("text", ["", " \n", "x" * 10_001], ids=["empty", "blank", "long"])
def test_a_comment_needs_words_of_a_readable_length(repo, text):
    queue = start(repo, {})
    for request in (False, True):
        refusal(repo, queue.comment, 1, text=text, request_changes=request)


@pytest.mark.parametrize(
    ("tool", "arguments", "outcome"),
    [
        ("mark_skip", {"reason": "It goes away"}, "skipped"),
        ("mark_blocked", {"blocker": "It goes away"}, "blocked"),
        ("set_approval", {"approval_status": "denied", "approval_note": "It goes away"}, "denied"),
    ],
)
def test_a_reason_reaches_the_agent_that_asked(repo, tool, arguments, outcome):
    queue = start(repo, {})
    queue.request_approval(1)
    as_person(repo, tool, **arguments)
    holds(queue.request_approval(1), outcome=outcome, user_note="It goes away")


def test_a_reason_reaches_an_agent_that_never_asked(repo):
    queue = start(repo, {}, {"approval_status": "denied", "approval_note": "Too risky"})
    as_person(repo, "mark_skip", reason="It goes away")
    assert queue.next()["waiting"][0]["reason"] == "denied: Too risky"
    assert "skipped: It goes away" in queue.mark_complete(1, resolution="Done")["oboe"]["warnings"][0]


DENIED = {
    "approval_status": "denied",
    "approval_note": "Too risky",
    "status": "skipped",
    "skip_reason": "Too risky",
}
CORRECTIONS = {
    "set_approval": lambda queue: queue.set_approval(1, approval_status="approved"),
    "withdrawal": lambda queue: queue.set(1, "approval_status", "unreviewed"),
    "status": lambda queue: queue.set(1, "approval_status", "approved"),
    "mode": lambda queue: queue.set(1, "approval_mode", "immediate"),
    "batch": lambda queue: queue.update_items(items=[{"id": 1, "approval_status": "approved"}]),
    "whole item": lambda queue: queue.update_items(
        items=[queue.get_item(1) | {"approval_status": "approved"}]
    ),
    "another reason": lambda queue: queue.set_approval(1, approval_status="denied", approval_note="Too slow"),
    "person": lambda queue: as_person(queue.repo, "set_approval", approval_status="approved"),
}


@pytest.mark.parametrize("route", CORRECTIONS)
def test_a_corrected_denial_loses_its_reason(repo, route):
    queue = start(repo, DENIED)
    CORRECTIONS[route](queue)
    item = queue.get_item(1)
    assert "Too risky" not in str(item)
    assert item["status"] == ("pending" if route == "person" else "skipped")


def test_a_repeated_verdict_keeps_a_persons_note(repo):
    queue = start(repo, {})
    as_person(repo, "set_approval", approval_status="approved", approval_note="Keep it small")
    assert as_person(repo, "set_approval", approval_status="approved")["approval_note"] == "Keep it small"
    assert queue.set_approval(1, approval_status="approved")["approval_note"] == "Keep it small"
    assert (
        as_person(repo, "set_approval", approval_status="approved", approval_note="")["approval_note"] is None
    )


@pytest.mark.parametrize(
    ("old", "new"), [("", "a"), ("a a", "a"), ("a b c", "c b a"), ("x " * 3000, "y " * 3000)], ids=range(4)
)
def test_a_word_diff_holds_both_texts(old, new):
    pieces = word_diff(old, new)
    sides = [
        "".join(piece.text for piece in pieces if piece.change != other) for other in ("added", "removed")
    ]
    assert sides == [old, new]
