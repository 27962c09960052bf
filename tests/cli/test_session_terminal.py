"""The commands as real processes, in a pipe and on a pseudo-terminal."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from rich.cells import cell_len
from session_support import holds, start

COLOUR = re.compile(r"\x1b\[\d+m")
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")


def at_terminal(repo, *arguments, columns=80, **env):
    import termios

    ours, theirs = os.openpty()
    termios.tcsetwinsize(theirs, (24, columns))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command = ["git", "oboe", *arguments]
    with subprocess.Popen(
        command, cwd=repo.path, env=os.environ | {"TERM": "xterm"} | env, **streams
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # how Linux says that the other side has closed
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0, shown
    return shown.decode()


@pytest.mark.slow
@on_posix
def test_tables_fit_the_terminal_and_only_there_are_cut_or_coloured(repo):
    title = "漢字 and a long title " * 8
    start(repo, {"title": title, "category": "Performance", "approval_status": "approved"})
    for columns in (40, 100):
        shown = at_terminal(repo, "list", columns=columns)
        assert COLOUR.search(shown)
        header, row = COLOUR.sub("", shown).splitlines()
        assert header.endswith("Title")
        assert columns - 3 <= cell_len(row) <= columns
    assert "\x1b" not in at_terminal(repo, "list", NO_COLOR="1")
    piped = repo.run("list").out
    assert "\x1b" not in piped
    assert title.strip() in piped


@pytest.mark.slow
@on_posix
def test_only_a_person_at_a_terminal_approves_in_that_channel(repo):
    queue = start(repo, {}, {}, {})
    at_terminal(repo, "approve", "1")
    at_terminal(repo, "approve", "2", OBOE_AGENT="coder")
    assert repo.run("approve", 3).code == 0
    at_terminal(repo, "merge", "--items", '[{"approval_status": "approved"}]')
    queue.set_approval(1, approval_status="approved", agent_name="echo")
    stamps = [(item["approval_channel"], item["approval_by"]) for item in queue.list_items()["items"]]
    assert stamps == [("terminal", "Tester"), ("agent", "coder"), ("agent", "Tester"), ("agent", "Tester")]
    queue.set(1, "title", "Other text")
    holds(queue.set_approval(1, approval_status="approved"), approval_channel="agent")


def test_items_come_from_standard_input_and_mcp_is_never_imported(repo):
    done = repo.run(
        "create", "--items", "-", stdin='[{"title": "Café"}]', env={"PYTHONPROFILEIMPORTTIME": "1"}
    )
    modules = {line.rpartition("|")[2].strip().split(".")[0] for line in done.err.splitlines()}
    assert "pygit2" in modules
    assert "mcp" not in modules
    assert repo.oboe("next", "--json").json["title"] == "Café"


def test_outside_a_repository_the_error_says_what_to_do(repo, home):
    done = repo.run("-b", home, "sessions")
    assert (done.code, done.out, len(done.err.splitlines())) == (1, "", 2)
    assert "git init" in done.err and "--repo" in done.err
