"""Decodes colour codes and URL, HTML and backslash escapes, so that the rules see a secret plainly."""

import re
from bisect import bisect_right
from functools import cached_property

from gitobo.store.redact.rule import Span

# These include all that `text.printable` drops, since dropping one can join the halves of a token.
_INVISIBLE = r"\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff"
# Each layer of quoting doubles the backslashes.
_BACKSLASH = r"\\{1,8}+"
_ESC = rf"(?:\x1b|\u241b|\^\[|&\#27;|{_BACKSLASH}(?:x1[bB]|0?33|u001[bB]|u\{{1[bB]\}}|[eE]))"
_FIRST = rf"[{_INVISIBLE}\u241b^\\%&]"
_ESCAPE = rf"""(?x)(?={_FIRST})(?:
    (?P<invisible> {_ESC} (?: \[[0-?]*+[ -/]*+[@-~] | \(B ) | (?!\r\n)[{_INVISIBLE}] )
  | (?: {_BACKSLASH}(?:x|u00|U000000) | %(?:25){{0,3}} ) (?P<hex>[0-9A-Fa-f]{{2}})
  | {_BACKSLASH} (?: (?P<octal>[0-3][0-7]{{2}}) | (?P<single>[nrt\n -/:-@\[\]-`{{-~]) )
  | {_BACKSLASH} (?: u[0-9A-Fa-f]{{4}} | U[0-9A-Fa-f]{{8}} | [abfv0] )
  | &(?:amp;){{0,3}} (?P<entity> \#?[A-Za-z0-9]{{1,8}}; )
)"""
_WHITESPACE = {"n": "\n", "r": "\r", "t": "\t"}


def has_escapes(text: str) -> bool:
    return re.search(_FIRST, text) is not None


def _character(escape: re.Match[str]) -> str:
    """The character that an escape stands for. Secrets are ASCII, so a space stands in for any other."""
    if escape["single"]:
        return _WHITESPACE.get(escape["single"], escape["single"])
    meant = " "
    if escape["hex"]:
        meant = chr(int(escape["hex"], 16))
    elif escape["octal"]:
        meant = chr(int(escape["octal"], 8))
    elif escape["entity"]:
        from html import unescape

        meant = unescape(f"&{escape['entity']}")
    return meant if len(meant) == 1 and (" " <= meant <= "~" or meant == "\n") else " "


class Decoded:
    """A text with each escape decoded, and with `filler` for each colour code or invisible character."""

    def __init__(self, source: str, filler: str = "") -> None:
        self._source, self._filler = source, filler
        self.has_invisible = False
        self.text = re.sub(_ESCAPE, self._replacement, source)

    def _replacement(self, escape: re.Match[str]) -> str:
        if escape["invisible"]:
            self.has_invisible = True
            return self._filler
        return _character(escape)

    @cached_property
    def _offsets(self) -> tuple[list[int], list[int]]:
        """Where each escape ends, in the decoded text and in the source."""
        decoded, source = [0], [0]
        for escape in re.finditer(_ESCAPE, self._source):
            decoded.append(decoded[-1] + escape.start() - source[-1] + len(self._replacement(escape)))
            source.append(escape.end())
        return decoded, source

    def _source_index(self, index: int) -> int:
        decoded, source = self._offsets
        before = bisect_right(decoded, index) - 1
        return source[before] + index - decoded[before]

    def source_span(self, span: Span) -> Span:
        """The part of the source that a span of `text` was decoded from."""
        last = self._source_index(span[1] - 1)
        escape = re.compile(_ESCAPE).match(self._source, last)
        return self._source_index(span[0]), escape.end() if escape else last + 1
