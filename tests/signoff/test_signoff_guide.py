"""The commands of docs/signoff.md take a team from nothing to a check that passes."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from approval_support import Person, on_posix
from support import Repository, needs_ssh_keygen

from gitobo.policy import check_team_file

GUIDE = (Path(__file__).parents[2] / "docs/signoff.md").read_text("utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", GUIDE, re.MULTILINE | re.DOTALL)


def shell(clone, line):
    """With no terminal, ssh-keygen reads its passphrase from standard input, and gets an empty one."""
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "start_new_session": True}
    return subprocess.run(line, shell=True, cwd=clone.path, **options)


@on_posix
@needs_ssh_keygen
@pytest.mark.slow
def test_the_guides_commands(repo, home, monkeypatch):
    def clone(name):
        repo.git("clone", "-q", "-c", f"user.email={name}@example.com", remote.as_uri(), remote.parent / name)
        return Repository(remote.parent / name)

    remote, last = repo.path.parent / "remote.git", None
    repo.git("clone", "-q", "--bare", ".", remote)
    (home / ".ssh").mkdir()
    monkeypatch.setenv("GIT_PAGER", "cat")
    clones = {"lead": clone("lead"), "author": clone("author")}
    for language, text in BLOCKS:
        first, *lines = text.splitlines()
        if language == "console":
            failed = shell(clones["author"], first.removeprefix("$ "))
            assert failed.returncode == 1 and "\n".join(lines) in failed.stdout
        elif language == "sh":
            who = re.match(r"# In (?:the|a) (\w+)", first)[1]
            here = clones.get(who) or clone(who)
            for line in lines:
                if line.startswith("git oboe signoff"):
                    with Person(here, *shlex.split(line)[2:]) as person:
                        assert "+timeout = 60" in person.answers("[y/N]", "y\n")
                        assert person.ends() == 0
                else:
                    last = shell(here, line)
                    assert last.returncode == 0, (line, last.stdout, last.stderr)
    assert "Passed" in last.stdout and "lead@example.com signed off the changes to 1 file" in last.stdout


def test_the_guides_policy_can_be_applied():
    (policy,) = (text for language, text in BLOCKS if language == "toml")
    check_team_file(policy.encode(), "the guide")
