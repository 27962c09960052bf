"""The team's allowed-signers file, split into lines and words exactly as ssh-keygen splits it.

This module never decides that a signature counts. It picks the lines that could list a key, and ssh-keygen
then judges each of them as it was written. It does refuse a line that ssh-keygen would silently skip.
"""

import re
from base64 import b64decode
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple, Self

from gitobo.errors import InvalidInput
from gitobo.limits import MB
from gitobo.policy import read_team_file
from gitobo.text import one_line

# Our own, so that a signature on a commit or a file can never pass for an approval.
NAMESPACE = "gitobo-approval"

_TIME = rb'"[0-9]{8}(?:[0-9]{4}|[0-9]{6})?(?:Z|UTC)?"'
_OPTION = rb'(?i:cert-authority|namespaces="[^"]*"|valid-(?:after|before)=%b)' % _TIME
_LINE = re.compile(
    rb'(?P<principals>[^ \t\r"]*"[^"]*"|[^ \t\r"]+(?=[ \t\r]))[ \t\r]*+'
    rb"(?:(?P<options>%b(?:,%b)*+)[ \t]++)?"
    rb"(?P<type>[^ \t\r]++)[ \t]++(?P<key>[^ \t\r]++)" % (_OPTION, _OPTION)
)
_NAME_AND_VALUE = re.compile(r'([\w-]+)(?:="([^"]*)")?')


class SignerLine(NamedTuple):
    """One line of the file. `key` is the public key in ssh's binary form."""

    text: bytes
    principals: tuple[str, ...]
    key: bytes
    # Patterns, of which one that begins with "!" excludes.
    namespaces: tuple[str, ...]
    is_authority: bool
    has_dates: bool

    @property
    def is_for_approvals(self) -> bool:
        # To ssh, only * and ? are special in a pattern.
        patterns = (pattern.replace("[", "[[]") for pattern in self.namespaces)
        excludes = [each[0] == "!" for each in patterns if fnmatchcase(NAMESPACE, each.removeprefix("!"))]
        return bool(excludes) and not any(excludes)


@dataclass(frozen=True)
class Signers:
    """The lines of a signers file. Their dates, and a certificate's, are held against `moment`, or now."""

    lines: tuple[SignerLine, ...] = ()
    moment: datetime | None = None

    def __bool__(self) -> bool:
        return bool(self.lines)

    def at(self, moment: datetime) -> Self:
        return replace(self, moment=moment)


def wire_strings(data: bytes) -> Iterator[bytes]:
    """The fields of ssh's binary format, each after four bytes of length. Raises ValueError at a cut one."""
    at = 0
    while at < len(data):
        start, at = at + 4, at + 4 + int.from_bytes(data[at : at + 4])
        if at > len(data):
            raise ValueError("a field is cut short")
        yield data[start:at]


def _entries(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The numbered lines that are neither blank nor comments. Only LF ends a line, and NUL its content."""
    for number, line in enumerate(data.removeprefix(BOM_UTF8).split(b"\n"), 1):
        if (text := line.partition(b"\0")[0].lstrip(b" \t\r")) and not text.startswith(b"#"):
            yield number, text


def _parse_line(text: bytes) -> SignerLine | None:
    with suppress(ValueError):
        if found := _LINE.match(text):
            key = b64decode(found["key"], validate=True)
            key_type, *fields = wire_strings(key)
            given = _NAME_AND_VALUE.findall((found["options"] or b"").decode())
            options = {name.lower(): value for name, value in given}
            if fields and key_type == found["type"] and len(options) == len(given):
                return SignerLine(
                    text,
                    principals=tuple(found["principals"].decode().replace('"', "").split(",")),
                    key=key,
                    namespaces=tuple(options.get("namespaces", "*").split(",")),
                    is_authority="cert-authority" in options,
                    has_dates="valid-after" in options or "valid-before" in options,
                )
    return None


def parse_signers(data: bytes, source: str) -> Signers:
    """Raises InvalidInput, which names `source`, for a bad line and for a file that lists nobody."""
    if len(data) > MB:
        raise InvalidInput(f"{source} is larger than the limit of 1 MB.", "Shorten it.")
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise InvalidInput(f"{source} is not UTF-8 text.", "Save it as UTF-8.")
    lines = []
    for number, text in _entries(data):
        if (line := _parse_line(text)) is None:
            raise InvalidInput(
                f"{source}, line {number}, is not a signer.",
                "Give an address, then the public key, on one line: me@example.com ssh-ed25519 AAAA…",
            )
        lines.append(line)
    if not lines:
        hint = "Add a line for each signer: an address, then the public key."
        if re.search(rb"\r[^\n]", data):
            hint = "To ssh-keygen a carriage return alone does not end a line. Save it with LF or CRLF."
        raise InvalidInput(f"{source} lists nobody.", hint)
    return Signers(tuple(lines))


def lists_for_approvals(data: bytes, public_key: str) -> bool:
    """Whether a signers file has a line that lets this key, given as `TYPE BASE64`, sign approvals."""
    wanted = _parse_line(f"anyone {public_key}".encode())
    lines = filter(None, (_parse_line(text) for _, text in _entries(data)))
    return any(
        wanted and line.key == wanted.key and not line.is_authority and line.is_for_approvals
        for line in lines
    )


def signers_here(root: Path) -> tuple[str, Signers | None]:
    """The name of the work tree's signers file, and its lines if it exists. `check` reads the base's copy."""
    name = read_team_file(root).policy.allowed_signers
    shown = one_line(name)
    try:
        with (root / name).open("rb") as file:
            return shown, parse_signers(file.read(MB + 1), shown)
    except (FileNotFoundError, NotADirectoryError):
        return shown, None
    except (OSError, ValueError) as error:
        raise InvalidInput(f"Cannot read the signers file {shown}: {error}.", "Check the file.") from error
