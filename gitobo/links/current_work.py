"""The items and tickets that a worktree's next commit should name in its trailers.

Those are the ones that it holds, or has finished and not yet linked. Importing the store is slow, and
post-commit must do that already. So this module reads the state with git's plumbing, and imports neither
pygit2 nor pydantic. It keeps a note in `<git dir>/oboe/due`, from which hooks/prepare-commit-msg learns
without Python that nothing is due:

    COMMIT SINCE         the state was read up to COMMIT; nothing older than SINCE matters
    PATH LINKED WHERE    a record; 1 if it has a link; * if it is held, or the branch it was finished on

The note is disposable. Without it, finished work is due only if it was finished since the last commit.
"""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gitobo import permissions
from gitobo.clone_id import place_of
from gitobo.git.command import GitFailed
from gitobo.git.config import Config
from gitobo.git.discovery import locate
from gitobo.ids import Key

_REF = "refs/oboe/state"
_NOTHING = "0" * 40
_HELD = "*"
_WORK = re.compile(r"(item|ticket)s/[0-9a-f]{2}/([0-9a-f]{12})\.json")
# A fetched history is skipped by its age, with room for the clock of whoever wrote it.
_CLOCK_SLACK = 24 * 3600


class DueWork(NamedTuple):
    kind: str
    key: Key
    title: str


class _Entry:
    def __init__(self, linked: bool = False, where: str = "") -> None:
        self.linked, self.where = linked, where


def _object_at(record: dict[str, Any], name: str) -> dict[str, Any]:
    value = record.get(name)
    return value if isinstance(value, dict) else {}


class Worktree:
    """One worktree's note, and the reading of the state that keeps it up to date."""

    def __init__(self, git_dir: Path) -> None:
        location = locate(git_dir)
        Config(location)  # reading it tells `permissions` how this repository is shared
        self._git = location.git_in_work_tree()
        self._note = location.git_dir / "oboe" / "due"
        self._place = ""
        with suppress(OSError):
            self._place = place_of(location)

    def _run(self, *arguments: str, stdin: str = "") -> bytes:
        with suppress(GitFailed):
            return self._git.output(*arguments, stdin=stdin.encode())
        return b""

    def git(self, *arguments: str) -> str:
        """What a command prints, which is nothing if it fails."""
        return self._run(*arguments).decode(errors="replace").strip()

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

    def _changes(
        self, tip: str, seen: str, since: int
    ) -> Iterator[tuple[dict[str, Any], str, dict[str, Any], dict[str, Any]]]:
        """Event, path, and the record before and after, for what was done here. Oldest first."""
        walk = ("--ignore-missing", "--topo-order", "--reverse", "--no-merges", f"--since=@{since} +0000")
        commits = self.git("rev-list", *walk, tip, f"^{seen}", "--").split()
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
                changes.append((ours[commit], path, old, new))
        blobs = self._read(blob for change in changes for blob in change[2:])
        return ((event, path, blobs[old], blobs[new]) for event, path, old, new in changes)

    def _apply_changes(
        self, entries: dict[str, _Entry], tip: str, seen: str, since: int, head: str = ""
    ) -> None:
        """Apply what was done here. With `head`, leave out work that was finished at another commit."""
        for event, path, old, new in self._changes(tip, seen, since):
            action, by, status = str(event.get("action")), _object_at(event, "by"), new.get("status")
            if path.startswith("links/"):
                key = str(new.get("work"))
                if _WORK.fullmatch(path := f"{new.get('kind')}s/{key[:2]}/{key}.json"):
                    entries.setdefault(path, _Entry()).linked = True
            elif self._holds(new) and not self._holds(old):
                entries[path] = _Entry()
            elif (
                status != old.get("status")
                # An item that a ticket's review completes was not the reviewer's work.
                and (status == "submitted" or (status == "completed" and action.startswith("item")))
                and head in ("", by.get("head"))
            ):
                entries.setdefault(path, _Entry()).where = str(by.get("branch") or "HEAD")

    def _catch_up(self, tip: str) -> dict[str, _Entry]:
        with suppress(OSError, ValueError):
            first, *lines = self._note.read_text("utf-8").splitlines()
            seen, since = first.split()
            rows = (line.split(" ", 2) for line in lines)
            entries = {path: _Entry(linked == "1", where) for path, linked, where in rows}
            if seen != tip:
                self._apply_changes(entries, tip, seen, int(since))
            return entries
        pattern = f'"place": "{self._place}"'
        holding = self.git(
            "grep", "-lF", "--full-name", "--no-color", "-e", pattern, tip, "--", ":/items", ":/tickets"
        )
        entries = {found[0]: _Entry() for found in _WORK.finditer(holding)}
        head, _, made = self.git("log", "-1", "--no-show-signature", "--format=%H %ct").partition(" ")
        self._apply_changes(entries, tip, _NOTHING, int(made or 0), head)
        return entries

    def due(self, agent: str | None = None) -> list[DueWork]:
        """Bring the note up to date, and return what is due on the branch that is checked out."""
        tip = self.git("rev-parse", "-q", "--verify", _REF)
        entries = self._catch_up(tip) if tip and self._place else {}
        records = self._read(f"{tip}:{path}" for path in entries)
        branch = (
            self.git("symbolic-ref", "-q", "HEAD").removeprefix("refs/heads/") or "HEAD" if entries else ""
        )
        lines, due = [f"{tip or _NOTHING} {int(time.time()) - _CLOCK_SLACK}"], []
        for (path, entry), record in zip(entries.items(), records.values(), strict=True):
            if self._holds(record):
                entry.where = _HELD
                wanted = not agent or _object_at(record, "hold").get("agent") in (None, agent)
            elif record.get("status") in ("completed", "submitted", "closed"):
                if entry.linked or entry.where in ("", _HELD):
                    continue
                wanted = entry.where == branch
            elif entry.linked and record.get("status") in ("pending", "deferred", "blocked", "open"):
                entry.where, wanted = "", False
            else:
                continue
            lines.append(f"{path} {entry.linked:d} {entry.where}")
            if wanted and (found := _WORK.fullmatch(path)):
                due.append(DueWork(found[1], Key(found[2]), str(record.get("title", ""))))
        with suppress(OSError), permissions.creating(self._note):
            self._note.parent.mkdir(exist_ok=True)
            fresh = self._note.with_suffix(f".{os.getpid()}")
            fresh.write_text("\n".join(lines) + "\n", "utf-8", newline="\n")
            fresh.replace(self._note)
        return due
