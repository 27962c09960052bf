"""Tracks a worktree's due work: the items and tickets that are held, or finished but not yet committed.

Importing the store is slow, and post-commit must do that already. So this module reads the state with git's
plumbing, and imports neither pygit2 nor pydantic. It keeps a note in `<git dir>/oboe/due`, from which
hooks/prepare-commit-msg learns without Python that nothing is due:

    COMMIT SINCE          the state was read up to COMMIT; nothing older than SINCE matters
    PATH DETAILS WHERE    a record; the fields of `_Entry`; * if it is held, or the branch it was finished on

The note is disposable. Without it, finished work is due only if it was finished since the last commit.
"""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from gitobo import permissions
from gitobo.clone_id import place_of
from gitobo.git.command import GitFailed
from gitobo.git.discovery import RepoLocation
from gitobo.ids import CommitId, Key
from gitobo.privacy import is_private
from gitobo.times import parse_time

_REF = "refs/oboe/state"
_NOTHING = "0" * 40
_HELD = "*"
_WORK = re.compile(r"(item|ticket)s/[0-9a-f]{2}/([0-9a-f]{12})\.json")
# A fetched history is skipped by its age, with room for the clock of whoever wrote it.
_CLOCK_SLACK = 24 * 3600


class DueWork(NamedTuple):
    """Work that the next commit may be for.

    Held work has a `started_at`, and finished work a `finished_at`, both in seconds since 1970.
    """

    kind: str
    key: Key
    title: str
    holder: str | None
    started_at: float | None
    finished_at: float | None
    # For each branch, the latest commit that was linked to it here since it was started.
    commits: dict[str, str]


@dataclass
class _Entry:
    where: str = ""
    # The commit of the state in which it was started here, or else finished. Its event says by whom.
    action: str = ""
    # Set by finishing it here, and cleared by the next link.
    finished_at: float = 0.0
    commits: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, details: str, where: str) -> "_Entry":
        action, finished_at, *commits = details.split("~")
        return cls(where, action, float(finished_at), dict(each.split(":") for each in commits))

    def __str__(self) -> str:
        commits = (f"~{branch}:{commit}" for branch, commit in self.commits.items())  # no branch has ~ or :
        return f"{self.action}~{self.finished_at}{''.join(commits)} {self.where}"


class _Change(NamedTuple):
    """What one commit of the state did to one record."""

    commit: str
    event: dict[str, Any]
    path: str
    old: dict[str, Any]
    new: dict[str, Any]


def _seconds(stored: object) -> float:
    try:
        return parse_time(str(stored)).timestamp()
    except ValueError:
        return 0.0


def _object_at(record: dict[str, Any], name: str) -> dict[str, Any]:
    value = record.get(name)
    return value if isinstance(value, dict) else {}


