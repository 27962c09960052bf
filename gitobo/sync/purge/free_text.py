"""Locates the strings in a stored JSON file, and tells which are free text that a purge may replace."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

from gitobo.kinds import KINDS
from gitobo.store import Record, split_path
from gitobo.store.marks import text_fields
from gitobo.sync.conflict import Conflict
from gitobo.sync.purge.marker import MESSAGE
from gitobo.sync.purge.spans import Span

MODELS: dict[str, type[Record]] = {kind.model.folder: kind.model for kind in KINDS}

_STRING = re.compile(r'"((?:[^"\\]++|\\.)*+)"', re.DOTALL)
_NUMBER = re.compile(r"[0-9][0-9.]*")
_CHARACTER = re.compile(r"(?i)\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.DOTALL)


class String(NamedTuple):
    """One string in a stored file.

    `name` is its place in the record, such as `notes.text`. `field` is empty unless it is free text.
    """

    value: str
    start: int
    written: str
    name: str
    field: str
    is_key: bool = False

    def in_file(self, spans: list[Span]) -> list[Span]:
        """Spans of the value as spans of the file, in which an escape takes several characters."""
        if len(self.written) == len(self.value):
            return [(self.start + start, self.start + end) for start, end in spans]
        places = list(accumulate(map(len, _CHARACTER.findall(self.written)), initial=self.start))
        return [(places[start], places[end]) for start, end in spans]

    def part(self, span: Span) -> str:
        """The value of a span of the file that lies inside this string."""
        written = self.written[span[0] - self.start : span[1] - self.start]
        with suppress(ValueError):
            return written if self.written == self.value else str(json.loads(f'"{written}"'))
        return ""


class _Members(list[tuple[str, Any]]):
    """An object's members in the order of the file, even if two have one name."""


def _walk(node: Any, name: str) -> Iterator[tuple[str, str, bool]]:
    """Each string in the order of the file, with the name of its place and whether it is a key there."""
    if isinstance(node, str):
        yield node, name, False
    elif isinstance(node, _Members):
        for key, value in node:
            yield key, name, True
            yield from _walk(value, f"{name}.{key}" if name else key)
    elif isinstance(node, list):
        for value in node:
            yield from _walk(value, name)


def is_within(name: str, field: str) -> bool:
    return name == field or name.startswith(f"{field}.")


def _field(model: type[Record] | None, name: str, is_key: bool) -> str:
    """The free-text field that a string belongs to. A key is free text only if a caller chose it."""
    if model is None or name in model.not_text or (is_key and not is_within(name, "extra")):
        return ""
    return next((field for field in text_fields(model) if is_within(name, field)), "")


def strings(path: str, text: str) -> list[String]:
    """The strings in a file. A commit message counts as one string, and so does a record that is not JSON."""
    if path == MESSAGE:
        return [String(text, 0, text, "subject", "subject")]
    model = MODELS.get(place[0]) if (place := split_path(path)) else None
    try:
        document = json.loads(text, object_pairs_hook=_Members)
        found = list(_walk(document, ""))
    except (ValueError, RecursionError):
        return [String(text, 0, text, "damaged record", "damaged record" if model else "")]
    prefix = ""
    if model is Conflict and isinstance(document, _Members):
        model, prefix = MODELS.get(str(dict(document).get("record_folder"))), "sides."
    fields = {
        (name, is_key): _field(model, name.removeprefix(prefix), is_key) if name.startswith(prefix) else ""
        for name, is_key in {(name, is_key) for _, name, is_key in found}
    }

    def field_of(value: str, name: str, is_key: bool) -> str:
        # A conflict spells a caller's key as `extra.KEY`.
        names_a_key = prefix and (name, is_key) in (("group", False), ("sides", True))
        return "extra" if names_a_key and value.startswith("extra.") else fields[name, is_key]

    return [
        String(value, written.start(1), written[1], name, field_of(value, name, is_key), is_key)
        for (value, name, is_key), written in zip(found, _STRING.finditer(text), strict=True)
    ]


def numbers(path: str, text: str) -> list[str]:
    """A number is not text, and no purge replaces one."""
    return [] if path == MESSAGE else _NUMBER.findall(_STRING.sub("", text))


def without_free_text(path: str, text: str) -> list[str]:
    """All of a file that a purge must leave as it is."""
    pieces, done = [], 0
    for each in strings(path, text):
        if each.field:
            pieces.append(text[done : each.start])
            done = each.start + len(each.written)
    return [*pieces, text[done:]]
