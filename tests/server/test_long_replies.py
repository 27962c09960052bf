"""One long text never makes a huge reply: it is cut, can be read on, and is never stored cut."""

import json
import re

import pytest
from sdk_client import both_generations, call, connect, in_a_loop
from support import SESSION

from gitobo.errors import InvalidInput, NotFound
from gitobo.store import Caller
from gitobo.text import budget_length
from gitobo.tools import Context, find_tool

LONG = "".join(f"Line {n} of the trace.\n" for n in range(5000))
NOTICE = re.compile(r"… \[cut: [\d,]+ more characters; call oboe_read_more with cursor=(\S+)\]")
ROOM = 7500


@pytest.fixture
def ask(repo):
    """Calls a tool and returns its text, as a server with a small limit would."""
    context = Context(Caller("mcp", "ada"), repo.path, reply_chars=ROOM)

    def ask(name, /, **given):
        tool = find_tool(name)
        given |= {"session_file": SESSION} if "session_file" in tool.arguments.model_fields else {}
        return tool.text_for(context, tool.arguments.read(name, given)[0], tool.call(context, given))

    yield ask
    context.close()


def long_item(repo, text=LONG, **more):
    repo.call("oboe_create", session_file=SESSION, title="Crash", items=[{"description": text, **more}])


def description(repo):
    return repo.call("oboe_get_item", session_file=SESSION, item_id=1)["description"]


@both_generations
@in_a_loop
async def test_a_cut_text_is_read_to_its_end(repo, mode):
    long_item(repo)
    async with connect(repo.path, mode) as client:
        reply = await call(client, "oboe_get_item", session_file=SESSION, item_id=1)
        assert 35_000 < len(reply) <= 40_000
        text = json.loads(reply)["description"]
        while notice := NOTICE.search(text):
            more = await call(client, "oboe_read_more", cursor=notice[1])
            assert len(more) <= 40_000
            text = text[: notice.start()] + more
    assert text == LONG


@pytest.mark.slow
@pytest.mark.parametrize("text", [LONG, "支付服务会重复扣款。" * 9000], ids=["English", "Chinese"])
def test_every_reply_about_a_long_record_fits_and_keeps_what_follows_the_text(repo, ask, text):
    long_item(repo, text, trace=text[::-1])
    ask("memory_onboard")
    ticket = re.search(r"TK-\w+", ask("memory_create_ticket", from_item=1))[0]
    ask("memory_update_ticket", ticket_id=ticket, note="Mind the cache")
    ask("memory_write", memory_type="context", title="Trace", content=text[:10_000])
    for name in ("memory_get_ticket", "memory_claim_ticket", "memory_onboard", "memory_get_briefing"):
        reply = ask(name, ticket_id=ticket)
        assert budget_length(reply) <= ROOM and NOTICE.search(reply) and "Mind the cache" in reply, name
    for name, given in {"oboe_list_items": {}, "oboe_get_item": {"item_id": 1}, "memory_read": {}}.items():
        reply = ask(name, **given)
        assert budget_length(reply) <= ROOM and NOTICE.search(reply), name
    assert json.loads(ask("oboe_get_item", item_id=1))["status"] == "blocked"
    assert budget_length(ask("oboe_list_items", limit=0)) < 2 * ROOM


def test_a_record_of_many_short_texts_is_cut_as_a_whole(repo, ask):
    long_item(repo, "Short", paths=[f"src/module_{n}.py" for n in range(3000)])
    reply = ask("oboe_get_item", item_id=1)
    assert len(reply) <= ROOM
    assert "src/module_" in ask("oboe_read_more", cursor=NOTICE.search(reply)[1])


def test_a_cut_text_that_is_sent_back_changes_nothing(repo, ask):
    long_item(repo, trace={"frames": [LONG[::-1]]})
    item, tip = json.loads(ask("oboe_get_item", item_id=1)), repo.tip
    ask("oboe_update_items", items=[item])
    # Another process, which has never cut anything.
    assert repo.oboe("update", 1, "description", item["description"]).code == 0
    assert repo.tip == tip
    ask("oboe_update_items", items=[item | {"title": "Renamed"}])
    assert (description(repo), repo.records("items")[0]["title"]) == (LONG, "Renamed")


def test_a_cut_text_is_refused_where_it_would_lose_the_rest(repo, ask):
    long_item(repo)
    cut, tip = json.loads(ask("oboe_get_item", item_id=1))["description"], repo.tip
    for name, given in [
        ("oboe_update_field", {"item_id": 1, "field": "description", "value": f"Edited. {cut}"}),
        ("oboe_update_field", {"item_id": 1, "field": "description", "value": f"{cut} And more."}),
        ("oboe_merge_items", {"items": [{"title": "A copy", "description": cut}]}),
    ]:
        with pytest.raises(InvalidInput, match="would lose the rest"):
            ask(name, **given)
    assert repo.tip == tip
    ask("oboe_update_field", item_id=1, field="description", value="Rewritten since")
    with pytest.raises(InvalidInput, match="would lose the rest"):
        ask("oboe_update_field", item_id=1, field="description", value=cut)


@pytest.mark.parametrize("cursor", ["", "nonsense", "0123456789ab:10"])
def test_an_unknown_cursor_says_what_to_do(ask, cursor):
    with pytest.raises(NotFound) as caught:
        ask("oboe_read_more", cursor=cursor)
    assert "Repeat the call" in caught.value.hint
