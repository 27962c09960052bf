"""Builds the notice that the file hook gives an agent: the records about a file that it reads or edits."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from gitobo.code.lookup import target_named
from gitobo.context import told, wording
from gitobo.context.entries import Entry, entry
from gitobo.context.gathering import gather
from gitobo.errors import InvalidInput, NotFound
from gitobo.store import REF, Snapshot, derive_key
from gitobo.tools.context import CallOrigin, Context

# A file that is often changed has a long history, which `context` gives to whoever asks.
_MOST_FROM_HISTORY = 2


def _entries(view: Snapshot, files: Sequence[str]) -> list[Entry]:
    targets = []
    for file in files:
        with suppress(InvalidInput):
            targets.append(target_named(view, file))
    history = count(1)
    return [
        entry(view, each)
        for each in gather(view, targets)
        if each.topic != "closed" and (each.topic != "approved" or next(history) <= _MOST_FROM_HISTORY)
    ]


def _fact(each: Entry) -> str:
    """A hash of an entry, by which a chat is told of it only once.

    The code's location and state are left out, since the agent's own edits change them.
    """
    edited = each["path"] if each["tie"] == "uncommitted" else None
    return derive_key(
        *map(str, (each["key"], each["topic"], each["title"], each["by"], each["note"], edited))
    )


def _repositories(context: Context, folder: str, file: str) -> Iterator[Context]:
    """The file's own, which may be another worktree or a submodule, and then the one that the agent is in."""
    asked = set()
    for start in (next(filter(os.path.isdir, Path(file).parents), folder), folder):
        with suppress(NotFound):
            there = context.for_call(CallOrigin(str(start)))
            repo = there.store().repo
            if repo.common_dir not in asked and repo.read_ref(REF):
                asked.add(repo.common_dir)
                yield there


def notice_for(
    context: Context, folder: str, files: Sequence[str], chat: object, agent: object = None
) -> str:
    """The records about these files that this chat has not been given yet. Empty if there are none."""
    untold = []
    for there in _repositories(context, folder, files[0]) if files else ():
        if entries := there.read(lambda view: _entries(view, files)):
            new = told.untold(there.store().repo.local_dir, chat, agent, map(_fact, entries))
            untold += [each for each in entries if _fact(each) in new]
    return wording.notice(untold)


def forget_chat(context: Context, chat: object) -> None:
    told.forget(context.store().repo.local_dir, chat)
