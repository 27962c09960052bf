"""Anchors follow their code through edits, and never vouch for other code."""

import pytest
from code_support import REFUND, REVERSE_LINE, SHOP, TAX_LINE, commit, findings, located, write
from support import REF, SESSION, Repository

TAX = "        tax = amount * RATE\n"
LOG = '        log.debug("taxed")\n'
WITHOUT_REFUND = SHOP.replace(REFUND, "")
SETTINGS = "".join(f"LIMIT_{number} = {number}\n" for number in range(100))

EDITS = {
    "lines above": (TAX_LINE, {"shop.py": "# A\n# B\n" + SHOP}, "current shop.py:10"),
    "indented": (
        TAX_LINE,
        {"shop.py": SHOP.replace(TAX, f"        if RATE:\n    {TAX}")},
        "current shop.py:9",
    ),
    "crlf and bom": (1, {"shop.py": "\ufeff" + SHOP.replace("\n", "\r\n")}, "current shop.py:1"),
    "renamed": (TAX_LINE, {"shop.py": None, "lib/cart.py": "\n" + SHOP}, "current lib/cart.py:9"),
    "reordered": (REVERSE_LINE, {"shop.py": REFUND + WITHOUT_REFUND}, "current shop.py:3"),
    "moved": (REVERSE_LINE, {"shop.py": WITHOUT_REFUND, "pay.py": "x = 1\n" + REFUND}, "current pay.py:4"),
    "copied": (REVERSE_LINE, {"shop.py": "\n" + SHOP, "pay.py": REFUND}, "current shop.py:22"),
    "edited": (TAX_LINE, {"shop.py": "\n" + SHOP.replace("* RATE", "* rate()")}, "changed shop.py:9"),
    "renamed and edited": (
        TAX_LINE,
        {"shop.py": None, "cart.py": SHOP.replace("* RATE", "* rate()")},
        "changed cart.py:8",
    ),
    "in another folder, grown and edited": (
        TAX_LINE,
        {"shop.py": None, "src/shop.py": SHOP.replace("* RATE", "* rate()") + SETTINGS},
        "changed src/shop.py:8",
    ),
    "deleted": (TAX_LINE, {"shop.py": SHOP.replace(TAX, "")}, "gone shop.py"),
    "function deleted": (REVERSE_LINE, {"shop.py": WITHOUT_REFUND}, "gone shop.py"),
    "file deleted": (TAX_LINE, {"shop.py": None}, "gone shop.py"),
    "twin left": (9, {"shop.py": SHOP.replace(LOG, "", 1)}, "gone shop.py"),
    "twin deleted": (15, {"shop.py": SHOP.replace(LOG, "", 1)}, "current shop.py:14"),
    "blank line": (11, {"shop.py": "# A\n" + SHOP}, "current shop.py:12"),
}


@pytest.fixture
def shop(repo):
    commit(repo, {"shop.py": SHOP})
    return repo


@pytest.mark.parametrize("reader", ["uncommitted", "committed", "shallow"])
@pytest.mark.parametrize("edit", EDITS)
def test_a_line_is_followed(shop, edit, reader):
    line, files, expected = EDITS[edit]
    findings(shop, ("shop.py", line))
    (write if reader == "uncommitted" else commit)(shop, files)
    if reader == "shallow":
        shop.git("clone", "-q", "--depth=1", shop.path.as_uri(), "../shallow")
        shop = Repository(shop.path.parent / "shallow")
        shop.git("fetch", "-q", "origin", f"{REF}:{REF}")
    path = expected.split()[1].partition(":")[0]
    assert located(shop, path) == located(shop) == {"1": expected}
    assert path == "shop.py" or located(shop, "shop.py") == {}


def test_a_twin_that_another_file_always_had_is_not_the_deleted_line(repo):
    commit(repo, {"shop.py": SHOP, "legacy.py": REFUND})
    findings(repo, ("shop.py", REVERSE_LINE))
    commit(repo, {"shop.py": WITHOUT_REFUND, "legacy.py": "import os\n" + REFUND})
    assert located(repo) == {"1": "gone shop.py"}


def test_code_that_moved_to_two_files_is_unknown(shop):
    findings(shop, ("shop.py", REVERSE_LINE))
    commit(shop, {"shop.py": WITHOUT_REFUND, "a.py": REFUND, "b.py": REFUND})
    assert located(shop) == {"1": "unknown shop.py"}


