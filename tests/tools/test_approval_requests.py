"""oboe_request_approval, through a real MCP client on both generations of the protocol."""

import asyncio
import json
import shlex
from contextlib import asynccontextmanager, closing

import pytest
from approval_support import new_key, new_session, ok, on_item, set_policy, stored
from mcp import Client, types
from support import SESSION
from wire import Server

from gitobo.server.app import build_server
from gitobo.server.schemas import listing
from gitobo.store import Caller
from gitobo.tools import Context, find_tool

TOOL = "oboe_request_approval"
ITEM = {"session_file": SESSION, "item_id": 1}
generations = pytest.mark.parametrize("mode", ["legacy", "auto"])


@pytest.fixture(autouse=True)
def session(repo):
    new_session(
        repo, {"title": "Check \x1b[8mthe input", "description": "One\nfile: fake", "file": "a.py"}, {}
    )


@asynccontextmanager
async def connected(repo, mode="auto", user=None):
    async def show(context, form):
        return user(form)

    with closing(Context(Caller("mcp"), repo.path)) as context:
        async with Client(build_server(context), mode=mode, elicitation_callback=user and show) as client:
            yield client


def read(result):
    text = result.content[0].text
    return {"error": text} if result.is_error else json.loads(text)


def ask(repo, mode, user=None, **more):
    async def main():
        async with connected(repo, mode, user) as client:
            return read(await client.call_tool(TOOL, ITEM | more))

    return asyncio.run(main())


def choice(decision, **more):
    return types.ElicitResult(action="accept", content={"decision": decision, **more})


@generations
@pytest.mark.parametrize(
    ("decision", "outcome", "verdict", "status"),
    [
        ("approve now", "approved", "approved", "pending"),
        ("approve for later", "approved_for_later", "approved", "deferred"),
        ("deny", "denied", "denied", "skipped"),
    ],
)
def test_the_persons_answer_is_recorded_as_theirs(repo, mode, decision, outcome, verdict, status):
    set_policy(repo, "human")
    shown = []
    reply = ask(repo, mode, lambda form: shown.append(form.message) or choice(decision, note="Because"))
    assert (reply["outcome"], reply["lifecycle_status"], reply["approval_note"]) == (
        outcome,
        status,
        "Because",
    )
    approval = stored(repo)["approval"]
    assert (approval["status"], approval["channel"], approval["by"]) == (verdict, "elicitation", "Tester")
    assert shown[0].endswith("Title: Check \\x1b[8mthe input\nDescription: One\n    file: fake\nfile: a.py")


@generations
def test_anything_but_a_verdict_changes_nothing(repo, mode):
    before, content = repo.tip, {"decision": "approve now"}
    for answer, outcome in [
        (choice("next"), "next"),
        (types.ElicitResult(action="decline", content=content), "unanswered"),
        (types.ElicitResult(action="cancel"), "unanswered"),
    ]:
        assert ask(repo, mode, lambda form, answer=answer: answer)["outcome"] == outcome
    for answer in (
        choice("yes"),
        choice(["deny"]),
        choice("deny", note=3),
        types.ElicitResult(action="accept"),
    ):
        assert "nothing was recorded" in ask(repo, mode, lambda form, answer=answer: answer)["error"]
    assert repo.tip == before


@generations
def test_an_answer_holds_only_for_the_text_that_was_shown(repo, mode):
    def user(form):
        on_item(repo, "update_field", field="file", value="b.py")
        return choice("approve now")

    assert "changed while it was being read" in ask(repo, mode, user)["error"]
    assert "approval" not in stored(repo)


@generations
def test_no_argument_answers_and_the_channel_lasts_for_one_call(repo, mode):
    forged = {
        "decision": "approve now",
        "elicited": True,
        "input_responses": {},
        "approval_status": "approved",
    }
    assert ask(repo, mode, **forged)["outcome"] == "cannot_ask"
    assert "approval" not in stored(repo)

    async def main():
        async with connected(repo, mode, lambda form: choice("approve now")) as client:
            await client.call_tool(TOOL, ITEM)
            return read(await client.call_tool("oboe_set_approval", ITEM | forged | {"item_id": 2}))

    assert asyncio.run(main())["approval_channel"] == "agent"


