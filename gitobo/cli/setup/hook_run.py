"""`git-oboe hook NAME GIT_DIR …`, which only the scripts in hooks/ call. It warns, and never fails."""

import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gitobo import permissions
from gitobo.audit.linking_due import Worktree
from gitobo.audit.trailers import Draft, trailer
from gitobo.errors import Busy, OboeError
from gitobo.text import one_line

if TYPE_CHECKING:
    from gitobo.audit.linking import Made
    from gitobo.git.code import Code

_LOCK_SECONDS = 5
_LONGEST_SECONDS = 30
_BY_HAND = "Link the commit with `git oboe link ID`."
_AUTO_COMMENTS = "#;@!$%^&|:"


def _warn(message: str, hint: str = "", level: str = "warning") -> None:
    from gitobo.cli import terminal

    terminal.complain(level, f"gitobo: {message}", hint)


def _load(file: str) -> str:
    return Path(file).read_bytes().decode(errors="surrogateescape")


def _save(file: str, draft: Draft) -> None:
    Path(file).write_bytes(draft.text.encode(errors="surrogateescape"))


def _comment_mark(worktree: Worktree, text: str) -> str:
    settings = worktree.git("config", "--get-regexp", r"^core\.comment(char|string)$").splitlines()
    mark = settings[-1].partition(" ")[2] if settings else "#"
    if mark.lower() != "auto":
        return mark or "#"
    # Git's status has lines that hold the mark alone.
    return next((line for line in reversed(text.split("\n")) if line in tuple(_AUTO_COMMENTS)), "#")


def _prepare_commit_msg(git_dir: Path, file: str, source: str) -> None:
    worktree = Worktree(git_dir)
    lines = [trailer(*each) for each in worktree.due(one_line(os.environ.get("OBOE_AGENT", ""), 100))]
    if not lines:
        return
    text = _load(file)
    draft = Draft.parse(text, _comment_mark(worktree, text))
    if not draft.wants_trailers:
        return
    # Git sets GIT_EDITOR to ":" for a hook when no editor will open.
    if source in ("message", "commit", "merge", "squash") and os.environ.get("GIT_EDITOR") == ":":
        if source == "message" and not draft.words:  # -m "#12 Fix it" is no comment
            draft = Draft.parse(text, "\0")
        _save(file, draft.add(lines))
        return
    template = draft.words if source == "template" else ""
    offer = {"comment": draft.comment, "trailers": lines, "template": template}
    with permissions.creating(offered := git_dir / "oboe" / "offered"):
        offered.write_text(json.dumps(offer), "ascii")
    _save(file, draft.offer(lines))


def _commit_msg(git_dir: Path, file: str) -> None:
    offered = git_dir / "oboe" / "offered"
    offer = json.loads(offered.read_bytes())
    offered.unlink()
    _save(file, Draft.parse(_load(file), offer["comment"]).accept(offer["trailers"], offer["template"]))


def _record(git_dir: Path, find: "Callable[[Code], list[Made]]") -> None:
    from gitobo.audit import linking
    from gitobo.git.code import Code
    from gitobo.store import Caller, LockPolicy
    from gitobo.tools.context import Context, Shared

    context = Context(Caller("hook"), git_dir, shared=Shared(LockPolicy(timeout=_LOCK_SECONDS))).for_call()
    store = context.store()

    with store.using("write"):
        code = Code(store.repo)
        made = find(code)
        outcome = store.write(context.caller, lambda tx: linking.record(tx, code, made), context.policy).value
    linking.remember(store.repo.local_dir, outcome.commits)
    Worktree(git_dir).due()
    for item in outcome.completed:
        _warn(f"{item.label} is completed: {one_line(item.title, 80)}", level="note")
    for problem in outcome.problems:
        _warn(problem.message, problem.hint)


def _post_commit(git_dir: Path, origin: str) -> None:
    from gitobo.audit.linking import Made

    _record(git_dir, lambda code: [Made(code.resolve("HEAD"), copied=origin == "copied")])


def _post_rewrite(git_dir: Path, onto: str) -> None:
    from gitobo.audit.linking import rewritten

    pairs = [words for line in sys.stdin if len(words := line.split()) > 1]
    _record(git_dir, lambda code: rewritten(code, pairs, onto))


_HOOKS: dict[str, Callable[..., None]] = {
    "prepare-commit-msg": _prepare_commit_msg,
    "commit-msg": _commit_msg,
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
