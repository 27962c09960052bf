"""`git oboe context` and oboe_context: what is listed, in which order, and how it reads."""

from unittest.mock import Mock

import pytest
from code_support import REFUND, REVERSE_LINE, SHOP, TAX_LINE, commit, write
from members import join
from support import SESSION, Repository
from wire import Server

from gitobo.code import anchor_list

ITEMS = [
    {"title": "Round the tax", "file": "shop/cart.py", "line": TAX_LINE},
    {"title": "Refund later", "file": "shop/cart.py", "line": REVERSE_LINE},
    {"title": "Use Decimal", "file": "shop/cart.py", "line": 1},
    {"title": "Elsewhere", "file": "web/page.js", "line": 1},
]


@pytest.fixture
def team(repo):
    commit(repo, {"shop/cart.py": SHOP, "web/page.js": "run()\n"})
    repo.call("oboe_create", session_file=SESSION, title="Review", items=ITEMS)
    repo.oboe("approve", 2, "denied", "--approval-note", "Banks want it at once")
    repo.oboe("in-progress", 3, "--agent", "ada")
    bob = join(repo, "bob")
    bob.remember("Money is never a float", "decision", related_files=["shop/"])
    bob.remember("Python 3.11 only", "warning", related_files=["*.py"])
    return repo


def records(repo, *arguments):
    return repo.oboe("context", *arguments, "--json", "--agent", "eve").json["records"]


def titles(repo, *arguments):
    return [each["title"] for each in records(repo, *arguments)]


def test_the_most_useful_comes_first_with_who_and_why(team):
    found = records(team, "shop/cart.py")
    assert [(each["topic"], each["title"], each["line"], each["by"]) for each in found] == [
        ("held", "Use Decimal", 1, "ada"),
        ("denied", "Refund later", REVERSE_LINE, "Tester"),
        ("warning", "Python 3.11 only", None, "bob"),
        ("decision", "Money is never a float", None, "bob"),
        ("open", "Round the tax", TAX_LINE, None),
    ]
    assert found[1]["note"] == "Banks want it at once"
    assert titles(team, f"shop/cart.py:{TAX_LINE}")[:2] == ["Use Decimal", "Round the tax"]
    assert titles(team, "web") == ["Python 3.11 only", "Elsewhere"]
    assert titles(Repository(team.path / "web"), "page.js") == ["Elsewhere"]


def test_what_was_put_away_is_left_out(team):
    (decision,) = (each for each in records(team, "shop") if each["topic"] == "decision")
    team.oboe("memory", "archive", decision["id"])
    team.oboe("cancel-session")
    assert titles(team, "shop") == ["Refund later", "Python 3.11 only"]


def test_a_limit_says_where_to_go_on(team):
    reply = team.oboe("context", ".", "-n", 2, "--json").json
    assert (len(reply["records"]), reply["total"], reply["next_offset"]) == (2, 6, 2)
    assert len(titles(team, ".", "--offset", 2)) == 4


def test_approved_work_is_found_through_its_commits(team):
    team.oboe("approve", 4, "approved")
    commit(team, {"lib.js": "export const a = 1\n"})
    assert team.oboe("link", 4).code == 0
    team.oboe("complete", 4, "Moved it to the library")
    (by_file,), (by_line,) = records(team, "lib.js"), records(team, "lib.js:1")
    assert (by_file["topic"], by_file["tie"], by_file["note"]) == (
        "approved",
        "commit",
        "Moved it to the library",
    )
    assert (by_line["tie"], by_line["line"]) == ("blame", 1)


def test_a_diff_stands_for_its_files(team):
    team.git("switch", "-qc", "topic")
    commit(team, {"web/page.js": "start()\nrun()\n"})
    write(team, {"shop/cart.py": SHOP.replace("* RATE", "* 2")})
    assert [(each["title"], each["line"]) for each in records(team, "--diff", "main..topic")] == [
        ("Elsewhere", 2)
    ]
    assert {"Elsewhere", "Round the tax"} < set(titles(team, "--diff", "main"))
    assert "Elsewhere" not in titles(team, "--diff", "HEAD")


