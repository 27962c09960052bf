"""Sessions: names, status, children, trim and maintenance."""

from datetime import datetime, timedelta

from session_support import CHILD, GRANDCHILD, Queue, holds, refusal, start
from support import SESSION


def names(repo, **arguments):
    return [each["file"] for each in repo.call("oboe_list_sessions", **arguments)["sessions"]]


def test_unnamed_sessions_get_free_names_and_start_active(repo):
    replies = [repo.call("oboe_create", title="", description="") for _ in range(3)]
    assert names(repo) == [reply["session_file"] for reply in replies]
    assert len(set(names(repo))) == 3
    holds(replies[0], title=replies[0]["session_file"][:-5], status="active", items_created=0)


def test_a_name_must_be_well_formed_and_free(repo):
    repo.call("obo_create", title="Older spellings", session_filename=SESSION)
    assert "already" in refusal(repo, Queue(repo).create, title="Again")
    assert "not a session name" in refusal(repo, Queue(repo, "mine.json").create, title="Mine")
    assert CHILD in refusal(repo, Queue(repo, CHILD).get_session)


def test_a_session_is_found_by_path_or_from_any_folder(repo):
    path = Queue(repo).create(title="Found")["path"]
    (repo.path / "src").mkdir()
    assert Queue(repo, path).get_session()["title"] == "Found"
    for folder in ("src", ".github/oboe_sessions"):
        assert Queue(repo).get_session(base_dir=str(repo.path / folder))["title"] == "Found"
    assert "no folder" in refusal(repo, Queue(repo).get_session, base_dir=str(repo.path / "gone"))
    assert repo.git("status", "--porcelain") == ""


def test_status_follows_the_items(repo):
    queue = start(repo, {})
    assert "1 open item" in refusal(repo, queue.complete_session)
    queue.mark_skip(1)
    assert queue.get_session()["completed_at"]
    for _ in range(2):
        holds(queue.complete_session(), session_status="completed", completed=0, skipped=1, total=1)
    queue.merge_items(items=[{}])
    holds(queue.get_session(), status="active", completed_at=None, child_session_files=[])


def test_counts(repo):
    queue = start(
        repo, {"status": "completed"}, {"status": "skipped"}, {"category": "A", "approval_status": "denied"}
    )
    status = queue.session_status()
    holds(status, total=3, pending=1, completed=1, skipped=1, open=1, done=2, pct_done=66)
    assert status["approval"] == {"unreviewed": 2, "approved": 0, "denied": 1}
    assert status["categories"] == {
        "A": {"total": 1, "completed": 0},
        "General": {"total": 2, "completed": 1},
    }
    holds(repo.call("oboe_list_sessions")["sessions"][0], file=SESSION, actionable=1, open=1, blocked=0)


def test_cancelling_leaves_the_items_and_is_final(repo):
    queue = start(repo, {})
    holds(queue.cancel_session(), session_status="cancelled", open_items_remaining=1, cancel_reason="")
    holds(queue.get_session(), cancel_reason=None)
    queue.mark_skip(1)
    assert "cancelled" in refusal(repo, queue.complete_session)


def test_filters(repo):
    start(repo, {}).child(items=[{"status": "skipped"}])
    start(repo, name=GRANDCHILD)
    expected = {"paused": [SESSION], "completed": [CHILD], "active": [GRANDCHILD], "incomplete": [SESSION]}
    assert {word: names(repo, status_filter=word) for word in expected} == expected
    assert "status_filter" in refusal(repo, names, repo, status_filter="open")


def test_a_child_pauses_its_parent_until_it_is_handed_back(repo):
    parent = start(repo, {})
    child = parent.child(parent_item_id=1)
    holds(parent.get_item(1)["blocker"], type="child_session", session_file=CHILD, title="Detour")
    holds(parent.next(), id="(absent)", status="paused", active_child_session=CHILD)
    assert CHILD in refusal(repo, parent.child, GRANDCHILD)
    assert "open item" in refusal(repo, child.hand_back)
    child.mark_skip(1)
    assert (parent.state(), child.state()) == ("paused", "completed")
    reply = child.hand_back(resolution="Fixed")
    holds(reply, action="child_completed", parent_status="active", active_child_session=None)
    holds(parent.get_item(1), status="pending", blocker=None, child_session_resolution="Fixed")
    holds(child.get_session(), parent_session_file=SESSION, parent_item_id="1")
    holds(parent.get_session(), child_session_files=[CHILD])