def test_an_answer_that_was_cached_gives_way_to_later_edits(shop):
    findings(shop, ("shop.py", REVERSE_LINE))
    commit(shop, {"shop.py": WITHOUT_REFUND})
    assert located(shop, "shop.py") == {"1": "gone shop.py"}
    write(shop, {"new/pay.py": REFUND})
    assert located(shop, "new") == {"1": "current new/pay.py:3"}
    commit(shop, {})
    assert located(shop, "*.py") == {"1": "current new/pay.py:3"}
    commit(shop, {"new/pay.py": None, "money.py": "\n" + REFUND})
    assert located(shop) == {"1": "current money.py:4"}


def test_a_range_is_current_only_while_all_of_it_is(shop):
    findings(shop, ("shop.py", 19, 23), ("shop.py", "5-10"))
    write(
        shop, {"shop.py": WITHOUT_REFUND.replace("* RATE", "* 2"), "pay.py": REFUND.replace("\n", "\n\n", 1)}
    )
    assert located(shop) == {"1": "current pay.py:1-6", "2": "changed shop.py:5-10"}


def test_a_whole_file_has_changed_only_once_it_is_half_rewritten(shop):
    findings(shop, ("shop.py",))
    commit(shop, {"shop.py": None, "cart.py": WITHOUT_REFUND})
    assert located(shop, "cart.py") == {"1": "current cart.py"}
    commit(shop, {"shop.py": "import decimal\nprint('new')\n", "cart.py": None})
    assert located(shop) == {"1": "changed shop.py"}


def test_code_that_was_anchored_before_it_was_committed_survives_a_rebase_and_gc(shop):
    shop.git("switch", "-qc", "topic")
    write(shop, {"pay.py": REFUND})
    findings(shop, ("pay.py", 3))
    commit(shop, {"pay.py": "import os\n" + REFUND})
    shop.git("commit", "-q", "--amend", "-m", "Reworded")
    shop.git("reflog", "expire", "--expire=now", "--all")
    shop.git("gc", "-q", "--prune=now")
    assert located(shop) == {"1": "current pay.py:4"}


def test_a_record_without_an_anchor_uses_the_head_at_which_it_was_written(shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("gitobo.code.anchoring.STORED_ANCHORS", 0)
        findings(shop, ("shop.py", TAX_LINE))
    commit(shop, {"shop.py": None, "cart.py": "\n\n" + SHOP})
    shop.call("oboe_mark_in_progress", session_file=SESSION, item_id=1)
    assert "anchors" not in shop.records("items")[0]
    assert located(shop, "cart.py") == {"1": "current cart.py:10"}


def test_a_bare_repository_is_read_at_its_head(shop):
    findings(shop, ("shop.py", TAX_LINE))
    commit(shop, {"shop.py": "\n" + SHOP})
    shop.git("clone", "-q", "--mirror", ".", "../bare.git")
    assert located(Repository(shop.path.parent / "bare.git"), "shop.py") == {"1": "current shop.py:9"}


def test_a_file_that_a_sparse_checkout_leaves_out_is_not_gone(repo):
    commit(repo, {"api/shop.py": SHOP, "web/page.js": "run()\n"})
    findings(repo, ("api/shop.py", TAX_LINE))
    repo.git("sparse-checkout", "set", "web")
    assert located(repo) == {"1": "current api/shop.py:8"}


def test_code_in_a_submodule_is_followed_and_is_not_gone_where_that_is_not_checked_out(repo):
    library = Repository.create(repo.path / "library")
    commit(library, {"src/shop.py": SHOP})
    repo.git("submodule", "add", "-q", "./library")
    commit(repo, {})
    findings(repo, ("library/src/shop.py", TAX_LINE), ("library/src/shop.py",), ("library/src/",))
    write(library, {"src/shop.py": "\n" + SHOP})
    assert located(repo)["1"] == "current library/src/shop.py:9"
    assert [each.split()[0] for each in located(repo.worktree("topic")).values()] == ["unknown"] * 3


def test_a_damaged_cache_is_replaced(shop):
    findings(shop, ("shop.py", TAX_LINE))
    located(shop)
    (file,) = (shop.path / ".git/oboe").glob("anchors-*")
    file.write_bytes(b"not a database" * 100)
    assert located(shop) == located(shop) == {"1": "current shop.py:8"}
    assert file.read_bytes().startswith(b"SQLite")
