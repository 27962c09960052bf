"""Exporting and importing the whole board as one JSON file, which holds the records as they are stored."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from gitobo.board.models import IMPORTED, Agent, Memory, Value
from gitobo.board.ticket import Review, Ticket
from gitobo.errors import InvalidInput
from gitobo.importers import queries
from gitobo.importers.fields import AddNote, RawObject
from gitobo.importers.reconcile import SourceRecord
from gitobo.limits import check_batch
from gitobo.store import Record, Snapshot, Transaction
from gitobo.store.records import FORMAT_VERSION
from gitobo.text import counted, quoted

BOARD_FILE = "gitobo_board.json"
# The key that marks such a file, and holds the version of the stored format.
MARK = "gitobo_board"
MODELS: tuple[type[Record], ...] = (Memory, Ticket, Agent, Value)

_KEY = re.compile("[0-9a-f]{12}")
_HINT = "Correct the file, or make it again with `git oboe export DIR`; nothing was imported."


def board_document(view: Snapshot) -> RawObject | None:
    """The content of the file, or None if there is no board."""
    kinds = {model.folder: [each.document() for each in queries.all_records(view, model)] for model in MODELS}
    return {MARK: FORMAT_VERSION, **kinds} if any(kinds.values()) else None


def with_our_rounds(tx: Transaction, ticket: Ticket) -> Ticket:
    """An imported ticket, keeping the submissions, reviews and notes that were added in this clone."""
    if (ours := tx.stored(Ticket, ticket.key)) is None:
        return ticket
    merged = {
        name: list({each.id: each for each in (*getattr(ours, name), *getattr(ticket, name))}.values())
        for name in ("submissions", "reviews", "notes")
    }
    return ticket.but(**merged)


def _without_persons_channel(review: Review, ours: Ticket | None) -> Review:
    """A review with a person's channel replaced by `imported`, unless we have that review already.

    Anyone can write a file, so a file cannot show that a person gave a verdict.
    """
    if review.channel in ("agent", IMPORTED) or (ours and review in ours.reviews):
        return review
    return review.but(channel=IMPORTED, imported_channel=review.channel)


@dataclass(frozen=True)
class BoardFile:
    path: Path
    records: list[Record]
    unknown: list[str]
    tool: str = "gitobo"

    @property
    def paths(self) -> list[Path]:
        return [self.path]

    @property
    def size(self) -> int:
        return len(self.records)

    def source_records(self, tx: Transaction, note: AddNote) -> Iterator[SourceRecord[Any]]:
        for name in self.unknown:
            note(
                f"{self.path}: {quoted(name)} is no kind of record that this gitobo knows, and was left out."
            )
        demoted = 0
        for record in self.records:
            if isinstance(record, Ticket):
                ours = tx.stored(Ticket, record.key)
                reviews = [_without_persons_channel(review, ours) for review in record.reviews]
                demoted += sum(new is not old for new, old in zip(reviews, record.reviews, strict=True))
                yield SourceRecord(with_our_rounds(tx, record.but(reviews=reviews)), record.label)
            else:
                yield SourceRecord(record, record.label)
        if demoted:
            note(f"{counted(demoted, 'review has', 'reviews have')} the channel imported, not a person's.")


def _read_records(path: Path, model: type[Record], entries: object) -> Iterator[Record]:
    if not isinstance(entries, list):
        raise InvalidInput(f"{path}: {model.folder} is {quoted(entries)}, not a list.", _HINT)
    check_batch(len(entries))
    keys = set()
    for number, entry in enumerate(entries, 1):
        place = f"{path}: entry {number} of {model.folder}"
        try:
            record = model.model_validate(entry)
        except ValidationError as error:
            first = error.errors()[0]
            field = "".join(f", {part}" for part in first["loc"])
            raise InvalidInput(f"{place}{field}: {first['msg']}.", _HINT) from error
        if record.key in keys or not _KEY.fullmatch(record.key):
            raise InvalidInput(
                f"{place} needs a key of its own, of 12 hex digits: {quoted(record.key)}.", _HINT
            )
        if isinstance(record, Memory) and record.priority.bit_length() > 63:  # the index could not hold it
            raise InvalidInput(f"{place}, priority: {quoted(record.priority)} is out of range.", _HINT)
        keys.add(record.key)
        yield record


def read_board_file(path: Path, document: object) -> BoardFile:
    version = document.get(MARK) if isinstance(document, dict) else None
    if not isinstance(document, dict) or type(version) is not int:
        raise InvalidInput(f'{path} is not an exported board: it has no version under "{MARK}".', _HINT)
    if version > FORMAT_VERSION:
        raise InvalidInput(
            f"{path} is in format version {version}, and this gitobo reads up to {FORMAT_VERSION}.",
            "Upgrade gitobo. Nothing was imported.",
        )
    found = [each for model in MODELS for each in _read_records(path, model, document.get(model.folder, []))]
    return BoardFile(path, found, sorted(document.keys() - {MARK, *(model.folder for model in MODELS)}))
