"""Known credential shapes, replaced before they reach an object that history would keep for good.

Prefixes only: an entropy rule cannot tell a secret from a commit id.
"""

import re
from functools import cache
from typing import Any

from gitobo.limits import RECORD_BYTES

_PEM_NAME = r"[A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
_SHAPES = {
    "github-token": r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{22,}",
    "gitlab-token": r"glpat-[\w-]{20,}",
    "aws-access-key": r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",
    "google-api-key": r"AIza[\w-]{35,}",
    "anthropic-key": r"sk-ant-[\w-]{20,}",
    "openai-key": r"sk-(?:proj|svcacct|admin)-[\w-]{20,}|sk-[A-Za-z0-9]{40,}",
    "stripe-key": r"[sr]k_live_[A-Za-z0-9]{16,}",
    "slack-token": r"xox[abeprs]-[A-Za-z0-9-]{10,}",
    "npm-token": r"npm_[A-Za-z0-9]{36,}",
    "pypi-token": r"pypi-AgE[\w-]{50,}",
    "huggingface-token": r"hf_[A-Za-z]{34,}",
    # A whole block, or a cut-off one. The header alone is prose about a key, and stays.
    "private-key": rf"-----BEGIN {_PEM_NAME}"
    rf"(?:(?:[^-]|-(?!----))*+-----END {_PEM_NAME}|(?:\s+[A-Za-z0-9+/=]{{40,}})+)",
}
_KINDS = list(_SHAPES)
# The look-ahead lists the shapes' first characters, and makes a scan several times faster.
# A secret starts a word, or follows an escape such as %20 or \n, as it does in a pasted URL or log line.
_START = r"(?=[-Aghnprsx])(?:(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{2})|(?<=\\[nrt]))"
_SHORTEST = 15


@cache
def _secret() -> re.Pattern[str]:
    return re.compile(_START + "(?:" + "|".join(f"({shape})" for shape in _SHAPES.values()) + ")", re.ASCII)


def redact(value: Any, found: set[str]) -> Any:
    """A JSON value without its secrets. Their kinds are added to `found`."""

    def replace(match: re.Match[str]) -> str:
        kind = _KINDS[(match.lastindex or 1) - 1]
        found.add(kind)
        return f"[redacted: {kind}]"

    def clean(node: Any) -> Any:
        if isinstance(node, str):  # one too long for any record is about to be refused, and is not scanned
            return _secret().sub(replace, node) if _SHORTEST <= len(node) <= RECORD_BYTES else node
        if isinstance(node, dict):
            return {clean(name): clean(inner) for name, inner in node.items()}
        if isinstance(node, list):
            return [clean(inner) for inner in node]
        return node

    return clean(value)
