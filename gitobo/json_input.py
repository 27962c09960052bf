"""Parses all JSON that comes from users and other programs, and refuses input past the size limits."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from gitobo.errors import InvalidInput, NotFound
from gitobo.limits import (
    BATCH_ITEMS,
    FILE_BYTES,
    MB,
    RECORD_BYTES,
    check_json,
    past_batch_limit,
    past_record_limit,
    too_deep,
)

_FILLER = re.compile(r"[\s,:]*")
_SPACE = re.compile(r"[ \t\r\n]*")
# Models and chat programs put a Markdown fence around the JSON that they write.
_OPENING_FENCE = re.compile(r"\s*(`{3,}|~{3,})[ \t]*[A-Za-z0-9]*")
# Escapes and indentation make an entry longer than its record, but not as long as the last of these.
_CUTS = (2048, 16_384, MB // 8, MB, 3 * MB, 8 * MB)
# The members of a document whose entries become records. Any other list may be left out, or be one value.
_BATCHES = ("items", "memories", "tickets", "agents", "values", "entries", "digests")


class _Survey:
    """Refuses a batch that is far past a limit. Parsing it whole would take seconds, and all the memory.

    It walks the lists that are batches: the document, its `_BATCHES`, and the results of a SARIF log's runs.
    Where it cannot go on it raises ValueError, and leaves the verdict to the parser and the later checks.
    """

    def __init__(self, text: str, source: str) -> None:
        self._text, self._source = text, source
        self._decoder, self._at, self._steps = json.JSONDecoder(), 0, 0

    def _pass_filler(self) -> None:
        if filler := _FILLER.match(self._text, self._at):
            self._at = filler.end()

    def _takes(self, bracket: str) -> bool:
        self._pass_filler()
        if not self._text.startswith(bracket, self._at):
            return False
        self._at += 1
        return True

    def _value(self) -> Any:
        self._steps += 1
        if self._steps > 3 * BATCH_ITEMS:
            raise ValueError("going on would be slower than parsing")
        self._pass_filler()
        value, self._at = self._decoder.raw_decode(self._text, self._at)
        return value

    def _pass_record(self) -> None:
        """Parse ever longer cuts of the text, so that the work is bounded however long the entry is."""
        for size in _CUTS:
            cut, length = self._text[self._at : self._at + size], None
            try:
                _, length = self._decoder.raw_decode(cut)
            except json.JSONDecodeError as error:
                ran_out = error.msg.startswith("Unterminated") or error.pos > size - len(r"\ud83d\ude00")
                if not ran_out or len(cut) < size:
                    raise
            if cut.count(",", 0, length) > RECORD_BYTES:  # each of them would be stored
                break
            if length:
                self._at, self._steps = self._at + length, self._steps + 1
                return
        raise past_record_limit(f"{self._source} holds an entry that is too large")

    def _members(self) -> Iterator[object]:
        """The names in an object. The caller must pass over each one's value."""
        if not self._takes("{"):
            raise ValueError("there is no batch here")
        while not self._takes("}"):
            yield self._value()

    def walk(self, *, in_run: bool = False) -> None:
        if self._takes("["):
            self._batch(in_run)
            return
        for name in self._members():
            if name == "runs" and self._takes("["):
                while not self._takes("]"):
                    self.walk(in_run=True)
            elif name in (("results",) if in_run else _BATCHES) and self._takes("["):
                self._batch(in_run)
            else:
                self._value()

    def walk_call(self) -> None:
        """The same for the message of a tool call, whose only batch is the argument `items`."""
        for name in self._members():
            if name == "items" and self._takes("["):
                self._batch(of_results=False)
            elif name in ("params", "arguments"):
                self.walk_call()
            else:
                self._value()

    def _batch(self, of_results: bool) -> None:
        count = 0
        while not self._takes("]"):
            if not of_results:
                self._pass_record()
            elif _may_be_left_out(self._value()):  # most of a result is not stored, so it may be of any size
                continue
            count += 1
            if count > BATCH_ITEMS:
                raise past_batch_limit(f"{self._source} holds too many items")


def _may_be_left_out(result: object) -> bool:
    """A SARIF result that has passed, is suppressed or is gone does not count as an item."""
    return isinstance(result, dict) and bool(
        result.get("kind", "fail") != "fail"
        or result.get("suppressions")
        or str(result.get("baselineState")).lower() == "absent"
    )


