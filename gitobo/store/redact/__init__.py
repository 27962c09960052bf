"""Redaction: replaces known kinds of credential in text, before it is committed to the history.

A secret is known by its prefix, or by the label or syntax around it. Entropy alone is not used,
because it cannot tell a secret from a commit id or a digest.
"""

from gitobo.store.redact.redactor import Redactor
from gitobo.store.redact.values import redact

__all__ = ["Redactor", "redact"]
