"""What a kind adds to the index so that filters can find its records by their words and tags.

A kind adds `COLUMNS` to its columns, `row` to its row, and `queries.full_text_schema` to its schema.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from gitobo.store.marks import text_fields
from gitobo.store.records import Record, Stored
from gitobo.words import split

COLUMNS = ("tags", "words")


def tag_marker(tag: str, *, is_prefix: bool = False) -> str:
    """The text that the column `tags` contains if the record has this tag, in any letter case."""
    return f"\n{tag.casefold()}" + ("" if is_prefix else "\n")


@cache
def _fields_with_text(model: type[Stored]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name.partition(".")[0] for name in text_fields(model)))


def _texts(values: Iterable[object]) -> Iterator[str]:
    for value in filter(None, values):
        if isinstance(value, str):
            yield value
        elif isinstance(value, Stored):
            yield from _texts(getattr(value, name) for name in _fields_with_text(type(value)))
        elif isinstance(value, dict):
            yield from _texts(value.values())
        elif isinstance(value, list):
            yield from _texts(value)


def row(record: Record, tags: Iterable[str]) -> tuple[str, str]:
    """The tags, and the words of all the record's free text."""
    return "".join(map(tag_marker, tags)), " ".join(split(" ".join(_texts([record]))))