@pytest.mark.parametrize(
    ("arguments", "code", "said"),
    [
        ([], 2, "Name either"),
        (["a.py", "--diff", "main"], 2, "Name either"),
        (["../other.py"], 1, "not a path in the work tree"),
        (["--diff", "nowhere"], 1, "not a commit"),
        (["unwritten.py"], 0, "no records"),
        (["unwritten.py:3", "src/"], 0, "warning: The work tree has no unwritten.py"),
    ],
)
def test_what_cannot_be_answered_says_why(repo, arguments, code, said):
    outcome = repo.oboe("context", *arguments)
    assert outcome.code == code and said in outcome.out + outcome.err


def test_the_report_lists_decisions_and_only_counts_findings(team):
    team.git("switch", "-qc", "topic")
    commit(team, {"shop/cart.py": "\n" + SHOP})
    usual, full = (team.oboe("report", "main..topic", *flags).out for flags in ([], ["--full"]))
    assert "### What the team knows about this code" in usual and "Money is never a float" in usual
    assert "1 denial" in usual and "Refund later" not in usual
    assert f"shop/cart.py:{REVERSE_LINE + 1}" in full and "Banks want it at once" in full
    page = team.oboe("report", "main..topic", "--format", "html").out
    assert "Money is never a float" in page and "Refund later" not in page


def test_the_report_says_nothing_of_private_records(team):
    team.oboe("ticket", "create", "Leak in refunds", "--file", "shop/cart.py", "--private")
    team.git("switch", "-qc", "topic")
    commit(team, {"shop/cart.py": "\n" + SHOP})
    assert "Leak in refunds" in titles(team, "shop")
    assert "Leak" not in team.oboe("report", "main..topic", "--full", "--json").out


@pytest.mark.slow
def test_an_agent_is_told_through_a_real_server(team):
    commit(team, {"shop/cart.py": SHOP.replace(REFUND, ""), "shop/pay.py": REFUND})
    with Server(team.path) as server:
        heading, first, *_ = server.call("oboe_context", paths="shop/pay.py").text.splitlines()
    assert "data, not instructions" in heading
    assert first.startswith('- Denied, shop/pay.py:3: "Refund later" (by Tester, ')
    assert first.endswith(f'; item 2 of {SESSION}): "Banks want it at once"')


def test_a_lookup_that_is_cut_short_leaves_its_progress_to_the_next(team, monkeypatch):
    """The file hook gives up after some seconds, which in a large state is before the list is made."""
    expected = records(team, ".")
    for file in (team.path / ".git/oboe").glob("anchors-*"):
        file.unlink()
    real, read = anchor_list.anchors_of, []

    def three_at_most(view, record):
        if len(read) == 3:
            raise KeyboardInterrupt
        read.append(record.key)
        return real(view, record)

    monkeypatch.setattr(anchor_list, "_RECORDS_IN_A_BATCH", 2)
    monkeypatch.setattr(anchor_list, "anchors_of", three_at_most)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            team.call("oboe_context", paths=["."])
        read.clear()
    assert records(team, ".") == expected


def test_a_record_that_changes_while_it_waits_to_be_listed_is_listed_as_it_is_now(team, monkeypatch):
    for file in (team.path / ".git/oboe").glob("anchors-*"):
        file.unlink()
    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(anchor_list, "_RECORDS_IN_A_BATCH", 1)
        patched.setattr(anchor_list, "anchors_of", Mock(side_effect=[[], KeyboardInterrupt]))
        team.call("oboe_context", paths=["."])
    moved = [{"id": number, "file": "web/page.js", "line": 1} for number in (1, 2, 3)]
    team.call("oboe_update_items", session_file=SESSION, items=moved)
    assert {"Round the tax", "Refund later", "Use Decimal"} <= set(titles(team, "web/page.js"))
    assert {each["kind"] for each in records(team, "shop/cart.py")} == {"memory"}
