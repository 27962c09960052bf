"""Who changed what, when, on which branch, and from which value to which."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict, cast

from gitobo.audit import queries
from gitobo.ids import AgentName, CommitId, Key
from gitobo.kinds import KINDS
from gitobo.record_names import RecordNames, record_names
from gitobo.sessions.handles import item_handles
from gitobo.sessions.models import Item, Session
from gitobo.store import Damaged, Mark, Record, Snapshot
from gitobo.store.marks import marked

_MODELS: dict[str, type[Record]] = {kind.model.folder: kind.model for kind in KINDS}


FieldChange = TypedDict("FieldChange", {"from": Any, "to": Any})


class RecordChange(RecordNames):
    kind: str
    key: Key
    # added, removed or changed. Only a record that was changed has `fields`.
    change: str
    fields: NotRequired[dict[str, FieldChange]]


class LogEntry(TypedDict):
    commit: CommitId
    at: str
    action: str
    subject: str
    agent: AgentName | None
    user: str
    via: str
    client: str | None
    place: str
    branch: str | None
    head: CommitId | None
    total_changes: int
    changes: NotRequired[list[RecordChange]]


@dataclass(frozen=True)
class StateLog:
    """The commits that pass some filters, newest first. Times are stored times; `until` is exclusive."""

    view: Snapshot
    session: Session | None = None
    record: Record | None = None
    agent: str | None = None
    since: str | None = None
    until: str | None = None

    @property
    def _filter(self) -> queries.LogFilter:
        session, record = (each.key if each else None for each in (self.session, self.record))
        return queries.LogFilter(session, record, self.agent, self.since, self.until)

    def count(self) -> int:
        return queries.count_commits(self.view, self._filter)

    def entries(self, offset: int = 0, most_changes: int | None = None) -> Iterator[LogEntry]:
        found = queries.commits(self.view, self._filter, offset)
        return (self.entry(seq, commit, most_changes) for seq, commit in found)

    def entry(self, seq: int, commit: CommitId, most_changes: int | None, first_change: int = 0) -> LogEntry:
        entry = self.view.entry(commit)
        by = entry.event.by
        changes = queries.logged_changes(self.view, seq, self._filter)
        shown: LogEntry = {
            "commit": commit,
            "at": entry.event.at,
            "action": entry.event.action,
            "subject": entry.subject,
            "agent": by.agent,
            "user": entry.user,
            "via": by.via,
            "client": by.client,
            "place": by.place,
            "branch": by.branch,
            "head": by.head,
            "total_changes": len(changes),
        }
        if most_changes != 0:
            shown["changes"] = [self._change(change) for change in changes[first_change:][:most_changes]]
        return shown

    def _change(self, row: queries.ChangeRow) -> RecordChange:
        _, folder, key, old, new = row
        before, after = self._version(folder, key, old), self._version(folder, key, new)
        kind = _MODELS[folder].__name__.lower() if folder in _MODELS else folder
        what = "added" if old is None else "removed" if new is None else "changed"
        names = record_names(self.view, after or before)
        change = cast(RecordChange, {"kind": kind, "key": key, **names, "change": what})
        if before and after:
            was, now = self._flat(before), self._flat(after)
            change["fields"] = {
                name: {"from": was.get(name), "to": now.get(name)}
                for name in sorted(was.keys() | now.keys(), key=lambda name: (name != "status", name))
                if json.dumps(was.get(name)) != json.dumps(now.get(name))
            }
        return change

    def _version(self, folder: str, key: Key, blob: str | None) -> Record | None:
        with suppress(Damaged):
            if blob and folder in _MODELS:
                return self.view.version(_MODELS[folder], key, blob)
        return None

    def _flat(self, record: Record) -> dict[str, object]:
        """A record's fields, with those of its parts named as `approval.status`."""
        # A flag or number at its default is not stored, and the log should still show it.
        flat: dict[str, object] = {name: value for name, value in record if isinstance(value, int)}
        for name, value in record.document().items():
            if isinstance(value, dict):
                flat |= {f"{name}.{part}": inner for part, inner in value.items()}
            elif name in marked(type(record), Mark.APPEND_ONLY):
                for number, entry in enumerate(value, 1):
                    flat |= {f"{name}.{number}.{part}": inner for part, inner in entry.items()}
            else:
                flat[name] = value
        if isinstance(record, Item) and record.depends_on:
            flat["depends_on"] = item_handles(self.view, record.depends_on)
        return flat
