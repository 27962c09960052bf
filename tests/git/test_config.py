"""Settings and the author are what git says they are, and a client that stays open follows changes."""

import subprocess
import time
from contextlib import closing

import pytest
from support import REF, SESSION

from gitobo.errors import InvalidInput
from gitobo.git import config
from gitobo.git.discovery import discover
from gitobo.git.repo import Repo


def write(repo):
    """The author of a new commit of the state, which a client that stays open writes."""
    repo.call("oboe_create", title=f"After {repo.tip}", items=[{"title": "A"}])
    return repo.git("log", "-1", "--format=%an <%ae>", REF)


def gits_author(repo):
    return repo.git("var", "GIT_AUTHOR_IDENT").rsplit(" ", 2)[0]


@pytest.mark.parametrize(
    "condition", ["hasconfig:remote.*.url:https://example.invalid/**", "onbranch:main", "gitdir:project/"]
)
def test_a_conditional_include_counts(repo, home, condition):
    (home / "work").write_text("[user]\nemail = work@example.com\n")
    repo.git("config", "--global", f"includeIf.{condition}.path", home / "work")
    repo.git("remote", "add", "origin", "https://example.invalid/app.git")
    assert write(repo) == gits_author(repo) == "Tester <work@example.com>"


@pytest.mark.parametrize(
    ("settings", "variables"),
    [
        ("[user]\nname = U\nemail = u@x\n[author]\nname = A\nemail = a@x", {"EMAIL": "e@x"}),
        ("[author]\nemail = a@x\n[user]\nname = U\nemail = u@x", {}),
        ("[user]\nname = U", {"EMAIL": "e@x"}),
        ("[author]\nname = A\nemail = a@x", {"GIT_AUTHOR_NAME": "V", "GIT_AUTHOR_EMAIL": "v@x"}),
        ("[user]\nname = U\nemail = u@x", {"GIT_CONFIG_PARAMETERS": "'author.name'='C'"}),
    ],
)
def test_the_author_is_the_one_that_git_would_name(repo, home, monkeypatch, settings, variables):
    (home / ".gitconfig").write_text(settings)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert write(repo) == gits_author(repo)


def test_use_config_only_rules_out_the_email_variable(repo, home, monkeypatch):
    (home / ".gitconfig").write_text("[user]\nname = U\nuseConfigOnly")
    monkeypatch.setenv("EMAIL", "e@x")
    assert write(repo) == "U <gitobo@localhost>"


def test_only_a_subsection_is_case_sensitive_and_the_last_value_wins(repo):
    with (repo.path / ".git/config").open("a") as file:
        file.write('[Remote "A.b"]\nURL = first\nurl = "two\\nlines"\n[remote "a.b"]\nurl = lower\n')
    with closing(Repo(discover(repo.path))) as opened:
        for name in ("remote.A.b.url", "REMOTE.a.b.Url"):
            assert opened.setting(name) == repo.git("config", name)
        assert opened.setting("remote.A.B.url") is None


def test_a_flag_is_read_as_git_reads_it(repo):
    values = ["", "=", "=YES", "=off", "=0", "=-00", "=2", "=1k", "=0x0", "=0xA", "=maybe", "=1.0"]
    with (repo.path / ".git/config").open("a") as file:
        file.writelines(f"[flags]\nn{n}{value}\n" for n, value in enumerate(values))
    with closing(Repo(discover(repo.path))) as opened:
        for name in (f"flags.n{n}" for n in range(len(values))):
            done = subprocess.run(["git", "config", "--bool", name], cwd=repo.path, capture_output=True)
            if done.returncode:
                with pytest.raises(InvalidInput, match="not true or false"):
                    opened.flag(name, False)
            else:
                assert opened.flag(name, None) is (done.stdout == b"true\n"), name


@pytest.mark.parametrize("scope", ["--local", "--worktree"])
def test_a_change_to_the_repositorys_config_shows_at_once(repo, monkeypatch, scope):
    monkeypatch.setattr(config, "_CACHE_SECONDS", 3600)
    repo.git("config", "extensions.worktreeConfig", "true")
    write(repo)
    repo.git("config", scope, "user.name", "Changed")
    assert write(repo) == "Changed <tester@example.com>"


def test_a_change_to_any_other_shows_soon(repo, monkeypatch):
    monkeypatch.setattr(config, "_CACHE_SECONDS", 0.1)
    write(repo)
    repo.git("config", "--global", "user.name", "Changed")
    time.sleep(0.1)
    assert write(repo) == "Changed <tester@example.com>"


def test_a_config_that_breaks_is_named_and_a_mended_one_is_read_again(repo):
    write(repo)
    file = repo.path / ".git/config"
    sound = file.read_text()
    file.write_text(sound + "[unclosed")
    refused = repo.oboe("list")
    assert (refused.code, "bad config line" in refused.err) == (1, True)
    file.write_text(sound)
    assert write(repo) == "Tester <tester@example.com>"


def test_git_is_started_twice_to_open_a_repository_and_not_again_for_reads(repo, tmp_path, monkeypatch):
    repo.call("oboe_create", session_file=SESSION, title="Review", items=[{"title": "A"}])
    repo.close_all()
    monkeypatch.setattr(config, "_CACHE_SECONDS", 3600)
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    for _ in range(5):
        repo.call("oboe_next", session_file=SESSION)
    lines = (tmp_path / "trace").read_text().splitlines()
    started = [line.partition("built-in: git ")[2].split()[0] for line in lines if "built-in: git " in line]
    assert [name for name in started if name != "gc"] == ["rev-parse", "config"]
