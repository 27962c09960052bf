"""The text that a verdict covers, as it is shown to the person who decides.

Elsewhere control codes are dropped from stored text. Here they are spelt out, because nobody should
vouch for what they could not see.
"""

import json
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from gitobo.ids import Key
from gitobo.sessions.models import Item
from gitobo.store import Mark
from gitobo.store.marks import values_marked

_UNUSUAL = re.compile(r"[^\n\t -~]")
# Controls, marks that reorder or hide text, and line breaks that only some programs honour.
_UNSEEN = ("Cc", "Cf", "Zl", "Zp")


class CoveredText(NamedTuple):
    """The text that a verdict covers, as labels and values, with its digest and its record's key."""

    key: Key
    digest: str
    text: list[tuple[str, str]]


def visible(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return _UNUSUAL.sub(
        lambda found: ascii(found[0])[1:-1] if unicodedata.category(found[0]) in _UNSEEN else found[0],
        text.replace("\r\n", "\n"),
    )


def labelled(fields: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(visible(name).replace("\n", "\\n"), visible(value)) for name, value in fields.items()]


def covered(item: Item) -> CoveredText:
    fields = values_marked(item, Mark.COVERED)
    extra = [(name, value or '""') for name, value in labelled(fields.pop("extra"))]
    own = labelled({name.capitalize(): value for name, value in fields.items() if value or name == "title"})
    return CoveredText(item.key, item.digest, own + extra)
