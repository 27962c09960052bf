"""Listing and calling tools, as clients really do."""

import json
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from sdk_client import both_generations, call, connect, in_a_loop
from support import SESSION, Repository
from wire import Server

from gitobo.tools import all_tools

_LINES = (Path(__file__).parent / "peer_arguments.txt").read_text().splitlines()[1:]
PEERS = {tool: set(arguments) for tool, *arguments in map(str.split, _LINES)}
OURS = {"oboe_read_more", "oboe_update_items", "oboe_history", "memory_get_ticket", "memory_update_ticket"}
OURS |= {"oboe_comment", "oboe_inbox", "oboe_search", "oboe_triage", "oboe_context"}
OURS |= {"memory_stale", "memory_revise"}
# Room is kept for these, whether or not they are listed.
RESERVED = {"oboe_request_approval": 1000, "oboe_request_signoff": 500, "oboe_sync": 500}
MEMORY = {"agent_name": "ada", "memory_type": "todo", "title": "Port it", "content": "Soon"}


def test_every_argument_of_both_peers_is_taken():
    tools = all_tools()
    assert len(PEERS) == 53
    for name, arguments in PEERS.items():
        model = tools[name].arguments
        assert arguments <= model.model_fields.keys() | model.renamed.keys(), name


@pytest.mark.slow
def test_the_listing_and_instructions_are_small(repo):
    with Server(repo.path) as server:
        listing = server.request("tools/list")
        assert 500 < len(server.info["instructions"].encode()) <= 2048
    names = {tool["name"] for tool in listing["tools"]}
    assert (
        len(json.dumps(listing)) + sum(size for name, size in RESERVED.items() if name not in names) <= 36_000
    )


