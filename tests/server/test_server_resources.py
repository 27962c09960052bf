"""Resources, cache hints, subscriptions and prompts."""

import asyncio
import json
import os
import subprocess
from pathlib import Path

import pytest
from mcp.shared.exceptions import MCPError
from sdk_client import PATIENCE, both_generations, connect, in_a_loop
from wire import Server

from gitobo.server import resources

PROJECT, TICKETS, MEMORY = URIS = ["onboard://project", "onboard://tickets", "onboard://memory/summary"]


def create(repo, **fields):
    usual = {"description": "D", "target_url": ".", "scope": "interactive", "required_fields": ["summary"]}
    return repo.call("memory_create_ticket", agent_name="ada", title="Fix", **usual | fields)["id"]


def remember(repo, title, **fields):
    return repo.call(
        "memory_write", agent_name="ada", memory_type="todo", title=title, content="C", **fields
    )["id"]


async def read(client, uri):
    (content,) = (await client.read_resource(uri)).contents
    assert content.mime_type == "application/json"
    return json.loads(content.text)


@both_generations
@in_a_loop
async def test_resources(repo, mode):
    async with connect(repo.path, mode) as client:
        assert [each.uri for each in (await client.list_resources()).resources] == URIS
        assert [(await read(client, uri))["initialized"] for uri in URIS] == [False] * 3
        assert repo.tip is None
        with pytest.raises(MCPError, match="There is no resource"):
            await read(client, "onboard://other")
        repo.call("memory_init", description="d" * 600, tech_stack="s" * 300)
        repo.call("memory_onboard", agent_name="ada")
        urgent, gone, *_ = [create(repo, priority="low" if n else "high") for n in range(52)]
        repo.call("memory_claim_ticket", agent_name="ada", ticket_id=urgent)
        repo.call("memory_cancel_ticket", agent_name="ada", ticket_id=gone)
        *_, last = [remember(repo, f"Entry {n}", priority=3 * (n == 0)) for n in range(11)]
        project, tickets, memory = [await read(client, uri) for uri in URIS]
    assert project == {"initialized": True, "description_preview": "d" * 500, "tech_stack_preview": "s" * 200}
    rows, latest = tickets.pop("open_items"), memory.pop("latest")
    counts = {"open": 50, "claimed": 1, "canceled": 1}
    assert tickets == {
        "initialized": True,
        "total": 52,
        "open_total": 51,
        "counts": counts,
        "truncated": True,
    }
    assert memory == {
        "initialized": True,
        "total": 11,
        "by_type": {"todo": 11},
        "pinned": 1,
        "truncated": True,
    }
    assert (len(rows), len(latest)) == (50, 10)
    assert latest[0] == {"id": last, "title_preview": "Entry 10", "memory_type": "todo"}
    held = {"status": "claimed", "priority": "high", "assigned_to": None, "claimed_by": "ada"}
    assert rows[0] == {"id": urgent, "title_preview": "Fix", **held}


@in_a_loop
async def test_cache_hints(repo):
    async with connect(repo.path, "auto") as client:
        listings = [
            client.list_tools,
            client.list_prompts,
            client.list_resources,
            client.list_resource_templates,
        ]
        results = [client.session.discover_result, *[await each() for each in listings]]
        assert [(each.ttl_ms, each.cache_scope) for each in results] == [(60_000, "private")] * 5
        result = await client.read_resource(PROJECT)
        assert (result.ttl_ms, result.cache_scope) == (0, "private")


@pytest.mark.slow
@in_a_loop
async def test_listening_tells_of_what_changed_and_polls_only_meanwhile(repo, monkeypatch):
    looks, look = [], resources.ResourceWatch.changed
    monkeypatch.setattr(resources.ResourceWatch, "changed", lambda *given: looks.append(1) or look(*given))
    monkeypatch.setattr(resources, "_POLL_SECONDS", 0.02)
    repo.call("memory_onboard", agent_name="ada")
    async with connect(repo.path, "auto") as client:
        await read(client, TICKETS)
        assert not looks
        async with client.listen(resource_subscriptions=URIS) as stream:
            create(repo)  # the loop stands still meanwhile, so these two come as one
            create(repo)
            assert (await anext(stream)).uri == TICKETS
            remember(repo, "Next")
            assert (await anext(stream)).uri == MEMORY
        while looks:
            looks.clear()
            await asyncio.sleep(0.3)


@pytest.mark.slow
def test_an_older_client_subscribes_and_gets_no_cache_hints(repo):
    repo.call("memory_onboard", agent_name="ada")
    with Server(repo.path) as server:
        assert server.info["capabilities"]["resources"]["subscribe"]
        assert server.request("resources/read", uri=PROJECT).keys() == {"contents"}
        for uri in (TICKETS, MEMORY):
            server.request("resources/subscribe", uri=uri)
        create(repo)
        assert server.hear("notifications/resources/updated")["params"]["uri"] == TICKETS
        server.request("resources/unsubscribe", uri=TICKETS)
        create(repo)
        remember(repo, "Next")
        assert server.hear("notifications/resources/updated")["params"]["uri"] == MEMORY


@both_generations
@in_a_loop
async def test_prompts(repo, mode):
    async with connect(repo.path, mode) as client:
        listed = {
            each.name: [a.name for a in each.arguments] for each in (await client.list_prompts()).prompts
        }
        assert (listed["on-board"], listed["listen"]) == (
            ["agent_name", "agent_platform"],
            ["agent_name", "timeout_s"],
        )
        text = (await client.get_prompt("listen", {"agent_name": "{ada}"})).messages[0].content.text
        assert 'agent_name "{ada}" and timeout_s 50' in text and "STAND-DOWN" in text
        assert "memory_onboard" in (await client.get_prompt("on-board")).messages[0].content.text
        with pytest.raises(MCPError, match="no such prompt"):
            await client.get_prompt("other")


@pytest.mark.slow
def test_the_official_typescript_client(repo):
    modules = os.environ.get("TEST_NODE_MODULES")
    if not modules:
        pytest.skip("set TEST_NODE_MODULES to a node_modules folder that holds @modelcontextprotocol/sdk")
    script = Path(__file__).parent / "official_client.cjs"
    env = os.environ | {"NODE_PATH": modules}
    done = subprocess.run(["node", script], cwd=repo.path, env=env, capture_output=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stderr.decode()
    assert json.loads(done.stdout) == {
        "tools": True,
        "refused": True,
        "next": "Leak",
        "updated": TICKETS,
        "titles": ["From a shell"],
    }
