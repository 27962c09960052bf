"""The filter language, and what it finds among items, tickets and memories."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SESSION
from web_support import set_policy, submitted_ticket

from gitobo import OboeError
from gitobo.search.filters import Value, as_term, parse_filter

OTHER = "session_20270102_090000.json"
CODE = "".join(f"def step_{n}(order):\n    return order.total * {n}\n\n" for n in range(10))


@pytest.mark.parametrize(
    ("text", "word", "advice"),
    [
        ("slow stauts:open", "stauts:open", "Did you mean status:?"),
        ("status:opne slow", "status:opne", "Did you mean open?"),
        ("approval:maybe", "approval:maybe", "unreviewed"),
        ("tag: slow", "tag:", "no space"),
        ('rule:""', 'rule:""', "no space"),
        ("a since:soonish", "since:soonish", "2 weeks ago"),
        ("since:2 weeks ago", "since:2", '"2 weeks ago"'),
        ('a tag:"not closed', 'tag:"not closed', "Close it"),
        ("a ?! b", "?!", "Leave it out"),
        ("a - b", "-", "Leave it out"),
        ("a OR b", "OR", "commas"),
        ("a NOT", "NOT", "after it"),
        ("TypeError: x", "TypeError:", "double quotes"),
    ],
)
def test_an_error_points_at_the_word_at_fault(text, word, advice):
    with pytest.raises(OboeError) as caught:
        parse_filter(text)
    assert f"at `{word}`" in caught.value.message and advice in caught.value.hint


@pytest.mark.slow
@given(st.text(min_size=1, max_size=30).filter(str.strip))
def test_any_value_can_be_quoted(text):
    (term,) = parse_filter(as_term("tag", text))
    assert term.values == (Value(text),)


def test_a_filter_past_the_limit_is_refused():
    for text in ("x" * 5001, "tag:" + "a," * 101):
        with pytest.raises(OboeError, match="too long"):
            parse_filter(text)


def fill(repo):
    (repo.path / "src").mkdir()
    (repo.path / "src/tax.py").write_text(CODE)
    repo.git("add", ".")
    repo.git("commit", "-qm", "Add tax")
    long = {"title": "long", "description": "Line too long", "rule": "E501", "file": "src/tax.py", "line": 4}
    unused = {"title": "unused", "description": "Unused imports of getUser", "rule": "F401", "file": "b.py"}
    done = {"title": "done", "description": "支付服务", "status": "completed", "approval_status": "approved"}
    items = [long | {"oboe": {"tags": ["Später"]}}, unused | {"tags": ["own"]}, done]
    repo.call("oboe_create", session_file=SESSION, title="Lint", items=items)
    repo.call("oboe_create", session_file=OTHER, title="Plan", items=[{"title": "plan"}], agent_name="ada")
    repo.oboe("ticket", "create", "ticket", "--description", "Too long", "--tag", "später", "--file", "src/")
    repo.oboe("memory", "create", "memory", "--content", "An import", "--tag", "SPÄTER", "--type", "warning")


def found(repo, query, **more):
    reply = repo.call("oboe_search", query=query, **more)
    assert more or reply["total"] == len(reply["results"])
    return " ".join(each["title"] for each in reply["results"])


FINDS = {
    "": "ticket memory plan long unused done",
    "LONG": "ticket long",
    "import": "memory unused",
    '"too long" line': "long",
    '"long too"': "",
    "user getUser unu*": "unused",
    "服务": "done",
    "long -line": "ticket",
    "NOT long kind:items": "plan unused done",
    "status:open": "ticket plan long unused",
    "status:closed,live": "memory done",
    "approval:approved": "done",
    "approval:needed": "plan long unused",
    "tag:später": "ticket memory long",
    "tag:sp*": "ticket memory long",
    "tag:own": "",
    "-tag:*": "plan unused done",
    "rule:e501,F401": "long unused",
    "rule:E*": "long",
    "rule:E50": "",
    "-rule:E501": "ticket memory plan unused done",
    "path:src": "ticket long",
    "path:src/tax.py": "ticket long",
    "path:b.py,nowhere.py": "unused",
    "-path:src/ kind:item": "plan unused done",
    "file:b.py": "unused",
    "file:src/*": "long",
    "agent:ADA": "plan",
    "since:1.hour.ago -session:Lint": "ticket memory plan",
    "-since:yesterday": "",
    "type:warning": "memory",
    "category:general session:plan": "plan",
    'tag:"\' OR 1 --" near': "",
}


@pytest.mark.parametrize("few_changes", [5000, 0])
def test_each_term_finds_its_records(repo, monkeypatch, few_changes):
    monkeypatch.setattr("gitobo.search.queries._FEW_CHANGES", few_changes)
    fill(repo)
    assert {query: found(repo, query) for query in FINDS} == FINDS


def test_pages_cross_the_kinds_and_the_index_follows_changes(repo):
    fill(repo)
    pages = [repo.call("oboe_search", query="", limit=2, offset=offset) for offset in (0, 2, 4, 9)]
    assert [(page["total"], page["next_offset"]) for page in pages] == [(6, 2), (6, 4), (6, None), (6, None)]
    assert " ".join(each["title"] for page in pages for each in page["results"]) == FINDS[""]
    repo.call("oboe_update_field", session_file=SESSION, item_id=2, field="description", value="Fresh")
    repo.call("oboe_comment", session_file=SESSION, item_id=1, text="A fresh thought")
    assert (found(repo, "import"), found(repo, "fresh")) == ("memory", "long unused")
    assert repo.oboe("doctor").code == 0
    repo.git("mv", "src/tax.py", "vat.py")
    assert (found(repo, "path:vat.py"), found(repo, "path:src/tax.py kind:item")) == ("long", "")


def test_the_command_line_takes_the_same_filter(repo):
    fill(repo)
    reply = repo.oboe("search", "-status:closed", "-s", "Lint", "-rule:F401", "--json").json
    assert [each["title"] for each in reply["results"]] == ["long"]
    assert "1 ticket, 1 item." in repo.oboe("search", "long").out
    assert repo.oboe("list", "-s", "Lint", "--where", "rule:F401", "--json").json["total"] == 1
    groups = repo.oboe("search", "--by", "rule", "status:open", "--json").json
    assert ([each["where"] for each in groups["groups"]], groups["ungrouped"]) == (
        ["status:open rule:E501", "status:open rule:F401"],
        1,
    )
    for text in ("path:../outside", "session:Nowhere"):
        assert f"at `{text}`" in repo.oboe("search", text).err


def test_the_filter_of_a_group_selects_its_items_after_their_file_was_renamed(repo):
    fill(repo)
    repo.git("mv", "src/tax.py", "vat.py")
    groups = repo.call("oboe_group_items", by="file")["groups"]
    assert {each["name"]: found(repo, each["where"]) for each in groups} == {
        "src/tax.py": "long",
        "b.py": "unused",
    }


def test_search_keeps_together_what_the_shell_took_the_quotes_off(repo):
    fill(repo)
    repo.oboe("tag", "needs design", 2, "-s", "Lint")
    finds = {
        ("tag:needs design",): ["unused"],
        ("-tag:needs design", "rule:*"): ["long"],
        ("since:2 weeks ago", "kind:memory"): ["memory"],
        ("line too",): ["long"],
        ("too line",): [],
        ("too", "line"): ["long"],
        # A whole filter in one argument, as --where takes it.
        ("long -line",): ["ticket"],
        ("NOT long", "rule:*"): ["unused"],
        ("status:open imports",): ["unused"],
        ("tag:später kind:memory",): ["memory"],
        ('imports tag:"needs design"',): ["unused"],
    }
    replies = {words: repo.oboe("--json", "search", *words).json for words in finds}
    assert {words: [each["title"] for each in reply["results"]] for words, reply in replies.items()} == finds


def test_a_ticket_needs_approval_for_as_long_as_the_inbox_lists_it(repo):
    ticket, _ = submitted_ticket(repo, "uploads")
    assert found(repo, "approval:needed") == "uploads"
    verdict = {"verdict": "approve", "review_notes": "Ok"}
    repo.call("memory_review_ticket", agent_name="lead", ticket_id=ticket, **verdict)
    assert (found(repo, "approval:needed"), found(repo, "-approval:needed kind:ticket")) == ("", "uploads")
    set_policy(repo, "human")
    assert (found(repo, "approval:needed"), repo.call("oboe_inbox")["total"]) == ("uploads", 1)
