"""A memory whose code has changed or gone is marked and ranks lower, until someone settles it."""

import pytest
from code_support import REFUND, SHOP, commit
from members import join

from gitobo.errors import InvalidInput, Refused


@pytest.fixture
def ada(repo):
    commit(repo, {"shop.py": SHOP})
    ada = join(repo, "ada")
    ada.fresh = ada.remember("Money rule: clearing", "decision", related_files=["shop.py:12-16"])
    ada.gone = ada.remember("Money rule: refunds", "decision", related_files=["shop.py:19-23"])
    ada.changed = ada.remember("Money rule: tax", "decision", related_files=["shop.py:5-10"], tags=["tax"])
    commit(repo, {"shop.py": "\n" + SHOP.replace("* RATE", "* rate()").replace(REFUND, "")})
    return ada


def stale(ada):
    return {each["id"] for each in ada.stale()["entries"]}


def test_it_is_marked_and_comes_last_in_search_briefings_and_context(ada, repo):
    assert stale(ada) == {ada.gone, ada.changed}
    found = ada.search(query="money rule")["entries"]
    assert [each["oboe"].get("stale", False) for each in found] == [False, True, True]
    lines = [line for line in ada.get_briefing()["message"].splitlines() if "Money rule" in line]
    assert ["[STALE" in line for line in lines] == [False, True, True]
    known = repo.call("oboe_context", paths=["shop.py"])["records"]
    assert [each["state"] for each in known] == ["current", "changed", "gone"]
    assert "shop.py:6-11 (the code has changed; was shop.py:5-10)" in repo.oboe("memory", "stale").out


def test_confirming_anchors_it_where_its_code_is_now(ada, repo):
    assert (
        repo.oboe("memory", "confirm", ada.changed).code == repo.oboe("memory", "confirm", ada.gone).code == 0
    )
    files = [ada.get(memory_id=key)["related_files"] for key in (ada.changed, ada.gone)]
    assert files == [["shop.py:6-11"], ["shop.py"]] and stale(ada) == set()
    assert repo.oboe("undo").code == repo.oboe("verify").code == 0
    assert stale(ada) == {ada.gone}


def test_confirming_at_the_same_lines_takes_the_new_text(repo):
    commit(repo, {"shop.py": SHOP})
    ada = join(repo, "ada")
    key = ada.remember("Tax", related_files=["shop.py:8"])
    commit(repo, {"shop.py": SHOP.replace("* RATE", "* 2")})
    assert stale(ada) == {key}
    ada.revise(memory_id=key, action="confirm")
    assert stale(ada) == set()


def test_a_successor_retracts_it_and_keeps_its_type_tags_and_place(ada):
    new = ada.revise(memory_id=ada.changed, action="replace", content="The rate is looked up")["id"]
    successor = ada.get(memory_id=new)
    assert (successor["memory_type"], successor["tags"]) == ("decision", ["tax"])
    assert (successor["related_files"], successor["retracts"]) == (["shop.py:6-11"], ada.changed)
    assert stale(ada) == {ada.gone}
    with pytest.raises(InvalidInput, match="goes with the action replace"):
        ada.revise(memory_id=ada.gone, action="confirm", content="Would be lost")


@pytest.mark.parametrize("again", [{"action": "confirm"}, {"action": "replace", "content": "A rival"}])
def test_one_that_was_replaced_points_to_its_successor(ada, again):
    new = ada.revise(memory_id=ada.changed, action="replace", content="The rate is looked up")["id"]
    with pytest.raises(Refused, match=f"replaced by {new}"):
        ada.revise(memory_id=ada.changed, **again)


def test_archiving_takes_just_that_one(ada, repo):
    assert repo.oboe("memory", "archive", ada.gone).code == repo.oboe("verify").code == 0
    assert {each["id"] for each in ada.read()["entries"]} == {ada.fresh, ada.changed}


def test_a_memory_on_a_folder_or_on_moved_code_is_found_from_the_file(ada, repo):
    folder = ada.remember("Libraries are small", related_files=["lib/"])
    commit(repo, {"lib/pay.py": REFUND})
    for lookup in (["memory", "links", "--file", "lib/pay.py"], ["why", "lib/pay.py:2"]):
        assert [each["id"] for each in repo.oboe(*lookup, "--json").json["memories"]] == [ada.gone, folder]
