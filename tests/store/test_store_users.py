"""One repository, used by several real users: its owner and root, or the members of a group."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import Repository

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="only root can become another user"
)
ROOT, ADA, BOB, TEAM = 0, 54321, 54322, 54320
# The code is loaded first, since another user may not be allowed to read this Python's files.
AS_USER = """
import json, os, sys, tempfile, encodings.ascii, encodings.utf_8_sig, concurrent.futures.thread
from gitobo.cli import main, sections
from gitobo.tools import every_tool
import gitobo.setup.server_check
user, group, mask, lines = json.loads(sys.argv[1])
every_tool(), list(map(sections.declared, sections.MODULES)), main.run(["mcp", "--reply-chars", "0"])
os.setgroups([group]), os.setgid(user), os.setuid(user), os.umask(mask)
sys.exit(any(main.run(line.split()) for line in lines))
"""


@pytest.fixture
def project(monkeypatch):
    """A repository in a place that every user can reach."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    (folder / ".gitconfig").write_text("[user]\nname = T\nemail = t@example.com\n[safe]\ndirectory = *\n")
    monkeypatch.setenv("HOME", str(folder))
    yield Repository.create(folder / "project")
    shutil.rmtree(folder)


def run_as(user, repo, *lines, umask=0o022):
    command = [sys.executable, "-c", AS_USER, json.dumps([user, TEAM, umask, lines])]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_root_leaves_nothing_that_shuts_the_owner_out(project):
    subprocess.run(["chown", "-R", f"{ADA}:{ADA}", project.path], check=True)
    run_as(ADA, project, "add One", "agent join ada")
    shutil.rmtree(project.path / ".git/oboe")  # as in a new clone, where a read must build the index
    run_as(ROOT, project, "list", "log", "brief", "memory search tabs", "doctor", "add Two", umask=0o077)
    assert [str(path) for path in project.path.rglob("*") if path.lstat().st_uid != ADA] == []
    run_as(ADA, project, "add Three", "in-progress 1", "doctor")


@pytest.mark.slow
def test_members_of_a_group_work_on_what_the_other_wrote(project):
    subprocess.run(["chown", "-R", f"{ADA}:{TEAM}", project.path], check=True)
    subprocess.run(["chmod", "-R", "g+rwX", project.path], check=True)
    subprocess.run(["find", project.path, "-type", "d", "-exec", "chmod", "g+s", "{}", "+"], check=True)
    project.git("config", "core.sharedRepository", "group")
    for user, name, item in ((ADA, "ada", 1), (BOB, "bob", 2), (ADA, "ada", 3)):
        work = [f"add Work --agent {name}", f"in-progress {item} --agent {name}", "agent join shared"]
        run_as(user, project, *work, "ticket create Work --agent shared", "doctor", umask=0o077)
    assert len(project.records("items")) == len(project.records("tickets")) == 3
