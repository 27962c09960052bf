"""The entry point: how a run starts and ends, and what each kind of failure exits with."""

import gc
import io
import os
import signal
import sys
import time
from typing import NoReturn

from gitobo import process
from gitobo.errors import OboeError

REFUSED, BAD_USAGE, OUR_BUG, INTERRUPTED = 1, 2, 3, 130
_REPEAT_SECONDS = 1.0


def run(arguments: list[str]) -> int:
    """Run one command line in this process, and return its exit code."""
    if arguments[:1] == ["hook"]:  # the scripts in hooks/ call this, and have no time for the parser
        from gitobo.cli.setup.hook_run import run_hook

        return run_hook(arguments[1:])

    from gitobo.cli import terminal
    from gitobo.cli.root import root_command
    from gitobo.cli.run import BadUsage

    try:
        root_command().main(arguments, prog_name="git oboe", complete_var="_GIT_OBOE_COMPLETE")
    except SystemExit as ended:
        return ended.code if isinstance(ended.code, int) else int(bool(ended.code))
    except OboeError as error:
        terminal.complain("error", error.message, error.hint)
        return BAD_USAGE if isinstance(error, BadUsage) else REFUSED
    except Exception:
        import traceback

        traceback.print_exc()
        terminal.complain("error", "This is a bug in gitobo.", "Please report it with the traceback above.")
        return OUR_BUG
    return 0


def _ignore_repeated_interrupt() -> None:
    """One Ctrl-C arrives twice, from the terminal and from git. The second must not end a clean-up."""
    ignored_until = 0.0

    def interrupt(*_: object) -> None:
        nonlocal ignored_until
        if (now := time.monotonic()) >= ignored_until:
            ignored_until = now + _REPEAT_SECONDS
            raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # a background job goes on ignoring it
        signal.signal(signal.SIGINT, interrupt)


def main() -> NoReturn:
    # Collecting during imports and tearing the interpreter down are a third of a short command's time.
    gc.set_threshold(200_000)
    process.is_ours = True
    _ignore_repeated_interrupt()
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # the search for them is slow
    process.defer_import("importlib.metadata", "entry_points")  # which pydantic imports for that search
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = run(sys.argv[1:])
        for stream in (sys.stdout, sys.stderr):
            if stream:
                stream.flush()
    except KeyboardInterrupt:
        code = INTERRUPTED
    except OSError:  # whoever read our output has gone
        code = REFUSED
    os._exit(code)
