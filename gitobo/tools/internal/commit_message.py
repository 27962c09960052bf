"""What the prepare-commit-msg and commit-msg hooks do: add trailers for the work that a commit is for.

Every commit waits for these, so they take a git directory and no `Context`, which would load the store.
"""

import json
import os
from pathlib import Path

from gitobo import permissions
from gitobo.links.current_work import Worktree
from gitobo.links.trailers import Draft, line_for
from gitobo.text import one_line

_AUTO_COMMENTS = "#;@!$%^&|:"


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


def add_trailers(git_dir: Path, file: str, source: str) -> None:
    """Put them in the message, or offer them as comments if an editor will open."""
    worktree = Worktree(git_dir)
    lines = [line_for(*each) for each in worktree.due(one_line(os.environ.get("OBOE_AGENT", ""), 100))]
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


def accept_trailers(git_dir: Path, file: str) -> None:
    """Turn the offered comments that the person has left in place into trailers."""
    offered = git_dir / "oboe" / "offered"
    offer = json.loads(offered.read_bytes())
    offered.unlink()
    _save(file, Draft.parse(_load(file), offer["comment"]).accept(offer["trailers"], offer["template"]))
