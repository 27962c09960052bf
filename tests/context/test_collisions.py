"""Taking hold of work warns of others' work on the same files, and says where the last holder stood."""

import pytest
from code_support import SHOP, commit, findings, write
from members import join
from support import SESSION

from gitobo.replies import warnings_of


@pytest.fixture
def shop(repo):
    commit(repo, {"shop/cart.py": SHOP, "web/page.js": "run()\n", "README": "Hello\n"})
    findings(repo, ("shop/cart.py", 8), ("shop/cart.py", 21), ("web/page.js", 1), ("README",))
    return repo


def start(repo, number, name, **more):
    reply = repo.call("oboe_mark_in_progress", session_file=SESSION, item_id=number, agent_name=name, **more)
    return warnings_of(reply)


def test_work_that_names_the_same_file_is_a_warning_and_no_refusal(shop):
    assert start(shop, 1, "ada") == start(shop, 3, "eve") == []
    assert start(shop, 2, "bob") == [
        f'Other work touches the same files: ada holds item 1 of {SESSION}, "1", which names shop/cart.py.'
    ]


def test_ones_own_work_and_finished_work_do_not_collide(shop):
    start(shop, 1, "ada")
    assert start(shop, 2, "ada") == []
    for number in (1, 2):
        shop.oboe("complete", number, "Done", "--agent", "ada")
    assert start(shop, 1, "bob") == []


def test_every_way_of_taking_work_warns(shop):
    start(shop, 1, "ada")
    taken = shop.call("oboe_next", session_file=SESSION, agent_name="bob", mark_in_progress=True)
    assert "ada holds item 1" in warnings_of(taken)[0]
    eve = join(shop, "eve")
    ticket = eve.create(related_files=["shop/*.py"])
    assert len(warnings_of(eve.claim(ticket))) == 2
    shop.oboe("update", 2, "status", "pending", "--agent", "bob")
    assert ticket in shop.oboe("update", 2, "status", "in_progress", "--agent", "bob").err


def test_commits_and_another_worktrees_edits_count(shop):
    other = shop.worktree("ada-work")
    start(other, 4, "ada")
    commit(other, {"web/page.js": "stop()\n"})
    other.oboe("link", 4)
    write(other, {"shop/cart.py": "\n" + SHOP})
    assert start(shop, 1, "bob")[0].endswith("which has uncommitted changes in shop/cart.py.")
    assert start(shop, 3, "bob")[0].endswith("which has commits to web/page.js.")
    first = shop.call("oboe_context", paths=["shop/cart.py"], agent_name="bob")["records"][0]
    assert (first["topic"], first["tie"], first["by"]) == ("held", "uncommitted", "ada in worktree ada-work")


def test_taking_over_says_where_the_last_holder_stood(shop):
    other = shop.worktree("ada-work")
    start(other, 1, "ada")
    commit(other, {"shop/cart.py": "\n" + SHOP}, "Begin on the tax")
    other.oboe("link", 1)
    other.oboe("comment", 1, "Rounding is still to do", "--agent", "ada")
    write(other, {"scratch.py": "x = 1\n"})
    assert start(shop, 1, "bob", take_over=True) == [
        "Item 1 was held by ada in worktree ada-work. Branch: ada-work. "
        f'Commits, newest first: {other.git("rev-parse", "--short=10", "HEAD")} "Begin on the tax". '
        'Uncommitted in that worktree: scratch.py. Last note: "Rounding is still to do"'
    ]


def test_a_ticket_that_is_taken_over_from_a_removed_worktree_still_names_the_branch(shop):
    other = shop.worktree("ada-work")
    ada, lead = join(other, "ada"), join(shop, "lee", "lead")
    ticket = lead.create()
    ada.claim(ticket)
    ada.update(ticket, note="The cause is in login()")
    ada.leave()
    shop.git("worktree", "remove", other.path)
    (said,) = warnings_of(lead.claim(ticket, take_over=True))
    assert said.endswith('Branch: ada-work. No commit is linked to it. Last note: "The cause is in login()"')
