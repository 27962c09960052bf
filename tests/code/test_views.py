"""Every view of an item shows where its code is now."""

import pytest
from code_support import REFUND, REVERSE_LINE, SHOP, TAX_LINE, commit, findings
from support import SESSION, Repository
from web_support import Site

from gitobo.replies import warnings_of


@pytest.fixture
def shop(repo):
    commit(repo, {"shop.py": SHOP})
    findings(repo, ("shop.py", TAX_LINE), ("shop.py", REVERSE_LINE), ("shop.py", 6))
    edited = SHOP.replace("* RATE", "* rate('<b>')").replace(REFUND, "")
    commit(repo, {"shop.py": None, "cart.py": "\n" + edited})
    return repo


def test_show_and_list_give_the_present_place_and_keep_what_was_written(shop):
    item = shop.call("oboe_get_item", session_file=SESSION, item_id=3)
    assert (item["file"], item["line"]) == ("shop.py", 6)
    assert item["oboe"]["location"] == {"path": "cart.py", "line": 7, "state": "current", "was": "shop.py:6"}
    assert "cart.py:9 (the code has changed; was shop.py:8)" in shop.oboe("show", 1).out
    rows = shop.oboe("list").out.splitlines()[1:4]
    assert [row.partition("cart.py")[2] for row in rows] == [":9 (changed)", " (gone)", ":7"]


def test_next_says_when_the_code_has_changed_or_gone_and_closes_nothing(shop):
    replies = [shop.call("oboe_next", session_file=SESSION, after=after) for after in (None, 1, 2)]
    changed, gone, same = map(warnings_of, replies)
    assert "has changed, and is now at cart.py:9" in changed[0] and "is gone from cart.py" in gone[0]
    assert same == [] and {each["status"] for each in replies} == {"pending"}


def test_an_item_that_is_read_and_sent_back_changes_nothing(shop):
    tip, item = shop.tip, shop.call("oboe_get_item", session_file=SESSION, item_id=1)
    shop.call("oboe_update_items", session_file=SESSION, items=[item])
    assert shop.tip == tip


def test_a_ticket_that_is_made_from_an_item_names_its_present_file(shop):
    ticket = shop.oboe("ticket", "create", "--from-item", 3, "--json").json["id"]
    assert shop.call("memory_get_ticket", ticket_id=ticket)["related_files"] == ["cart.py"]


@pytest.mark.slow
def test_the_web_page_marks_the_line_and_shows_no_code_for_one_that_is_gone(shop):
    with Site(shop.path) as site:
        html = site.get(f"sessions/{shop.records('sessions')[0]['key']}").html
    assert 'class="marked"><i>9</i>        tax = amount * rate(&#39;&lt;b&gt;&#39;)' in html
    assert html.count("<pre") == 2 and "code gone" in html


def test_add_takes_a_place_from_the_folder_that_it_is_run_in(repo):
    commit(repo, {"api/shop.py": SHOP})
    Repository(repo.path / "api").oboe("add", "Round the tax", "--file", "shop.py:8-10")
    assert repo.records("items")[0]["extra"] == {"file": "api/shop.py", "line": 8, "end_line": 10}


@pytest.mark.slow
def test_the_demo_tells_a_second_agent_of_a_denial_after_a_refactor(repo):
    told = repo.run("demo").out.partition("$ git oboe context config.py")[2].partition("#")[0]
    assert "Denied" in told and "config.py:7" in told and "Operators edit that file" in told
