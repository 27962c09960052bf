"""Redacts the strings in a JSON value. Strings that the record already holds are left as they are."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from gitobo.limits import RECORD_BYTES
from gitobo.store.redact.markers import MARKER, Redacted, is_redacted_from, replace_secrets
from gitobo.store.redact.scan import may_hold_secret

# A string longer than this is about to be refused, even in a step that a full record may take.
LONGEST_SCANNED = 2 * RECORD_BYTES
# A signature is public, and its base64 could hold the shape of a token by chance.
_SSH_SIGNATURE = r"-----BEGIN SSH SIGNATURE-----\s+U1NIU0lH[A-Za-z0-9+/=\s]+-----END SSH SIGNATURE-----\s*"


def _strings(value: Any) -> list[str]:
    """Every key and string in a value that is short enough to be stored."""
    strings, nodes = [], [value]
    for node in nodes:
        if isinstance(node, str):
            if len(node) <= LONGEST_SCANNED:
                strings.append(node)
        elif isinstance(node, dict):
            nodes += node
            nodes += node.values()
        elif isinstance(node, (list, tuple)):
            nodes += node
    return strings


def _label_of_value(node: dict[str, Any], outer: str) -> str:
    """The label of a key called "value": the name beside it, or else the key of the object that it is in."""
    names = (node.get(key) for key in ("name", "Name", "key", "Key"))
    return next((name for name in names if isinstance(name, str)), outer)


class _Redaction:
    """One walk over a value."""

    def __init__(self, found: set[str], stored: Callable[[], Any]) -> None:
        self._found, self._stored = found, stored

    @cached_property
    def _stored_texts(self) -> set[str]:
        return set(_strings(self._stored()))

    @cached_property
    def _partly_redacted(self) -> dict[str, str]:
        """The stored texts that contain a `[redacted: …]` marker, keyed by their fully redacted form."""
        texts = sorted(text for text in self._stored_texts if re.search(MARKER, text))
        return {replace_secrets([text])[0].text: text for text in texts}

    def _to_store(self, text: str, redacted: Redacted) -> str:
        if not redacted.kinds or text in self._stored_texts or re.fullmatch(_SSH_SIGNATURE, text):
            return text
        # The same text was given before, to a version that knew only some of its secrets.
        earlier = self._partly_redacted.get(redacted.text)
        if earlier and is_redacted_from(earlier, text):
            self._found.update(redacted.kinds.intersection(re.findall(MARKER, earlier)))
            return earlier
        self._found.update(redacted.kinds)
        return redacted.text

    def _texts(self, texts: Sequence[str], label: str) -> list[str]:
        scanned = [text if len(text) <= LONGEST_SCANNED else "" for text in texts]
        return list(map(self._to_store, texts, replace_secrets(scanned, label)))

    def clean(self, node: Any, label: str = "") -> Any:
        """`label` is the key that the node is under, which may be all that marks it as a secret."""
        if isinstance(node, str):
            # Most keys and many values are one short word, which no rule could match.
            return node if len(node) < 16 and node.isalnum() else self._texts([node], label)[0]
        if isinstance(node, dict):
            return {
                self.clean(key): self.clean(
                    inner, _label_of_value(node, label) if key in ("value", "Value") else key
                )
                for key, inner in node.items()
            }
        if isinstance(node, (list, tuple)):
            texts = iter(self._texts([inner for inner in node if isinstance(inner, str)], label))
            return [next(texts) if isinstance(inner, str) else self.clean(inner, label) for inner in node]
        return node


def redact(value: Any, found: set[str], stored: Callable[[], Any] = lambda: None) -> Any:
    """A JSON value without its secrets. Their kinds are added to `found`.

    `stored` gives the JSON that history already has for the same record. Its strings are left as they
    are: replacing one would hide nothing, and would change text that an approval or a review covers.
    """
    if not may_hold_secret("\n".join(_strings(value))):
        return value
    return _Redaction(found, stored).clean(value)
