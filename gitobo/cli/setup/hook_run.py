"""`git-oboe hook NAME GIT_DIR …`, which the git hook scripts call. It warns, but never fails a commit."""

import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gitobo.errors import Busy, OboeError
from gitobo.ids import CommitId
from gitobo.text import one_line
from gitobo.tools.internal.commit_message import accept_trailers, add_trailers

if TYPE_CHECKING:
    from gitobo.tools.context import Context
    from gitobo.tools.internal.commit_links import HookLinkReply

_LOCK_SECONDS = 5
_LONGEST_SECONDS = 30
_BY_HAND = "Link the commit with `git oboe link ID`."


def _warn(message: str, hint: str = "", level: str = "warning") -> None:
    from gitobo.cli import terminal

    terminal.complain(level, f"gitobo: {message}", hint)


def _context(git_dir: Path) -> "Context":
    from gitobo.store import Caller, LockPolicy
    from gitobo.tools.context import Context, Shared

    return Context(Caller("hook"), git_dir, shared=Shared(LockPolicy(timeout=_LOCK_SECONDS))).for_call()


def _show(linked: "HookLinkReply") -> None:
    for item in linked.completed:
        _warn(f"{item.label} is completed: {one_line(item.title, 80)}", level="note")
    for warning in linked.warnings:
        _warn(warning)
    for problem in linked.problems:
        _warn(problem.message, problem.hint)


def _post_commit(git_dir: Path, origin: str) -> None:
    from gitobo.tools.internal.commit_links import link_head

    _show(link_head(_context(git_dir), copied=origin == "copied"))


def _post_rewrite(git_dir: Path, onto: str) -> None:
    from gitobo.tools.internal.commit_links import link_rewritten

    pairs = [[*map(CommitId, words)] for line in sys.stdin if len(words := line.split()) > 1]
    _show(link_rewritten(_context(git_dir), pairs, CommitId(onto) if onto else None))


_HOOKS: dict[str, Callable[..., None]] = {
    "prepare-commit-msg": add_trailers,
    "commit-msg": accept_trailers,
    "post-commit": _post_commit,
    "post-rewrite": _post_rewrite,
}


def _give_up() -> None:
    # Leaving at any moment is safe: a write survives `kill -9`.
    _warn(f"The hook gave up after {_LONGEST_SECONDS} s.", _BY_HAND)
    os._exit(0)


def run_hook(arguments: list[str]) -> int:
    if len(arguments) < 2 or arguments[0] not in _HOOKS:
        _warn("`hook` is for the installed scripts.", "Did you mean `git oboe hooks`?", "error")
        return 2
    name, git_dir, *rest = arguments
    watchdog = threading.Timer(_LONGEST_SECONDS, _give_up)
    watchdog.daemon = True
    watchdog.start()
    try:
        _HOOKS[name](Path(git_dir).absolute(), *rest)
    except Busy as error:
        _warn(
            f"The commit was not linked. {error.message}", f"{_BY_HAND} If it lasts, run `git oboe doctor`."
        )
    except OboeError as error:
        _warn(f"The commit was not linked. {error.message}", f"{error.hint} {_BY_HAND}")
    except Exception as error:
        _warn(f"The {name} hook failed: {error!r}.", f"Run `git oboe hooks install`. {_BY_HAND}")
    finally:
        watchdog.cancel()
    return 0
