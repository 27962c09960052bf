"""The index columns that hold a memory's searchable words, one column for each searched field."""

from typing import Any

from gitobo.board.models import Memory
from gitobo.store import Mark
from gitobo.store.marks import marked, values_marked
from gitobo.words import split

COLUMNS = tuple(f"in_{name}" for name in marked(Memory, Mark.SEARCHED))


def columns(memory: Memory) -> list[str]:
    values = values_marked(memory, Mark.SEARCHED).values()
    return [" ".join(split(value if isinstance(value, str) else " ".join(value))) for value in values]


def in_row(row: tuple[Any, ...]) -> list[str]:
    """The words of a row that ends in `COLUMNS`."""
    return " ".join(row[-len(COLUMNS) :]).split()
