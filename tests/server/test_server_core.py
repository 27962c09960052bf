"""`--tools`: the core set is small, and enough for all that agents are taught."""

import json
import re

import pytest
from jsonschema import validate
from wire import Server

from gitobo.setup.agent_instructions import INSTRUCTIONS, WORKFLOW
from gitobo.tools import all_tools
from gitobo.tools.selection import CORE, Selection


def tools_named_in(text):
    return set(re.findall(r"\b(?:oboe|memory)_[a-z_]+", text))


class Agent:
    """It knows the tools only from the listing, and sends no argument that a schema does not show."""

    def __init__(self, server, name):
        self.server, self.name = server, name
        self.schemas = {tool["name"]: tool["inputSchema"] for tool in server.request("tools/list")["tools"]}
        self.used = set()

    def __call__(self, tool, **arguments):
        schema = self.schemas[tool]
        arguments |= {"agent_name": self.name} if "agent_name" in schema["properties"] else {}
        validate(arguments, schema | {"additionalProperties": False})
        self.used.add(tool)
        reply = self.server.call(tool, **arguments)
        assert not reply.is_error, reply.text
        return reply


@pytest.mark.slow
def test_the_core_set_is_small_and_what_it_teaches_is_in_it(repo):
    with Server(repo.path, "--tools", "core") as server:
        listing, taught = server.request("tools/list"), server.info["instructions"]
        assert len(server.request("prompts/list")["prompts"]) == 3
    assert [tool["name"] for tool in listing["tools"]] == list(CORE)
    assert len(CORE) <= 15 and len(json.dumps(listing)) <= 10_000
    assert len(taught.encode()) <= 2048 and tools_named_in(taught) <= CORE.keys()
    assert all(set(CORE[name].split()) <= all_tools()[name].arguments.model_fields.keys() for name in CORE)


def test_the_skill_gives_a_core_tool_in_place_of_each_other_one():
    taught, _, fallbacks = WORKFLOW.partition("## If some of these tools are missing")
    pairs = re.findall(r"^- For (.*?): (.*?)(?=^- |\Z)", fallbacks, re.MULTILINE | re.DOTALL)
    missing, instead = ("".join(side) for side in zip(*pairs, strict=True))
    assert tools_named_in(taught + INSTRUCTIONS) - CORE.keys() == tools_named_in(missing)
    assert tools_named_in(instead) <= CORE.keys()


def review_session(ada, server):
    items = [{"title": title} for title in ("Leak", "Typo", "Rename", "Cache", "Vendor")]
    items[0] |= {"urgency": 5, "file": "app.py", "line": 1}
    session = {"session_file": ada("oboe_create", title="Review", items=items).json["session_file"]}
    assert session["session_file"] in ada("memory_onboard").text, "a restarted agent finds it"
    assert "Leak" in ada("oboe_context", paths=["app.py"]).text

    def update(item, **fields):
        ada("oboe_update_items", **session, items=[{"id": item, **fields}])

    assert ada("oboe_next", **session).json["title"] == "Leak"
    asking = server.start("oboe_request_approval", **session, item_id="1")
    answer = {"action": "accept", "content": {"decision": "approve now"}}
    server.send(id=server.hear("elicitation/create")["id"], result=answer)
    assert not server.finish(asking).is_error
    ada.used.add("oboe_request_approval")

    ada("oboe_merge_items", **session, items=[{"id": "detour", "title": "Add a test first"}])
    update(5, depends_on=["detour"])
    update(1, status="in_progress")
    update(1, status="completed", resolution="Closed the file")
    assert ada("oboe_next", **session, after="2").json["id"] == 3
    update(2, approval_status="denied", status="skipped")
    update(3, approval_status="approved", approval_mode="delayed", status="deferred")
    update(4, status="blocked", blocker="Needs a decision")
    update(4, status="pending", urgency=5)
    order = []
    while "id" in (item := ada("oboe_next", **session, mark_in_progress=True).json):
        order.append(item["id"])
        update(item["id"], status="completed", resolution="Done")
    assert order == [4, "detour", 5, 3]


def delegate(ada, bob):
    bob("memory_onboard", agent_role="worker")
    ada("memory_write", memory_type="decision", title="Keep Postgres", content="Settled")
    assert "Keep Postgres" in bob("memory_search", query="postgres").text
    work = {"description": "Do it", "target_url": ".", "scope": "interactive", "required_fields": ["summary"]}
    ticket = re.search(r"TK-\w+", ada("memory_create_ticket", title="Index it", **work).text)[0]
    for verdict in ("reject", "approve"):
        assert ticket in bob("memory_wait_for_event", timeout_s=1).text
        assert "Do it" in bob("memory_claim_ticket", ticket_id=ticket).text
        bob("memory_write", memory_type="checkpoint", title="Half way", content="The index is there")
        bob("memory_submit_ticket", ticket_id=ticket, summary="Indexed", stay_active=True)
        assert "submitted" in ada("memory_wait_for_event", timeout_s=1).text
        ada("memory_review_ticket", ticket_id=ticket, verdict=verdict, review_notes="Seen")
    ada("memory_handoff", summary="The review is over", next_steps=["Release it"])
    assert "The review is over" in bob("memory_onboard").text


@pytest.mark.slow
def test_an_agent_runs_the_whole_taught_workflow_with_the_core_set_alone(repo):
    (repo.path / "app.py").write_text("open(name)\n")
    with Server(repo.path, "--tools", "core", capabilities={"elicitation": {}}) as server:
        ada, bob = Agent(server, "ada"), Agent(server, "bob")
        ada("memory_onboard", agent_role="lead")
        review_session(ada, server)
        delegate(ada, bob)
    assert ada.used | bob.used == CORE.keys()
    items = {
        item["title"]: item for item in repo.call("oboe_list_items", session_file=the_session(repo))["items"]
    }
    assert {title for title, item in items.items() if item["status"] != "completed"} == {"Typo"}
    verdicts = [items[title]["approval_status"] for title in ("Leak", "Typo", "Rename")]
    assert verdicts == ["approved", "denied", "approved"]
    assert [ticket["status"] for ticket in repo.records("tickets")] == ["closed"]


def the_session(repo):
    return repo.call("oboe_list_sessions")["sessions"][0]["file"]


@pytest.mark.slow
def test_single_names_are_served_and_no_text_is_cut_that_could_not_be_read_on(repo):
    created = repo.call(
        "oboe_create", title="Review", items=[{"title": "Long", "description": "word " * 900}]
    )
    with Server(repo.path, "--tools", "oboe_get_item, OBOE_NEXT", "--reply-chars", 1000) as server:
        assert [tool["name"] for tool in server.request("tools/list")["tools"]] == [
            "oboe_get_item",
            "oboe_next",
        ]
        assert server.call("oboe_next", session_file=created["session_file"]).text.count("word") == 900
        assert "There is no tool" in server.call("oboe_list_sessions").text


@pytest.mark.parametrize("tools", ["core,memory_write", "core,board"])
def test_a_core_tool_that_is_also_named_lists_all_its_arguments(tools):
    assert Selection.parse("core").listed_options("memory_write")
    assert Selection.parse(tools).listed_options("memory_write") is None


@pytest.mark.parametrize("tools", ["", "core,", "oboe_undo", "cor"])
def test_an_unknown_name_is_bad_usage(repo, tools):
    refused = repo.oboe("mcp", "--tools", tools)
    assert refused.code == 2 and "neither a set nor a tool" in refused.err
