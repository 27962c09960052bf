"""Tells ordinary words and identifiers from random strings, so that redaction spares the former.

A text is judged by its parts, which are its runs of letters and digits.
"""

import re
from collections.abc import Iterator

_PART = r"[A-Za-z0-9]+"
_CAMEL_CASE = r"(?:[a-z]{2,15}|[A-Z]{2,5})?(?:[A-Z][a-z]{2,15}|Id|To|Of|In|Is|By|On)++(?:[A-Z]{2,5})?"
_WORD = rf"(?:[a-z]{{1,18}}|[A-Z]{{1,18}}|{_CAMEL_CASE})[0-9]{{0,4}}|[0-9]{{1,5}}"
_UNPRONOUNCEABLE = r"[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{4}"


def is_word(part: str) -> bool:
    """Whether a part is a word, a name in camel case or a short number."""
    if re.fullmatch(_WORD, part) is None:
        return False
    # A few random strings are camel case by chance.
    return part.islower() or re.search(_UNPRONOUNCEABLE, part) is None


def words(text: str) -> list[str]:
    """The words of three letters or more."""
    return [part for part in re.findall(_PART, text) if len(part) > 2 and part.isalpha() and is_word(part)]


def _other_parts(text: str) -> Iterator[str]:
    return (part for part in re.findall(_PART, text) if not is_word(part))


def non_word_length(text: str) -> int:
    """How many characters are in parts that are not words. Hexadecimal ids count."""
    return sum(map(len, _other_parts(text)))


def random_length(text: str) -> int:
    """How many characters are in parts that are not words and that mix both cases, as base64 does."""
    return sum(len(part) for part in _other_parts(text) if part not in (part.lower(), part.upper()))
