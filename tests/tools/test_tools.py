"""The tools that Python and the command line have, and MCP has not: their replies, input and standing."""

import json
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest
from approval_support import ok, on_item, stored
from gate_support import clone, forge, team, work_on
from members import pair
from reference import python_only_tools, reply_type
from support import SESSION

import gitobo
from gitobo.replies import Reply
from gitobo.tools import all_tools, every_tool, find_tool

# Whatever `Client` can name is public for ever, so a name joins this list on purpose.
PUBLIC = """memory_get memory_get_agent memory_get_state oboe_adopt oboe_audit oboe_blame oboe_check
oboe_conflicts oboe_doctor oboe_export oboe_group_items oboe_import oboe_link oboe_purge oboe_report
oboe_set_private oboe_settle_conflict oboe_status oboe_undo oboe_unlink oboe_verify oboe_void_signoff
oboe_why"""
AS_A_PERSON = {
    "via": "web",
    "channel": "terminal",
    "at_terminal": True,
    "elicited": True,
    "seal": "x",
    "sign": 1,
}


def outer_type(kind):
    kind = getattr(kind, "__supertype__", kind)
    if get_origin(kind) is Literal:
        return type(get_args(kind)[0])
    return dict if is_typeddict(kind) else get_origin(kind) or kind


def assert_fits(value, kind, where="reply"):
    """The value has exactly the keys and types that are declared, all the way down."""
    kind = getattr(kind, "__supertype__", kind)
    origin, parts = get_origin(kind), get_args(kind)
    if is_typeddict(kind):
        hints = get_type_hints(kind)
        assert kind.__required_keys__ <= value.keys() <= hints.keys(), where
        for name, inner in value.items():
            assert_fits(inner, hints[name], f"{where}.{name}")
    elif origin in (Union, UnionType):
        matching = [each for each in parts if isinstance(value, outer_type(each))]
        assert matching, where
        assert_fits(value, matching[0], where)
    elif origin is Literal:
        assert value in parts, where
    elif origin in (list, dict):
        assert isinstance(value, origin), where
        for inner in value.values() if origin is dict else value:
            assert_fits(inner, parts[-1], f"{where}[]")
    else:
        assert kind is Any or isinstance(value, kind), where


def call(repo, name, /, **arguments):
    reply = repo.call(name, **arguments)
    assert_fits(reply, reply_type(find_tool(name)))
    return reply


def like_its_command(repo, line, name, /, **arguments):
    reply = call(repo, name, **arguments)
    assert json.loads(repo.oboe(*line.split(), "--json").out) == reply
    return reply


def test_the_names_are_those_that_were_meant_to_be_public():
    assert sorted(every_tool().keys() - all_tools().keys()) == PUBLIC.split()
    for tool in python_only_tools():
        assert Reply.__optional_keys__ <= reply_type(tool).__optional_keys__, tool.name


def test_no_argument_can_say_that_the_caller_is_a_person():
    taken = {name for tool in every_tool().values() for name in tool.arguments.model_fields}
    assert taken.isdisjoint(AS_A_PERSON)


def test_undo_from_python_brings_no_persons_approval_back(repo):
    team(repo, "human")
    ok(repo.oboe("approve", "--sign", 1))
    on_item(repo, "set_approval", approval_status="denied")
    tip = repo.tip
    assert like_its_command(repo, "undo --dry-run", "oboe_undo", dry_run=True)["changes"]
    assert repo.tip == tip
    reply = call(repo, "oboe_undo", **AS_A_PERSON)
    assert reply["ignored_arguments"] == sorted(AS_A_PERSON)
    assert (stored(repo)["approval"]["status"], stored(repo)["approval"]["channel"]) == ("approved", "agent")
    assert call(repo, "oboe_history", limit=1)["events"][0]["via"] == "api"


@pytest.mark.slow
def test_a_commit_is_linked_explained_checked_and_reported(repo):
    team(repo, "any")
    on_item(repo, "set_approval", approval_status="approved")
    head = work_on(repo, 1)
    assert like_its_command(repo, "check", "oboe_check")["verdict"] == "passed"
    assert call(repo, "oboe_link", id=2)["commits"][0]["commit"] == head
    why = like_its_command(repo, "why fix1.py:1", "oboe_why", file="fix1.py", line=1)
    assert sorted(work["id"] for work in why["work"]) == [1, 2]
    failed = like_its_command(repo, "check main", "oboe_check", range="main")
    assert [each["code"] for each in failed["attention"]] == ["unapproved"]
    assert call(repo, "oboe_unlink", id="2", commits=[head], session_file=SESSION)["action"] == "unlinked"
    line = f"report --full -s {SESSION}"
    assert like_its_command(repo, line, "oboe_report", session_file=SESSION, full=True)["sessions"][0]["rest"]
    assert like_its_command(repo, "verify", "oboe_verify")["ok"]
    assert call(repo, "oboe_purge", text="admin page")["changes"]


