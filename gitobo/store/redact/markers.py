"""Replaces each secret in a list of strings with `[redacted: KIND]`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitobo.store.redact.scan import Secret, find_secrets

MARKER = r"\[redacted: ([a-z-]+)\]"
_SEPARATOR = ",\n"
_LABEL_WIDTH = 100
_PASSES = 4


class Redacted(NamedTuple):
    text: str
    kinds: frozenset[str] = frozenset()


def _secrets_of_each(texts: Sequence[str], label: str) -> list[list[Secret]]:
    """The secrets of each text, by position in it. One that spans several texts has a part in each."""
    lead = f"{label[-_LABEL_WIDTH:]}: "
    pending = find_secrets(lead + _SEPARATOR.join(texts))[::-1]
    if not pending:
        return []
    shares, start = [], len(lead)
    for text in texts:
        end, share = start + len(text), []
        while pending and (secret := pending[-1]).start < end:
            if text and secret.end > start:
                share.append(Secret(max(secret.start - start, 0), min(secret.end, end) - start, secret.kind))
            if secret.end > end:
                break
            pending.pop()
        shares.append(share)
        start = end + len(_SEPARATOR)
    return shares


def _replaced(before: Redacted, secrets: Sequence[Secret]) -> Redacted:
    pieces, position = [], 0
    for start, end, kind in secrets:
        pieces += [before.text[position:start], f"[redacted: {kind}]"]
        position = end
    kinds = before.kinds.union(secret.kind for secret in secrets)
    return Redacted("".join(pieces) + before.text[position:], kinds)


def replace_secrets(texts: Sequence[str], label: str = "") -> list[Redacted]:
    """Replace the secrets in each text.

    The texts are scanned as consecutive lines that follow `label`, since a list may hold a private key line
    by line.

    Replacing one secret can expose another, by ending the word that it was part of. So the result is
    scanned again, which makes redaction idempotent. Only a text built for the purpose needs more than
    a few passes, and that one is replaced whole so that the time stays linear.
    """
    results = [Redacted(text) for text in texts]
    for _ in range(_PASSES):
        shares = _secrets_of_each([result.text for result in results], label)
        if not any(shares):
            return results
        results = [_replaced(result, share) for result, share in zip(results, shares, strict=True)]
    kind = next(share[0].kind for share in shares if share)
    return [_replaced(each, [Secret(0, len(each.text), kind)] if each.text else []) for each in results]


def is_redacted_from(partial: str, original: str) -> bool:
    """Whether all that `partial` has between its markers is in `original` too, in the same order."""
    position = 0
    for piece in re.split(MARKER, partial)[::2]:
        if (position := original.find(piece, position)) < 0:
            return False
        position += len(piece)
    return True
