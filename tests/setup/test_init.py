"""`git oboe init`, by flags and by questions."""

import json
import os
import signal
import subprocess
from contextlib import suppress

import pytest
from support import Repository, ssh_key

SOURCE = "git+https://example.com/gitobo.git@v1"


@pytest.fixture
def origin(repo):
    path = repo.path.parent / "origin.git"
    repo.git("clone", "-q", "--bare", repo.path, path)
    repo.git("remote", "add", "origin", path)
    (repo.path / "CLAUDE.md").write_text("Ours.\n")
    repo.oboe("add", "A finding")
    return Repository(path)


@pytest.mark.slow
def test_flags_set_up_everything_and_a_repeat_changes_nothing(repo, origin, tmp_path):
    flags = ["--client", "claude", "--hooks", "--remote", "origin", "--ci", "github", "--source", SOURCE]
    flags += ["--signing-key", ssh_key(tmp_path / "key")]
    assert "Nothing was changed" in repo.oboe("init", *flags, "--dry-run").out
    assert (repo.git("status", "--porcelain"), origin.tip) == ("?? CLAUDE.md", None)
    assert repo.oboe("init", *flags).code == 0
    assert "oboe" in json.loads((repo.path / ".mcp.json").read_text())["mcpServers"]
    assert SOURCE in (repo.path / ".github/workflows/oboe.yml").read_text()
    assert repo.oboe("hooks", "status", "--json").json["installed"] and origin.tip == repo.tip
    assert 'approval = "signed"' in repo.oboe("complete", "1", "Done").err
    assert repo.oboe("approve", "1", "--sign").code == repo.oboe("complete", "1", "Done").code == 0
    assert repo.oboe("verify").code == 0
    assert repo.oboe("init", *flags, "--json").json["changes"] == []


def test_a_policy_that_is_there_stays(repo):
    (repo.path / ".oboe.toml").write_text("[policy]\n")
    done = repo.oboe("init", "--ci", "gitlab")
    assert ".oboe.toml is there already" in done.err and "local: .gitlab/oboe.yml" in done.err
    assert (repo.path / ".oboe.toml").read_text() == "[policy]\n"


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ([], 2, "--client found --hooks"),
        (["--ci", "jenkins"], 2, "github, gitlab"),
        (["--hooks", "--client", "claude", "--remote", "nowhere"], 1, "no remote"),
        (["--ci", "github", "--signing-key", "missing"], 1, "no ssh public key"),
        (["--ci", "github", "--source", "gitobo"], 1, "cannot install"),
    ],
)
def test_a_refusal_leaves_no_file(repo, flags, code, words):
    done = repo.oboe("init", *flags)
    assert done.code == code and words in done.err
    assert repo.git("status", "--porcelain") == ""
    assert not repo.oboe("hooks", "status", "--json").json["installed"]


@pytest.mark.parametrize("line", ["setup claude", "init --client claude", "init --hooks", "hooks install"])
def test_a_file_that_had_to_be_left_is_an_error_in_the_json_too(repo, line):
    (repo.path / ".mcp.json").write_text("{ not JSON")
    (repo.path / ".git/hooks/post-commit").mkdir(parents=True)
    done = repo.oboe(*line.split(), "--json")
    reply = json.loads(done.out)
    assert (done.code, reply["status"], len(reply["problems"])) == (1, "error", 1)


def interrupt(process):
    """Again and again: Python misses a signal that comes just before it starts to read."""
    while process.poll() is None:
        process.send_signal(signal.SIGINT)
        with suppress(subprocess.TimeoutExpired):
            process.wait(2)


def converse(repo, answers):
    """Answer each question through a pseudo-terminal, by some words of it. Any other gets a no."""
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        ["git-oboe", "init"],
        cwd=repo.path,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    ) as process:
        os.close(theirs)
        said = ""
        try:
            while chunk := os.read(ours, 4096):
                said += chunk.decode()
                if said.endswith(": ") and (question := said.rpartition("\n")[2]):
                    answer = next((text for words, text in answers.items() if words in question), "n")
                    interrupt(process) if answer is None else os.write(ours, f"{answer}\n".encode())
        except OSError:
            pass
    os.close(ours)
    return process.returncode, said


@pytest.mark.slow
def test_at_a_terminal_it_asks(repo, origin):
    answers = {"Claude Code": "", "git hooks": "", "Have CI": "y", "Where": "", "count": "Any", "URL": SOURCE}
    code, said = converse(repo, answers)
    assert code == 0 and "Whoever can read it" in said
    assert (repo.path / ".mcp.json").exists() and origin.tip is None
    assert (repo.path / ".oboe.toml").read_text() == '[policy]\napproval = "any"\n'


@pytest.mark.slow
def test_ctrl_c_at_the_last_question_leaves_nothing(repo, origin):
    code, said = converse(repo, {"Claude Code": "y", "git hooks": "y", "Sync the": "y", "Have CI": None})
    assert code != 0 and "Traceback" not in said
    assert (repo.git("status", "--porcelain"), origin.tip) == ("?? CLAUDE.md", None)
