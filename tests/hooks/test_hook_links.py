"""Trailers and links, through real commits."""

import os
import subprocess

import pytest
from hook_support import commit, git, head, linked, ok, script, session, stage, trailers, watch_program
from support import REF

OTHER_SESSION = "session_20270202_090000.json"


@pytest.fixture
def keys(repo):
    """Hooks are installed, and items 1 to 3 wait."""
    ok(repo, "hooks", "install")
    return session(repo, "Validate input", "Add a test", "Fix the docs")


def item(repo, key):
    return next(each for each in repo.records("items") if each["key"] == key)


@pytest.mark.slow
def test_a_held_item_gains_a_trailer_and_a_link(repo, keys):
    ok(repo, "in-progress", "1")
    assert commit(repo, "Check the input").err == ""
    assert repo.git("log", "-1", "--format=%B") == f"Check the input\n\nOboe-Item: {keys[0]} Validate input"
    (link,) = repo.records("links")
    patch_id = repo.git("patch-id", "--stable", stdin=repo.git("show") + "\n").split()[0]
    assert (link["commit"], link["work"], link["patch_id"]) == (head(repo), keys[0], patch_id)
    assert (link["files"], link["branch"]) == ({"app.py": head(repo, "HEAD:app.py")}, "main")
    assert '"via": "hook"' in repo.git("show", f"{REF}:event.json")


@pytest.mark.slow
def test_finished_work_is_named_once_and_only_on_its_branch(repo, keys):
    ok(repo, "complete", "2", "Done")
    repo.git("checkout", "-qb", "other")
    commit(repo)
    assert trailers(repo) == []
    repo.git("checkout", "-q", "main")
    commit(repo)
    assert linked(repo) == {keys[1]}
    ok(repo, "in-progress", "1")
    commit(repo)
    assert linked(repo) == {keys[0]}
    ok(repo, "complete", "1", "Done")
    commit(repo)
    assert trailers(repo) == []


@pytest.mark.slow
def test_without_its_note_only_work_since_the_last_commit_is_due(repo):
    keys = session(repo, "Old", "Held", "New")
    ok(repo, "complete", "1", "Done")
    ok(repo, "in-progress", "2")
    commit(repo)
    ok(repo, "complete", "3", "Done")
    ok(repo, "hooks", "install")
    (repo.path / ".git/oboe/due").write_text("garbled")
    commit(repo)
    assert linked(repo) == {keys[1], keys[2]}


@pytest.mark.slow
def test_an_item_that_is_created_in_progress_is_held(repo, keys):
    commit(repo)
    repo.call(
        "oboe_create",
        session_file=OTHER_SESSION,
        title="T",
        description="",
        items=[{"title": "Now", "status": "in_progress"}],
    )
    commit(repo)
    assert [line.split()[2] for line in trailers(repo)] == ["Now"]


@pytest.mark.slow
def test_each_worktree_and_agent_names_its_own_work(repo, keys):
    other = repo.worktree("other")
    ok(repo, "in-progress", "1", "--agent", "ann")
    ok(repo, "in-progress", "3", "--agent", "bob")
    commit(other)
    ok(other, "in-progress", "2")
    (other.path / "app.py").write_text("changed\n")
    (other.path / "sub").mkdir()
    assert git(other, "-C", "sub", "commit", "-qam", "With a temporary index").err == ""
    commit(repo, OBOE_AGENT="ann")
    assert (linked(other, "HEAD~"), linked(other), linked(repo)) == (set(), {keys[1]}, {keys[0]})
    assert other.git("status", "--porcelain") == ""


@pytest.mark.slow
def test_a_ticket_is_named_by_its_holder_and_not_by_its_reviewer(repo, keys):
    worker = repo.worktree("worker")
    ok(repo, "agent", "join", "--agent", "lead")
    ok(worker, "agent", "join", "--agent", "hand")
    ok(repo, "ticket", "create", "Do it", "--from-item", "1", "--agent", "lead")
    key = repo.records("tickets")[0]["key"]
    ok(worker, "ticket", "claim", key, "--agent", "hand")
    worker.call("memory_submit_ticket", agent_name="hand", ticket_id=key, summary="Done")
    repo.call(
        "memory_review_ticket", agent_name="lead", ticket_id=key, verdict="approve", review_notes="Good"
    )
    commit(worker)
    commit(repo)
    assert item(repo, keys[0])["status"] == "completed"
    assert (trailers(worker), linked(worker), trailers(repo)) == ([f"Oboe-Ticket: TK-{key} Do it"], {key}, [])


