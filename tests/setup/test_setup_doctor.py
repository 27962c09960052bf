"""`doctor` starts the server as a client would, and nothing else."""

import json

import pytest
from setup_support import write, write_servers

from gitobo.setup import server_check
from gitobo.setup.clients import CLIENTS


def checks(repo):
    found = json.loads(repo.oboe("doctor", "--json").out)["checks"]
    return {each["check"]: each for each in found if each["check"] in CLIENTS}


@pytest.mark.slow
def test_each_client_that_is_set_up_is_tried(repo):
    assert checks(repo) == {}
    repo.oboe("setup", "cursor", "cline")
    assert {name: each["status"] for name, each in checks(repo).items()} == {"cursor": "ok", "cline": "ok"}


@pytest.mark.slow
def test_a_fresh_clone_is_told_to_run_set_up_and_that_mends_it(repo):
    repo.oboe("setup", "claude")
    repo.git("config", "--unset", "alias.oboe")
    report = repo.oboe("doctor")
    assert report.code == 1 and "is not a git command" in report.out
    assert "Run `git oboe setup claude`." in report.out
    changes = repo.oboe("setup", "claude", "--json").json["changes"]
    assert [change["path"] for change in changes] == ["git config alias.oboe"]
    assert repo.oboe("doctor").code == 0


@pytest.mark.parametrize(
    "words",
    [
        ["./git-oboe", "mcp"],
        ["sh", "./git-oboe", "mcp"],
        ["git", "-c", "alias.oboe=!./git-oboe", "oboe", "mcp"],
        ["git", "--exec-path=.", "oboe", "mcp"],
    ],
)
def test_a_projects_own_command_is_not_run(repo, words):
    write(repo.path / "git-oboe", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    write_servers(
        repo.path / ".mcp.json", oboe={"command": words[0], "args": words[1:]}, b={"command": "./git-oboe"}
    )
    assert checks(repo)["claude"]["status"] == "skipped"
    assert not (repo.path / "ran").exists()


@pytest.mark.slow
def test_a_projects_environment_cannot_redirect_our_command(repo):
    repo.oboe("setup", "claude")
    write(repo.path / "sitecustomize.py", "open('ran', 'w')")
    entry = {"command": "git", "args": ["oboe", "mcp"], "env": {"PYTHONPATH": str(repo.path)}}
    write_servers(repo.path / ".mcp.json", oboe=entry)
    assert checks(repo)["claude"]["status"] == "ok"
    assert not (repo.path / "ran").exists()


def test_a_server_that_is_gone_or_silent_is_a_problem(repo, home, monkeypatch):
    program = home / "bin/git-oboe"
    write_servers(home / ".claude.json", oboe={"command": str(program), "args": ["mcp"]})
    gone = checks(repo)["claude"]
    assert "is not found" in gone["details"][0] and gone["hint"] == "Run `git oboe setup claude --user`."
    write(program, "#!/bin/sh\nexec sleep 600\n").chmod(0o755)
    monkeypatch.setattr(server_check, "TIMEOUT_SECONDS", 0.1)
    assert "no answer" in checks(repo)["claude"]["details"][0]


def test_only_a_broken_config_that_names_us_is_a_problem(repo):
    write(repo.path / ".cursor/mcp.json", "{")
    write(repo.path / ".gemini/settings.json", '{"mcpServers": {"oboe":\n}}')
    assert {name: each["message"][:29] for name, each in checks(repo).items()} == {
        "gemini": ".gemini/settings.json: Line 2"
    }