def test_a_forks_records_are_adopted(repo):
    team(repo, "any")
    work_on(repo, 1)
    maintainer = clone(repo, repo.path.parent / "maintainer")
    given = {"fork": repo.path, "range": "origin/main"}
    like_its_command(
        maintainer, f"adopt origin/main --from {repo.path} --dry-run", "oboe_adopt", **given, dry_run=True
    )
    assert maintainer.tip is None
    assert [work["name"] for work in call(maintainer, "oboe_adopt", **given)["adopted"]] == ["Item 1"]


def test_a_conflict_is_listed_and_settled(repo):
    repo.call("oboe_create", session_file=SESSION, title="Review", items=[{}])
    other = clone(repo, repo.path.parent / "other")
    call(other, "oboe_sync", remote="origin")
    for each in (repo, other):
        on_item(each, "update_field", field="title", value=each.path.name)
    call(other, "oboe_sync")
    (conflict,) = like_its_command(other, "conflicts", "oboe_conflicts")["conflicts"]
    (lost,) = (side for side in conflict["sides"] if not side["current"])
    assert (
        call(other, "oboe_settle_conflict", conflict_id=conflict["id"], keep=lost["number"])["kept"] in "12"
    )
    assert stored(other)["title"] == lost["value"]["title"]
    assert call(other, "oboe_conflicts")["conflicts"] == []


def test_a_relative_path_starts_in_the_clients_folder(repo):
    repo.call("oboe_create", session_file=SESSION, title="Review", items=[{"title": "First"}])
    assert call(repo, "oboe_export", path="../out")["written"][0] == SESSION
    other = clone(repo, repo.path.parent / "other")
    assert call(other, "oboe_import", path="../out", dry_run=True)["added"] == 2
    assert other.tip is None
    assert call(other, "oboe_import", path=repo.path.parent / "out")["added"] == 2
    assert stored(other)["title"] == "First"


def test_doctor_and_verify_find_a_damaged_record_and_doctor_restores_it(repo):
    repo.call("oboe_create", session_file=SESSION, title="Review", items=[{"title": "First"}])
    forge(repo, "items", stored(repo) | {"status": 7})
    assert not call(repo, "oboe_verify")["ok"]
    assert not call(repo, "oboe_doctor")["healthy"]
    assert call(repo, "oboe_doctor", fix=True)["healthy"]
    assert stored(repo)["status"] == "pending"


def test_a_memory_an_agent_and_the_values_are_shown(repo):
    lead, worker = pair(repo)
    ticket = lead.create()
    worker.claim(ticket)
    lead.update_state(key="_phase", value="two")
    memory = lead.write(memory_type="decision", title="Use tabs", content="Always.", priority=3)["id"]
    assert like_its_command(repo, f"memory show {memory}", "memory_get", memory_id=memory)["pinned"]
    agent = like_its_command(repo, f"agent show {worker.name}", "memory_get_agent", name=worker.name)
    assert [each["id"] for each in agent["tickets"]] == [ticket]
    assert like_its_command(repo, "memory state", "memory_get_state")["values"] == {"_phase": "two"}


@pytest.mark.parametrize(
    ("name", "arguments", "said"),
    [
        ("oboe_why", {"file": "a.py", "line": 0}, "line must be"),
        ("oboe_why", {"file": "a\0", "line": 1}, "NUL"),
        ("oboe_why", {"file": "../a.py", "line": 1}, "outside the work tree"),
        ("oboe_import", {"path": "a\0"}, "NUL"),
        ("oboe_import", {"path": "nowhere"}, "no file or folder"),
        ("oboe_export", {}, "path is required"),
        ("oboe_report", {"session_file": SESSION, "range": "main"}, "neither range nor fork"),
        ("oboe_check", {"range": "nowhere"}, "not a commit"),
        ("oboe_check", {"range": "a\0"}, "NUL"),
        ("oboe_check", {"fork": "a\0"}, "NUL"),
        ("oboe_adopt", {"fork": "a\0"}, "NUL"),
        ("oboe_link", {"id": 1, "commits": "HEAD"}, "commits must be"),
        ("oboe_link", {"id": 1, "commits": ["a\0"]}, "NUL"),
        ("oboe_undo", {"commit": "a\0"}, "commit"),
        ("oboe_settle_conflict", {"conflict_id": "a", "keep": 3}, "keep must be"),
        ("memory_get_agent", {"name": "nobody"}, "No agent"),
    ],
)
def test_bad_input_is_refused_with_a_hint(repo, name, arguments, said):
    repo.call("oboe_create", session_file=SESSION, title="Review", items=[{}])
    tip = repo.tip
    with pytest.raises(gitobo.OboeError, match=said) as caught:
        repo.call(name, **arguments)
    assert caught.value.hint and repo.tip == tip
