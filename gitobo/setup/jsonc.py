"""Edits one value in a JSON file that may have comments, and leaves every other byte as it is.

Comments and trailing commas are overwritten with spaces. What remains is plain JSON with the same
offsets, so the standard parser finds the values and the syntax errors.
"""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_LAST_COMMA = re.compile(rf"{_STRING}|[{{\[]\s*+,|(,)(?=\s*+[}}\]])")
_SPACE = re.compile(r"\s*")
_BETWEEN = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"^[ \t]+(?=\S)", re.MULTILINE)
# Prettier's default. What set-up adds is laid out as Prettier would, since many projects check that in CI.
_LINE_WIDTH = 80
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\r\n]", " ", found[0]) if found[1] else found[0], text)


def _past(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def newline_of(text: str) -> str:
    return "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"


def with_last_newline(text: str) -> str:
    return text + newline_of(text) if text and not text.endswith("\n") else text


class _Text:
    def __init__(self, text: str) -> None:
        self.text = text
        self.bare = _blanked(_COMMENT, text)
        self.plain = _blanked(_LAST_COMMA, self.bare)

    def members(self, opening: int) -> tuple[list[_Member], int]:
        """What the object or list at this offset holds, and the offset of its closing bracket."""
        plain, found = self.plain, list[_Member]()
        at = _past(_SPACE, plain, opening + 1)
        while plain[at] not in "]}":
            key, value = len(found), at
            if plain[opening] == "{":
                key, after = _DECODER.raw_decode(plain, at)
                value = _past(_BETWEEN, plain, after)
            found.append(_Member(key, at, value, _DECODER.raw_decode(plain, value)[1]))
            at = _past(_BETWEEN, plain, found[-1].end)
        return found, at

    def follow(self, keys: Keys) -> tuple[int, list[_Member]]:
        """The offset of the last value that the keys reach, and the members on the way to it."""
        at, trail = _past(_SPACE, self.plain, 0), list[_Member]()
        for key in keys:
            # Of a repeated key, the last one counts.
            member = {each.key: each for each in self.members(at)[0]}.get(key)
            if member is None:
                break
            at = member.value
            trail.append(member)
        return at, trail

    def margin(self, at: int) -> str:
        line = self.text[self.text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    @property
    def step(self) -> str:
        found = _INDENT.search(self.bare)
        return self.margin(found.end()) or "  " if found else "  "

    def comma_after(self, member: _Member) -> int | None:
        at = _past(_SPACE, self.bare, member.end)
        return at if self.bare[at] == "," else None

    def render(self, value: Any, margin: str, beside: int) -> str:
        """`beside` is the width of the key before the value and of any comma after it."""
        text = _dump(value, self.step, _LINE_WIDTH - len(margin), beside)
        return text.replace("\n", newline_of(self.text) + margin)

    def unfolded(self, keys: Keys) -> str | None:
        """The text with the outermost one-line container on the way to a value spread over several lines.

        Only those in Prettier's style, `{ "key": 1 }`, since Prettier would break them once they grow.
        """
        for opening in [self.follow([])[0], *(member.value for member in self.follow(keys[:-1])[1])]:
            members, closing = self.members(opening)
            inside = self.text[opening:closing]
            if (
                "\n" not in inside
                and inside.startswith(("{ ", "[{ "))
                and inside == self.plain[opening:closing]
            ):
                line = newline_of(self.text) + self.margin(opening)
                lines = ",".join(line + self.step + self.text[each.start : each.end] for each in members)
                return self.text[: opening + 1] + lines + line + self.text[closing:]
        return None


_scan = lru_cache(maxsize=8)(_Text)  # a plan asks about one text many times, and it may be megabytes long


def _dump(value: Any, step: str, room: int, beside: int = 0) -> str:
    """Indented, but with a list of plain values on one line if that fits in `room` columns."""
    one_line, inner = json.dumps(value, ensure_ascii=False), room - len(step)
    if isinstance(value, dict) and value:
        labels, brackets = [f"{json.dumps(key, ensure_ascii=False)}: " for key in value], "{}"
        commas = [1] * (len(value) - 1) + [0]
        members = zip(labels, value.values(), commas, strict=True)
        lines = [label + _dump(each, step, inner, len(label) + comma) for label, each, comma in members]
    elif isinstance(value, list) and value and (len(one_line) + beside > room or dict in map(type, value)):
        lines, brackets = [_dump(each, step, inner) for each in value], "[]"
    else:
        return one_line
    return brackets[0] + ("\n" + ",\n".join(lines)).replace("\n", "\n" + step) + "\n" + brackets[1]


def load(text: str) -> Any:
    """Raises what `json.loads` does. A file with nothing in it is an empty object."""
    plain = _scan(text).plain
    return json.loads(plain) if plain.strip() else {}


def is_plain(text: str) -> bool:
    return _scan(text).plain == text


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value, making the objects and lists that lead to it. An index past a list's end appends."""
    source, newline = _scan(text), newline_of(text)
    if not source.plain.strip():
        return put(with_last_newline(text) + "{}" + newline, keys, value)
    if unfolded := source.unfolded(keys):
        return put(unfolded, keys, value)
    opening, trail = source.follow(keys)
    if len(trail) == len(keys):
        old = trail[-1]
        beside = old.value - old.start + (source.comma_after(old) is not None)
        return text[: old.value] + source.render(value, source.margin(old.start), beside) + text[old.end :]
    key, *below = keys[len(trail) :]
    for each in reversed(below):
        value = [value] if isinstance(each, int) else {each: value}
    label = "" if isinstance(key, int) else f"{json.dumps(key, ensure_ascii=False)}: "
    members, closing = source.members(opening)
    if members and "\n" not in text[members[-1].end : closing]:
        at, added = members[-1].end, f", {label}{json.dumps(value, ensure_ascii=False)}"
        return text[:at] + added + text[at:]
    margin = source.margin(members[-1].start) if members else source.margin(opening) + source.step
    added = newline + margin + label + source.render(value, margin, len(label))
    at = len(text[:closing].rstrip())
    if "\n" not in text[at:closing]:
        added += newline + source.margin(opening)
    if members and source.comma_after(members[-1]) is None:
        end = members[-1].end
        return text[:end] + "," + text[end:at] + added + text[at:]
    return text[:at] + added + ("," if members else "") + text[at:]


def drop(text: str, keys: Keys) -> str:
    """Remove a value that is there, and what that leaves empty. A comment keeps its container."""
    source = _scan(text)
    opening, member = source.follow(keys[:-1])[0], source.follow(keys)[1][-1]
    members, closing = source.members(opening)
    position = members.index(member)
    comma = source.comma_after(member)
    if comma is None and position:
        comma = source.comma_after(members[position - 1])
    start, end = member.start, member.end + (comma == member.end)
    before = len(text[:start].rstrip())
    # The line break before it may be what ends a comment, so that goes only if another follows.
    if "\n" not in text[before:start] or not text[end:].partition("\n")[0].strip():
        start = before
    cuts = [(start, end)] + ([] if comma is None or start <= comma < end else [(comma, comma + 1)])
    for first, last in sorted(cuts, reverse=True):
        text, closing = text[:first] + text[last:], closing - (last - first)
    if text[opening + 1 : closing].strip():
        return text
    text = text[: opening + 1] + text[closing:]
    return drop(text, keys[:-1]) if len(keys) > 1 else text
