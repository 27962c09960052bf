"""Showing long text in the pager that the user has chosen for git."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from gitobo.cli import terminal
from gitobo.git.command import Git

# Git then chooses, configures and starts the pager as it does for its own commands.
_THROUGH_PAGER = ("--paginate", "-c", "alias.oboe-pager=!cat", "oboe-pager")


def page(folder: Path, lines: Iterable[Sequence[terminal.Part]], *, to_stderr: bool = False) -> None:
    """Returns once the reader has left the pager. With no terminal, the lines are just printed."""
    stream = sys.stderr if to_stderr else sys.stdout
    text = "".join(f"{terminal.painted(line, stream)}\n" for line in lines)
    if not stream.isatty():
        stream.write(text)
        stream.flush()
        return
    # Git is otherwise run in the C locale, in which a pager would show UTF-8 as bytes.
    git = Git(folder, {name: os.environ.get(name, "") for name in ("LANGUAGE", "LC_ALL")})
    # In a pager, Ctrl-C only ends a search.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        streams = {"stdout": stream.fileno(), "stderr": sys.stderr.fileno()}
        with git.start(*_THROUGH_PAGER, stdin=subprocess.PIPE, new_session=False, **streams) as pager:
            pager.communicate(text.encode(errors="replace"))
    finally:
        signal.signal(signal.SIGINT, before)
