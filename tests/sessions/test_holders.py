"""Two running servers in one worktree are two holders, and one that is restarted resumes its work."""

import pytest
from session_support import start
from support import SESSION
from wire import Server

TICKET = {"description": "Do it", "target_url": "a.py", "scope": "interactive", "required_fields": ["x"]}


@pytest.mark.slow
@pytest.mark.parametrize("name", [{}, {"agent_name": "claude"}], ids=["unnamed", "one name"])
def test_two_running_servers_get_different_items(repo, name):
    start(repo, {}, {}, {})
    take = {"session_file": SESSION, "mark_in_progress": True} | name
    with Server(repo.path) as one, Server(repo.path) as other:
        assert [server.call("oboe_next", **take).json["id"] for server in (one, other, one)] == [1, 2, 1]
        refusal = other.call("oboe_mark_in_progress", session_file=SESSION, item_id=1, **name)
        assert refusal.is_error
        assert f"process {one.process.pid}" in refusal.text and "take_over" in refusal.text
        assert not other.call(
            "oboe_mark_in_progress", session_file=SESSION, item_id=1, take_over=True, **name
        ).is_error
        assert one.call("oboe_next", **take).json["id"] == 3


@pytest.mark.slow
def test_a_restarted_server_resumes_its_item_and_leaves_a_running_servers(repo):
    start(repo, {}, {}, {})
    take = {"session_file": SESSION, "mark_in_progress": True}
    with Server(repo.path) as running:
        assert running.call("oboe_next", **take).json["id"] == 1
        with Server(repo.path) as killed:
            assert killed.call("oboe_next", **take).json["id"] == 2
        with Server(repo.path) as restarted, Server(repo.path) as third:
            assert [each.call("oboe_next", **take).json["id"] for each in (running, restarted, third)] == [
                1,
                2,
                3,
            ]


@pytest.mark.slow
def test_the_command_line_goes_by_name_and_place(repo):
    start(repo, {}, {})
    with Server(repo.path) as server:
        assert not server.call("oboe_mark_in_progress", session_file=SESSION, item_id=2).is_error
        assert repo.oboe("next", "--json").json["id"] == 2
        assert repo.oboe("complete", 2, "Done").code == 0


@pytest.mark.slow
def test_two_running_servers_of_one_name_get_different_tickets(repo):
    me = {"agent_name": "claude"}
    repo.call("memory_agent_join", agent_role="lead", **me)
    made = [repo.call("memory_create_ticket", title=title, **TICKET | me)["id"] for title in "AB"]

    def claim(server, **more):
        return server.call("memory_claim_ticket", **me | more)

    with Server(repo.path) as other:
        with Server(repo.path) as one:
            assert made[0] in claim(one).text and made[1] in claim(other).text
            assert f"process {one.process.pid}" in claim(other, ticket_id=made[0]).text
            assert other.call("memory_submit_ticket", ticket_id=made[0], summary="Done", **me).is_error
        with Server(repo.path) as restarted:
            assert not claim(restarted, ticket_id=made[0]).is_error
            assert f"process {restarted.process.pid}" in claim(other, ticket_id=made[0]).text
