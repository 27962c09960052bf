"""Tracks which events each waiting agent has received, in a cursor: a local file that lists commits.

Without that file, a wait starts at the commit in which the agent first joined this clone. Losing it
therefore repeats events, and never drops one.
"""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from gitobo import permissions
from gitobo.board import presence, queries
from gitobo.board.events import KINDS, BoardEvent, events_in, stranded_events
from gitobo.board.rights import Member
from gitobo.ids import CommitId
from gitobo.store import CommitRow, Snapshot, clone_of
from gitobo.store.actions import FIRST_SYNC
from gitobo.text import budget_length

_EVENTS_A_CALL = 50
_FRAME_CHARS = 20  # room for an event's bullet, and its part of the heading


class _Cursor(BaseModel):
    model_config = ConfigDict(defer_build=True)

    commits: list[CommitId] = []
    # Hashes of the delivered events that `commits` does not cover: those of a commit with too many for
    # one reply, and those that come from no commit.
    marks: list[str] = []
    idle_seconds: float = 0

    @classmethod
    def load(cls, file: Path) -> "_Cursor":
        with suppress(OSError, ValidationError):
            return cls.model_validate_json(file.read_bytes())
        return cls()

    def save(self, file: Path) -> None:
        draft = file.with_suffix(f".{os.getpid()}")
        # On a full disk, telling the events twice beats not telling them.
        with suppress(OSError), permissions.creating(file):
            draft.parent.mkdir(exist_ok=True)
            draft.write_text(self.model_dump_json(), encoding="utf-8")
            draft.replace(file)


@dataclass
class Wait:
    """One call that waits for events.

    The cursor is written only by `save`, so if the reply is lost the same events are delivered again.
    """

    kinds: Collection[str]
    only_mine: bool
    most_chars: int | None
    # Finds further events in a commit, such as a conflict that the agent lost.
    also: Callable[[Snapshot, Member, CommitRow], Iterable[BoardEvent]]
    found: list[BoardEvent] = field(default_factory=list)
    has_more: bool = False
    idle_seconds: float = 0
    _told: set[CommitId] | None = None
    _marks: set[str] = field(default_factory=set)
    _file: Path | None = None

    def look(self, view: Snapshot, me: Member) -> bool:
        """Read the new commits, and collect the events that the agent wants. True once there are any."""
        view.need_history()
        told = view.in_history(self._load(view, me) if self._told is None else self._told) or _start(view, me)
        told = told | _first_synced(view, told)
        # Assigned only at the end, since a read may be begun again.
        found: list[BoardEvent] = []
        marks = set(self._marks)
        for logged in view.beyond(told):
            events = [*events_in(view, me, logged), *self.also(view, me, logged)]
            marked = {_mark(logged.commit, each): each for each in events}
            if has_more := self._take(marked, marks, found):
                break
            marks -= marked.keys()
            told = told.difference(logged.parents) | {logged.commit}
        else:
            told = {view.commit or CommitId("")}
            marked = {_mark(claimed_at, each): each for claimed_at, each in stranded_events(view, me)}
            marks &= marked.keys()
            has_more = self._take(marked, marks, found)
        self.found, self.has_more, self._told, self._marks = found, has_more, told, marks
        return bool(found)

    def _take(self, events: dict[str, BoardEvent], marks: set[str], found: list[BoardEvent]) -> bool:
        """Add the wanted events that are not marked yet, and mark them. True if one did not fit."""
        for mark, event in events.items():
            if mark not in marks and self._wants(event):
                chars = sum(budget_length(each.text) + _FRAME_CHARS for each in [*found, event])
                if len(found) == _EVENTS_A_CALL or (found and chars > (self.most_chars or chars)):
                    return True
                found.append(event)
                marks.add(mark)
        return False

    def _wants(self, event: BoardEvent) -> bool:
        return (event.kind in self.kinds or event.kind not in KINDS) and (event.is_mine or not self.only_mine)

    def _load(self, view: Snapshot, me: Member) -> set[CommitId]:
        self._file = _cursor_file(view, me.name)
        cursor = _Cursor.load(self._file)
        self.idle_seconds, self._marks = cursor.idle_seconds, set(cursor.marks)
        return set(cursor.commits)

    def end(self, waited: float) -> None:
        self.idle_seconds = 0 if self.found else self.idle_seconds + waited

    def save(self) -> None:
        if self._file:
            told, marks = sorted(self._told or ()), sorted(self._marks)
            _Cursor(commits=told, marks=marks, idle_seconds=self.idle_seconds).save(self._file)


def reset_idle_time(view: Snapshot, name: str) -> None:
    """Give an agent that joins again its whole idle budget, even if it had been told to stand down."""
    file = _cursor_file(view, name)
    if (cursor := _Cursor.load(file)).idle_seconds:
        cursor.model_copy(update={"idle_seconds": 0}).save(file)


def _start(view: Snapshot, me: Member) -> set[CommitId]:
    joined = queries.commit_that_added(view, presence.key_here(view, me.name))
    return {joined or view.commit or CommitId("")}


def _cursor_file(view: Snapshot, name: str) -> Path:
    return presence.local_file(view, presence.key_here(view, name), "cursor")


def _mark(occasion: str, event: BoardEvent) -> str:
    return hashlib.sha256(f"{occasion} {event.facts} {event.text}".encode()).hexdigest()[:16]


def _first_synced(view: Snapshot, told: set[CommitId]) -> set[CommitId]:
    """The remote's tips that this clone's first sync brought in. All their history counts as one event."""
    merges = ((logged, view.entry(logged.commit).event) for logged in view.beyond(told, only_merges=True))
    here = clone_of(view.place)
    return {
        each.parents[1]
        for each, event in merges
        if (event.action, clone_of(event.by.place)) == (FIRST_SYNC.name, here)
    }
