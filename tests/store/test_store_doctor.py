"""Each kind of damage: doctor names it and changes nothing, and after --fix git is content."""

import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest
from store_support import assert_git_is_sound, commit_by_hand, create, path_of, titles
from support import REF, SESSION, Repository


@pytest.fixture
def state(repo):
    """Four commits: A and B are made, A is completed, C is added, and B is skipped."""
    create(repo, "A", "B")
    repo.call("oboe_mark_complete", session_file=SESSION, item_id=1, resolution="Done")
    repo.call("oboe_merge_items", session_file=SESSION, items=[{"title": "C"}])
    repo.call("oboe_mark_skip", session_file=SESSION, item_id=2, reason="No need")
    repo.close_all()
    return repo


ALL = {"A": "completed", "B": "skipped", "C": "pending"}


def statuses(repo):
    items = repo.call("oboe_list_items", session_file=SESSION)["items"]
    return {item["title"]: item["status"] for item in items}


def spoil(repo, *names, how="emptied"):
    for oid in repo.git("rev-parse", *names).split():
        file = repo.path / ".git" / "objects" / oid[:2] / oid[2:]
        data = file.read_bytes()
        file.unlink()
        if how != "missing":
            file.write_bytes({"emptied": b"", "cut": data[: len(data) // 2], "zeroed": bytes(len(data))}[how])


def forget(repo, *what):
    if "index" in what:
        for file in (repo.path / ".git" / "oboe").glob("index-*"):
            file.unlink()
    if "reflog" in what:
        (repo.path / ".git" / "logs" / REF).unlink()


def git_files(repo):
    found = (file for file in (repo.path / ".git").rglob("*") if file.is_file())
    return {file: file.read_bytes() for file in found if file.parent.name != "oboe"}


def mend(repo):
    """Run doctor and then the repair, see that git is content, and return what is said to be lost."""
    before = git_files(repo)
    report = repo.oboe("doctor")
    assert (report.code, report.err) == (1, "")
    assert "git oboe doctor --fix" in report.out
    assert git_files(repo) == before
    checks = repo.oboe("doctor", "--fix", "--json").json["checks"]
    assert {check["status"] for check in checks} == {"ok", "fixed"}
    assert repo.oboe("doctor").code == 0
    assert_git_is_sound(repo)
    repo.git("gc", "--quiet")
    repo.git("fetch", "--quiet", ".", "main")
    assert repo.oboe("log").code == 0
    return [line for check in checks for line in check["lost"]]


@pytest.mark.slow
def test_a_sound_state_gets_a_line_for_each_check(state):
    tip = state.tip
    expected = f"""\
lock     ok       Nothing holds up writers.
ref      ok       refs/oboe/state is at {tip[:12]}.
objects  ok       All can be read, in 4 commits.
index    ok       It agrees with git on 4 records.
records  ok       None is damaged.
"""
    for report in (state.run("doctor"), state.oboe("doctor", "--fix")):
        assert (report.code, report.out, report.err, state.tip) == (0, expected, "", tip)


def test_no_state_is_no_damage(repo):
    assert repo.oboe("doctor", "--fix", "--json").json["healthy"]
    assert repo.tip is None


@pytest.mark.parametrize("without", ["", "index", "reflog", "index reflog"])
def test_an_empty_ref_is_set_back_to_its_commit(state, without):
    tip = state.tip
    (state.path / ".git" / REF).write_bytes(b"")
    forget(state, *without.split())
    assert "git oboe doctor --fix" in state.oboe("list").err
    assert mend(state) == []
    assert state.tip == tip


@pytest.mark.slow
def test_an_empty_ref_does_not_fall_back_to_its_packed_past(state):
    state.git("pack-refs", "--all")
    state.oboe("add", "D")
    (state.path / ".git" / REF).write_bytes(bytes(41))
    assert mend(state) == []
    assert titles(state) == ["A", "B", "C", "D"]


def test_a_ref_on_a_blob_is_set_back_and_the_blob_is_kept(state):
    blob = state.git("hash-object", "-w", "--stdin", stdin="The user's")
    (state.path / ".git" / REF).write_text(f"{blob}\n")
    assert state.oboe("doctor", "--fix").code == 0
    assert (statuses(state), state.git("cat-file", "blob", blob)) == (ALL, "The user's")


def test_a_deleted_ref_is_found_through_the_index(state):
    tip = state.tip
    state.git("update-ref", "-d", REF)
    assert mend(state) == []
    assert state.tip == tip


@pytest.mark.parametrize("how", ["emptied", "missing", "cut", "zeroed"])
def test_a_lost_tip_keeps_its_records_through_the_index(state, how):
    tip, whole = state.tip, state.git("rev-parse", f"{REF}~")
    spoil(state, REF, how=how)
    assert "git oboe doctor --fix" in state.oboe("log").err
    assert mend(state) == [f"The log entry of commit {tip[:12]}."]
    assert statuses(state) == ALL
    state.git("merge-base", "--is-ancestor", whole, REF)


@pytest.mark.parametrize("without", ["index", "index reflog"])
@pytest.mark.parametrize("names", [[REF], [REF, f"{REF}^{{tree}}"]], ids=["commit", "and tree"])
def test_a_tip_lost_with_the_index_is_reported(state, without, names):
    tip = state.tip
    spoil(state, *names)
    forget(state, *without.split())
    assert mend(state) == [f"All that was done in commit {tip[:12]}."]
    assert statuses(state) == ALL | {"B": "pending"}


@pytest.mark.parametrize("without", ["index", "index reflog"])
def test_commits_after_a_lost_one_are_replayed(state, without):
    log = ("log", "--format=%an %ad %s", "--date=raw")
    before, lost = state.git(*log, REF).splitlines(), state.git("rev-parse", f"{REF}~2")
    spoil(state, lost)
    forget(state, *without.split())
    assert mend(state) == [f"The log entry of commit {lost[:12]}."]
    assert statuses(state) == ALL
    assert state.git(*log, f"{REF}~").splitlines() == [*before[:2], before[3]]
    assert json.loads(state.git("show", f"{REF}:event.json"))["action"] == "state.repair"


def test_an_empty_blob_costs_only_its_own_change(state):
    a, c = path_of(state, "A"), path_of(state, "C")
    spoil(state, f"{REF}:{a}", f"{REF}:{c}")
    assert titles(state) == ["B"]
    state.close_all()
    assert set(mend(state)) == {f"The latest change to {a}.", f"The record {c}."}
    assert statuses(state) == {"A": "pending", "B": "skipped"}


@pytest.mark.parametrize("name", ["^{tree}", ":items", ":format.json", ":event.json", "~2:items"])
def test_a_lost_tree_or_top_file_costs_no_record(state, name):
    spoil(state, REF + name)
    state.oboe("list")
    assert mend(state) == ["1 object of the history. Every record is at its latest version."]
    assert statuses(state) == ALL


def test_a_lost_tree_with_no_index_is_reported(state):
    spoil(state, f"{REF}:items")
    forget(state, "index")
    assert mend(state) == ["The latest changes under items/."]
    assert statuses(state) == ALL | {"B": "pending"}


def test_a_power_cut_that_empties_a_whole_write(state):
    written = state.git("rev-list", "--objects", "--no-object-names", f"{REF}~..{REF}").split()
    spoil(state, *written)
    (state.path / ".git" / REF).write_bytes(b"")
    assert len(mend(state)) == 2
    assert statuses(state) == ALL | {"B": "pending"}


def test_with_everything_lost_git_works_again(repo):
    create(repo, "A")
    repo.close_all()
    spoil(repo, *repo.git("rev-list", "--objects", "--no-object-names", REF).split())
    forget(repo, "index")
    assert "The whole state" in mend(repo)[0]
    assert repo.tip is None


@pytest.mark.parametrize("seed", range(8))
def test_random_damage_loses_no_record_whose_blob_can_be_read(state, seed):
    listing = [
        line.split(None, 3) for line in state.git("ls-tree", "-r", REF, "items", "sessions").splitlines()
    ]
    everything = state.git("rev-list", "--objects", "--no-object-names", REF).split()
    chosen = random.Random(seed).sample(everything, len(everything) // 3)
    spoil(state, *chosen, how=("emptied", "missing", "cut", "zeroed")[seed % 4])
    lost = " ".join(mend(state))
    for *_, blob, path in listing:
        assert path in lost if blob in chosen else state.git("rev-parse", f"{REF}:{path}") == blob


def test_a_merge_keeps_both_sides(state):
    side = state.git("commit-tree", "-p", f"{REF}~3", "-m", "Side", f"{REF}~3^{{tree}}")
    merge = state.git("commit-tree", "-p", REF, "-p", side, "-m", "Merge", f"{REF}^{{tree}}")
    state.git("update-ref", REF, merge)
    spoil(state, f"{REF}~2")
    mend(state)
    assert state.git("rev-parse", f"{REF}~^2") == side
    assert statuses(state) == ALL


def test_only_our_reflog_is_cleaned(state):
    tip = state.tip
    state.git("update-ref", REF, f"{REF}~")
    spoil(state, tip, how="missing")
    theirs = (state.path / ".git" / "logs" / "HEAD").read_bytes()
    assert state.oboe("doctor").code == 1
    assert state.oboe("doctor", "--fix").code == 0
    assert (state.path / ".git" / "logs" / "HEAD").read_bytes() == theirs
    assert_git_is_sound(state)


@pytest.mark.parametrize("name", ["HEAD", "HEAD:code.py"])
def test_the_users_empty_objects_are_named_and_left(state, name):
    (state.path / "code.py").write_text("pass\n")
    state.git("add", "code.py")
    state.git("commit", "-q", "-m", "Code")
    oid = state.git("rev-parse", name)
    spoil(state, name, REF)
    report = state.oboe("doctor", "--fix")
    assert (report.code, oid in report.out) == (1, True)
    assert (state.path / ".git" / "objects" / oid[:2] / oid[2:]).read_bytes() == b""
    assert statuses(state) == ALL


def test_a_bare_repository_is_mended_without_a_reflog(tmp_path):
    bare = Repository(tmp_path)
    bare.git("init", "-q", "--bare")
    for title in "ABC":
        assert bare.oboe("add", title).code == 0
    spoil_at = bare.path / "objects" / bare.tip[:2] / bare.tip[2:]
    spoil_at.unlink()
    assert bare.oboe("doctor", "--fix").code == 0
    assert sorted(item["title"] for item in bare.records("items")) == ["A", "B", "C"]
    assert bare.git("rev-list", "--count", REF) == "4"


@pytest.mark.slow
def test_a_longer_history_from_another_clone_is_not_taken_for_ours(state, tmp_path):
    other, tip = Repository.create(tmp_path / "other"), state.tip
    for title in "UVWXYZ":
        assert other.oboe("add", title).code == 0
    state.git("fetch", "-q", other.path, REF)
    (state.path / ".git" / REF).write_bytes(b"")
    forget(state, "index", "reflog")
    assert mend(state) == []
    assert state.tip == tip


def test_a_wrong_index_is_rebuilt(state):
    (file,) = (state.path / ".git" / "oboe").glob("index-*.sqlite")
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("DELETE FROM items WHERE status = 'skipped'")
    assert mend(state) == []
    assert statuses(state) == ALL


def test_a_damaged_record_is_named_and_set_back(state):
    path = path_of(state, "A")
    commit_by_hand(state, {path: "{ not JSON"})
    assert f"{path}: Invalid JSON" in state.oboe("doctor").out
    assert mend(state) == [f"The edit that damaged {path}, which stays in the history."]
    assert statuses(state) == ALL


def test_a_record_that_was_never_valid_is_carried_along(state):
    commit_by_hand(state, {"items/aa/aaaaaaaaaaaa.json": "[]"})
    tip, report = state.tip, state.oboe("doctor", "--fix")
    assert (report.code, state.tip) == (1, tip)
    assert f"git show {REF}:items/aa/aaaaaaaaaaaa.json" in report.out


def test_a_newer_format_is_not_repaired(state):
    commit_by_hand(state, {"format.json": '{"version": 3}'})
    spoil(state, f"{REF}~2")
    tip, report = state.tip, state.oboe("doctor", "--fix")
    assert (report.code, state.tip) == (1, tip)
    assert "Upgrade gitobo" in report.out


def test_the_local_folder_can_be_thrown_away(state):
    shutil.rmtree(state.path / ".git" / "oboe")
    assert state.oboe("doctor").code == 0
    assert statuses(state) == ALL