class DueNote:
    """One worktree's note, and the reading of the state that keeps it up to date."""

    def __init__(self, location: RepoLocation) -> None:
        self._git = location.git_in_work_tree()
        self._file = location.git_dir / "oboe" / "due"
        self._place = ""
        with suppress(OSError):
            self._place = place_of(location)
        self._seen, self._since, self._entries = "", 0, dict[str, _Entry]()
        with suppress(OSError, ValueError):
            first, *lines = self._file.read_text("utf-8").splitlines()
            rows = (line.split(" ", 2) for line in lines)
            entries = {path: _Entry.parse(details, where) for path, details, where in rows}
            seen, since = first.split()
            self._seen, self._since, self._entries = seen, int(since), entries

    def _run(self, *arguments: str, stdin: str = "") -> bytes:
        with suppress(GitFailed):
            return self._git.output(*arguments, stdin=stdin.encode())
        return b""

    def _text(self, *arguments: str) -> str:
        """What a command prints, which is nothing if it fails."""
        return self._run(*arguments).decode(errors="replace").strip()

    @cached_property
    def branch(self) -> str:
        return self._text("symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/") or "HEAD"

    @property
    def actions(self) -> dict[Key, CommitId]:
        """For each piece of work, the commit of the state whose event says who did it."""
        entries = ((_WORK.fullmatch(path), entry.action) for path, entry in self._entries.items())
        return {Key(found[2]): CommitId(action) for found, action in entries if found and action}

    def _read(self, names: Iterable[str]) -> dict[str, dict[str, Any]]:
        """JSON objects by the names of their blobs. A missing or damaged one is empty."""
        found: dict[str, dict[str, Any]] = {name: {} for name in names}
        output = self._run("cat-file", "--batch", stdin="\n".join(found) + "\n") if found else b""
        at = 0
        for name in found if output else ():
            end = output.index(b"\n", at)
            size, at = output[at:end].rpartition(b" ")[2], end + 1
            if size.isdigit():
                with suppress(ValueError, RecursionError):
                    value = json.loads(output[at : at + int(size)])
                    found[name] = value if isinstance(value, dict) else {}
                at += int(size) + 1
        return found

    def _holds(self, record: dict[str, Any]) -> bool:
        started = record.get("status") in ("in_progress", "claimed")
        return started and _object_at(record, "hold").get("place") == self._place

    def _changes(self, tip: str, seen: str, since: int) -> Iterator[_Change]:
        """What was done here, oldest first."""
        walk = ("--ignore-missing", "--topo-order", "--reverse", "--no-merges", f"--since=@{since} +0000")
        commits = self._text("rev-list", *walk, tip, f"^{seen}", "--").split()
        events = self._read(f"{commit}:event.json" for commit in commits)
        ours = {
            commit: event
            for commit, event in zip(commits, events.values(), strict=True)
            if (action := str(event.get("action"))) != "import"
            and (_object_at(event, "by").get("place") == self._place or "undo" in action)
        }
        listing = (
            self._run("diff-tree", "--stdin", "--root", "-r", stdin="\n".join(ours) + "\n") if ours else b""
        )
        changes, commit = [], ""
        for line in listing.decode(errors="replace").splitlines():
            facts, _, path = line.partition("\t")
            if not path:
                commit = facts
            elif _WORK.fullmatch(path) or path.startswith("links/"):
                old, new = facts.split()[2:4]
                changes.append((commit, path, old, new))
        blobs = self._read(blob for change in changes for blob in change[2:])
        return (_Change(each, ours[each], path, blobs[old], blobs[new]) for each, path, old, new in changes)

    def _apply(self, change: _Change, head: str = "") -> None:
        """With `head`, leave out work that was finished at another commit."""
        commit, event, path, old, new = change
        action, by, status = str(event.get("action")), _object_at(event, "by"), new.get("status")
        if path.startswith("links/"):
            key = str(new.get("work"))
            path = f"{new.get('kind')}s/{key[:2]}/{key}.json"
            if _WORK.fullmatch(path) and not new.get("rewritten_to"):
                entry = self._entries.setdefault(path, _Entry())
                entry.finished_at = 0.0
                linked = str(new.get("commit"))
                if new.get("unlinked"):
                    entry.commits = {name: each for name, each in entry.commits.items() if each != linked}
                else:
                    entry.commits[str(new.get("branch") or "")] = linked
        elif self._holds(new) and not self._holds(old):
            self._entries[path] = _Entry(action=commit)
        elif (
            status != old.get("status")
            # An item that a ticket's review completes was not the reviewer's work.
            and (status == "submitted" or (status == "completed" and action.startswith("item")))
            and head in ("", by.get("head"))
        ):
            entry = self._entries.setdefault(path, _Entry())
            entry.where, entry.finished_at = str(by.get("branch") or "HEAD"), _seconds(event.get("at"))
            entry.action = entry.action or commit

    def _catch_up(self, tip: str) -> None:
        head, seen, since = "", self._seen, self._since
        if not seen:
            pattern = f'"place": "{self._place}"'
            options = ("-lF", "--full-name", "--no-color", "-e", pattern)
            holding = self._text("grep", *options, tip, "--", ":/items", ":/tickets")
            self._entries = {found[0]: _Entry() for found in _WORK.finditer(holding)}
            head, _, made = self._text("log", "-1", "--no-show-signature", "--format=%H %ct").partition(" ")
            seen, since = _NOTHING, int(made or 0)
        for change in self._changes(tip, seen, since) if seen != tip else ():
            self._apply(change, head)

    def refresh(self) -> list[DueWork]:
        """Bring the note up to date. Returns the work that is held here, or was finished on this branch."""
        tip = self._text("rev-parse", "-q", "--verify", _REF)
        if tip and self._place:
            self._catch_up(tip)
        else:
            self._entries = {}
        self._seen, self._since = tip or _NOTHING, int(time.time()) - _CLOCK_SLACK
        records = self._read(f"{tip}:{path}" for path in self._entries)
        due = []
        for (path, entry), record in zip([*self._entries.items()], records.values(), strict=True):
            status = record.get("status")
            if self._holds(record):
                entry.where, entry.finished_at = _HELD, 0.0
            elif entry.commits and status in ("pending", "deferred", "blocked", "open"):
                entry.where, entry.finished_at = "", 0.0
            elif not (entry.finished_at and status in ("completed", "submitted", "closed")):
                del self._entries[path]
                continue
            if (found := _WORK.fullmatch(path)) and (entry.where == _HELD or entry.where == self.branch):
                title = self._title(f"{found[1]}s", record)
                due.append(_due(found[1], Key(found[2]), title, record, entry))
        self._save()
        return due

    def _title(self, folder: str, record: dict[str, Any]) -> str:
        """This is the one place where a record's text is read for a trailer."""

        def read(folder: str, key: Key) -> dict[str, Any]:
            [found] = self._read([f"{self._seen}:{folder}/{key[:2]}/{key}.json"]).values()
            return found

        return "" if is_private(folder, record, read) else str(record.get("title", ""))

    def forget(self, work: Iterable[DueWork]) -> None:
        paths = {f"{each.kind}s/{each.key[:2]}/{each.key}.json" for each in work}
        if paths:
            self._entries = {path: entry for path, entry in self._entries.items() if path not in paths}
            self._save()

    def _save(self) -> None:
        lines = [f"{self._seen} {self._since}", *(f"{path} {entry}" for path, entry in self._entries.items())]
        with suppress(OSError), permissions.creating(self._file):
            self._file.parent.mkdir(exist_ok=True)
            fresh = self._file.with_suffix(f".{os.getpid()}")
            fresh.write_text("\n".join(lines) + "\n", "utf-8", newline="\n")
            fresh.replace(self._file)


def _due(kind: str, key: Key, title: str, record: dict[str, Any], entry: _Entry) -> DueWork:
    hold = _object_at(record, "hold") if entry.where == _HELD else {}
    started_at = _seconds(hold.get("at")) if hold else None
    times = started_at, entry.finished_at or None
    return DueWork(kind, key, title, hold.get("agent"), *times, entry.commits)
