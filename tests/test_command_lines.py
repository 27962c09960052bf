"""A line that runs without typer means what typer would have made of it."""

import inspect
import os
import random
import subprocess
import sys

import pytest

from gitobo.cli.direct import plain_command
from gitobo.cli.frame import Run
from gitobo.cli.params import common
from gitobo.cli.root import root_command
from gitobo.cli.sections import MODULES, declared

WORDS = ["1", "a b", "", "é", "-", "--", "-1", "-h", "--nope", "--json=1", "list", "next", "\udcff", "x\ny"]
COMMANDS = [(name, verb) for name in MODULES for verb in declared(name).functions]


def spellings(annotations):
    return [
        spelling
        for name, annotation in annotations.items()
        for spelling in annotation.__metadata__[0].names or [f"--{name.replace('_', '-')}"]
    ]


def test_a_plain_line_gives_the_values_that_typer_gives(monkeypatch):
    performed = []
    monkeypatch.setattr(
        Run, "perform", lambda run, function, values: performed.append((run, function, values))
    )
    rng, shared, plain = random.Random(1), spellings(common(session=True)), set()
    for name, verb in COMMANDS:
        _, *own = inspect.signature(declared(name).functions[verb][0]).parameters.values()
        options = spellings({each.name: each.annotation for each in own})
        for _ in range(30):
            before = rng.choice([[], [], [rng.choice(shared)], [rng.choice(shared), rng.choice(WORDS)]])
            after = rng.choices([*options, *options, *shared, *WORDS, *WORDS[:4] * 4], k=rng.randrange(5))
            line = [*before, *dict.fromkeys([name, verb]), *after]
            if command := plain_command(line):
                command()
                ours = performed[-1]
                plain.add(ours[1])
                with pytest.raises(SystemExit, match=r"^0$"):
                    root_command().main(line)
                assert performed[-1] == ours, line
    assert len(plain) > 0.9 * len(COMMANDS)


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
    script = "import sys, gitobo.cli.main as m; m.run(['next']); print(*sys.modules)"
    said = subprocess.run(
        [sys.executable, "-c", script], cwd=repo.path, capture_output=True, text=True
    ).stdout
    assert "First" in said
    assert {"typer", "git", "mcp", "rich", "portalocker"}.isdisjoint(said.split())


@pytest.mark.parametrize("line", ["list", "list -n 5"], ids=["plain", "through typer"])
def test_ctrl_c_keeps_what_was_printed(repo, monkeypatch, line):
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
        [sys.executable, "-c", script, *line.split()], cwd=repo.path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (130, "")
    assert "First" in done.stdout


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
