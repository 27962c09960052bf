"""The repository and work tree that gitobo finds are those that git finds, with the oldest and newest git."""

import os
import subprocess

import pygit2
import pytest
from support import Repository

import gitobo
from gitobo.git.discovery import RepoLocation, discover, locate

POLICY = '[policy]\napproval = "any"\n'
pytestmark = pytest.mark.usefixtures("each_git")


def obeys_the_policy(folder, *options):
    """Whether work that nobody approved is refused, for a command that is run in this folder."""
    here = Repository(folder)
    assert here.oboe(*options, "add", "Unapproved").code == 0
    return here.oboe(*options, "complete", 1, "Done").code == 1


def give_away(repo):
    if os.geteuid():
        pytest.skip("only root can give a folder to another user")
    for path in (repo.path, *repo.path.rglob("*")):
        os.lchown(path, 54321, -1)


def test_every_folder_of_a_repository_leads_to_its_work_tree(repo, tmp_path):
    linked = repo.worktree("linked")
    (repo.path / "a/b").mkdir(parents=True)
    (tmp_path / "link").symlink_to(repo.path / "a/b")
    common, own = repo.path / ".git", repo.path / ".git/worktrees/linked"
    for folder in (repo.path, repo.path / "a/b", tmp_path / "link", common, common / "refs"):
        assert discover(folder) == locate(common) == RepoLocation(common, common, repo.path)
    for folder in (linked.path, own):
        assert discover(folder) == locate(own) == RepoLocation(own, common, linked.path)


def test_a_bare_repository_has_no_work_tree_but_its_worktrees_do(repo, tmp_path):
    bare, inner = tmp_path / "bare.git", tmp_path / "bare.git/inner"
    repo.git("clone", "-q", "--bare", ".", bare)
    Repository(bare).git("worktree", "add", "-q", inner)
    assert discover(bare) == locate(bare) == RepoLocation(bare, bare, None)
    own = bare / "worktrees/inner"
    assert discover(inner) == locate(own) == RepoLocation(own, bare, inner)


def test_a_path_may_hold_a_newline(tmp_path):
    odd = Repository.create(tmp_path / "two\nlines")
    assert discover(odd.path) == RepoLocation(odd.path / ".git", odd.path / ".git", odd.path)


def test_no_repository_is_found_above_a_ceiling(repo, monkeypatch):
    (repo.path / "scratch").mkdir()
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(repo.path))
    refused = Repository(repo.path / "scratch").oboe("add", "A")
    assert (refused.code, "is not in a git repository" in refused.err, repo.tip) == (1, True, None)
    assert repo.oboe("add", "A").code == 0


def test_the_policy_is_read_where_core_worktree_says(repo, tmp_path):
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/.oboe.toml").write_text(POLICY)
    repo.git("config", "core.worktree", tmp_path / "tree")
    assert obeys_the_policy(repo.path)


@pytest.mark.parametrize("by_variable", [False, True])
def test_the_policy_is_read_beside_a_separate_git_directory(repo, tmp_path, monkeypatch, by_variable):
    repo.git("init", "-q", "--separate-git-dir", tmp_path / "apart")
    (repo.path / ".oboe.toml").write_text(POLICY)
    if by_variable:
        monkeypatch.setenv("GIT_DIR", str(tmp_path / "apart"))
    assert obeys_the_policy(repo.path)


@pytest.mark.slow
@pytest.mark.parametrize("options", [(), ("--repo", "../../store.git")], ids=["found", "named"])
def test_the_policy_is_read_where_git_work_tree_says(tmp_path, monkeypatch, options):
    Repository(tmp_path).git("init", "-q", "--bare", "store.git")
    (tmp_path / "tree/sub").mkdir(parents=True)
    (tmp_path / "tree/.oboe.toml").write_text(POLICY)
    monkeypatch.setenv("GIT_DIR", "../../store.git")
    monkeypatch.setenv("GIT_WORK_TREE", "..")
    assert obeys_the_policy(tmp_path / "tree/sub", *options)


@pytest.mark.parametrize("is_linked", [False, True])
def test_git_dir_alone_does_not_move_the_policy_to_the_current_folder(repo, home, monkeypatch, is_linked):
    tree = repo.worktree("linked") if is_linked else repo
    (tree.path / ".oboe.toml").write_text(POLICY)
    monkeypatch.setenv("GIT_DIR", tree.git("rev-parse", "--absolute-git-dir"))
    assert obeys_the_policy(home)


def test_a_hook_of_another_repository_does_not_redirect_a_call_that_names_its_own(repo, tmp_path):
    other = Repository.create(tmp_path / "other")
    (repo.path / ".oboe.toml").write_text(POLICY)
    repo.git("add", ".oboe.toml")
    git_dir = other.path / ".git"
    places = {"DIR": "", "COMMON_DIR": "", "WORK_TREE": "..", "INDEX_FILE": "index", "CONFIG": "config"}
    places |= {"OBJECT_DIRECTORY": "objects", "QUARANTINE_PATH": "objects"}
    other.git("config", "author.name", "Other")
    with pytest.MonkeyPatch.context() as hook:
        for name, path in places.items():
            hook.setenv(f"GIT_{name}", str(git_dir / path))
        assert obeys_the_policy(other.path, "--repo", repo.path)
        assert discover(repo.path).git_in_work_tree().run("ls-files") == ".oboe.toml"
    assert (other.tip, repo.git("log", "--format=%an", repo.tip)) == (None, "Tester")


@pytest.mark.parametrize("pattern", ["{path}", "*", "{path.parent}/*", "{path}-other"])
@pytest.mark.parametrize("source", ["file", "environment"])
def test_anothers_repository_opens_exactly_when_git_opens_it(repo, monkeypatch, source, pattern):
    value = pattern.format(path=repo.path)
    if source == "file":
        repo.git("config", "--global", "safe.directory", value)
    else:
        for name, each in {"COUNT": "1", "KEY_0": "safe.directory", "VALUE_0": value}.items():
            monkeypatch.setenv(f"GIT_CONFIG_{name}", each)
    give_away(repo)
    is_refused = subprocess.run(["git", "status"], cwd=repo.path, capture_output=True).returncode != 0
    for folder in (repo.path, repo.path / ".git"):
        done = repo.oboe("--repo", folder, "add", "A")
        assert (done.code, "safe.directory" in done.err) == (int(is_refused), is_refused)


def test_a_hosts_own_use_of_libgit2_still_checks_the_owner(repo):
    repo.git("config", "--global", "safe.directory", "*")
    give_away(repo)
    assert repo.oboe("add", "A").code == 0
    assert pygit2.settings.owner_validation


def test_a_client_notices_a_repository_that_comes_or_goes_below_its_own(repo):
    inner = Repository(repo.path / "inner")
    (inner.path / "src").mkdir(parents=True)

    def root():
        return repo.call("oboe_reindex", base_dir="inner/src")["sessions_dir"].partition("/.github")[0]

    assert root() == str(repo.path)
    inner.git("init", "-q")
    assert root() == str(inner.path)
    (inner.path / ".git").rename(inner.path / "gone")
    assert root() == str(repo.path)


def test_without_git_the_error_says_so(repo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(gitobo.StorageError, match="The git command was not found"):
        gitobo.Client(repo.path)
