"""Items: their fields, ids, order and edits."""

import pytest
from session_support import holds, refusal, start


def test_an_empty_item_gets_every_default(repo):
    item = start(repo, {}).get_item(1)
    assert item.pop("item_key") == repo.records("items")[0]["key"]
    nulls = "resolution skip_reason blocker blocked_at approval_mode approved_at approval_note"
    assert item == dict.fromkeys(nulls.split()) | {
        "id": 1,
        "title": "Item 1",
        "category": "General",
        "description": "",
        "status": "pending",
        "urgency": 3,
        "importance": 3,
        "effort": 3,
        "dependencies": 1,
        "priority_score": 10,
        "approval_status": "unreviewed",
    }


def test_extra_keys_are_kept_and_reply_only_keys_are_not(repo):
    extra = {"detail": {"lines": [1, 2.5, None]}, "key": "mine", "session": True}
    queue = start(repo, {"urgency": 4.0, "priority_score": 99, "held_by": "x", **extra})
    holds(queue.get_item("1"), urgency=4, priority_score=11, held_by="(absent)", **extra)
    assert repo.records("items")[0]["extra"] == extra


def test_a_bad_item_refuses_its_batch_and_is_named_with_its_field(repo):
    queue = start(repo, {})
    bad = {
        "urgency": ["4", None, True, 2.5, 6, -1],
        "dependencies": [[1]],
        "status": ["done", None],
        "category": [["a"]],
        "title": [7],
        "deferred_until": ["soon"],
        "approval_status": ["yes"],
        "depends_on": ["1", [None]],
    }
    for field, values in bad.items():
        for value in values:
            message = refusal(repo, queue.merge_items, items=[{}, {"id": "x", field: value}])
            assert message.startswith(f'Item "x": {field} must be')
    for value in (None, True, 1.5, " ", [], "x" * 201):
        assert "Entry 2 of items: id" in refusal(repo, queue.merge_items, items=[{}, {"id": value}])
    assert "not an object" in refusal(repo, queue.merge_items, items=["text"])
    assert '"Title"' in refusal(repo, queue.merge_items, items=[{"Title": "Lost"}])


def test_ids_step_over_given_ones_and_go_on_from_the_highest(repo):
    queue = start(repo, {}, {"id": "1"}, {}, {"id": "step"}, {"id": "9"})
    assert queue.ids() == ["1", 2, 3, "9", "step"]
    reply = queue.merge_items(items=[{}, {"id": 10}, {"id": 50}, {}])
    holds(reply, action="merged", item_ids=[11, 10, 50, 12], merged_count=4, total_items=9)
    assert "already has" in refusal(repo, queue.merge_items, items=[{"id": 9}])
    assert "Two items" in refusal(repo, queue.merge_items, items=[{"id": 7}, {"id": "7"}])


def test_order_is_score_then_number_then_text(repo):
    ids = ["step-2", "10", "step-10", 9, -1]
    queue = start(repo, *({"id": each} for each in ids), {"id": "z", "effort": 0})
    assert queue.ids() == ["z", -1, 9, "10", "step-10", "step-2"]


def test_lists_filter_and_page(repo):
    queue = start(repo, {}, {"status": "skipped"}, {}, {})
    assert queue.ids(status_filter="pending", offset=1) == [3, 4]
    holds(queue.list_items(limit=2), total=4, next_offset=2)
    holds(queue.list_items(limit=2, offset=2), total=4, next_offset=None)
    assert queue.ids(limit=0) == [1, 2, 3, 4]
    assert "description" not in queue.list_items(brief=True)["items"][0]
    assert "status_filter" in refusal(repo, queue.list_items, status_filter="open")


def test_marks_reply_with_their_counts_and_echo_the_id(repo):
    queue = start(repo, {}, {}, {}, {})
    holds(queue.mark_in_progress("1"), item_id="1", total_in_progress=1, session_status="active")
    progress = {"completed": 1, "total": 4, "remaining": 3}
    holds(queue.mark_complete(1, resolution="Done"), item_id=1, resolution="Done", progress=progress)
    holds(queue.mark_skip(2, reason="No"), status="ok", action="skipped", reason="No", total_skipped=1)
    holds(queue.mark_blocked(3, blocker="CI"), action="blocked", blocker={"summary": "CI"}, total_blocked=1)
    holds(queue.mark_deferred(4, deferred_until="2027-03-01"), reason=None, deferred_until="2027-03-01")
    assert "must be a date" in refusal(repo, queue.mark_deferred, 4, deferred_until="next week")
    assert "no item 5" in refusal(repo, queue.mark_skip, 5)


def test_deferring_again_keeps_what_it_does_not_replace(repo):
    queue = start(repo, {})
    queue.mark_deferred(1, reason="After the release")
    queue.mark_deferred(1, deferred_until="2027-03-01")
    holds(queue.get_item(1), defer_reason="After the release", deferred_until="2027-03-01")


