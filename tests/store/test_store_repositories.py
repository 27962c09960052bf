"""Repositories as people really have them."""

import os
import re
import stat
import subprocess
from contextlib import ExitStack

import pytest
from store_support import assert_git_is_sound, create, titles, worker
from support import REF, Repository


def assert_works(repo):
    """A bulk write, a single one, reads, the log and doctor, with nothing else of the user's changed."""
    bare = repo.git("rev-parse", "--is-bare-repository") == "true"
    looks = [("for-each-ref", "refs/heads"), *([] if bare else [("status", "--porcelain", "--branch")])]
    before = [repo.git(*look) for look in looks]
    create(repo, *(f"Finding {n}" for n in range(70)))
    assert repo.oboe("complete", 1, "Réglé").code == 0
    assert [item["resolution"] for item in repo.records("items") if item["id"] == 1] == ["Réglé"]
    assert len(titles(repo)) == 70
    assert "item 1: completed" in repo.oboe("log").out
    assert repo.oboe("doctor").code == 0
    assert [repo.git(*look) for look in looks] == before
    assert_git_is_sound(repo)


@pytest.fixture
def origin(repo):
    for name in ("one", "two"):
        (repo.path / name).mkdir()
        (repo.path / name / "code.py").write_text(f"{name}\n")
        repo.git("add", name)
        repo.git("commit", "-q", "-m", name)
    repo.git("config", "uploadpack.allowFilter", "true")
    return repo


def clone(origin, *options, name="clone"):
    origin.git("clone", "-q", *options, origin.path.as_uri(), f"../{name}")
    return Repository(origin.path.parent / name)


@pytest.mark.parametrize(
    "option", ["--bare", "--depth=1", "--sparse", "--filter=blob:none", "--separate-git-dir=../apart"]
)
def test_each_kind_of_clone(origin, option):
    assert_works(clone(origin, option))


def test_a_clone_that_borrows_objects(origin):
    assert_works(clone(origin, f"--reference={origin.path}"))


@pytest.mark.parametrize("setting", ["extensions.worktreeConfig true", "extensions.partialClone origin"])
def test_extensions(origin, setting):
    repo = clone(origin)
    repo.git("config", "core.repositoryFormatVersion", "1")
    repo.git("config", *setting.split())
    assert_works(repo.worktree("linked"))


@pytest.mark.slow
def test_a_submodule_has_a_state_of_its_own(origin):
    outer = clone(origin)
    outer.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", origin.path.as_uri(), "inner")
    assert_works(Repository(outer.path / "inner"))
    assert outer.tip is None


def test_a_linked_worktree_sees_the_same_sessions(repo):
    linked = repo.worktree("linked")
    create(repo, "A")
    assert linked.run("add", "B").code == 0
    assert titles(repo) == titles(linked) == ["A", "B"]
    assert [each.git("status", "--porcelain", "--ignored") for each in (repo, linked)] == ["", ""]


def test_state_fetched_through_a_filter_is_fetched_again_and_not_rewritten(origin):
    create(origin, "A")
    partial = clone(origin, "--filter=blob:none")
    partial.git("fetch", "-q", "origin", f"{REF}:{REF}")
    assert "git oboe doctor" in partial.oboe("list").err
    report = partial.oboe("doctor", "--fix")
    assert (report.code, partial.tip) == (1, origin.tip)
    partial.git(*re.search("`git (fetch .*)`", report.out)[1].split())
    assert titles(partial) == ["A"]


def test_no_commits_yet(repo, tmp_path):
    repo.git("init", "-q", tmp_path / "new")
    assert_works(Repository(tmp_path / "new"))


def test_a_detached_head(repo):
    repo.git("switch", "-q", "--detach")
    assert_works(repo)


def test_a_rebase_under_way(origin):
    origin.git("-c", "sequence.editor=echo break >>", "rebase", "-q", "-i", "HEAD~")
    assert_works(origin)
    origin.git("rebase", "--continue")


@pytest.mark.parametrize("identity", [b"", b"[user]\nname = <>\nemail =\n", b"[user]\nname = Andr\xe9\n"])
def test_no_usable_user_name(repo, home, identity):
    (home / ".gitconfig").write_bytes(identity)
    assert_works(repo)


