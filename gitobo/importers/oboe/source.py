"""The importer for oboe-mcp: matches each session and item in its files with one of our records.

Keys are derived from names and ids, so that clones which import one file write the same records.
A file that we exported holds no keys. Its session is known by name and time of creation, and its
items by id.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from gitobo.ids import Key
from gitobo.importers import queries
from gitobo.importers.fields import AddNote
from gitobo.importers.oboe.export import item_document, session_document
from gitobo.importers.oboe.files import SessionFile, SessionFiles, read_session_file, session_paths
from gitobo.importers.oboe.records import read_item, read_session, usable_id
from gitobo.importers.reconcile import SourceRecord
from gitobo.sessions.handles import item_handle, item_handles
from gitobo.sessions.models import Item, Session
from gitobo.sessions.session_status import summarize
from gitobo.store import Transaction, derive_key
from gitobo.text import listed, quoted

_STATUS_TIES = {"status": ("hold", "closed_at")}


def _ignore_note(_: str) -> None:
    """Reading our own export for a comparison has nothing to tell the user."""


@dataclass(frozen=True)
class OboeSessions:
    files: SessionFiles
    other_files: list[Path]
    tool: str = "oboe-mcp"

    @property
    def paths(self) -> list[Path]:
        files = [file.path for file in self.files.given]
        return files if len(files) == 1 else list(dict.fromkeys(path.parent for path in files))

    @property
    def size(self) -> int:
        return sum(1 + len(file.document["items"]) for file in self.files.given)

    def source_records(self, tx: Transaction, note: AddNote) -> Iterator[SourceRecord[Any]]:
        if self.other_files:
            note(f"Not named session_*.json, and so left out: {listed(self.other_files)}.")
        matcher = _Matcher(tx, self.files)
        chosen: dict[Key, SessionFile] = {}
        # A file that has its proper name goes before a copy of it.
        for file in sorted(self.files.given, key=lambda file: file.path.name != file.file_name):
            first = chosen.setdefault(matcher.session_key(file), file)
            if first.document != file.document:
                note(
                    f"{file.path} is another version of {first.path}, and was left out. "
                    "To take it, import it by itself with --update."
                )
        for key, file in chosen.items():
            yield matcher.session(file, key, note)
            yield from matcher.items(file, key, note)


def find_oboe(path: Path) -> OboeSessions | None:
    sessions, others = session_paths(path)
    return (
        OboeSessions(SessionFiles([read_session_file(each) for each in sessions]), others)
        if sessions
        else None
    )


class _Matcher:
    """Matches the files' sessions and items with the records of one snapshot."""

    def __init__(self, tx: Transaction, files: SessionFiles) -> None:
        self._tx, self._files = tx, files
        # For each name, the keys of the sessions that have it, by time of creation.
        self._named: dict[str, dict[str, Key]] = {}

    def _sessions_named(self, name: str) -> dict[str, Key]:
        if name not in self._named:
            held = queries.sessions_named(self._tx, name)
            self._named[name] = {session.created_at: session.key for session in held}
        return self._named[name]

    def session_key(self, file: SessionFile) -> Key:
        named = self._sessions_named(file.name)
        parts = (file.name, file.created) if named else (file.name,)
        return named.setdefault(file.created, derive_key(Session.folder, *parts))

    def _item_keys(self, session: Key, ids: list[int | str]) -> list[Key]:
        """A key for each id. A git merge can leave one id on several items of a file."""
        texts = [text for each in map(str, ids) for text in (each, each.rpartition("-")[0])]
        free = dict(sorted(queries.items_with_ids(self._tx, session, texts), reverse=True))
        uses = Counter(free.values())
        seen = Counter[str]()
        keys = []
        for text in map(str, ids):
            keys.append(derive_key(Item.folder, session, text, *([str(seen[text])] if seen[text] else [])))
            seen[text] += 1
        unmatched = [n for n, key in enumerate(keys) if free.pop(key, None) is None]
        by_id = defaultdict(list)
        for key, text in free.items() if unmatched else ():
            by_id[text].append(key)
            if uses[text] > 1:  # an export calls it by its handle
                by_id[str(item_handles(self._tx, [key])[0])].append(key)
        for n in unmatched:
            held = by_id.get(str(ids[n]), [])
            while held and held[-1] not in free:
                held.pop()
            if held:
                del free[held[-1]]
                keys[n] = held.pop()
        return keys

    def _linked(self, file: SessionFile, session: Session) -> Session:
        """The session with its links to its parent. These may lead to records that are imported later."""
        if (name := session.source_links.get("parent_session_file")) is None:
            return session
        if above := self._files.linked(file, file.document["parent_session_file"]):
            parent = self.session_key(above)
            returned = above.document.get("active_child_session") != file.file_name
        else:
            ours, named = self._tx.stored(Session, session.key), list(self._sessions_named(name).values())
            parent = named[0] if len(named) == 1 else derive_key(Session.folder, name)
            parent = ours.parent if ours and ours.parent else parent
            returned = session.cancelled or str(file.document.get("status")).strip().lower() == "completed"
        item_id = session.source_links.get("parent_item_id")
        item = None if item_id is None else self._item_keys(parent, [item_id])[0]
        return session.but(parent=parent, parent_item=item, returned=returned)

    def _session_round_trip(self, alone: bool, ours: Session) -> Session:
        tx = self._tx
        document = session_document(tx, ours, lambda session: session.name)
        again = read_session(
            SessionFile(Path(ours.name), document | {"items": [{}]}), ours.key, str, _ignore_note
        )
        parent = tx.get(Session, ours.parent)
        if parent and not alone:
            awaited = summarize(tx, parent).active_child
            returned = awaited is None or awaited.key != ours.key
        else:
            returned = ours.parent is not None and document["status"] in ("completed", "cancelled")
        return again.but(
            parent=ours.parent, parent_item=ours.parent_item, returned=returned, trimmed_at=ours.trimmed_at
        )

    def session(self, file: SessionFile, key: Key, note: AddNote) -> SourceRecord[Session]:
        rename = partial(self._files.true_name, file)
        session = read_session(file, key, rename, lambda text: note(f"{file.file_name}: {text}"))
        awaited = session.source_links.get("active_child_session")
        if awaited and not self._sessions_named(awaited):
            note(f"{file.file_name} waits for {awaited}. It is not paused until that is imported too.")
        alone = self._files.linked(file, file.document.get("parent_session_file")) is None
        return SourceRecord(
            self._linked(file, session), file.file_name, partial(self._session_round_trip, alone)
        )

    def _item_round_trip(self, ours: Item) -> Item:
        entry = item_document(self._tx, ours, lambda session: session.name)
        keys = dict(zip(map(str, item_handles(self._tx, ours.depends_on)), ours.depends_on, strict=True))
        return read_item(
            self._tx,
            entry,
            session=ours.session,
            key=ours.key,
            item_id=item_handle(self._tx, ours),
            keys=keys,
            rename=str,
            note=_ignore_note,
        )

    def _with_our_approval(self, item: Item) -> Item:
        """A verdict that was given here, and that the file only repeats, keeps its channel and digest."""
        held = self._tx.stored(Item, item.key) if item.approval else None
        ours, theirs = held and held.approval, item.approval
        if not ours or not theirs or ours.channel == theirs.channel:
            return item
        carried = all(
            getattr(ours, name) == getattr(theirs, name) for name in ("status", "mode", "approved_at")
        )
        return item.but(approval=ours.but(note=theirs.note)) if carried else item

    def items(self, file: SessionFile, session: Key, note: AddNote) -> Iterator[SourceRecord[Item]]:
        entries = file.document["items"]
        given = [usable_id(entry.get("id")) for entry in entries]
        uses = Counter(str(item_id) for item_id in given if item_id is not None)
        spare = (number for number in itertools.count(1) if str(number) not in uses)
        ids = [next(spare) if item_id is None else item_id for item_id in given]
        if repeated := [quoted(text) for text, count in uses.items() if count > 1]:
            note(f"{file.file_name}: several items share the id {listed(repeated)}. All are kept.")
        keys = self._item_keys(session, ids)
        unique = {str(item_id): key for item_id, key in zip(ids, keys, strict=True) if uses[str(item_id)] < 2}
        rename = partial(self._files.true_name, file)
        for entry, item_id, key in zip(entries, ids, keys, strict=True):
            name, remarks = f"{file.file_name} item {item_id}", list[str]()
            item = read_item(
                self._tx,
                entry,
                session=session,
                key=key,
                item_id=item_id,
                keys=unique,
                rename=rename,
                note=remarks.append,
            )
            for remark in remarks:
                note(f"{name}: {remark}")
            yield SourceRecord(self._with_our_approval(item), name, self._item_round_trip, _STATUS_TIES)
