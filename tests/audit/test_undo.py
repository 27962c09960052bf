"""`git oboe undo` on sessions, items and approvals."""

import json

import pytest
from approval_support import new_key, new_session, ok, on_item, refused_undo, set_policy, stored
from support import REF, SESSION, Repository


def state(repo):
    return repo.git("ls-tree", "-r", REF, "sessions", "items")


def undo(repo, *arguments):
    return repo.oboe("undo", *arguments, "--json").json


@pytest.mark.slow
def test_each_undo_goes_one_action_further_back_and_restores_the_same_bytes(repo):
    new_session(repo, {"file": "a.py"}, {})
    past = []
    for line in [
        "in-progress 1",
        "update 1 file b.py",
        "complete 1 Done",
        "update 1 status pending",
        "block 1 Stuck",
        "defer 2 Later",
        "update 2 depends_on 1",
        "approve 2 denied --lifecycle-status skipped",
        "cancel-session",
        "trim-sessions --status cancelled",
    ]:
        before = state(repo)
        ok(repo.oboe(*line.split(), *([] if "trim" in line else ["-s", SESSION])))
        assert state(repo) != before, line
        past.append((repo.tip, before))
    for commit, before in reversed(past):
        assert undo(repo)["undone"]["commit"] == commit
        assert state(repo) == before
        assert json.loads(repo.git("show", f"{REF}:event.json"))["undoes"] == commit
    undo(repo)
    assert repo.call("oboe_list_sessions")["total"] == 0
    assert len(repo.records("items")) == 2
    assert "nothing to undo" in refused_undo(repo)
    ok(repo.oboe("verify"))


def test_later_work_on_the_same_fields_is_named_and_other_work_is_kept(repo):
    new_session(repo, {})
    on_item(repo, "mark_deferred", reason="Later")
    deferral = repo.tip
    on_item(repo, "update_field", field="title", value="undo: not an undo")
    on_item(repo, "mark_skip")
    error = refused_undo(repo, deferral[:8])
    assert f"{repo.tip[:8]} (item 1: skipped" in error
    assert "status of Item 1" in error
    ok(repo.oboe(*error.split("`")[1].split()[2:]))
    undo(repo, deferral.upper())
    assert (stored(repo)["status"], stored(repo)["title"]) == ("pending", "undo: not an undo")


def test_work_that_came_back_to_the_same_value_still_touched_it(repo):
    new_session(repo, {})
    commits = [on_item(repo, "update_field", field="urgency", value=n) and repo.tip for n in (5, 1, 5)]
    assert "urgency" in refused_undo(repo, commits[0])


def test_undoing_an_undo_brings_the_action_back(repo):
    new_session(repo, {})
    on_item(repo, "mark_skip")
    skip, skipped = repo.tip, state(repo)
    assert undo(repo, "--dry-run")["dry_run"] and repo.tip == skip
    undo(repo)
    assert "undone already" in refused_undo(repo, skip)
    undo(repo, repo.tip)
    assert state(repo) == skipped
    assert undo(repo)["undone"]["commit"] == skip


def test_what_was_created_is_closed_or_hidden_unless_someone_built_on_it(repo):
    new_session(repo, {})
    creation = repo.tip
    ok(repo.oboe("add", "Another"))
    assert f"what is in {SESSION}" in refused_undo(repo, creation)
    undo(repo)
    assert stored(repo, 2)["status"] == "skipped"
    repo.call("oboe_create_child_session", parent_session_file=SESSION, parent_item_id=1, title="C", items=[])
    undo(repo)
    assert (stored(repo)["status"], repo.oboe("status", "--json").json["status"]) == ("pending", "active")


def test_an_undo_makes_no_cycle_and_no_second_child(repo):
    new_session(repo, {"depends_on": [2]}, {})
    on_item(repo, "update_field", field="depends_on", value="")
    freed = repo.tip
    on_item(repo, "update_field", 2, field="depends_on", value="1")
    assert "cycle" in refused_undo(repo, freed)
    child = {"parent_session_file": SESSION, "title": "C", "items": []}
    repo.call("oboe_create_child_session", **child)
    ok(repo.oboe("complete-child"))
    returned = repo.tip
    repo.call("oboe_create_child_session", **child)
    assert "waiting for its child" in refused_undo(repo, returned)


