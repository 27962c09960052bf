"""`is_private` for a record of a snapshot. The rule itself is in `gitobo.privacy`."""

from collections.abc import Mapping
from typing import Any

from gitobo import privacy
from gitobo.ids import Key
from gitobo.store import Record, Snapshot


def is_private(view: Snapshot, record: Record) -> bool:
    def read(folder: str, key: Key) -> Mapping[str, Any]:
        model = next(kind.model for kind in view.kinds if kind.model.folder == folder)
        found = view.get(model, key)
        return vars(found) if found else {}

    return privacy.is_private(record.folder, vars(record), read)
