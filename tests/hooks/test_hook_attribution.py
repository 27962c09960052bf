"""Which of several pieces of work a commit is credited to, and to whom."""

import os
import time

import pytest
from hook_support import commit, git, head, linked, ok, session, stage, trailers, watch_program
from support import SESSION

from gitobo.links.trailers import line_for
from gitobo.store import Caller
from gitobo.tools import Context, find_tool


@pytest.fixture
def keys(repo):
    """Hooks are installed, and item 1 of two is in progress."""
    keys = session(repo, "Fix the parser", "Fix the cache")
    ok(repo, "hooks", "install")
    ok(repo, "in-progress", "1")
    return keys


def written_earlier(repo, name):
    """Stage a change that no file system's clock could take for a later one."""
    stage(repo, name)
    os.utime(repo.path / name, (time.time() - 5,) * 2)


def move_on(repo):
    ok(repo, "complete", "1", "Done")
    ok(repo, "in-progress", "2")


@pytest.mark.slow
def test_held_work_follows_its_commits_and_not_every_branch(repo, keys):
    repo.git("switch", "-qc", "topic")
    commit(repo)
    repo.git("switch", "-qc", "stacked")
    commit(repo)
    repo.git("switch", "-qc", "hotfix", "main")
    commit(repo, name="hotfix.py")
    assert [linked(repo, each) for each in ("topic", "stacked", "hotfix")] == [{keys[0]}, {keys[0]}, set()]
    assert trailers(repo) == []
    repo.git("switch", "-q", "topic")
    commit(repo)
    assert linked(repo) == {keys[0]}


@pytest.mark.slow
def test_files_from_before_an_item_was_started_are_not_credited_to_it(repo, keys):
    written_earlier(repo, "parser.py")
    move_on(repo)
    stage(repo, "cache.py")
    git(repo, "commit", "-qm", "Fix the parser", "parser.py")
    git(repo, "commit", "-qm", "Fix the cache")
    assert (linked(repo, "HEAD~"), linked(repo)) == ({keys[0]}, {keys[1]})


@pytest.mark.slow
def test_a_commit_of_both_items_files_names_both(repo, keys):
    written_earlier(repo, "parser.py")
    move_on(repo)
    commit(repo, name="cache.py")
    assert linked(repo) == set(keys)


@pytest.mark.slow
@pytest.mark.parametrize("changes", [False, True])
def test_an_amend_keeps_the_work_of_the_commit_that_it_amends(repo, keys, changes):
    commit(repo)
    repo.git("commit", "-q", "--amend", "-m", "While it is held")
    assert trailers(repo) == [f"Oboe-Item: {keys[0]} Fix the parser"]
    move_on(repo)
    repo.git("config", "alias.redo", "commit -q --amend")
    for message in ("Once", "Twice"):
        if changes:
            stage(repo)
        assert git(repo, "redo", "-m", message).err == ""
        assert linked(repo) == {keys[0]}
    commit(repo, "Mention --amend in a message")
    assert linked(repo) == {keys[1]}


@pytest.mark.slow
def test_rewording_an_older_commit_that_has_no_work_gives_it_none(repo, keys):
    older = {"GIT_COMMITTER_DATE": f"@{int(time.time()) - 60} +0000"}
    git(repo, "-c", "core.hooksPath=none", "commit", "-q", "--allow-empty", "-m", "Older", **older)
    git(repo, "commit", "-q", "--amend", "--allow-empty", "-m", "Reworded")
    assert trailers(repo) == []
    stage(repo)
    git(repo, "commit", "-q", "--amend", "--no-edit")
    assert linked(repo) == {keys[0]}


@pytest.mark.slow
def test_a_fixup_is_linked_to_the_work_of_the_commit_that_it_fixes(repo, keys):
    commit(repo, "Fix the parser")
    target = head(repo)
    move_on(repo)
    commit(repo, "Fix the cache", name="cache.py")
    stage(repo)
    assert git(repo, "commit", "-q", "--fixup", target).err == ""
    assert (trailers(repo), linked(repo)) == ([], {keys[0]})


@pytest.mark.slow
def test_what_a_submission_left_uncommitted_is_linked_and_later_changes_are_not(repo, tmp_path, monkeypatch):
    ticket = repo.oboe("ticket", "create", "Fix the login", "--json").json["id"]
    ok(repo, "hooks", "install")
    ok(repo, "ticket", "claim", ticket)
    commit(repo)
    written_earlier(repo, "test_login.py")
    ok(repo, "ticket", "submit", ticket, "Done")
    git(repo, "commit", "-qm", "Test the login")
    assert trailers(repo) == [f"Oboe-Ticket: {ticket} Fix the login"]
    assert {link.get("agent") for link in repo.records("links")} == {None}
    calls = watch_program(tmp_path, monkeypatch)
    commit(repo)
    assert calls() == []


@pytest.mark.slow
def test_finished_work_that_left_nothing_starts_python_only_once(repo, keys, tmp_path, monkeypatch):
    commit(repo)
    ok(repo, "complete", "1", "Done")
    calls = watch_program(tmp_path, monkeypatch)
    commit(repo)
    commit(repo)
    assert (len(calls()), linked(repo, "HEAD~"), linked(repo)) == (1, set(), set())


@pytest.mark.slow
def test_a_link_keeps_who_did_the_work_through_an_amend(repo, monkeypatch):
    session(repo, "Fix the parser")
    ok(repo, "hooks", "install")
    with monkeypatch.context() as patch:
        patch.setenv("OBOE_MODEL", "model-1")
        context = Context(Caller("mcp", agent="builder", client="some-editor"), repo.path)
        arguments = {"session_file": SESSION, "item_id": 1}
        find_tool("oboe_mark_in_progress").call(context, arguments)
        context.close()
    ok(repo, "complete", "1", "Done")
    commit(repo)
    git(repo, "commit", "-q", "--amend", "-m", "Reworded", OBOE_AGENT="other", OBOE_MODEL="model-2")
    authors = [(link["agent"], link["client"], link["model"]) for link in repo.records("links")]
    assert authors == [("builder", "some-editor", "model-1")] * 2


@pytest.mark.parametrize("title", ["Reject a long body " * 10, "🎉" * 80])
@pytest.mark.parametrize("kind", ["item", "ticket"])
def test_a_trailer_fits_commitlints_hundred_characters(kind, title):
    line = line_for(kind, "0123456789ab", title)
    assert line.endswith("…") and 95 < len(line.encode("utf-16-le")) / 2 <= 100
