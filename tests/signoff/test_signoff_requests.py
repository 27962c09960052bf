"""An agent asks for a sign-off and waits, through a real MCP server."""

import shlex

import pytest
from signoff_support import Team, app
from wire import Server

from gitobo.store import Caller
from gitobo.tools import Context, all_tools
from gitobo.tools.internal.signoffs import pending_requests


def asked(repo):
    context = Context(Caller("cli"), repo.path)
    try:
        return [
            each["range"] for each in context.read(lambda view: pending_requests(context.store().repo, view))
        ]
    finally:
        context.close()


def ask(repo, **arguments):
    return repo.call("oboe_request_signoff", timeout_s=0, **arguments)


@pytest.mark.slow
def test_asking_makes_no_commit_and_ends_with_the_answer(repo):
    team = Team(repo)
    first = ask(repo)
    assert (first["outcome"], first["command"]) == ("asked", "git oboe signoff main..topic")
    assert (ask(repo)["outcome"], asked(repo), repo.tip) == ("waiting", ["main..topic"], None)
    team.signoff("--reject", "Too high")
    assert asked(repo) == []
    assert (ask(repo)["outcome"], ask(repo)["verdicts"]) == (
        "rejected",
        ["Rejected by lead@example.com: Too high."],
    )
    team.commit("Lower it", app(n3=30))
    assert ask(repo)["outcome"] == "asked"
    team.signoff(*shlex.split(first["command"])[3:])
    assert (asked(repo), ask(repo)["outcome"]) == ([], "approved")
    assert ask(repo, range="topic..topic")["outcome"] == "not_needed"


def test_a_request_ends_when_its_branch_has_landed_or_is_gone(repo):
    team = Team(repo)
    team.git("branch", "other", "topic~")
    ask(repo), ask(repo, range="main..other")
    assert asked(repo) == ["main..topic", "main..other"]
    team.git("branch", "-D", "other")
    team.git("switch", "-q", "main")
    team.git("merge", "-q", "--squash", "topic")
    team.commit("Squash", {})
    assert asked(repo) == []


def test_with_no_policy_an_agents_own_word_does_not_end_the_wait(repo):
    team = Team(repo, "", people=())
    assert ask(repo)["outcome"] == "asked"
    team.signoff()
    assert ask(repo)["outcome"] == "waiting"


@pytest.mark.slow
def test_a_server_waits_until_the_person_has_signed(repo):
    team = Team(repo)
    assert [name for name in all_tools() if "signoff" in name] == ["oboe_request_signoff"]
    with Server(repo.path) as server:
        assert server.call("oboe_request_signoff").json["outcome"] == "asked"
        waiting = server.start("oboe_request_signoff", timeout_s=120)
        server.hear("notifications/progress")
        team.signoff()
        assert server.finish(waiting).json["verdicts"] == ["Signed off by lead@example.com."]
