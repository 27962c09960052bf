"""Private keys in PEM, OpenSSH, PGP and PuTTY form, whatever stands before and after each of their lines.

A diff, a log or a program's source can put anything around a key's lines, so those forms are not
listed. Instead a key is the random base64 that follows a BEGIN line or leads up to an END line. The
gap between two of its lines is replaced with them, unless the gap has words of its own.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from gitobo.store.redact.rule import SecretRule, Span
from gitobo.store.redact.words import is_word, random_length, words

# Those of certificates and signatures are found too, because their base64 is not a part of any key.
_BOUNDARY = r"-{4}[- ](?P<side>BEGIN|END)[ +](?P<name>[A-Z0-9 +]{1,40}?)(?:-----| ----)|Private-Lines: [0-9]+"
_BASE64 = r"[A-Za-z0-9+/]{%d,}={0,2}"
_ARMOR_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment|Subject|Charset): [^\n]{0,100}"
_LONGEST_GAP, _LONGEST_PREFIX = 1000, 200
# Base64 shorter than a full line counts only where no words come between it and the rest of the key.
_FULL_LINE, _SHORT_LINE = 60, 16
# A prefix may vary from line to line, as a log's level does.
_VARYING_WORDS = 3


def _new_words(gap: str, known: str) -> int:
    """Count the words between two lines of a key, apart from the lines' `known` prefix and suffix."""
    found = set(words(re.sub(_ARMOR_HEADER, "", gap)))
    return len(found.difference(words(known))) if found else 0


def _is_random(run: str) -> bool:
    return random_length(run) >= max(len(run) // 4, 12)


def _end_of_short_line(text: str, start: int, stop: int, known: str) -> int:
    """Where the key ends if its last line, of any length, follows `start`. If none does, that is `start`."""
    if text[start - 1] == "=":
        return start
    for run in re.compile(_BASE64 % 2).finditer(text, start, min(start + len(known) + 2 * _SHORT_LINE, stop)):
        gap, letters = text[start : run.start()], run[0].strip("+/")
        if gap.count("\n") > max(known.count("\n"), 1) or _new_words(gap, known):
            break
        is_ordinary = is_word(letters) or re.fullmatch("[0-9a-f]*|[0-9TZ+/]*", letters) or letters in known
        if not is_ordinary:
            return run.end()
    return start


def _key_spans(text: str, begin: Span, end: Span, is_closed: bool) -> Iterator[Span]:
    """The parts of the key between two boundaries. It `is_closed` if `end` is its own END line."""
    start, position = begin
    known = text[max(start - _LONGEST_PREFIX, 0) : start].rpartition("\n")[2]
    has_lines = False
    for run in re.compile(_BASE64 % _SHORT_LINE).finditer(text, position, end[0]):
        if run.start() - position > _LONGEST_GAP:
            break
        gap = text[position : run.start()]
        if not (_is_random(run[0]) or (gap.isspace() and len(run[0]) >= _FULL_LINE and not words(run[0]))):
            continue
        if _new_words(gap, known) > _VARYING_WORDS:
            if len(run[0]) < _FULL_LINE and run[0][-1] != "=" and not has_lines:
                continue
            if has_lines:
                yield start, position
            start = run.start()
        position, known, has_lines = run.end(), gap, True
    if has_lines:
        position = _end_of_short_line(text, position, end[0], known)
    gap = text[position : end[0]]
    if is_closed and len(gap) <= _LONGEST_GAP:
        is_tiny_key = re.fullmatch(r"\s*\n\s*[A-Z0-9+/]{2}[A-Za-z0-9+/=]{2,}\r?\n\s*", gap)
        if _new_words(gap, known) <= _VARYING_WORDS if has_lines else is_tiny_key:
            position, has_lines = end[1], True
    if has_lines:
        yield start, position


def _first_line(text: str, start: int, stop: int) -> int | None:
    """Where the base64 starts that leads up to `stop`, for a key whose BEGIN line was cut off."""
    first = None
    for run in reversed(list(re.compile(_BASE64 % _FULL_LINE).finditer(text, start, stop))):
        if (stop if first is None else first) - run.end() > _LONGEST_GAP:
            break
        if _is_random(run[0]):
            first = run.start()
    return first


def _is_of_key(boundary: re.Match[str] | None, side: str) -> bool:
    if boundary is None or boundary["side"] is None:
        return boundary is not None and side == "BEGIN"  # PuTTY's has no END
    return boundary["side"] == side and "PRIVATE KEY" in boundary["name"].replace("+", " ")


def _find(text: str) -> Iterator[Span]:
    for before, after in pairwise([None, *re.finditer(_BOUNDARY, text), None]):
        end, is_closed = after.span() if after else (len(text), len(text)), _is_of_key(after, "END")
        if before and _is_of_key(before, "BEGIN"):
            yield from _key_spans(text, before.span(), end, is_closed)
        if is_closed and (first := _first_line(text, before.end() if before else 0, end[0])) is not None:
            yield from _key_spans(text, (first, first), end, is_closed)


RULE = SecretRule("private-key", ("private key", "private+key", "private-lines"), _find)