@pytest.mark.slow
def test_python_does_not_start_when_there_is_nothing_to_link(repo, keys, tmp_path, monkeypatch):
    other = repo.worktree("other")
    ok(repo, "in-progress", "3")
    commit(repo, "Fix\n\nOboe-Closes: 3")
    calls = watch_program(tmp_path, monkeypatch)
    commit(repo)
    ok(repo, "add", "Another")
    ok(repo, "approve", "1")
    ok(other, "in-progress", "1")
    ok(other, "complete", "2", "Done")
    commit(repo)
    repo.git("commit", "-q", "--amend", "-m", "Reworded")
    assert calls() == []
    ok(repo, "in-progress", "4")
    commit(repo)
    assert [call.split()[1] for call in calls()] == ["prepare-commit-msg", "post-commit"]


@pytest.mark.slow
def test_amend_rebase_and_cherry_pick_add_no_second_trailer(repo, keys):
    repo.git("checkout", "-qb", "topic")
    ok(repo, "in-progress", "1")
    commit(repo)
    first, expected = head(repo), trailers(repo)
    ok(repo, "in-progress", "2")
    stage(repo)
    repo.git("commit", "-q", "--amend", "--no-edit")
    assert (trailers(repo), linked(repo)) == (expected, {keys[0]})
    assert [link.get("rewritten_to") for link in repo.records("links") if link["commit"] == first] == [
        head(repo)
    ]
    for backend in ("--merge", "--apply"):
        moved = repo.git("commit-tree", "-p", "main", "-m", backend, "main^{tree}")
        repo.git("rebase", "-q", backend, "--onto", moved, "HEAD~")
        assert (head(repo, "HEAD~"), trailers(repo), linked(repo)) == (moved, expected, {keys[0]})
    repo.git("checkout", "-q", "main")
    repo.git("cherry-pick", "topic")
    assert (trailers(repo), linked(repo)) == (expected, {keys[0]})


@pytest.mark.slow
def test_links_outlive_a_fixup_that_drops_the_trailer(repo, keys):
    commit(repo, "Base")
    ok(repo, "complete", "1", "Done")
    commit(repo, "fixup! Base")
    assert git(repo, "rebase", "-qi", "--autosquash", "HEAD~2", GIT_SEQUENCE_EDITOR="true").code == 0
    assert (trailers(repo), linked(repo)) == ([], {keys[0]})


@pytest.mark.slow
def test_a_merge_gains_no_trailer_but_may_close_an_item(repo, keys):
    repo.git("checkout", "-qb", "topic")
    commit(repo)
    repo.git("checkout", "-q", "main")
    ok(repo, "in-progress", "1")
    repo.git("merge", "--no-ff", "topic", "-m", "Merge\n\nOboe-Closes: 2")
    assert (trailers(repo), linked(repo)) == (["Oboe-Closes: 2"], {keys[1]})
    assert item(repo, keys[1])["status"] == "completed"


EDITING = {
    "plain": [],
    "verbose": ["--verbose"],
    "signed off": ["--signoff"],
    "template": ["--template", "../template"],
    "scissors": ["--cleanup=scissors", "--verbose"],
    "no status": ["--no-status"],
}


@pytest.mark.slow
@pytest.mark.parametrize("flags", EDITING.values(), ids=EDITING)
def test_an_untouched_message_aborts_and_a_written_one_gains_the_trailer(repo, keys, tmp_path, flags):
    (tmp_path / "template").write_text("\n\nWhy:\n# Say why\n")
    ok(repo, "in-progress", "1")
    stage(repo)
    before = head(repo)
    for more in ([], ["--no-verify"]):
        assert "Aborting commit" in git(repo, "commit", *flags, *more, GIT_EDITOR="true").err
    assert head(repo) == before
    editor = script(tmp_path / "editor", '{ printf Subject; cat "$1"; } >"$1.new" && mv "$1.new" "$1"')
    assert git(repo, "commit", "-q", *flags, GIT_EDITOR=editor).err == ""
    assert (trailers(repo), linked(repo)) == ([f"Oboe-Item: {keys[0]} Validate input"], {keys[0]})
    assert "#" not in repo.git("log", "-1", "--format=%B")


@pytest.mark.slow
@pytest.mark.parametrize("mark", [";", "auto"])
def test_a_trailer_that_is_deleted_in_the_editor_is_left_out(repo, keys, tmp_path, mark):
    repo.git("config", "core.commentChar", mark)
    ok(repo, "in-progress", "1")
    ok(repo, "in-progress", "2")
    stage(repo)
    editor = script(tmp_path / "editor", 'grep -v Validate "$1" >"$1.new" && mv "$1.new" "$1"')
    git(repo, "commit", "-qem", "#12 Subject", GIT_EDITOR=editor)
    assert repo.git("log", "-1", "--format=%B") == f"#12 Subject\n\nOboe-Item: {keys[1]} Add a test"


