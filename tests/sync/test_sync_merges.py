"""Two clones each do something valid, and sync."""

import pytest
from support import SESSION
from sync_support import converge

from gitobo import Ambiguous, Refused

CHILDREN = ["session_20270102_090000.json", "session_20270103_090000.json"]


def submitted(worker, **fields):
    ticket = worker.ticket(**fields)
    worker.board("claim_ticket", ticket_id=ticket)
    worker.board("submit_ticket", ticket_id=ticket, summary="Done", stay_active=True)
    return ticket


def review(clone, ticket, verdict):
    clone.board(
        "review_ticket", ticket_id=ticket, verdict=verdict, review_notes="Seen", allow_self_review=True
    )


@pytest.mark.slow
def test_a_clone_that_is_out_of_date_does_not_reopen_a_ticket(pair):
    one, other = pair
    first, second = submitted(one), one.ticket()
    converge(one, other)
    review(one, first, "approve")
    one.sync()
    other.board("update_ticket", ticket_id=second, title="Edited")
    converge(other, one)
    assert (other.get(first)["status"], one.get(second)["title"]) == ("closed", "Edited")
    assert one.conflicts() == {"conflicts": [], "tangles": []}


@pytest.mark.slow
def test_both_add_the_same_item_id(pair):
    for clone in pair:
        clone.queue("merge_items", items=[{"title": clone.agent}])
    converge(*pair)
    one = pair[0]
    handles = {item["title"]: item["id"] for item in one.queue("list_items")["items"]}
    with pytest.raises(Ambiguous, match="2 items"):
        one.queue("get_item", item_id=4)
    assert [one.queue("get_item", item_id=handles[name])["title"] for name in ("alpha", "beta")] == [
        "alpha",
        "beta",
    ]
    assert one.queue("merge_items", items=[{}])["item_ids"] == [5]


@pytest.mark.slow
def test_both_open_a_child_and_the_parent_waits_for_both(pair):
    for clone, name in zip(pair, CHILDREN, strict=True):
        clone.call(
            "oboe_create_child_session",
            parent_session_file=SESSION,
            session_file=name,
            title="Detour",
            parent_item_id=1,
        )
    converge(*pair)
    one = pair[0]
    [tangle] = one.conflicts()["tangles"]
    assert all(name in tangle["message"] for name in CHILDREN)
    statuses = [
        one.call("oboe_complete_child_session", child_session_file=name)["parent_status"] for name in CHILDREN
    ]
    assert statuses == ["paused", "active"]
    assert one.queue("get_item", item_id=1)["status"] == "pending"


@pytest.mark.slow
def test_a_cycle_that_neither_made_alone_is_named_and_stops_nobody(pair):
    one, other = pair
    first, second = one.ticket(), one.ticket()
    converge(one, other)
    one.queue("update_field", item_id=1, field="depends_on", value="2")
    other.queue("update_field", item_id=2, field="depends_on", value="1")
    one.board("update_ticket", ticket_id=first, depends_on=[second])
    other.board("update_ticket", ticket_id=second, depends_on=[first])
    converge(one, other)
    items, tickets = (each["message"] for each in one.conflicts()["tangles"])
    assert "1 -> 2" in items and f"{first} -> {second}" in tickets
    assert one.queue("next")["id"] == 1
    assert one.board("claim_ticket")["id"] == first


@pytest.mark.slow
@pytest.mark.parametrize("editor_first", [True, False])
def test_both_import_the_same_files_and_one_edits_them(pair, hub, tmp_path, editor_first):
    assert pair[0].oboe("export", tmp_path / "files").code == 0
    hub.git("update-ref", "-d", "refs/oboe/state")
    editor, other = hub.clone("editor"), hub.clone("reader")
    for clone in (editor, other):
        assert clone.oboe("import", tmp_path / "files").code == 0
    editor.queue("update_field", item_id=1, field="title", value="Edited")
    other.queue("mark_skip", item_id=1)
    converge(*((editor, other) if editor_first else (other, editor)))
    item = other.queue("get_item", item_id=1)
    assert (item["title"], item["status"], other.queue("list_items")["total"]) == ("Edited", "skipped", 3)
    assert other.conflicts()["conflicts"] == []