def test_a_branch_name_that_is_not_utf8(repo):
    (repo.path / ".git" / "HEAD").write_bytes(b"ref: refs/heads/caf\xe9\n")
    assert repo.oboe("add", "A").code == 0


@pytest.mark.slow
def test_spaces_and_accents_in_the_path_under_the_c_locale(repo, tmp_path):
    odd = Repository.create(tmp_path / "mes projets" / "été 日本 $HOME")
    assert_works(odd)
    for env in ({"LANG": "C", "LC_ALL": "C"}, {"LC_ALL": "C", "PYTHONUTF8": "0"}):
        assert odd.run("add", "Plain", env=env).code == 0
        assert odd.run("show", 1, "--json", env=env).json["resolution"] == "Réglé"
    assert odd.run("add", "Größe", env={"LANG": "C", "LC_ALL": "C"}).code == 0
    assert "Größe" in titles(odd)


@pytest.mark.slow
def test_a_closed_pipe_gives_no_traceback_and_loses_no_write(repo):
    create(repo, "A")
    reading, writing = os.pipe()
    os.close(reading)
    for command in (["add", "B"], ["doctor"]):
        done = subprocess.run(["git-oboe", *command], cwd=repo.path, stdout=writing, stderr=subprocess.PIPE)
        assert done.stderr == b""
    os.close(writing)
    assert titles(repo) == ["A", "B"]


@pytest.mark.slow
def test_git_dir_names_the_repository(repo):
    create(repo, "B")
    elsewhere = Repository(repo.path.parent)
    elsewhere.git(f"--git-dir={repo.path / '.git'}", "oboe", "add", "A")
    assert titles(repo) == ["A", "B"]


def test_another_repositorys_variables_do_not_divert_a_write(repo, tmp_path, monkeypatch):
    """A hook of one repository may well name another with --repo."""
    other = Repository.create(tmp_path / "other").path / ".git"
    with monkeypatch.context() as hook:
        for name, path in {
            "GIT_DIR": other,
            "GIT_COMMON_DIR": other,
            "GIT_OBJECT_DIRECTORY": other / "objects",
        }.items():
            hook.setenv(name, str(path))
        create(repo, *(f"Finding {n}" for n in range(70)))
    assert len(repo.records("items")) == 70


@pytest.fixture
def umask():
    """Sets the umask until the test ends."""
    usual = os.umask(0o022)
    yield os.umask
    os.umask(usual)


def modes(repo):
    return {path: stat.S_IMODE(path.lstat().st_mode) for path in (repo.path / ".git").rglob("*")}


def use_everything(repo, hub):
    """Each command that creates a file under .git."""
    assert_works(repo)
    (repo.path / ".git/hooks/commit-msg").write_text("#!/bin/sh\n")
    commands = [
        "hooks install",
        "agent join builder",
        "agent wait --agent builder --timeout 1",
        "in-progress 2",
        "update 3 description Sesame-Street",
        f"purge {repo.oboe('show', 3, '--json').json['item_key']} --field description --yes",
        "sync --remote origin",
    ]
    repo.git("init", "-q", "--bare", hub)
    repo.git("remote", "add", "origin", hub)
    for command in commands:
        done = repo.oboe(*command.split())
        assert done.code == 0, done.err
    repo.git("-c", "core.editor=sed -i 1iWork", "commit", "-q", "--allow-empty")
    (repo.path / ".git" / REF).write_bytes(b"")
    assert repo.oboe("doctor", "--fix").code == 0
    assert len(titles(repo)) == 70  # this client stays open, and so does SQLite's log


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sharing", "mask"), [("group", 0o022), ("all", 0o077), ("0640", 0), ("umask", 0o027)]
)
def test_a_shared_repository_gets_the_permissions_that_git_gives(repo, tmp_path, umask, sharing, mask):
    umask(mask)
    repo.git("config", "core.sharedRepository", sharing)
    repo.git("config", "core.logAllRefUpdates", "always")
    repo.git("update-ref", "refs/by-git/sample", "HEAD")
    blob = repo.git("hash-object", "-w", "--stdin", stdin="Sample")
    git_dir, before = repo.path / ".git", modes(repo)
    folder, file = before[git_dir / "refs/by-git"], before[git_dir / "refs/by-git/sample"]
    read_only = before[git_dir / "objects" / blob[:2] / blob[2:]]
    use_everything(repo, tmp_path / "hub.git")

    def expected(path):
        if path.is_dir():
            return folder
        if path.is_relative_to(git_dir / "objects"):
            return read_only
        return folder & 0o777 if path.read_bytes().startswith(b"#!") else file

    made = {path: mode for path, mode in modes(repo).items() if path not in before and not path.is_symlink()}
    del made[git_dir / "hooks/commit-msg.before-oboe"]  # the user's own hook, moved aside
    names = {path.name for path in made}
    assert {"state", "clone-id", "rewritten", "due", "linked-commits", "common.sh", "tracking.lock"} <= names
    assert {".pack", ".sqlite", ".sqlite-wal", ".beat"} <= {path.suffix for path in made}
    assert {str(path): oct(mode) for path, mode in made.items() if mode != expected(path)} == {}