@pytest.mark.parametrize("ending", [["approve", "1", "denied"], ["approve", "1", "unreviewed"], ["undo"]])
def test_a_signed_approval_that_was_taken_back_never_returns_as_signed(repo, ending):
    new_session(repo, {})
    new_key(repo)
    set_policy(repo, "signed")
    ok(repo.oboe("approve", "1", "--sign"))
    ok(repo.oboe(*ending))
    assert "until a person decides anew" in undo(repo, repo.tip, "--agent", "bot")["notes"][0]
    approval = stored(repo)["approval"]
    assert (approval["status"], approval["channel"], approval["by"]) == ("approved", "agent", "bot")
    assert "signature" not in approval
    assert repo.oboe("complete", "1", "Done").code == 1
    ok(repo.oboe("verify"))


def test_undoing_further_back_does_not_get_round_a_denial(repo):
    new_session(repo, {})
    new_key(repo)
    ok(repo.oboe("approve", "1", "--sign"))
    ok(repo.oboe("update", "1", "approval_note", "Seen"))
    undo(repo)
    assert stored(repo)["approval"]["channel"] == "signed"
    ok(repo.oboe("update", "1", "approval_note", "Seen"))
    ok(repo.oboe("approve", "1", "denied"))
    undo(repo)
    undo(repo)
    assert stored(repo)["approval"]["channel"] == "agent"


def test_an_undo_cannot_complete_what_the_policy_would_not(repo):
    new_session(repo, {"status": "completed"}, {})
    on_item(repo, "update_field", field="status", value="pending")
    set_policy(repo, "human")
    assert ".oboe.toml" in refused_undo(repo)


def test_a_merge_is_passed_over_and_work_from_its_other_side_counts(repo, tmp_path):
    repo.git("init", "-q", "--bare", tmp_path / "hub.git")
    other = Repository.create(tmp_path / "other")
    new_session(repo, {})
    for each in (repo, other):
        each.git("remote", "add", "origin", tmp_path / "hub.git")
        ok(each.oboe("sync", "--remote", "origin"))
    on_item(other, "mark_skip")
    ok(other.oboe("sync"))
    on_item(repo, "mark_deferred")
    deferral = repo.tip
    on_item(repo, "update_field", field="title", value="New")
    retitled = repo.tip
    ok(repo.oboe("sync"))
    assert "is a merge" in refused_undo(repo, repo.tip)
    assert undo(repo, "--dry-run", retitled)["changes"]
    assert "skipped" in refused_undo(repo, deferral)
    ok(repo.oboe("conflicts", repo.records("conflicts")[0]["key"], "--keep", "current"))
    undo(repo)
    assert "settled" not in repo.records("conflicts")[0]
    ok(repo.oboe("verify"))


@pytest.mark.parametrize(("commit", "cause"), [("HEAD", "not a commit id"), ("abcdef12", "no commit")])
def test_a_commit_that_is_not_in_the_state_is_refused(repo, commit, cause):
    assert "nothing to undo" in refused_undo(repo)
    new_session(repo, {})
    assert cause in refused_undo(repo, commit)


def test_linking_and_unlinking_are_each_reversed(repo):
    new_session(repo, {}, {})
    for verb, item, unlinked in [("link", 1, True), ("unlink", 2, False)]:
        ok(repo.oboe(verb, item))
        undo(repo)
        (link,) = [link for link in repo.records("links") if link["work"] == stored(repo, item)["key"]]
        assert link.get("unlinked", False) == unlinked
    ok(repo.oboe("verify"))


def test_an_import_is_one_action(repo, tmp_path):
    other = Repository.create(tmp_path / "other")
    new_session(other, {"approval_status": "approved"}, {"status": "completed"})
    ok(other.oboe("export", tmp_path / "files"))
    ok(repo.oboe("import", tmp_path / "files"))
    assert [change["outcome"] for change in undo(repo)["changes"]] == ["trimmed"]
    ok(repo.oboe("verify"))
