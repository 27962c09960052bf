"""Syncs that overlap, fail half way, or meet a clone that was copied or has lost a worktree."""

import shutil

import pytest
from support import REF, SESSION, until
from sync_support import Clone, converge
from wire import Server

from gitobo import Busy, Refused
from gitobo.git.transport import Unreachable
from gitobo.sync.remote import Remote


def retitle(clone, title, item=1):
    clone.queue("update_field", item_id=item, field="title", value=title)


def title(clone, item=1):
    return clone.queue("get_item", item_id=item)["title"]


@pytest.mark.slow
@pytest.mark.parametrize("rival", ["Unrelated", "Rival"])
def test_an_edit_survives_when_two_clones_have_each_merged_the_other(pair, rival):
    one, other = pair
    retitle(one, "Draft")
    retitle(other, rival, 1 if rival == "Rival" else 2)
    one.sync()
    one.git("remote", "add", "peer", other.path)
    one.sync(remote="peer", fetch_only=True)
    other.sync()
    assert len(one.git("fetch", "-q", "origin", REF) + one.git("merge-base", "--all", REF, "FETCH_HEAD")) > 80
    retitle(one, "Final")
    converge(one, other)
    assert title(one) == "Final"
    assert len(one.records("conflicts")) == (rival == "Rival")


@pytest.mark.slow
def test_a_settlement_survives_where_both_clones_recorded_the_conflict(pair):
    one, other = pair
    for clone in pair:
        clone.queue(
            "mark_complete" if clone is one else "mark_blocked", item_id=1, resolution="R", blocker="B"
        )
    one.sync()
    one.git("remote", "add", "peer", other.path)
    one.sync(remote="peer", fetch_only=True)
    other.sync()
    assert one.oboe("conflicts", one.conflicts()["conflicts"][0]["id"], "--keep", "current").code == 0
    converge(one, other)
    assert other.conflicts()["conflicts"] == []


@pytest.mark.slow
@pytest.mark.parametrize("items", [(1, 2), (1, 1)], ids=["apart", "in conflict"])
def test_two_remotes_used_in_opposite_order_come_to_rest(pair, hub, items):
    backup = hub.path.with_name("backup.git")
    shutil.copytree(hub.path, backup)
    for clone, item in zip(pair, items, strict=True):
        clone.git("remote", "add", "backup", backup)
        retitle(clone, clone.agent, item)
    tips = []
    for _ in range(4):
        for remotes in (("origin", "backup"), ("backup", "origin")):
            for clone, remote in zip(pair, remotes, strict=True):
                clone.sync(remote=remote)
        tips.append([clone.tip for clone in pair])
    assert tips[-1] == tips[-2]
    assert pair[0].records("items") == pair[1].records("items")
    assert pair[0].oboe("verify", "--json").json["findings"] == []
    pair[0].note("Later")
    converge(*pair)


@pytest.mark.slow
def test_two_clones_that_merge_one_scan_have_each_finding_once_with_what_either_did(pair):
    one, other = pair
    place = {"artifactLocation": {"uri": "a.py"}, "region": {"startLine": 3}}
    result = {
        "ruleId": "R",
        "message": {"text": "Twice on a line"},
        "locations": [{"physicalLocation": place}],
    }
    scan = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "s"}}, "results": [result, result]}]}
    one.queue("merge_items", items=[{"id": 9}])
    for clone in pair:
        first = clone.queue("merge_items", items=scan)["item_ids"][0]
    other.queue("set_approval", item_id=first, approval_status="denied")
    converge(one, other)
    findings = [each for each in one.records("items") if "finding" in each]
    assert sorted("approval" in each for each in findings) == [False, True]
    assert one.conflicts()["conflicts"] == []


