"""An agent whose client shows a form: it counts as waiting, and an answer given elsewhere reaches it."""

import asyncio
import json
from contextlib import closing

import pytest
from approval_support import new_session, on_item
from mcp import types
from sdk_client import both_generations, call, connect, in_a_loop
from support import SESSION
from wire import Server

from gitobo.sessions.questions import open_questions
from gitobo.store import Caller
from gitobo.tools import Context, find_tool

TOOL = "oboe_request_approval"
ITEM = {"session_file": SESSION, "item_id": 1}


@pytest.fixture(autouse=True)
def session(repo):
    new_session(repo, {"title": "Add an index", "description": "On every order."}, {"title": "Other"})


def on_the_page(repo, tool, **arguments):
    with closing(Context(Caller("web"), repo.path)) as context:
        find_tool(tool).call(context, ITEM | arguments)


def waiting(repo):
    """For each open question, whether an agent is blocked on it."""
    with closing(Context(Caller("api"), repo.path)) as context:
        return context.read(lambda view: [each.is_waiting for each in open_questions(view)])


def choice(decision, **more):
    return types.ElicitResult(action="accept", content={"decision": decision, **more})


@both_generations
@pytest.mark.parametrize(
    ("tool", "arguments", "outcome"),
    [
        ("oboe_set_approval", {"approval_status": "approved"}, "approved"),
        ("oboe_comment", {"text": "Only open ones", "request_changes": True}, "changes_requested"),
    ],
)
@in_a_loop
async def test_an_answer_from_elsewhere_releases_the_agent(repo, mode, tool, arguments, outcome):
    seen = []

    async def show(context, form):
        seen.append(waiting(repo))
        on_the_page(repo, tool, **arguments)
        seen.append(waiting(repo))
        if mode == "legacy":
            await asyncio.Event().wait()  # the form stays open until the server takes it back
        return types.ElicitResult(action="cancel")  # on the new protocol, only the person can close it

    async with connect(repo.path, mode, elicitation_callback=show) as client:
        reply = json.loads(await call(client, TOOL, **ITEM))
        assert (reply["outcome"], reply.get("user_note")) == (outcome, arguments.get("text"))
        assert (seen, waiting(repo)) == ([[True], []], [])


@both_generations
@in_a_loop
async def test_change_this_goes_to_the_agent_and_the_next_form_shows_the_revision(repo, mode):
    answers, shown = (
        [choice("change this"), choice("change this", note="Only open ones"), choice("approve now")],
        [],
    )

    async def show(context, form):
        shown.append(form.message)
        return answers.pop(0)

    async with connect(repo.path, mode, elicitation_callback=show) as client:
        assert "did not say how" in await call(client, TOOL, fails=True, **ITEM)
        for _ in range(2):  # without a revision the person is not asked again
            reply = json.loads(await call(client, TOOL, **ITEM))
            assert (reply["outcome"], reply["user_note"]) == ("changes_requested", "Only open ones")
        await call(client, "oboe_update_field", field="description", value="On every open order.", **ITEM)
        assert json.loads(await call(client, TOOL, **ITEM))["outcome"] == "approved"
    assert shown[2].endswith(
        "Tester asked for changes: Only open ones\nChanged in Description: On every {+open +}order."
    )


@both_generations
@in_a_loop
async def test_nobody_waits_once_the_form_is_closed(repo, mode):
    async def show(context, form):
        return types.ElicitResult(action="decline")

    async with connect(repo.path, mode, elicitation_callback=show) as client:
        assert json.loads(await call(client, TOOL, **ITEM))["outcome"] == "unanswered"
        assert waiting(repo) == []


def test_an_agent_that_was_only_given_the_command_is_not_waiting(repo):
    assert on_item(repo, "request_approval")["outcome"] == "cannot_ask"
    assert on_item(repo, "request_approval", timeout_s=0)["outcome"] == "waiting"
    assert waiting(repo) == [False]


@pytest.mark.slow
def test_a_real_server_closes_the_form_and_stops_waiting_when_it_is_killed(repo):
    with Server(repo.path, capabilities={"elicitation": {}}) as server:
        asked, form = server.start(TOOL, **ITEM), server.hear("elicitation/create")
        on_the_page(repo, "oboe_set_approval", approval_status="approved")
        assert server.finish(asked).json["approval_channel"] == "web"
        assert server.hear("notifications/cancelled")["params"]["requestId"] == form["id"]
        server.start(TOOL, **ITEM | {"item_id": 2})
        server.hear("elicitation/create")
        assert waiting(repo) == [True]
    assert waiting(repo) == [False]


@pytest.mark.slow
def test_next_names_the_item_that_an_ended_server_left_half_done(repo):
    with Server(repo.path) as server:
        server.call("oboe_next", session_file=SESSION, agent_name="builder", mark_in_progress=True)
        assert "oboe" not in repo.call("oboe_next", session_file=SESSION, agent_name="builder-2")
    reply = repo.call("oboe_next", session_file=SESSION, agent_name="builder-2")
    assert (reply["id"], reply["oboe"]["abandoned"]) == (2, [1])
    assert "Item 1 (Add an index) was left half done by builder" in reply["oboe"]["warnings"][0]