@both_generations
@in_a_loop
async def test_listing(repo, mode):
    async with connect(repo.path, mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert "memory_onboard" in client.instructions and "oboe_next" in client.instructions
    assert tools.keys() - RESERVED.keys() == PEERS.keys() | OURS
    for name, tool in tools.items():
        schema = tool.input_schema
        Draft202012Validator.check_schema(schema)
        assert tool.description and tool.output_schema is None
        assert set(schema.get("required", ())) <= schema["properties"].keys()
        assert not any(word in json.dumps(schema) for word in ("$ref", "anyOf", "allOf", '"params"')), name
        assert '"type": [' not in json.dumps(schema) and "oneOf" not in json.dumps(schema), name
        assert all("items" in each for each in schema["properties"].values() if each["type"] == "array")
    hints = {name: tool.annotations for name, tool in tools.items()}
    destructive = "oboe_cancel_session oboe_trim_sessions memory_cancel_ticket memory_terminate_ticket"
    assert {name for name in hints if hints[name].destructive_hint} == set(destructive.split())
    writers = [name for name in hints if not hints[name].read_only_hint]
    assert {name for name in writers if hints[name].open_world_hint is not False} <= {"oboe_sync"}
    assert hints["memory_wait_for_event"].read_only_hint and hints["oboe_list_items"].read_only_hint
    assert not hints["oboe_next"].read_only_hint and hints["memory_write"].destructive_hint is False


@both_generations
@in_a_loop
async def test_a_session_is_worked_under_either_prefix_with_values_as_text(repo, mode):
    async with connect(repo.path, mode) as client:
        items = json.dumps([{"title": "Leak", "urgency": 5}, {"title": "Typo"}])
        await call(client, "obo_create", title="Review", session_file=SESSION, items=items)
        item = json.loads(await call(client, "oboe_next", session_file=SESSION, mark_in_progress="true"))
        assert (item["title"], item["status"]) == ("Leak", "in_progress")
        await call(
            client, "obo_mark_complete", params={"session_file": SESSION, "item_id": "1", "resolution": "7"}
        )
        listing = json.loads(await call(client, "oboe_list_items", session_file=SESSION, limit="1"))
        assert (listing["total"], listing["next_offset"]) == (2, 1)
        event = json.loads(await call(client, "oboe_history", limit=1))["events"][0]
        assert (event["action"], event["via"], event["client"]) == ("item.complete", "mcp", "mcp")


@both_generations
@in_a_loop
async def test_arguments_may_be_flat_wrapped_or_text(repo, mode):
    async with connect(repo.path, mode) as client:
        assert await call(client, "memory_read", response_format="json") == "[]"
        await call(client, "memory_onboard", params={"agent_name": "ada"})
        assert "ignored" not in await call(client, "memory_write", **MEMORY, wait_for_previous=True)
        await call(client, "memory_write", params=json.dumps(MEMORY | {"title": "123"}))
        text = await call(client, "memory_write", **MEMORY, priority="3", tags='["a"]', colour="red")
        assert text.endswith("These arguments were ignored: colour.")
        found = json.loads(await call(client, "memory_read", response_format="json", pinned_only="false"))
        assert [(each["title"], each["tags"]) for each in found] == [
            ("Port it", ["a"]),
            ("123", []),
            ("Port it", []),
        ]
        assert found[0]["id"] in await call(client, "memory_read")
        assert found[0]["id"] in await call(client, "memory_search", query="port")


@both_generations
@in_a_loop
async def test_refusals_are_tool_errors_with_a_hint_for_tools(repo, mode):
    async with connect(repo.path, mode) as client:
        for tool, arguments, words in [
            ("memory_write", MEMORY, "NOT ON BOARD: ada has not joined. Call memory_onboard"),
            ("memory_write", MEMORY | {"priority": 9}, "priority must be less than or equal to 3, not 9"),
            ("memory_search", {}, "query is required. memory_search takes:"),
            ("memory_search", {"params": "{"}, "params is not valid JSON"),
            ("oboe_next", {"session_file": SESSION}, SESSION),
            ("oboe_list_sessions", {"base_dir": "/no/such/folder"}, "dev container"),
            ("memory_forget", {}, 'There is no tool "memory_forget"'),
        ]:
            assert words in await call(client, tool, fails=True, **arguments)
    assert repo.tip is None


@both_generations
@in_a_loop
async def test_joining_binds_an_agent_to_its_repository(repo, home, mode):
    other = Repository.create(repo.path.parent / "other")
    async with connect(home, mode) as client:
        assert "is not in a git repository" in await call(client, "memory_status", fails=True)
        assert str(repo.path) in await call(
            client, "memory_onboard", agent_name="ada", base_dir=str(repo.path)
        )
        await call(client, "memory_agent_join", agent_name="bob", base_dir=str(other.path))
        await call(client, "memory_write", **MEMORY)
        await call(client, "memory_write", **MEMORY | {"agent_name": "bob"})
        assert "several folders" in await call(client, "memory_read", fails=True)
        assert "by bob" in await call(client, "memory_read", base_dir=str(other.path))
    assert [[each["agent"] for each in one.records("memories")] for one in (repo, other)] == [
        ["ada"],
        ["bob"],
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "toolset"), [("auto", "sessions"), ("legacy", "board")])
@in_a_loop
async def test_one_set_of_tools(repo, mode, toolset):
    absent = "memory_status" if toolset == "sessions" else "oboe_list_sessions"
    async with connect(repo.path, mode, "--tools", toolset) as client:
        names = {tool.name for tool in (await client.list_tools()).tools}
        assert names == all_tools([toolset]).keys() and absent not in names
        assert "There is no tool" in await call(client, absent, fails=True)
        assert ("memory_" in client.instructions) == (toolset == "board")
        assert bool(client.server_capabilities.resources) == (toolset == "board")
    assert repo.oboe("mcp", "--tools", "all").code == 2


@pytest.mark.slow
@both_generations
@in_a_loop
async def test_lists_are_cut_to_reply_chars_and_say_where_to_go_on(repo, mode):
    repo.call("oboe_create", title="Review", session_file=SESSION, items=[{"title": "Item"}] * 20)
    repo.call("memory_onboard", agent_name="ada")
    for n in range(20):
        repo.call("memory_write", **MEMORY | {"title": f"Entry {n}", "content": "Text. " * 30})
        repo.call("memory_create_ticket", agent_name="ada", from_item=n + 1, description="Text. " * 30)
    async with connect(repo.path, mode, "--reply-chars", "2000") as client:
        for tool in ("oboe_list_items", "memory_read", "memory_list_tickets"):
            arguments = {"session_file": SESSION} if tool == "oboe_list_items" else {}
            text = await call(client, tool, **arguments)
            assert 500 < len(text) <= 2000 and "offset" in text[:80]
            assert len(await call(client, tool, limit=20, **arguments)) > 2000


@pytest.mark.slow
def test_on_boards_variables_name_the_folder_in_order(repo, home):
    names = {"AGENT_PROJECT_DIR": "", "CURSOR_PROJECT_DIR": str(repo.path), "CLAUDE_PROJECT_DIR": str(home)}
    with Server(home, env=names) as server:
        assert f"Repository: {repo.path}" in server.call("memory_onboard", agent_name="ada").text
