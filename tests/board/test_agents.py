"""Joining, roles, presence, checkpoints, handoffs and the project's own values."""

import pytest
from members import Member, earlier, entries, join, pair, refused, statuses

ROLES = {
    "main": "main MAIN",
    "lead": "Lead pm manager orchestrator coordinator",
    "reviewer": "reviewer review",
    "planner": "planner",
    "worker": "worker coder developer Dev builder",
    "tester": "tester QA test",
    "reporter": "reporter",
    "subagent": "subagent sub-agent sub_agent",
    "utility": "utility helper cleanup wizard",
}


@pytest.mark.parametrize("role", ROLES)
def test_role_words(repo, role):
    for word in ROLES[role].split():
        assert Member(repo, word).agent_join(agent_role=word)["agent_role"] == role


def test_only_a_first_join_defaults_to_main(repo):
    assert Member(repo, "new").onboard()["agent_role"] == "main"
    worker = join(repo, "worker")
    worker.leave()
    assert worker.onboard()["agent_role"] == "worker"
    assert worker.agent_join(agent_role="reviewer")["agent_role"] == "reviewer"


def test_focus_outlasts_a_restart_but_not_a_handoff(repo):
    worker = join(repo, "worker", task_focus="Login")
    before = repo.tip
    worker.onboard()
    assert repo.tip == before
    assert repo.call("memory_status")["agents"][0]["task_focus"] == "Login"
    worker.leave()
    worker.onboard()
    assert repo.call("memory_status")["agents"][0]["task_focus"] == ""


def test_a_name_is_one_agent_on_any_platform_and_worktree_and_keeps_its_case(repo):
    join(repo, "ada", agent_platform="cursor")
    join(repo.worktree("side"), "ada", agent_platform="codex").leave()
    join(repo, "Ada")
    assert statuses(repo) == {"ada": "handed_off", "Ada": "active"}


def test_not_on_board_says_why(repo):
    with earlier(repo, minutes=31):
        silent = join(repo, "silent")
    gone = join(repo, "gone")
    gone.leave()
    for member, why in (
        (Member(repo, "new"), "has not joined"),
        (gone, "has handed"),
        (silent, "was silent"),
    ):
        with refused(repo, f"NOT ON BOARD: {member.name} {why}"):
            member.remember("A thought")
        member.onboard()
        assert member.remember("A thought")


@pytest.mark.parametrize("tool", ["onboard", "agent_join"])
def test_coming_back_from_silence_is_a_commit_that_other_clones_can_see(repo, tool):
    with earlier(repo, minutes=31):
        silent = join(repo, "silent")
    (before,) = repo.call("memory_status")["agents"]
    tip = repo.tip
    getattr(silent, tool)()
    (after,) = repo.call("memory_status")["agents"]
    assert repo.git("rev-parse", f"{repo.tip}^") == tip
    assert after["joined_at"] > before["joined_at"]
    assert statuses(repo) == {"silent": "active"}


def test_the_idle_limit_is_a_setting(repo, monkeypatch):
    with earlier(repo, minutes=29):
        join(repo, "quiet")
    assert statuses(repo) == {"quiet": "active"}
    monkeypatch.setenv("AGENT_MEM_IDLE_KIA_MIN", "28")
    assert statuses(repo) == {"quiet": "kia"}
    for bad in ("soon", "-1", "nan"):
        monkeypatch.setenv("AGENT_MEM_IDLE_KIA_MIN", bad)
        with refused(repo, f"AGENT_MEM_IDLE_KIA_MIN is '{bad}'"):
            statuses(repo)


def test_a_call_that_makes_no_commit_is_a_sign_of_life(repo, monkeypatch):
    with earlier(repo, minutes=20):
        lead, _ = pair(repo)
    lead.claim()
    monkeypatch.setenv("AGENT_MEM_IDLE_KIA_MIN", "10")
    assert statuses(repo) == {"lead": "active", "worker": "kia"}


def test_each_agents_latest_checkpoint_is_pinned_with_the_state(repo):
    lead, worker = pair(repo)
    lead.checkpoint(summary="Planned")
    worker.checkpoint(summary="Begun")
    worker.update_state(key="phase", value="beta")
    worker.update_state(key="_private", value="unseen")
    worker.checkpoint(summary="Half", remaining_tasks=["Tests"], blockers=["No key"])
    latest, other = entries(repo, pinned_only=True)
    assert (latest["priority"], other["pinned_summary"]) == (2, "Planned")
    assert latest["content"] == (
        "Half\n\n## Remaining\n- Tests\n\n## Blockers\n- No key\n\n"
        "## Branch\n- main\n\n## State\n- phase: beta"
    )


def test_a_handoff_unpins_only_its_authors_earlier_ones(repo):
    lead, worker = pair(repo)
    kept, _ = lead.leave(), worker.leave("First")
    worker.onboard()
    with refused(repo, "next_steps must not be empty"):
        worker.handoff(summary="Second", next_steps=[" "])
    second = worker.handoff(summary="Second", next_steps=["Ship"], files_modified=["a"], files_created=["b"])
    pinned = entries(repo, pinned_only=True)
    assert [each["id"] for each in pinned] == [second["id"], kept]
    assert (pinned[0]["priority"], pinned[0]["related_files"]) == (3, ["a", "b"])


def test_state_needs_a_name_unless_exactly_one_agent_is_active(repo):
    with refused(repo, "NOT ON BOARD"):
        repo.call("memory_update_state", key="phase", value="1")
    join(repo, "only")
    assert repo.call("memory_update_state", key="phase", value="")["updated_by"] == "only"
    join(repo, "second")
    with refused(repo, "agent_name is required"):
        repo.call("memory_update_state", key="phase", value="2")


def test_the_first_description_stays(repo):
    repo.call("memory_init", description="A shop", tech_stack="Python")
    before = repo.tip
    assert repo.call("memory_init", description="A bank")["description"] == "A shop"
    assert repo.tip == before


@pytest.mark.parametrize(
    "tool",
    [
        *("status", "doctor", "token_usage", "get_briefing", "read", "links", "list_tickets"),
        *("context_dirs", "prepare_compaction", "compact"),
    ],
)
def test_looking_at_an_empty_board_writes_nothing(repo, tool):
    repo.call(f"memory_{tool}")
    assert (repo.tip, repo.git("status", "--porcelain", "--ignored")) == (None, "")
