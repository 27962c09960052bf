"""A sealed environment and real repositories for every test."""

import os
import re
import shutil
import signal
import subprocess
import sysconfig

import pygit2
import pytest
from hypothesis import settings
from support import Repository

# A background job ignores Ctrl-C, and would hand that down to the commands under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

_INHERITED = ("GIT_", "OBOE_", "AGENT_", "CURSOR_", "CLAUDE_", "GITHUB_", "GITLAB_", "CI_", "XDG_", "SSH_")
_INHERITED += ("CODEX_", "COPILOT_", "CLINE_", "GEMINI_", "APPDATA", "LOCALAPPDATA")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No setting, identity or repository of the person who runs the tests gets in."""
    folder = tmp_path.with_name(f"home-{tmp_path.name}")
    folder.mkdir()
    (folder / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    for name in [name for name in os.environ if name.startswith(_INHERITED)] + ["NO_COLOR", "COLUMNS"]:
        monkeypatch.delenv(name, raising=False)
    # With this set, each of the hundreds of processes that the tests start would compile gitobo anew.
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("TZ", "UTC")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.chdir(folder)
    for level in ("SYSTEM", "XDG", "GLOBAL"):  # libgit2 read HOME when it was imported
        pygit2.settings.search_path[pygit2.enums.ConfigLevel[level]] = str(folder)
    return folder


@pytest.fixture
def repo(tmp_path):
    """A repository with one commit on main."""
    yield Repository.create(tmp_path / "project")
    Repository.close_all()


@pytest.fixture
def new_git(monkeypatch):
    """Puts git 2.48 or later first on PATH."""
    if folder := os.environ.get("NEWEST_GIT_BIN"):
        assert shutil.which("git", path=folder), "NEWEST_GIT_BIN holds no git"
        monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
        return
    version = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout
    if [int(number) for number in re.findall(r"\d+", version)[:2]] < [2, 48]:
        pytest.skip("needs git 2.48 or later, on PATH or in the folder NEWEST_GIT_BIN")


@pytest.fixture(params=["usual git", "new git"])
def each_git(request):
    if request.param == "new git":
        request.getfixturevalue("new_git")
