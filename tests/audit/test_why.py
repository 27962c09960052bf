"""From a line to its work. Links are made by hand here, as the hooks have their own tests."""

import pytest
from hook_support import commit, head, ok, session


@pytest.fixture
def keys(repo):
    """On the branch topic, line 1 of src/app.py is for item 1, and line 2 for item 2."""
    keys = session(repo, "Validate input", "Add a test")
    repo.git("checkout", "-qb", "topic")
    for number in (1, 2):
        commit(repo, f"Change {number}", "src/app.py", f"line {number}")
        ok(repo, "link", number)
    repo.git("checkout", "-q", "main")
    commit(repo, "Meanwhile", "other.py")
    return keys


def found(repo, place):
    return [(work["key"], work["traced_by"]) for work in ok(repo, "why", place, "--json").json["work"]]


def test_it_shows_the_item_its_approval_and_memories(repo, keys):
    repo.git("checkout", "-q", "topic")
    ok(repo, "approve", "1", "--agent", "ann")
    ok(repo, "update", "1", "title", "Validate\x1b[31m all input")
    ok(repo, "agent", "join", "--agent", "ann")
    for title, file in (("Empty input is an error", "src/app.py"), ("Unrelated", "other.py")):
        note = {"memory_type": "decision", "title": title, "content": "As agreed.", "related_files": [file]}
        repo.call("memory_write", agent_name="ann", **note)
    shown = ok(repo, "why", "app.py:1:7", "--repo", "src").out
    assert shown.startswith(f"src/app.py:1  line 1\n{head(repo, 'HEAD~')[:10]} Change 1 (Tester, ")
    for part in (
        "Item 1: Validate all input",
        "approved by ann (agent)",
        "stale",
        "decision: Empty input is",
    ):
        assert part in shown
    assert "Unrelated" not in shown and "\x1b" not in shown


def test_a_rebased_commit_is_found_by_its_patch(repo, keys):
    repo.git("rebase", "-q", "main", "topic")
    assert found(repo, "src/app.py:1") == [(keys[0], "patch")]
    ok(repo, "unlink", "1", "HEAD~")
    assert found(repo, "src/app.py:1") == []


def test_a_squash_is_traced_to_the_line_or_else_to_the_file(repo, keys):
    repo.git("merge", "-q", "--squash", "topic")
    repo.git("commit", "-qm", "Only a title")
    repo.git("mv", "src/app.py", "src/new name.py")
    repo.git("commit", "-qm", "Rename")
    assert [found(repo, f"src/new name.py:{n}") for n in (1, 2)] == [[(key, "files")] for key in keys]
    repo.git("branch", "-D", "topic")
    repo.git("reflog", "expire", "--expire=all", "--all")
    repo.git("gc", "-q", "--prune=now")
    assert found(repo, "src/new name.py:2") == [(keys[1], "files")]


def test_a_trailer_is_enough_and_a_missing_record_is_named(repo, keys):
    ok(repo, "agent", "join", "--agent", "lead")
    ok(repo, "ticket", "create", "Do it", "--from-item", "1", "--agent", "lead")
    key = repo.records("tickets")[0]["key"]
    commit(repo, f"Fix\n\nOboe-Ticket: TK-{key} Do it\nOboe-Item: 0123456789ab Gone")
    assert found(repo, "app.py:1") == [(key, "trailer")]
    shown = ok(repo, "why", "app.py:1").out
    assert "Item 1: Validate input" in shown and "item 0123456789ab, which is missing" in shown


def test_lines_without_an_answer_say_why(repo, keys):
    assert "linked to no work" in ok(repo, "why", "other.py:1").out
    (repo.path / "other.py").write_bytes(b"caf\xe9\r\n")
    assert "not committed yet" in ok(repo, "why", "other.py:1").out
    for place, code, cause in (
        ("other.py", 2, "not a file and a line"),
        ("other.py:0", 2, "lines start at 1"),
        ("other.py:9", 1, "has only 1 line"),
        ("gone.py:1", 1, "no such path"),
        ("../outside.py:1", 1, "outside the work tree"),
    ):
        refused = repo.oboe("why", place)
        assert refused.code == code and cause in refused.err
