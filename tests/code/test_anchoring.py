"""What is stored for the code that a record names, whatever the route of the write and whatever the name."""

import json
import os

import pytest
from code_support import SHOP, TAX_LINE, commit, findings, located, write
from support import SESSION, Repository

from gitobo.errors import InvalidInput


@pytest.fixture
def shop(repo):
    commit(repo, {"api/shop.py": SHOP, "shop.py": "decoy = 1\n" * 30})
    return repo


def test_an_anchor_holds_no_code_and_no_absolute_path(shop):
    findings(shop, (str(shop.path / "api/shop.py"), TAX_LINE))
    (item,) = shop.records("items")
    assert item["extra"]["file"] == str(shop.path / "api/shop.py")
    assert (item["anchors"][0]["path"], item["anchors"][0]["line"]) == ("api/shop.py", TAX_LINE)
    assert "RATE" not in json.dumps(item["anchors"]) and str(shop.path) not in json.dumps(item["anchors"])


def test_only_a_new_place_is_anchored_anew_and_undo_brings_the_old_anchor_back(shop):
    findings(shop, ("api/shop.py", TAX_LINE))
    commit(shop, {"api/shop.py": "\n" + SHOP})
    shop.call("oboe_update_field", session_file=SESSION, item_id=1, field="urgency", value="5")
    assert located(shop) == {"1": "current api/shop.py:9"}
    shop.call("oboe_update_field", session_file=SESSION, item_id=1, field="line", value="2")
    assert located(shop) == {"1": "current api/shop.py:2"}
    assert shop.oboe("undo").code == 0
    assert located(shop) == {"1": "current api/shop.py:9"}
    assert shop.oboe("verify").code == 0


def test_an_anchor_is_no_part_of_what_an_approval_covers(shop):
    findings(shop, ("api/shop.py", TAX_LINE))
    commit(shop, {"api/shop.py": "\n" + SHOP})
    shop.call(
        "oboe_merge_items", session_file=SESSION, items=[{"title": "1", "file": "api/shop.py", "line": 8}]
    )
    for number in (1, 2):
        shop.oboe("approve", number, "approved")
    first, second = shop.records("items")
    assert first["anchors"] != second["anchors"]
    assert first["approval"]["digest"] == second["approval"]["digest"]


def test_a_path_is_read_from_the_callers_folder_and_else_from_the_root(shop):
    findings(shop, ("shop.py", 8), ("api/shop.py", 8), ("../shop.py", 8), base_dir=str(shop.path / "api"))
    assert located(shop) == {
        "1": "current api/shop.py:8",
        "2": "current api/shop.py:8",
        "3": "current shop.py:8",
    }


def test_the_command_line_stores_paths_from_the_root(shop):
    inside = Repository(shop.path / "api")
    inside.oboe("memory", "create", "Near", "--file", "shop.py:5-10")
    inside.oboe("memory", "create", "Far", "--file", "../shop.py")
    inside.oboe("ticket", "create", "Glob", "--file", "*.py")
    stored = [each["related_files"] for each in shop.records("memories") + shop.records("tickets")]
    assert sorted(stored) == [["api/*.py"], ["api/shop.py:5-10"], ["shop.py"]]
    assert located(shop, "api/shop.py") == {"Near": "current api/shop.py:5-10", "Glob": "current api/*.py"}
    assert located(shop, "shop.py") == {"Far": "current shop.py"}


@pytest.mark.parametrize(
    "place",
    [
        ("api/shop.py:8",),
        ("api/shop.py#L8",),
        ("api/shop.py:8:13",),
        (" ./api/shop.py ", "8"),
        ("api\\shop.py", 8.0),
        ("api/shop.py", "L8", 3),
    ],
    ids=str,
)
def test_a_place_is_understood_as_people_write_it(shop, place):
    findings(shop, place)
    assert located(shop) == {"1": "current api/shop.py:8"}


@pytest.mark.skipif(os.name != "posix", reason="Windows forbids these names")
def test_odd_file_names_are_taken_literally(repo):
    names = ["[id].tsx", "a b.py", "notes:12", "-n", "é\n.py", "back\\slash"]
    commit(repo, dict.fromkeys(names, SHOP))
    findings(repo, *((name, TAX_LINE) for name in names))
    write(repo, dict.fromkeys(names, "\n" + SHOP))
    for number, name in enumerate(names, 1):
        assert located(repo, name) == {str(number): f"current {name}:9"}


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links and a named pipe")
def test_what_cannot_or_may_not_be_read_is_unknown_and_leaves_no_hashes(shop, monkeypatch):
    monkeypatch.setattr("gitobo.git.files.SOURCE_BYTES", 2000)
    secret = shop.path.parent / "secret.txt"
    secret.write_text("hunter2\n")
    write(
        shop, {"logo.png": b"\x89PNG\0", "huge.txt": "x\n" * 2000, ".gitignore": ".env\n", ".env": "KEY=1\n"}
    )
    (shop.path / "link").symlink_to(secret)
    (shop.path / "loop").symlink_to("loop")
    os.mkfifo(shop.path / "pipe")
    names = [str(secret), "../secret.txt", "link", ".git/config", "logo.png", "huge.txt", ".env", "pipe"]
    names += ["loop", "nul\0", "https://example.com/a.py", "missing.py", "x" * 5000]
    findings(shop, *((name, 1) for name in names), ("api/shop.py", 999))
    assert [answer.split()[0] for answer in located(shop).values()] == ["unknown"] * (len(names) + 1)
    assert not any("fingerprint" in item["anchors"][0] for item in shop.records("items"))
    with pytest.raises(InvalidInput, match="not a path in the work tree"):
        located(shop, "../secret.txt")


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_a_file_that_became_a_link_to_the_outside_is_not_read(shop):
    findings(shop, ("api/shop.py", TAX_LINE))
    (shop.path / "api").rename(shop.path.parent / "elsewhere")
    (shop.path / "api").symlink_to(shop.path.parent / "elsewhere")
    assert located(shop) == {"1": "unknown api/shop.py"}
