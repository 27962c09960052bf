"""What the pages of conflicts and of the timeline show."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from gitobo.audit.log import Log
from gitobo.sessions.models import Item
from gitobo.store import Snapshot
from gitobo.sync import disputes
from gitobo.sync.anomalies import tangles
from gitobo.web.paging import PAGE_SIZE, Query, Values

_CHANGES = 5
# These follow from an entry's heading, or mean nothing to a reader.
_BOOKKEEPING = {"at", "place", "digest", "signature", "id", "base", "submission", "review"}


def _telling(names: list[str]) -> list[str]:
    return [
        name for name in names if name.rpartition(".")[2] not in _BOOKKEEPING and not name.endswith("_at")
    ] or names


def _flat(value: Mapping[str, Any], prefix: str = "") -> Values:
    flat: Values = {}
    for name, inner in value.items():
        flat |= _flat(inner, f"{prefix}{name}.") if isinstance(inner, dict) else {prefix + name: inner}
    return flat


def _path(view: Snapshot, kind: str, key: str) -> str | None:
    """Where a record has its page, if it has one."""
    if kind == "item" and (item := view.get(Item, key)):
        return f"sessions/{item.session}?items={key}#item-{key}"
    return f"{kind}s/{key}" if kind in ("session", "ticket") else None


def _conflict(view: Snapshot, dispute: disputes.Dispute) -> Values:
    shown = dispute.shown()
    sides = [_flat(side["value"]) for side in shown["sides"]]
    names = sorted({name for side in sides for name in side}, key=lambda name: (name != "status", name))
    differing = [name for name in names if len({repr(side.get(name)) for side in sides}) > 1]
    return shown | {
        "path": _path(view, shown["kind"], shown["key"]),
        "fields": {name: [side.get(name) for side in sides] for name in _telling(differing)},
    }


def conflicts(view: Snapshot, query: Query) -> Values:
    rest = islice(disputes.unsettled(view), query.offset, None)
    return {
        "page": query.paged(_conflict(view, dispute) for dispute in rest),
        "tangles": list(islice(tangles(view), PAGE_SIZE)),
    }


def _change(view: Snapshot, change: Values) -> Values:
    fields = change.get("fields", {})
    return change | {
        "path": _path(view, change["kind"], change["key"]),
        "fields": {name: fields[name] for name in _telling(list(fields))},
    }


def timeline(view: Snapshot, query: Query) -> Values:
    view.need_history()
    log = Log(view, agent=query.q or None)
    rest = (
        {**event} | {"changes": [_change(view, dict(change)) for change in event["changes"]]}
        for event in log.entries(query.offset, _CHANGES)
    )
    return {"page": query.paged(rest, log.count())}
