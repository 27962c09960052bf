"""What every command has in common: unreadable paths, what is imported, and Ctrl-C."""

import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize("line", ["sessions --repo", "create --title T -i", "report -o"])
def test_a_path_that_may_not_be_read_is_bad_usage(repo, monkeypatch, line):
    shut = repo.path / "shut"
    shut.touch()
    monkeypatch.setattr(os, "access", lambda path, mode: os.fspath(path) != str(shut))  # root may read all
    done = repo.oboe(*line.split(), shut)
    assert done.code == 2
    assert "is not readable" in done.err


def test_next_loads_none_of_the_slow_libraries(repo):
    repo.call("oboe_create", title="Review", items=[{"title": "First"}])
    script = "import os, sys, gitobo.cli.main as m; os._exit = lambda _: print(*sys.modules); m.main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "next"], cwd=repo.path, capture_output=True, text=True
    )
    assert "First" in done.stdout
    slow = {"git", "mcp", "rich", "portalocker", "jinja2", "email", "gitobo.tools.sessions", "gitobo.gate"}
    assert slow.isdisjoint(done.stdout.split())


def test_a_deferred_module_runs_when_it_is_first_used():
    script = """
import sys
from gitobo.process import defer_import
defer_import("importlib.metadata", "entry_points")
import importlib.metadata
from importlib.metadata import entry_points
assert "email" not in sys.modules
assert "git-oboe" in entry_points(group="console_scripts").names and "email" in sys.modules
assert importlib.metadata.version("gitobo") and entry_points(group="console_scripts")
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_hooks_that_edit_a_message_do_not_load_the_store():
    script = "import sys, gitobo.cli.main, gitobo.cli.setup.hook_run; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "gitobo.tools.internal.commit_message" in loaded
    assert {"pydantic", "pygit2", "typer"}.isdisjoint(loaded)


@pytest.mark.slow
def test_ctrl_c_keeps_what_was_printed(repo, monkeypatch):
    repo.call("oboe_create", title="Review", items=[{"title": "First"}])
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    script = """
from gitobo.cli import main, terminal
def interrupt(reply):
    raise KeyboardInterrupt
terminal.more = interrupt
main.main()
"""
    done = subprocess.run(
        [sys.executable, "-c", script, "list"], cwd=repo.path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (130, "")
    assert "First" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(("pause", "said"), [(0, "Cleaned up\n"), (1.1, "")], ids=["git's", "the person's"])
def test_one_ctrl_c_is_one_interrupt_though_git_sends_it_on(pause, said):
    script = f"""
import signal, time
from gitobo.cli import main
def run(arguments):
    try:
        signal.raise_signal(signal.SIGINT)
    finally:
        time.sleep({pause})
        signal.raise_signal(signal.SIGINT)
        print("Cleaned up", flush=True)
main.run = run
main.main()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, said, "")