def test_cancelling_a_child_either_way_resumes_the_parent(repo):
    parent = start(repo, {})
    child = parent.child(parent_item_id=1)
    holds(child.hand_back(disposition="cancelled", resolution="No use"), action="child_cancelled")
    holds(child.get_session(), status="cancelled", cancel_reason="No use")
    parent.child(GRANDCHILD, parent_item_id=1).cancel_session()
    holds(parent.next(), id=1, child_session_resolution=f"Child session {GRANDCHILD} was cancelled.")


def test_a_parent_item_that_has_moved_on_is_left_alone(repo):
    parent = start(repo, {})
    child = parent.child(items=[], parent_item_id=1)
    parent.mark_blocked(1, blocker="Something else")
    child.hand_back(resolution="Fixed")
    holds(parent.get_item(1), status="blocked", child_session_resolution="(absent)")


def test_children_return_from_the_inside_out(repo):
    parent = start(repo, {})
    assert "not a child" in refusal(repo, parent.hand_back, disposition="cancelled")
    child = parent.child()
    grandchild = child.child(GRANDCHILD, items=[])
    child.mark_skip(1)
    for disposition in ("completed", "cancelled"):
        assert GRANDCHILD in refusal(repo, child.hand_back, disposition=disposition)
    assert "disposition" in refusal(repo, grandchild.hand_back, disposition="done")
    assert [each.hand_back()["parent_status"] for each in (grandchild, child)] == ["completed", "active"]
    assert "is completed" in refusal(repo, child.child, None)


def test_trim_hides_a_session_and_deletes_no_record(repo):
    done = start(repo, {"status": "skipped"})
    start(repo, name=CHILD)
    holds(
        repo.call("oboe_trim_sessions", dry_run=True), action="dry_run", deleted=[SESSION], retained=[CHILD]
    )
    assert names(repo) == [SESSION, CHILD]
    holds(repo.call("oboe_trim_sessions", before="now"), action="trimmed", total_deleted=1, rejected=[])
    assert names(repo) == [CHILD]
    assert "trimmed" in refusal(repo, done.get_item, 1)
    assert (len(repo.records("sessions")), len(repo.records("items"))) == (2, 1)
    assert start(repo, {"title": "The name is free again"}).ids() == [1]


def test_before_is_strictly_earlier(repo):
    created = datetime.fromisoformat(start(repo).get_session()["created"])

    def trimmed(before):
        return repo.call("oboe_trim_sessions", before=before, status_filter="any", dry_run=True)[
            "total_deleted"
        ]

    moments = (created.date(), created, created + timedelta(microseconds=1))
    assert [trimmed(each.isoformat()) for each in moments] == [0, 0, 1]
    assert "must be a date" in refusal(repo, trimmed, "yesteryear")


def test_trim_keeps_a_child_that_a_parent_waits_for(repo):
    start(repo, {}).child().child(GRANDCHILD, items=[{"status": "skipped"}])
    assert repo.call("oboe_trim_sessions")["deleted"] == []
    assert repo.call("oboe_trim_sessions", status_filter="any")["deleted"] == [SESSION, CHILD, GRANDCHILD]


def test_reindex_with_nothing_to_repair(repo):
    start(repo, {})
    lists = {"added": [], "removed": [], "updated": [], "unreadable": []}
    holds(repo.call("oboe_reindex"), before=1, after=1, changed=False, written=False, **lists)


def test_the_lock_policy_comes_from_the_environment_until_it_is_set(repo, monkeypatch):
    monkeypatch.setenv("OBOE_LOCK_POLICY", "fail-fast")
    monkeypatch.setenv("OBOE_LOCK_TIMEOUT", "5")
    holds(repo.call("oboe_get_lock_policy"), blocking=False, timeout_seconds=5, concurrent_readers=True)
    holds(repo.call("oboe_set_lock_policy", timeout_seconds=-1), action="lock_policy_set")
    holds(repo.call("oboe_get_lock_policy"), blocking=True, timeout_seconds=None)
