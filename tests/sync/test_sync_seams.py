"""Sync together with settling, undo and the ways in which a clone can be laid out."""

import pytest
from sync_support import Clone, converge

from gitobo.cli import terminal


def keep_loser(clone, *options):
    [conflict] = clone.conflicts()["conflicts"]
    lost = next(side["number"] for side in conflict["sides"] if not side["current"])
    return clone.oboe("conflicts", conflict["id"], "--keep", lost, *options)


@pytest.fixture
def contested(pair):
    """A ticket that the workers `won` and `lost` claimed in two clones."""
    one, other = pair
    ticket = one.ticket()
    converge(one, other)
    one.join("won", "worker").board("claim_ticket", ticket_id=ticket)
    other.join("lost", "worker").board("claim_ticket", ticket_id=ticket)
    converge(one, other)
    return ticket


def holder(clone):
    return clone.records("tickets")[0].get("hold", {}).get("agent")


@pytest.mark.slow
def test_an_approval_kept_at_a_terminal_is_not_a_persons(pair, monkeypatch):
    one, other = pair
    one.queue("set_approval", item_id=1, approval_status="approved")
    other.queue("set_approval", item_id=1, approval_status="denied")
    converge(one, other)
    monkeypatch.setattr(terminal, "is_attended", lambda: True)
    assert "only as an agent's word" in keep_loser(one).err
    [approval] = [item["approval"] for item in one.records("items") if "approval" in item]
    assert (approval["status"], approval["channel"]) == ("approved", "agent")
    assert one.oboe("verify").code == 0


@pytest.mark.slow
def test_the_loser_of_a_claim_cannot_take_the_ticket_but_the_winner_can_give_way(pair, contested):
    one, other = pair
    assert "lost, as worker, may not release" in keep_loser(other, "--agent", "lost").err
    assert "NOT ON BOARD" in keep_loser(other, "--agent", "stranger").err
    assert holder(other) == "won"
    assert keep_loser(one, "--agent", "won").code == 0
    assert holder(one) == "lost"
    assert one.oboe("verify").code == 0


@pytest.mark.slow
def test_an_old_conflict_does_not_reopen_a_ticket_that_has_ended(pair, contested):
    one, _ = pair
    assert one.oboe("ticket", "cancel", contested, "No need", "--agent", "alpha").code == 0
    assert "has changed since" in keep_loser(one, "--agent", "alpha").err
    assert one.get(contested)["status"] == "canceled"


@pytest.mark.slow
def test_only_those_who_may_edit_a_ticket_settle_its_text(pair):
    one, other = pair
    ticket = one.ticket()
    converge(one, other)
    for clone in pair:
        clone.board("update_ticket", ticket_id=ticket, description=clone.agent)
    converge(one, other)
    other.join("hand", "worker")
    assert "may not edit" in keep_loser(other, "--agent", "hand").err
    assert keep_loser(other, "--agent", "beta").code == 0


@pytest.mark.slow
def test_undo_means_this_clones_latest_action(pair):
    one, other = pair
    one.queue("mark_skip", item_id=1)
    converge(one, other)
    other.queue("mark_skip", item_id=2)
    converge(other, one)
    assert one.oboe("undo").code == 0
    assert [one.queue("get_item", item_id=n)["status"] for n in (1, 2)] == ["pending", "skipped"]


@pytest.mark.slow
def test_the_change_that_won_a_merge_can_be_undone(pair, contested):
    one, other = pair
    assert "has since changed" in other.oboe("undo", "--agent", "lost").err
    assert one.oboe("undo", "--agent", "won").code == 0
    assert one.get(contested)["status"] == "open"
    assert one.oboe("verify").code == 0


def test_a_worktree_without_the_team_file_uses_the_teams_branch(hub):
    one = hub.clone("one").join("alpha")
    (one.path / ".oboe.toml").write_text('[sync]\nbranch = "oboe-state"\n')
    assert Clone(one.worktree("older").path).sync()["ref"] == "refs/heads/oboe-state"
    assert hub.tip is None


def test_moving_to_a_branch_is_not_reported_as_a_loss(pair):
    [note] = pair[0].sync(branch="oboe-state")["notes"]
    assert note.startswith("The state is now kept at refs/heads/oboe-state")


def test_the_advice_to_name_a_remote_keeps_the_branch(hub):
    said = hub.clone("one").join("alpha").oboe("sync", "--branch", "oboe-state").err
    assert "`git oboe sync --remote origin --branch oboe-state`" in said


@pytest.mark.slow
def test_a_history_that_git_filter_repo_has_rewritten_still_verifies(hub, pair):
    one = pair[0]
    one.queue("update_field", item_id=1, field="title", value="hunter2hunter")
    one.queue("set_approval", item_id=1, approval_status="approved")
    one.sync()
    rewritten = hub.git("fast-export", "refs/oboe/state").replace("hunter2hunter", "***REMOVED***")
    hub.git("fast-import", "--force", "--quiet", stdin=rewritten + "\n")
    fresh = hub.clone("fresh")
    fresh.sync()
    assert fresh.queue("get_item", item_id=1)["approval_stale"]
    assert fresh.oboe("verify").code == 0
