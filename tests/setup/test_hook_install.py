"""Our hooks beside other people's: plain files, core.hooksPath, and real hook managers."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hook_support import commit, files, git, linked, ok, script, session, stage, watch_program
from support import Repository

from gitobo.setup.hooks import installation

ROOT = Path(__file__).parents[2]
LINT = "! git diff --cached | grep -qx +BAD"


def install_twice(repo, *others):
    ok(repo, "hooks", "install")
    once = files(repo.path, *others)
    assert ok(repo, "hooks", "install").out == "Nothing to change.\n"
    assert files(repo.path, *others) == once
    assert ok(repo, "hooks", "status", "--json").json["installed"]


def hold(repo):
    (key,) = session(repo, "Validate input")
    ok(repo, "in-progress", "1")
    return key


def with_remote(repo, tmp_path):
    repo.git("init", "-q", "--bare", tmp_path / "remote")
    repo.git("remote", "add", "origin", tmp_path / "remote")
    repo.git("config", "oboe.remote", "origin")


@pytest.mark.slow
def test_existing_hooks_keep_their_name_input_and_verdict(repo, tmp_path, monkeypatch):
    folder, log = repo.path / ".git/hooks", tmp_path / "log"
    script(
        folder / "pre-push",
        f'set -eu\necho "${{0##*/}} $1 $(wc -l)" >>{log}\nexec test ! -e ../stop',
        "#!/bin/bash",
    )
    python = f"import os, sys\nlog = open({str(log)!r}, 'a')\n"
    python += "print(os.path.basename(sys.argv[0]), len(sys.stdin.read()), file=log)"
    script(folder / "post-rewrite", python, f"#!{sys.executable}")
    script(repo.path / "team-hook.sh", f'echo "${{0##*/}}" >>{log}; exit 1')
    (folder / "post-commit").symlink_to("../../team-hook.sh")
    script(folder / "commit-msg", "exit 1").chmod(0o644)
    with_remote(repo, tmp_path)
    before = files(repo.path)
    assert "+++ .git/hooks/pre-push" in ok(repo, "hooks", "install", "--dry-run").out
    assert files(repo.path) == before
    install_twice(repo)
    key = hold(repo)
    repo.git("commit", "-q", "--allow-empty", "-m", "Change")
    repo.git("commit", "-q", "--allow-empty", "--amend", "-m", "Reworded")
    assert linked(repo) == {key}
    calls = watch_program(tmp_path, monkeypatch, passes_on=False)
    (tmp_path / "stop").touch()
    assert (git(repo, "push", "origin", "main").code, calls()) == (1, [])
    (tmp_path / "stop").unlink()
    assert (git(repo, "push", "origin", "main").code, calls()) == (0, ["sync --timeout 20"])
    assert [" ".join(line.split()) for line in log.read_text().splitlines()] == [
        *("post-commit", "post-commit", "post-rewrite 82", "pre-push origin 1", "pre-push origin 1")
    ]
    ok(repo, "hooks", "uninstall")
    assert without_git_files(files(repo.path)) == without_git_files(before)
    assert not ok(repo, "hooks", "status", "--json").json["installed"]


def without_git_files(found):
    return {
        path: value for path, value in found.items() if not path.endswith(("COMMIT_EDITMSG", "ORIG_HEAD"))
    }


@pytest.mark.slow
def test_a_committed_hooks_folder_does_no_harm_in_another_clone(repo, tmp_path):
    repo.git("config", "core.hooksPath", ".githooks")
    install_twice(repo)
    key = hold(repo)
    repo.git("add", ".githooks")
    commit(repo)
    assert linked(repo) == {key}
    assert str(tmp_path) not in repo.git("show") and sys.prefix not in repo.git("show")
    repo.git("clone", "-q", "-c", "core.hooksPath=.githooks", ".", tmp_path / "clone")
    assert commit(Repository(tmp_path / "clone")).err == ""


def test_a_folder_that_repositories_share_is_left_by_the_last(repo, tmp_path, home):
    other = Repository.create(tmp_path / "other")
    repo.git("config", "--global", "core.hooksPath", "~/hooks")
    for each in (repo, other):
        install_twice(each, home)
    assert "Other repositories use the hooks" in ok(repo, "hooks", "uninstall").err
    assert [ok(each, "hooks", "status", "--json").json["installed"] for each in (repo, other)] == [
        False,
        True,
    ]
    ok(other, "hooks", "uninstall")
    assert not (home / "hooks").exists()


def test_lines_added_to_a_hook_of_ours_run_and_stay(repo):
    ok(repo, "hooks", "install")
    hook = repo.path / ".git/hooks/commit-msg"
    hook.write_text(hook.read_text() + "exit 1")
    assert git(repo, "commit", "--allow-empty", "-m", "Refused").code == 1
    ok(repo, "hooks", "uninstall")
    assert hook.read_text().endswith("\nexit 1") and "oboe-hooks" not in hook.read_text()


def test_hooks_that_are_turned_off_are_refused_by_name(repo):
    repo.git("config", "core.hooksPath", "/dev/null")
    refused = repo.oboe("hooks", "install")
    assert refused.code == 1 and "/dev/null, which is not a folder" in refused.err


def test_scripts_of_another_version_are_reported_and_replaced(repo):
    ok(repo, "hooks", "install")
    script(repo.path / ".git/oboe-hooks/post-commit", "exit 0")
    assert "another version" in ok(repo, "hooks", "status").out
    ok(repo, "hooks", "install")
    assert ok(repo, "hooks", "status", "--json").json["outdated"] is False


def manage(repo, program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")
    done = subprocess.run([program, *arguments], cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def pre_commit(repo, *more, program="pre-commit"):
    lint = {
        "id": "lint",
        "name": "lint",
        "language": "system",
        "entry": f"sh -c '{LINT}'",
        "stages": ["pre-commit"],
    }
    config = {"repos": [{"repo": "local", "hooks": [lint]}, *more]}
    (repo.path / ".pre-commit-config.yaml").write_text(json.dumps(config))
    repo.git("add", ".pre-commit-config.yaml")
    manage(repo, program, "install", *(f"-t{hook}" for hook in ("pre-commit", *installation.CLIENT_HOOKS)))


def prek(repo):
    pre_commit(repo, program="prek")


def simple_git_hooks(repo, **more):
    (repo.path / "package.json").write_text(json.dumps({"simple-git-hooks": {"pre-commit": LINT, **more}}))
    manage(repo, "simple-git-hooks")


def simple_git_hooks_as_advised(repo):
    simple_git_hooks(repo, preserveUnused=True)


def husky(repo):
    manage(repo, "husky")
    (repo.path / ".husky/pre-commit").write_text(LINT + "\n")
    if not (theirs := repo.path / ".husky/pre-push").exists():
        theirs.write_text("read -r line\nexit 0")


def lefthook(repo):
    config = f"pre-commit:\n  commands:\n    lint:\n      run: '{LINT}'\n"
    config += "".join(
        f"{hook}:\n  commands:\n    theirs:\n      run: 'true'\n" for hook in installation.CLIENT_HOOKS
    )
    (repo.path / "lefthook.yml").write_text(config)
    manage(repo, "lefthook", "install")


def work_under_a_manager(repo, tmp_path, monkeypatch):
    key = hold(repo)
    stage(repo, "bad.py", "BAD")
    assert git(repo, "commit", "-m", "Bad").code == 1
    repo.git("rm", "-qf", "bad.py")
    stage(repo)
    done = git(repo, "commit", GIT_EDITOR=script(tmp_path / "editor", 'echo Subject >>"$1"'))
    assert linked(repo) == {key}, done.err
    ok(repo, "complete", "1", "Done")
    repo.git("commit", "-q", "--amend", "-m", "Without its trailer")
    assert linked(repo) == {key}
    with_remote(repo, tmp_path)
    calls = watch_program(tmp_path, monkeypatch, passes_on=False)
    assert (git(repo, "push", "-n", "origin", "main").code, calls()) == (0, [])
    assert (git(repo, "push", "origin", "main").code, calls()) == (0, ["sync --timeout 20"])


@pytest.mark.slow
@pytest.mark.parametrize("manager", [pre_commit, prek, husky, lefthook, simple_git_hooks_as_advised])
def test_a_failing_lint_still_blocks_and_ours_still_run(repo, tmp_path, monkeypatch, manager):
    manager(repo)
    before, status = files(repo.path), repo.git("status", "--porcelain")
    install_twice(repo)
    assert repo.git("status", "--porcelain") == status
    ok(repo, "hooks", "uninstall")
    assert files(repo.path) == before
    ok(repo, "hooks", "install")
    manager(repo)
    work_under_a_manager(repo, tmp_path, monkeypatch)


@pytest.mark.parametrize(
    ("manager", "survives"),
    [(pre_commit, True), (prek, True), (husky, False), (lefthook, False), (simple_git_hooks, False)],
)
def test_status_tells_whether_a_later_manager_has_displaced_ours(repo, manager, survives):
    ok(repo, "hooks", "install")
    manager(repo)
    assert ok(repo, "hooks", "status", "--json").json["installed"] is survives
    doctor = repo.oboe("doctor")
    assert (doctor.code, "git no longer runs them" in doctor.out) == ((0, False) if survives else (1, True))
    install_twice(repo)
    ok(repo, "hooks", "uninstall")
    assert [path for path, (data, _) in files(repo.path).items() if b"oboe-hooks" in data] == []


def test_install_warns_of_what_simple_git_hooks_will_remove(repo):
    simple_git_hooks(repo, **{"pre-push": "true"})
    warned = ok(repo, "hooks", "install").err
    assert '"preserveUnused": true' in warned and "overwrites pre-push," in warned
    simple_git_hooks_as_advised(repo)
    assert ok(repo, "hooks", "install").err == ""


def test_a_local_lefthook_config_is_added_to_or_else_left_alone(repo):
    lefthook(repo)
    local = repo.path / "lefthook-local.yml"
    theirs = b"\xef\xbb\xbf# Mine\r\n---\r\ncolors: false"
    local.write_bytes(theirs)
    install_twice(repo)
    manage(repo, "lefthook", "validate")
    ok(repo, "hooks", "uninstall")
    assert local.read_bytes() == theirs
    local.write_text("pre-push:\n  skip: true\n")
    refused = repo.oboe("hooks", "install")
    assert refused.code == 1 and "its own pre-push section" in refused.err and "use_stdin" in refused.err
    assert local.read_text() == "pre-push:\n  skip: true\n"


@pytest.mark.slow
def test_pre_commit_runs_the_hooks_from_the_shipped_yaml(repo, tmp_path, monkeypatch):
    source = Repository.create(tmp_path / "gitobo")
    shutil.copytree(ROOT / "hooks", source.path / "hooks")
    shutil.copy(ROOT / ".pre-commit-hooks.yaml", source.path)
    source.git("add", ".")
    source.git("commit", "-qm", "Hooks")
    ours = [{"id": f"oboe-{hook}"} for hook in installation.CLIENT_HOOKS]
    pre_commit(repo, {"repo": str(source.path), "rev": source.git("rev-parse", "HEAD"), "hooks": ours})
    work_under_a_manager(repo, tmp_path, monkeypatch)