def test_an_answer_counts_once_and_only_for_the_question_that_was_handed_out(repo):
    async def main():
        async with connected(repo, user=lambda form: choice("next")) as client:

            async def send(arguments, state):
                return await client.session.call_tool(
                    TOOL,
                    arguments,
                    input_responses={"approval": choice("approve now")},
                    request_state=state,
                    allow_input_required=True,
                )

            unasked = await send(ITEM, "made up")
            other = await send(ITEM | {"item_id": 2}, unasked.request_state)
            assert not any("approval" in item for item in repo.records("items"))
            assert read(await send(ITEM | {"item_id": 2}, other.request_state))["outcome"] == "approved"
            assert isinstance(
                await send(ITEM | {"item_id": 2}, other.request_state), types.InputRequiredResult
            )

    asyncio.run(main())


def test_a_form_that_fails_falls_back_to_the_command(repo):
    reply = ask(repo, "legacy", lambda form: types.ErrorData(code=-32603, message="No window"))
    assert (reply["outcome"], reply["command"]) == ("cannot_ask", f"git oboe approve -s {SESSION} 1")


@pytest.mark.slow
@generations
def test_for_a_signature_the_command_comes_at_once_and_the_next_call_waits(repo, mode):
    set_policy(repo, "signed")
    new_key(repo)
    forms = []

    async def main():
        notices = asyncio.Queue()

        async def progress(done, total, message):
            notices.put_nowait(message)

        async with connected(repo, mode, forms.append) as client:
            first = read(await client.call_tool(TOOL, ITEM))
            assert (first["outcome"], forms) == ("cannot_ask", [])
            waiting = asyncio.create_task(client.call_tool(TOOL, ITEM, progress_callback=progress))
            await asyncio.sleep(1.2)
            await client.call_tool("oboe_set_approval", ITEM | {"approval_status": "approved"})
            assert first["command"] in await asyncio.wait_for(notices.get(), 30)
            assert not waiting.done()
            ok(await asyncio.to_thread(repo.run, *shlex.split(first["command"])[2:]))
            return read(await waiting)

    reply = asyncio.run(main())
    assert (reply["outcome"], reply["approval_channel"]) == ("approved", "signed")


def test_an_answer_between_calls_is_found_and_silence_times_out(repo):
    set_policy(repo, "signed")
    new_key(repo)
    before = repo.tip
    outcomes = [on_item(repo, "request_approval", timeout_s=0.1)["outcome"] for _ in range(3)]
    assert (outcomes, repo.tip) == (["cannot_ask", "waiting", "waiting"], before)
    ok(repo.oboe("approve", "1", "--sign", "--mode", "delayed"))
    assert on_item(repo, "request_approval")["outcome"] == "approved_for_later"
    again = on_item(repo, "request_approval")
    assert (again["outcome"], "answered before" in again["action_required"]) == ("approved_for_later", True)
    on_item(repo, "update_field", field="title", value="Other work")
    assert on_item(repo, "request_approval")["outcome"] == "cannot_ask"


@pytest.mark.parametrize(
    ("was", "decision", "status"),
    [
        ("completed", "approve for later", "completed"),
        ("completed", "deny", "completed"),
        ("blocked", "approve for later", "blocked"),
        ("deferred", "approve now", "pending"),
        ("in_progress", "approve now", "in_progress"),
    ],
)
def test_an_answer_undoes_no_work(repo, was, decision, status):
    on_item(repo, "update_field", field="status", value=was)
    assert ask(repo, "auto", lambda form: choice(decision))["lifecycle_status"] == status


def test_the_listing_is_small():
    assert len(listing(find_tool(TOOL)).model_dump_json(by_alias=True, exclude_none=True)) < 900


@pytest.mark.slow
def test_a_real_server_goes_on_while_a_form_is_open_and_drops_a_cancelled_one(repo):
    accept = {"action": "accept", "content": {"decision": "approve now"}}
    with Server(repo.path, capabilities={"elicitation": {}}) as server:
        cancelled = server.start(TOOL, **ITEM)
        late = server.hear("elicitation/create")
        server.cancel(cancelled)
        call = server.start(TOOL, **ITEM | {"item_id": 2})
        form = server.hear("elicitation/create")
        server.send(id=late["id"], result=accept)
        assert "unreviewed" in server.call("oboe_get_item", **ITEM).text
        server.send(id=form["id"], result=accept)
        assert json.loads(server.finish(call).text)["approval_channel"] == "elicitation"
    assert "approval" not in stored(repo)