@pytest.mark.slow
def test_messages_and_titles_stay_text(repo, tmp_path):
    ok(repo, "hooks", "install")
    (key,) = session(repo, "Ünï $(touch x)\nOboe-Closes: 1\x1b[31m")
    ok(repo, "in-progress", "1")
    stage(repo)
    assert "empty commit message" in git(repo, "commit", "-m", "", "-s").err
    expected = f"Oboe-Item: {key} Ünï $(touch x) Oboe-Closes: 1"
    commit(repo, "#12 Starts like a comment")
    assert repo.git("log", "-1", "--format=%B") == f"#12 Starts like a comment\n\n{expected}"
    (tmp_path / "message").write_bytes(b"Caf\xe9\r\n\r\n---\r\n\r\nAcked-by: A <a@example.com>\r\n")
    (repo.path / os.fsdecode(b"caf\xe9\n.bin")).write_bytes(b"\0\xff")
    repo.git("add", ".")
    git(repo, "commit", "-qF", tmp_path / "message")
    assert repo.git("log", "-1", "--format=%B") == f"Café\n\n---\n\nAcked-by: A <a@example.com>\n{expected}"
    assert (linked(repo), item(repo, key)["status"]) == ({key}, "in_progress")


@pytest.mark.slow
def test_closes_completes_in_one_commit_and_only_once(repo, keys):
    before = repo.tip
    said = commit(repo, f"Fix all\n\noboe-closes: #1, 2\nOboe-Closes: {keys[2]} Fix the docs").err
    assert "Item 1 is completed: Validate input" in said
    assert head(repo, f"{REF}~") == before
    assert {item(repo, key)["resolution"] for key in keys} == {"Fix all"}
    newer = session(repo, "Unrelated", "Unrelated too", name=OTHER_SESSION)
    stage(repo)
    assert git(repo, "commit", "-q", "--amend", "--no-edit").err == ""
    assert linked(repo) == set(keys)
    repo.git("checkout", "-qb", "copy", "HEAD~")
    repo.git("cherry-pick", "-x", "main")
    assert [item(repo, key)["status"] for key in newer] == ["pending", "pending"]


def test_closes_obeys_the_policy(repo, keys):
    (repo.path / ".oboe.toml").write_text('[policy]\napproval = "human"\n')
    said = commit(repo, "Fix\n\nOboe-Closes: 1").err
    assert "Item 1 cannot be completed" in said and "git oboe approve" in said
    assert (item(repo, keys[0])["status"], linked(repo)) == ("pending", {keys[0]})


@pytest.mark.slow
def test_a_trailer_that_names_nothing_or_two_things_is_told_of(repo, keys):
    session(repo, "Also first", name=OTHER_SESSION)
    before = repo.tip
    said = commit(repo, "Fix\n\nOboe-Closes: 1\nOboe-Closes: 9\nOboe-Item: 0123456789ab Gone").err
    assert '2 sessions under way have an item "1"' in said
    assert '"9" is no item' in said
    assert "Oboe-Item: 0123456789ab Gone names no item here" in said
    assert repo.tip == before
    ok(repo, "in-progress", "1", "-s", OTHER_SESSION)
    assert "Item 1 is completed: Also first" in commit(repo, "Fix\n\nOboe-Closes: 1").err


@pytest.mark.slow
def test_corrections_survive_an_amend(repo, keys):
    ok(repo, "complete", "1", "Done")
    commit(repo)
    assert ok(repo, "unlink", "1").out == f"{head(repo)[:10]} is unlinked from item 1: Validate input\n"
    ok(repo, "link", keys[1], "HEAD")
    tip = repo.tip
    assert ok(repo, "link", "2", "--json").json["commits"][0]["changed"] is False
    for arguments, cause in (
        (["9"], '"9" is no item'),
        (["2", "nowhere"], '"nowhere" does not name one commit'),
    ):
        refused = repo.oboe("link", *arguments)
        assert refused.code == 1 and cause in refused.err
    assert repo.tip == tip
    repo.git("commit", "-q", "--amend", "-m", "No trailer now")
    repo.git("commit", "-q", "--amend", "-m", "Nor now")
    assert linked(repo) == {keys[1]}


@pytest.mark.slow
def test_commits_go_through_when_gitobo_is_off_path_gone_or_broken(repo, keys, tmp_path):
    ok(repo, "in-progress", "1")
    assert subprocess.run(["sh", "-c", "command -v git-oboe"], env={"PATH": os.defpath}).returncode
    commit(repo, PATH=os.defpath)
    assert linked(repo) == {keys[0]}
    program = repo.path / ".git/oboe-hooks/program"
    program.write_text(f"{tmp_path}/gone\n")
    assert (commit(repo, PATH=os.defpath).err, trailers(repo)) == ("", [])
    script(tmp_path / "gone", "exit 3")
    commit(repo, "Fix\n\nOboe-Closes: 1", PATH=os.defpath)
    repo.git("update-ref", REF, "HEAD")
    said = commit(repo, "Fix\n\nOboe-Closes: 1").err
    assert "does not hold gitobo state" in said and "Traceback" not in said