def test_leaving_a_status_clears_what_went_with_it(repo):
    queue = start(repo, {})
    queue.mark_blocked(1, blocker="CI")
    assert queue.get_item(1)["blocked_at"]
    queue.mark_complete(1, resolution="Done")
    holds(queue.get_item(1), blocker=None, blocked_at=None, resolution="Done")
    queue.set(1, "status", "pending")
    holds(queue.get_item(1), status="pending", resolution=None)


@pytest.mark.parametrize(
    ("field", "value", "stored"),
    [
        ("urgency", "4", 4),
        ("urgency", 4, 4),
        ("title", 404, "404"),
        ("resolution", "null", None),
        ("blocker", "CI", {"summary": "CI"}),
        ("line", "12", 12),
        ("version", "1.10", "1.10"),
    ],
)
def test_update_reads_a_value_as_its_field_needs(repo, field, value, stored):
    queue = start(repo, {"line": 3, "version": "1.9", "resolution": "Old"})
    holds(queue.set(1, field, value), status="ok", field=field, new_value=stored)
    assert queue.get_item(1)[field] == stored


def test_update_refuses_what_it_cannot_change(repo):
    queue = start(repo, {})
    for field in ("id", "priority_score", "approval_channel", "approval_digest", "titel"):
        assert field in refusal(repo, queue.set, 1, field, "5")
    assert queue.set(1, "effort", "0")["priority_score"] == 13


def test_many_updates_are_one_commit_or_none(repo):
    queue = start(repo, {}, {})
    before = repo.tip
    good = {"id": 1, "status": "skipped", "skip_reason": "No"}
    assert "Item 2: effort" in refusal(repo, queue.update_items, items=[good, {"id": 2, "effort": 9}])
    assert "Entry 2" in refusal(repo, queue.update_items, items=[good, {"title": "Whose?"}])
    holds(queue.update_items(items=[good, {"id": "2", "title": "New"}]), updated_count=2)
    assert repo.git("rev-parse", f"{repo.tip}^") == before
    assert [(i["skip_reason"], i["title"]) for i in queue.list_items()["items"]] == [
        ("No", "Item 1"),
        (None, "New"),
    ]


def test_an_item_sent_back_whole_changes_only_what_was_edited(repo):
    queue = start(repo, {"approval_status": "approved", "file": "a.py"})
    queue.mark_in_progress(1, agent_name="coder")
    edited = queue.get_item(1) | {"title": "More", "urgency": 5, "approval_channel": "signed"}
    holds(queue.update_items(items=[edited], agent_name="editor"), stale_approvals=[1])
    holds(queue.get_item(1), title="More", priority_score=12, approval_channel="agent", approval_stale=True)
    assert "priority_score" in refusal(repo, queue.update_items, items=[{"id": 1, "priority_score": 20}])


def test_reads_and_changes_to_nothing_make_no_commit(repo):
    queue = start(repo, {"title": "Same"})
    before = repo.tip
    queue.set(1, "title", "Same")
    queue.merge_items(items=[])
    queue.set_approval(1, approval_status="unreviewed")
    queue.next()
    assert repo.tip == before


@pytest.mark.parametrize(("status", "doing"), [("in_progress", "started"), ("completed", "completed")])
def test_work_on_a_denied_item_is_warned_of(repo, status, doing):
    queue = start(repo, {"approval_status": "denied", "approval_note": "Too risky."})
    warning = f"Item 1 is {doing}, although it was denied by Tester: Too risky."
    assert queue.set(1, "status", status)["oboe"] == {"warnings": [warning]}
    assert "oboe" not in queue.set(1, "urgency", "5")


def test_a_callers_value_that_a_reply_key_displaces_is_shown_under_oboe(repo):
    queue = start(repo, {"progress": "halfway", "oboe": {"extra": {"waiting_on": "the lawyers"}}})
    assert queue.get_item(1)["progress"] == "halfway"
    assert queue.next()["oboe"] == {"extra": {"progress": "halfway", "waiting_on": "the lawyers"}}
    queue.set(1, "oboe.extra.waiting_on", "nobody")
    assert repo.records("items")[0]["extra"] == {"progress": "halfway", "waiting_on": "nobody"}


def test_a_key_that_only_gitobo_sets_is_left_out_with_a_warning(repo):
    reply = repo.call("oboe_create", title="Review", items=[{"waiting_on": "the lawyers"}])
    assert "gitobo sets waiting_on itself" in reply["oboe"]["warnings"][0]


def test_a_callers_own_key_named_oboe_keeps_its_value(repo):
    queue = start(repo, {"oboe": {"instrument": "woodwind"}, "approval_status": "denied"})
    assert queue.get_item(1)["oboe"] == {"instrument": "woodwind"}
    assert repo.records("items")[0]["extra"] == {"oboe": {"instrument": "woodwind"}}
    reply = queue.set(1, "status", "in_progress")
    assert "denied" in reply["oboe"]["warnings"][0]
    assert queue.get_item(1)["oboe"] == {"instrument": "woodwind"}
