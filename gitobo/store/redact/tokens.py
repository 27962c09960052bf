"""Redaction rules for API tokens that have a fixed prefix, such as `ghp_` and `sk-ant-`."""

import re
from collections.abc import Iterator
from functools import partial

from gitobo.store.redact.rule import SecretRule, Span
from gitobo.store.redact.words import random_length, words

# English has many words that end in "sk", such as task, desk and risk.
_SK = r"sk-(?<![aeiou]sk-)"
# A header has no "eyJ" inside it here, or a long run of them would be scanned once from each.
_JWT = r"eyJ((?:(?!eyJ)[\w-]){10,}+\.(?:eyJ[\w-]{8,}(?:\.[\w-]+)?|[\w-]*+(?:\.[\w-]{16,}){1,3}))"
# A `random_length` of this much or more is too long to be the hash in a file's name.
_RANDOM_LENGTH = 12


def _is_name(body: str) -> bool:
    """Whether it is made of words, as a path or a placeholder is. It may have a short hash among them."""
    least = 8 if body.islower() or body.isupper() else 16  # a random body has both cases
    return sum(map(len, words(body))) >= least and random_length(body) < _RANDOM_LENGTH


def _find(pattern: str, text: str) -> Iterator[Span]:
    """Find the tokens that match a pattern, whose group is the body: the part after the prefix.

    A prefix in the middle of a word may follow an escape that we do not know, or may be there by chance. It
    counts only if the body is plainly random.
    """
    for token in re.finditer(pattern, text, re.ASCII):
        body, before = token[token.lastindex or 0], text[token.start() - 1 : token.start()]
        inside_word = before.isascii() and before.isalnum()
        if not _is_name(body) and (not inside_word or random_length(body) >= _RANDOM_LENGTH):
            yield token.span()


def _token(kind: str, keywords: str, pattern: str) -> SecretRule:
    return SecretRule(kind, tuple(keywords.split()), partial(_find, pattern))


RULES = (
    _token(
        "github-token",
        "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
        r"gh[pousr]_([A-Za-z0-9]{36,})|github_pat_(\w{22,})",
    ),
    _token("gitlab-token", "glpat-", r"glpat-([\w-]{20,})"),
    # Base64 has "AIza" by chance, so inside a word only the exact length will do.
    _token("google-api-key", "aiza", r"AIza([\w-]{35}(?![\w+/-])|(?<![A-Za-z0-9]AIza)[\w-]{35,})"),
    _token("anthropic-key", "sk-ant-", _SK + r"ant-([\w-]{20,})"),
    _token(
        "openai-key",
        "sk-",
        _SK + r"(?:(?:proj|svcacct|admin)-([\w-]{20,})|([A-Za-z0-9]{48}(?![\w-])"
        r"|(?<![A-Za-z0-9]sk-)[A-Za-z0-9]{40,}))",
    ),
    _token("stripe-key", "k_live_", r"[sr]k_live_([A-Za-z0-9]{16,})"),
    _token("slack-token", "xox", r"xox[abeprs]-([A-Za-z0-9-]{10,})"),
    _token("npm-token", "npm_", r"npm_([A-Za-z0-9]{36,})"),
    _token("pypi-token", "pypi-age", r"pypi-AgE([\w-]{50,})"),
    _token("huggingface-token", "hf_", r"hf_([A-Za-z]{34,})"),
    _token("jwt", "eyj", _JWT),
)