@pytest.mark.slow
def test_a_clone_that_always_loses_the_push_keeps_what_it_fetched(pair, monkeypatch):
    one, other = pair
    retitle(other, "Theirs", 2)
    other.sync()
    retitle(one, "Ours")
    monkeypatch.setattr(Remote, "push", lambda *_: False)
    monkeypatch.setattr("gitobo.sync.exchange._TRIES", 2)
    with pytest.raises(Busy):
        one.sync()
    assert (title(one), title(one, 2)) == ("Ours", "Theirs")


@pytest.mark.slow
def test_a_dry_run_leaves_no_object(pair):
    one, other = pair
    for clone in pair:
        retitle(clone, clone.agent)
        clone.queue("merge_items", items=[{}] * 70)
    other.sync()
    before = sorted((one.path / ".git/objects").rglob("*"))
    reply = one.sync(dry_run=True)
    assert (reply["received"]["actions"], reply["sent"]["actions"], len(reply["conflicts"])) == (2, 2, 1)
    assert sorted((one.path / ".git/objects").rglob("*")) == before


@pytest.mark.slow
def test_background_sync_outlives_a_worktree_and_keeps_to_its_branch(hub):
    clone = hub.clone("one")
    side = clone.worktree("side")
    (side.path / ".oboe.toml").write_text('[sync]\nbranch = "state"\n')
    clone.git("config", "oboe.remote", "origin")
    clone.git("config", "oboe.autoSync", "true")

    def is_published():
        return hub.git("for-each-ref", "--format=%(objectname)", "refs/heads/state") == clone.tip

    with Server(side.path) as server:
        assert server.call("oboe_create", title="Review").json
        until(is_published)
        clone.git("worktree", "remove", "--force", side.path)
        clone.call("oboe_create", title="Later")
        until(is_published)
    assert hub.tip is None


@pytest.fixture
def claimant(pair):
    pair[0].git("config", "oboe.autoSync", "true")
    return pair[0]


@pytest.mark.slow
def test_a_claim_that_the_remote_took_is_not_refused_for_a_lock_here(claimant, pair):
    lock = claimant.path / ".git" / f"{REF}.lock"
    lock.touch()
    done = claimant.oboe("--lock-fail-fast", "in-progress", 1)
    assert done.code == 0 and "The remote has accepted this claim" in done.err
    lock.unlink()
    converge(*pair)
    assert [clone.queue("get_item", item_id=1)["status"] for clone in pair] == ["in_progress"] * 2


@pytest.mark.slow
def test_a_claim_whose_push_arrived_although_git_failed_is_made_once(claimant, pair, monkeypatch):
    push = Remote.push

    def cut_off(*given):
        push(*given)
        raise Unreachable("The connection was reset.")

    with monkeypatch.context() as patch:
        patch.setattr(Remote, "push", cut_off)
        assert "provisional" not in claimant.queue("mark_in_progress", item_id=1)
    converge(*pair)
    assert claimant.conflicts()["conflicts"] == []
    assert claimant.queue("get_item", item_id=1)["status"] == "in_progress"


def test_a_copy_of_a_clone_is_another_holder_and_a_moved_clone_is_the_same(pair):
    one = pair[0]
    one.queue("mark_in_progress", item_id=1)
    Clone.close_all()
    copy = Clone(shutil.copytree(one.path, one.path.with_name("copy")))
    with pytest.raises(Refused, match="in another clone"):
        copy.queue("mark_in_progress", item_id=1)
    moved = Clone(one.path.rename(one.path.with_name("moved")))
    (moved.path / ".git/oboe/clone-id").chmod(0o600)
    assert moved.call("oboe_next", session_file=SESSION)["id"] == 1


def test_a_clone_keeps_the_id_that_an_earlier_version_gave_it(repo):
    (repo.path / ".git/oboe").mkdir()
    (repo.path / ".git/oboe/clone-id").write_text("0123456789ab\nffffffffffff\n")
    for _ in range(2):
        repo.call("oboe_create", title="Review")
        assert repo.call("oboe_history")["events"][0]["place"] == "0123456789ab"
