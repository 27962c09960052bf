"""The importer for On Board: turns the files in its folder into memories, tickets, agents and values.

What belongs to no memory, ticket or agent is kept as a value of the space `imported`, under its file's name.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitobo.board.models import IMPORTED, Memory, Value
from gitobo.board.ticket import Ticket
from gitobo.ids import Key
from gitobo.importers.board_file import with_our_rounds
from gitobo.importers.fields import NOBODY, AddNote, RawObject, prefixed
from gitobo.importers.onboard import records as records
from gitobo.importers.onboard.files import LISTS, TICKET_INDEX, BoardFolder, board_path, read_folder
from gitobo.importers.onboard.ticket_files import parse_name
from gitobo.importers.onboard.tickets import read_ticket
from gitobo.importers.reconcile import SourceRecord
from gitobo.store import Transaction
from gitobo.text import listed, quoted

# Every submit ends a session, so a busy name has more of them than one record can hold.
_SESSIONS_IN_A_RECORD = 400


def _kept_value(name: str, **held: Any) -> SourceRecord[Value]:
    return SourceRecord(Value(key=Value.key_of(IMPORTED, name), space=IMPORTED, name=name, **held), name)


def _name(kind: str, entry: RawObject, otherwise: str) -> str:
    given = entry.get("id")
    return f"{kind} {given if given and isinstance(given, str) else otherwise}"


def _as_on_board_has_it(ours: Ticket) -> Ticket:
    return ours.but(depends_on=[], from_item=None)


@dataclass(frozen=True)
class OnBoardSource:
    folder: BoardFolder
    tool: str = "On Board"

    @property
    def paths(self) -> list[Path]:
        return [self.folder.path]

    @property
    def size(self) -> int:
        return sum(map(len, self.folder.lists.values())) + len(self.folder.objects["state.json"])

    def source_records(self, tx: Transaction, note: AddNote) -> Iterator[SourceRecord[Any]]:
        if self.folder.not_plain_files:
            note(f"Not plain files, and so left out: {listed(self.folder.not_plain_files)}.")
        tickets = dict(records.with_keys(Ticket.folder, self.folder.lists[TICKET_INDEX], "TK-"))
        # Backwards, so that the first ticket with an id has it.
        keys = {str(entry.get("id")): key for key, entry in reversed(tickets.items())}
        renamed = {given: f"TK-{key}" for given, key in keys.items() if given != f"TK-{key}"}
        yield from self._memories(renamed, note)
        yield from self._tickets(tx, tickets, keys, note)
        yield from self._agents(tx, note)
        yield from self._values(tx, note)

    def _memories(self, renamed: dict[str, str], note: AddNote) -> Iterator[SourceRecord[Memory]]:
        live, archive = self.folder.lists["memories.json"], self.folder.lists["archive.json"]
        archived = set(map(id, archive))
        for key, entry in records.with_keys(Memory.folder, [*live, *archive]):
            name = _name("memory", entry, key)
            yield SourceRecord(
                records.read_memory(key, entry, id(entry) in archived, renamed, prefixed(note, name)), name
            )

    def _tickets(
        self, tx: Transaction, tickets: dict[Key, RawObject], keys: dict[str, Key], note: AddNote
    ) -> Iterator[SourceRecord[Any]]:
        files: dict[str | None, dict[str, str]] = defaultdict(dict)
        for path, content in self.folder.ticket_files.items():
            files[keys.get(parse_name(path)[0])][path] = content
        for key, entry in tickets.items():
            name = _name("ticket", entry, f"TK-{key}")
            ticket = read_ticket(tx, key, entry, files.get(key, {}), prefixed(note, name))
            yield SourceRecord(with_our_rounds(tx, ticket), name, _as_on_board_has_it)
        if strays := files[None]:
            note(f"Of no ticket in {TICKET_INDEX}, and so kept whole, for export only: {listed(strays)}.")
            yield from (_kept_value(path, value=content) for path, content in strays.items())

    def _agents(self, tx: Transaction, note: AddNote) -> Iterator[SourceRecord[Any]]:
        given = self.folder.objects["agents.json"]
        sessions = {name: each for name, each in given.items() if isinstance(each, dict)}
        by_name = defaultdict(list)
        for name in sorted(sessions, key=lambda name: (records.session_order(sessions[name]), name)):
            agent = sessions[name].get("agent_name")
            by_name[tx.clean(agent) if agent and isinstance(agent, str) else NOBODY].append(name)
        for agent, names in by_name.items():
            *older, latest = (
                {name: sessions[name] for name in names[start : start + _SESSIONS_IN_A_RECORD]}
                for start in range(0, len(names), _SESSIONS_IN_A_RECORD)
            )
            yield SourceRecord(
                records.read_agent(agent, latest, prefixed(note, f"agent {agent}")), f"agent {agent}"
            )
            for number, part in enumerate(older, 1):
                yield _kept_value(f"agents.json {agent} {number}", extra={"sessions": part})
        yield from _unknown_keys(
            "agents.json", {name: given[name] for name in given.keys() - sessions.keys()}, note
        )

    def _values(self, tx: Transaction, note: AddNote) -> Iterator[SourceRecord[Value]]:
        objects = self.folder.objects
        for key, entry in records.with_keys(Value.folder, self.folder.lists["digests.json"]):
            name = _name("digest", entry, key)
            yield SourceRecord(records.read_digest(key, entry, prefixed(note, name)), name)
        for given, entry in objects["state.json"].items():
            name = f"state {tx.clean(given)}"
            yield SourceRecord(records.read_state(tx.clean(given), entry, prefixed(note, name)), name)
        values, rest = records.read_project(objects["project.json"], prefixed(note, "project.json"))
        yield from (SourceRecord(value, f"project {value.name}") for value in values)
        yield from _unknown_keys("project.json", rest, note)
        for file in LISTS:
            yield from _unknown_keys(file, objects[file], note)


def _unknown_keys(file: str, rest: RawObject, note: AddNote) -> Iterator[SourceRecord[Value]]:
    if rest:
        keys = listed(map(quoted, sorted(rest)))
        note(f"{file}: what is under {keys} is not as On Board writes it, and is kept for export only.")
        yield _kept_value(file, extra=rest)


def find_onboard(path: Path) -> OnBoardSource | None:
    found = board_path(path)
    return OnBoardSource(read_folder(found)) if found else None