def test_sharing_a_bare_repository_does_not_open_up_a_work_tree_inside_it(origin, umask):
    bare = clone(origin, "--bare", "--config=core.sharedRepository=group")
    bare.git("worktree", "add", "-q", "inner")
    assert Repository(bare.path / "inner").oboe("setup", "claude").code == 0
    assert stat.S_IMODE((bare.path / "inner/.mcp.json").stat().st_mode) == 0o644


@pytest.mark.parametrize("value", ["friends", "0060"])
def test_a_kind_of_sharing_that_git_refuses_is_named(repo, value):
    repo.git("config", "core.sharedRepository", value)
    refused = repo.oboe("add", "A")
    assert (refused.code, "core.sharedrepository" in refused.err.lower()) == (1, True)


def test_sha256_is_refused_by_name(repo, tmp_path):
    repo.git("init", "-q", "--object-format=sha256", tmp_path / "new")
    refused = Repository(tmp_path / "new").oboe("add", "A")
    assert (refused.code, "is a SHA-256 repository" in refused.err) == (1, True)


@pytest.fixture
def reftable(new_git, origin):
    return clone(origin, "--ref-format=reftable")


@pytest.mark.slow
def test_reftable(reftable):
    linked = reftable.worktree("linked")
    assert_works(linked)
    assert len(titles(reftable)) == 70
    assert '"branch": "linked"' in reftable.git("show", f"{REF}:event.json")


@pytest.mark.slow
def test_reftable_with_a_lost_tip_is_mended(reftable):
    create(reftable, "A")
    reftable.oboe("add", "B")
    reftable.close_all()
    tip = reftable.tip
    (reftable.path / ".git" / "objects" / tip[:2] / tip[2:]).unlink()
    assert "git oboe doctor --fix" in reftable.oboe("log").err
    assert reftable.oboe("doctor", "--fix").code == 0
    assert titles(reftable) == ["A", "B"]
    assert_git_is_sound(reftable)
    reftable.git("gc", "--quiet")


@pytest.mark.slow
def test_reftable_writers_race_safely(reftable):
    with ExitStack() as stack:
        racers = [stack.enter_context(worker(reftable, "forever")) for _ in range(3)]
        acknowledged = {racer.stdout.readline().strip() for _ in range(4) for racer in racers}
    assert acknowledged <= {note["key"] for note in reftable.records("notes")}


def test_anothers_reftable_repository_needs_safe_directory(reftable, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    refused = reftable.oboe("add", "A")
    assert (refused.code, "dubious ownership" in refused.err) == (1, True)
    reftable.git("config", "--global", "safe.directory", reftable.path)
    assert reftable.oboe("add", "A").code == 0


def test_reftable_with_sha256_is_refused_by_name(new_git, repo, tmp_path):
    repo.git("init", "-q", "--object-format=sha256", "--ref-format=reftable", tmp_path / "new")
    assert "is a SHA-256 repository" in Repository(tmp_path / "new").oboe("add", "A").err


def test_relative_worktrees(new_git, repo):
    repo.git("config", "worktree.useRelativePaths", "true")
    assert_works(repo.worktree("linked"))
