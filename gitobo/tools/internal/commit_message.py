"""What the prepare-commit-msg and commit-msg hooks do: add trailers for the work that a commit is for.

Every commit waits for these, so they take a git directory and no `Context`, which would load the store.
"""

import json
import os
from pathlib import Path

from gitobo import permissions
from gitobo.git.config import Config
from gitobo.git.discovery import locate
from gitobo.links.current_work import NextCommit
from gitobo.links.due_note import DueNote
from gitobo.links.trailers import MessageFile, line_for
from gitobo.text import one_line

_AUTO_COMMENTS = "#;@!$%^&|:"


def _load(file: str) -> str:
    return Path(file).read_bytes().decode(errors="surrogateescape")


def _save(file: str, draft: MessageFile) -> None:
    Path(file).write_bytes(draft.text.encode(errors="surrogateescape"))


def _comment_mark(config: Config, text: str) -> str:
    mark = config.setting("core.commentString") or config.setting("core.commentChar") or "#"
    if mark.lower() != "auto":
        return mark
    # Git's status has lines that hold the mark alone.
    return next((line for line in reversed(text.split("\n")) if line in tuple(_AUTO_COMMENTS)), "#")


def add_trailers(git_dir: Path, file: str, source: str, amending: str = "") -> None:
    """Put them in the message, or offer them as comments if an editor will open."""
    location = locate(git_dir)
    config = Config(location)  # reading it also tells `permissions` how this repository is shared
    text = _load(file)
    draft = MessageFile.parse(text, _comment_mark(config, text))
    note = DueNote(location)
    due = note.refresh()
    if not draft.wants_trailers:
        return
    agent = one_line(os.environ.get("OBOE_AGENT", ""), 100)
    due = [work for work in due if not agent or work.holder in (None, agent)]
    chosen = NextCommit(location, note, draft.words, is_amend=bool(amending)).choose(due)
    if not (lines := [line_for(work.kind, work.key, work.title) for work in chosen]):
        return
    # Git sets GIT_EDITOR to ":" for a hook when no editor will open.
    if source in ("message", "commit", "merge", "squash") and os.environ.get("GIT_EDITOR") == ":":
        if source == "message" and not draft.words:  # -m "#12 Fix it" is no comment
            draft = MessageFile.parse(text, "\0")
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
    _save(file, MessageFile.parse(_load(file), offer["comment"]).accept(offer["trailers"], offer["template"]))