@pytest.mark.slow
def test_each_merges_the_other(pair):
    one, other = pair
    for clone, peer in ((one, other), (other, one)):
        clone.queue("update_field", item_id=1, field="title", value=clone.agent)
        clone.git("update-ref", "refs/heads/before", clone.tip)
        clone.git("remote", "add", "peer", peer.path)
    for clone in pair:
        clone.sync(remote="peer", branch="before", fetch_only=True)
    assert len(one.git("rev-list", "--parents", "-1", one.tip).split()) == 3
    one.queue("mark_skip", item_id=2)
    other.queue("mark_skip", item_id=3)
    converge(one, other)
    [conflict] = one.conflicts()["conflicts"]
    assert {(side["by"], side["value"]["title"]) for side in conflict["sides"]} == {
        ("Tester", "alpha"),
        ("Tester", "beta"),
    }
    assert one.queue("session_status")["skipped"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("trimmer_first", [True, False])
def test_a_trimmed_session_comes_back_only_if_the_other_side_changed_it(pair, trimmer_first):
    one, other = pair
    one.call("oboe_create", title="Untouched", session_file=CHILDREN[0])
    converge(one, other)
    one.call("oboe_trim_sessions", status_filter="any")
    other.queue("mark_skip", item_id=1)
    converge(*((one, other) if trimmer_first else (other, one)))
    assert [each["file"] for each in one.call("oboe_list_sessions")["sessions"]] == [SESSION]


@pytest.mark.slow
def test_a_rejection_beats_an_approval_and_only_a_person_overrules_it(pair):
    one, other = pair
    ticket = submitted(one)
    converge(one, other)
    review(one, ticket, "approve")
    review(other, ticket, "reject")
    converge(one, other)
    assert one.get(ticket)["status"] == "open"
    [conflict] = one.conflicts()["conflicts"]
    lost = next(side["number"] for side in conflict["sides"] if not side["current"])
    refused = one.oboe("conflicts", conflict["id"], "--keep", lost)
    assert refused.code == 1 and "Only a person" in refused.err


@pytest.mark.slow
def test_the_loser_of_a_claim_is_told_by_a_wait_and_by_onboarding(pair):
    one, other = pair
    ticket = one.ticket()
    converge(one, other)
    other.board("wait_for_event", timeout_s=1)
    for clone in pair:
        clone.board("claim_ticket", ticket_id=ticket)
    converge(one, other)
    told = f"In a sync, your status of {ticket} (A ticket) lost to alpha's. It is now claimed, held by alpha."
    assert [
        each["text"] for each in other.board("wait_for_event")["events"] if each["kind"] == "conflict"
    ] == [told]
    assert told in other.board("onboard")["message"]
    assert "lost to" not in one.board("onboard")["message"]
    with pytest.raises(Refused, match="may not submit"):
        other.board("submit_ticket", ticket_id=ticket, summary="Mine")


@pytest.mark.slow
def test_a_conflict_shows_both_values_until_someone_keeps_one(pair):
    one, other = pair
    for clone in pair:
        clone.queue(
            "update_field", item_id=1, field="note", value=f"from {clone.agent}", agent_name=clone.agent
        )
    one.sync()
    assert "Both values are kept of 1 conflict" in other.oboe("sync").out
    assert "1 conflict is open" in other.oboe("status").err
    [conflict] = other.conflicts()["conflicts"]
    lines = other.oboe("conflicts").out.splitlines()
    assert lines[0] == f"{conflict['id']} extra.note of item 1 (Item 1)"
    assert lines[1].startswith("  1  by alpha, ") and lines[1].endswith("(current)")
    assert lines[2::2][:2] == ["     extra.note: from alpha", "     extra.note: from beta"]
    assert other.oboe("conflicts", conflict["id"][:5], "--keep", "2").code == 0
    converge(other, one)
    assert one.queue("get_item", item_id=1)["note"] == "from beta"
    assert one.oboe("conflicts").out == "No conflicts.\n"


@pytest.mark.slow
def test_keeping_an_overruled_approval_makes_it_the_settlers_own(pair):
    one, other = pair
    one.queue("set_approval", item_id=1, approval_status="approved", agent_name="alpha")
    other.queue("set_approval", item_id=1, approval_status="denied")
    converge(one, other)
    [conflict] = one.conflicts()["conflicts"]
    lost = next(side["number"] for side in conflict["sides"] if not side["current"])
    assert one.oboe("conflicts", conflict["id"], "--keep", lost, "--agent", "gamma").code == 0
    item = one.queue("get_item", item_id=1)
    assert (item["approval_status"], item["approval_by"]) == ("approved", "gamma")


@pytest.mark.slow
def test_dependencies_finished_in_two_clones_wake_the_assignee_once(pair):
    one, other = pair
    needs = [one.ticket(), one.ticket()]
    last = one.ticket(depends_on=needs, assigned_to="gamma")
    converge(one, other)
    one.call("memory_agent_join", agent_name="gamma", agent_role="worker")
    for clone, need in zip(pair, needs, strict=True):
        clone.board("cancel_ticket", ticket_id=need)
    converge(one, other)
    events = one.board("wait_for_event", agent_name="gamma")["events"]
    assert [each["ticket_id"] for each in events if each.get("change") == "ready"] == [last]


@pytest.mark.slow
def test_a_first_sync_is_one_event(pair, hub):
    for _ in range(3):
        pair[0].ticket()
    pair[0].sync()
    late = hub.clone("late").join("gamma")
    late.sync()
    assert [each["kind"] for each in late.board("wait_for_event")["events"]] == ["arrived"]


@pytest.mark.slow
def test_unknown_things_survive_and_a_record_deleted_by_hand_comes_back(pair):
    one, other = pair
    path = one.git("ls-tree", "-r", "--name-only", one.tip, "items/").split()[0]
    one.commit_files({path: None, "later/notes.txt": "kept"})
    converge(one, other)
    assert one.queue("list_items")["total"] == 3
    assert other.git("show", "refs/oboe/state:later/notes.txt") == "kept"


@pytest.mark.slow
def test_a_damaged_record_on_the_remote_is_named_and_stops_nobody(pair):
    one, other = pair
    keys = [one.queue("get_item", item_id=n)["item_key"] for n in (1, 2)]
    edited, untouched = (f"items/{key[:2]}/{key}.json" for key in keys)
    one.commit_files({edited: "{not json", untouched: "[]"})
    one.sync()
    other.queue("mark_skip", item_id=1)
    reply = other.sync()
    assert (reply["unmerged"], reply["unreadable"]) == ([edited], [untouched])
    converge(other, one)
    assert one.queue("get_item", item_id=1)["status"] == "skipped"