def survey_call(message: str) -> None:
    with suppress(ValueError, RecursionError):
        _Survey(message, "The call").walk_call()


def decode_text(data: bytes | str, source: str) -> str:
    """UTF-8, or the UTF-16 that PowerShell's `>` writes."""
    try:
        text = data if isinstance(data, str) else data.decode(json.detect_encoding(data), "surrogatepass")
    except UnicodeDecodeError as error:
        raise InvalidInput(
            f"{source} is not UTF-8 text (byte {error.start}).", "Save it as UTF-8 and try again."
        ) from error
    return text.removeprefix("\ufeff")


def _without_fence(text: str) -> str:
    """The lines keep their numbers, for the sake of error messages."""
    if (opening := _OPENING_FENCE.match(text)) and (inside := text.rstrip()).endswith(opening[1]):
        return text[: opening.start(1)] + inside[opening.end() :].rstrip(opening[1][0])
    return text


def _correction(error: ValueError) -> str:
    """The parser says only what it expected. This names what people most often write instead."""
    if isinstance(error, json.JSONDecodeError):
        before, found = error.doc[max(error.pos - 200, 0) : error.pos], error.doc[error.pos : error.pos + 7]
        if found.startswith(("//", "/*", "#")):
            return "Remove the comment there, since JSON allows none."
        if found in ("<<<<<<<", "=======", ">>>>>>>"):
            return "Resolve the merge conflict there, and try again."
        if "trailing comma" in error.msg or (found.startswith(("]", "}")) and before.rstrip().endswith(",")):
            return "Remove the comma after the last entry, since JSON allows none."
    return "Correct it and try again."


def _parse(data: bytes | str, source: str, load: Callable[[str], Any]) -> Any:
    try:
        text = _without_fence(decode_text(data, source))
        if not text or text.isspace():
            raise InvalidInput(f"{source} is empty.", "Give it some JSON and try again.")
        if len(text) > MB:
            with suppress(ValueError):
                _Survey(text, source).walk()
        return load(text)
    except MemoryError:
        raise InvalidInput(
            f"{source} holds more than fits in memory. The limit is {BATCH_ITEMS:,} items.", "Split it."
        ) from None
    except RecursionError:
        raise too_deep(source) from None
    except ValueError as error:
        is_markdown = source.lower().endswith(".md")
        hint = "For a checklist, use `git oboe import`." if is_markdown else _correction(error)
        raise InvalidInput(f"{source} is not valid JSON: {error}.", hint) from error


def parse_json(data: bytes | str, source: str) -> Any:
    value = _parse(data, source, json.loads)
    check_json(value, source)
    return value


def parse_json_values(data: bytes | str, source: str) -> list[Any]:
    """One or more values in a row, as in JSON Lines."""

    def load(text: str) -> list[Any]:
        values, decoder, at = [], json.JSONDecoder(), 0
        while (space := _SPACE.match(text, at)) and space.end() < len(text):
            value, at = decoder.raw_decode(text, space.end())
            check_json(value, source)
            values.append(value)
            if len(values) > BATCH_ITEMS:
                raise past_batch_limit(f"{source} holds too many items")
        return values

    return list(_parse(data, source, load))


def read_stream(stream: BinaryIO, source: str) -> bytes:
    data = stream.read(FILE_BYTES + 1)
    if len(data) > FILE_BYTES:
        raise _too_large(source)
    return data


def read_file(path: Path) -> bytes:
    try:
        if path.stat().st_size > FILE_BYTES:
            raise _too_large(str(path))
        with path.open("rb") as stream:
            return read_stream(stream, str(path))
    except FileNotFoundError as error:
        raise NotFound(f"There is no file {path}.", "Check the path and try again.") from error
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InvalidInput(f"Cannot read {path}: {reason}.", "Check the path and try again.") from error


def read_json_stream(stream: BinaryIO, source: str) -> Any:
    return parse_json(read_stream(stream, source), source)


def read_json(path: Path) -> Any:
    return parse_json(read_file(path), str(path))


def _too_large(source: str) -> InvalidInput:
    return InvalidInput(f"{source} is larger than the limit of {FILE_BYTES // MB} MB.", "Split it.")
