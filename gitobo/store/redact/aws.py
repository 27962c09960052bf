"""The two halves of an AWS credential. The secret key has no prefix, so it is known by what precedes it."""

import re
from collections.abc import Iterator

from gitobo.store.redact.rule import SecretRule, Span
from gitobo.store.redact.words import non_word_length, random_length

# It is all in capitals, so only capitals in front of it make it a part of a longer word.
_ACCESS_KEY = r"A[KS]IA(?<![A-Z]{6})[A-Z0-9]{16}(?![A-Za-z0-9])"
# A + in front may be a diff's, or a form's space.
_SECRET_KEY = r"(?<![A-Za-z0-9/+])\+?([A-Za-z0-9/+]{40})(?![A-Za-z0-9/+=])"
# A secret key often has no other label than its access key, which may have been redacted already.
_LABEL = rf"""(?x)
    (?i: (?<!redacted:\ )aws[ _.-]?secret | (?<!redacted:\ aws-)secret[ _.-]?(?:access[ _.-]?)?key )
  | {_ACCESS_KEY} | aws-access-key\]"""
_LABEL_DISTANCE = 100


def _find_access_keys(text: str) -> Iterator[Span]:
    return (key.span() for key in re.finditer(_ACCESS_KEY, text))


def _find_secret_keys(text: str) -> Iterator[Span]:
    for key in re.finditer(_SECRET_KEY, text):
        label = re.compile(_LABEL).search(text, max(key.start() - _LABEL_DISTANCE, 0), key.start())
        if label and random_length(key[1]) and non_word_length(key[1]) >= 16:
            yield key.span(1)


RULES = (
    SecretRule("aws-access-key", ("akia", "asia"), _find_access_keys),
    SecretRule("aws-secret-key", ("secret", "akia", "asia", "aws-access-key"), _find_secret_keys),
)
