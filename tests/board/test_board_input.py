"""Limits, loose spellings, and any JSON at all as the arguments of any tool of the board."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from members import TICKET, entries, pair, refused

from gitobo.errors import OboeError
from gitobo.store import Caller
from gitobo.tools import Context, all_tools, find_tool, waiting_call

TOOLS = [name for name in all_tools() if name.startswith("memory_")]
LENGTHS = {
    "agent_join": {"agent_name": 100, "agent_platform": 50, "agent_role": 50, "task_focus": 500},
    "onboard": {"focus_area": 500},
    "checkpoint": {"summary": 5000},
    "handoff": {"summary": 5000},
    "write": {"title": 200, "content": 10_000, "pinned_summary": 500},
    "unpin": {"reason": 500},
    "search": {"query": 200},
    "create_ticket": {"title": 200, "description": 5000, "target_url": 500},
    "submit_ticket": {"summary": 5000, "notes": 2000},
    "review_ticket": {"review_notes": 5000, "fix_instructions": 5000},
    "update_ticket": {"note": 5000},
    "init": {"description": 1000},
    "bootstrap": {"extra_context": 5000, "current_task": 1000},
    "update_state": {"key": 100, "value": 5000},
    "context_read": {"filename": 500},
}
RANGES = [
    ("write", "priority", 0, 3),
    ("read", "limit", 1, 500),
    ("search", "limit", 1, 100),
    ("links", "limit", 1, 100),
    ("get_briefing", "token_budget", 500, 50_000),
    ("context_read", "max_chars", 100, 50_000),
]
_WORDS = "ticket_id memory_id summary content query review_notes key value filename next_steps note"
VALID = TICKET | dict.fromkeys(_WORDS.split(), "text") | {"memory_type": "todo", "verdict": "approve"}


def parse(tool, **arguments):
    return find_tool(f"memory_{tool}").arguments.read(tool, VALID | arguments)[0]


@pytest.mark.parametrize("tool", LENGTHS)
def test_lengths_count_characters_after_trimming(tool):
    for name, most in LENGTHS[tool].items():
        assert getattr(parse(tool, **{name: f" {'é' * most}\n"}), name) == "é" * most
        with pytest.raises(OboeError, match=f"{name} has {most + 1:,} characters, and may have {most:,}"):
            parse(tool, **{name: "é" * (most + 1)})


@pytest.mark.parametrize(("tool", "name", "least", "most"), RANGES)
def test_ranges(tool, name, least, most):
    assert [getattr(parse(tool, **{name: n}), name) for n in (least, str(most))] == [least, most]
    for wrong in (least - 1, most + 1, "many"):
        with pytest.raises(OboeError, match=f"^{name} must be"):
            parse(tool, **{name: wrong})


def test_loose_spellings(repo):
    lead, _ = pair(repo)
    reply = lead.write(
        memory_type=" TODO", title=7, content="c", tags='["a", " "]', related_files="x.py", hue=1
    )
    assert reply["ignored_arguments"] == ["hue"]
    assert entries(repo)[0].items() >= {"title": "7", "tags": ["a"], "related_files": ["x.py"]}.items()
    made = lead.create(scope="read-only")
    assert lead.get_ticket(ticket_id=f" {made[3:].upper()} ")["scope"] == "READ-ONLY"


def test_a_record_past_its_limit_is_refused_whole(repo):
    _, worker = pair(repo)
    with refused(repo, "the limit for a record is 1 MB"):
        worker.handoff(summary="Bye", next_steps=["x" * 2**20])


_TEXT = st.text(st.characters(exclude_categories=()), max_size=12) | st.sampled_from(
    [
        "",
        " ",
        "\0",
        "[",
        '["a"]',
        "null",
        "-1",
        "1e999",
        "%",
        '"',
        "../..",
        "TK-",
        "a\nb",
        "\x1b[2J",
        "x" * 300,
    ]
)
_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from([2**63, 10**30]) | st.floats() | _TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_TEXT, inner, max_size=2),
    max_leaves=4,
)


@pytest.mark.parametrize("name", TOOLS)
def test_any_json_is_answered_or_refused_and_is_one_commit_or_none(repo, monkeypatch, name):
    monkeypatch.setattr(waiting_call.WaitingCall, "ticks", lambda self: iter([True]))
    monkeypatch.setenv("AGENT_MEM_CONTEXT_DIRS", ".")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    lead, worker = pair(repo)
    valid = VALID | {"agent_name": "lead", "ticket_id": lead.create(), "backend": "none"}
    if name in ("memory_submit_ticket", "memory_review_ticket"):
        (lead if name == "memory_submit_ticket" else worker).do(valid["ticket_id"])
    if name != "memory_bootstrap":
        valid["memory_id"] = lead.remember("text")
    tool, context = find_tool(name), Context(Caller("mcp"), repo.path, reply_chars=1000)
    fields = sorted(tool.arguments.model_fields.keys() - {"base_dir"})
    ref = repo.path / ".git/refs/oboe/state"
    start = ref.read_text()

    @settings(suppress_health_check=list(HealthCheck), max_examples=25)
    @given(st.dictionaries(st.sampled_from([*fields, "params"]), _TEXT | _JSON, min_size=1, max_size=2))
    def check(arguments):
        try:
            reply = tool.call(context, {key: valid[key] for key in fields if key in valid} | arguments)
        except OboeError as error:
            assert error.message and error.tool_hint
            assert ref.read_text() == start
            return
        assert tool.render(reply)
        if ref.read_text() != start:
            assert not tool.read_only
            assert repo.git("rev-parse", "refs/oboe/state^") == start.strip()
            assert "unreadable" not in repo.call("memory_list_tickets")
            assert repo.call("memory_get_briefing", mode="deep")["message"]
            ref.write_text(start)

    try:
        check()
    finally:
        context.close()
