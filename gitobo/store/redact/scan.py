"""Finds the secrets in one text, by running every rule on the text as written and as decoded."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gitobo.store.redact import authorization, aws, private_keys, tokens, urls
from gitobo.store.redact.escapes import Decoded, has_escapes
from gitobo.store.redact.rule import SecretRule

_ON_ONE_LINE = (*tokens.RULES, *aws.RULES, *urls.RULES, *authorization.RULES)
# Where two rules find the same secret, the earlier one names it.
_RULES = (private_keys.RULE, *_ON_ONE_LINE)
_KINDS = [rule.kind for rule in _RULES]
_KEYWORDS = tuple(dict.fromkeys(keyword for rule in _RULES for keyword in rule.keywords))


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


def _has_keyword(text: str, keywords: Iterable[str]) -> bool:
    return any(map(text.lower().__contains__, keywords))


def may_hold_secret(text: str) -> bool:
    """A quick check before the rules run. It is true of every text with a secret, and of few others."""
    return _has_keyword(text, _KEYWORDS) or (
        has_escapes(text) and _has_keyword(Decoded(text).text, _KEYWORDS)
    )


def _matches(rules: Iterable[SecretRule], text: str) -> Iterator[Secret]:
    present = set(filter(text.lower().__contains__, _KEYWORDS))
    for rule in rules if present else ():
        if not present.isdisjoint(rule.keywords):
            yield from (Secret(*span, rule.kind) for span in rule.find(text))


def _decoded_matches(rules: Iterable[SecretRule], decoded: Decoded) -> Iterator[Secret]:
    for start, end, kind in _matches(rules, decoded.text):
        yield Secret(*decoded.source_span((start, end)), kind)


def _all_matches(text: str) -> Iterator[Secret]:
    if not has_escapes(text) or (decoded := Decoded(text)).text == text:
        yield from _matches(_RULES, text)
        return
    yield from _decoded_matches(_RULES, decoded)
    # What looked like an escape may be none, as in the path C:\keys\npm_…
    yield from _matches(_ON_ONE_LINE, text)
    # A colour code may lie inside a token, or may be all that parts it from the word before.
    if decoded.has_invisible:
        yield from _decoded_matches(_ON_ONE_LINE, Decoded(text, filler=" "))


def find_secrets(text: str) -> list[Secret]:
    """The secrets in order. Those that overlap are given as one."""
    merged: list[Secret] = []
    for secret in sorted(_all_matches(text), key=lambda each: (each.start, _KINDS.index(each.kind))):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(secret.end, merged[-1].end))
        else:
            merged.append(secret)
    return merged
