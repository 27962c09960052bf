"""The keys that any tool's reply may have, such as warnings, and the helpers that add them.

An item's reply is flat, as oboe-mcp's is, so a new key there could hide one of the caller's own. New data
therefore goes under the one key `oboe`, and so does a caller's value whose name is taken.
"""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict, TypeVar, cast

R = TypeVar("R", bound=Mapping[str, Any])

OURS = "oboe"
# The key that tells an item's reply from any other.
_ITEM_KEY = "item_key"


class Ours(TypedDict, total=False):
    warnings: list[str]
    private: bool
    # Where an item's code is now, and a ticket's or a memory's. Each is a `LocationView`.
    location: Any
    locations: list[Any]
    # Whether some of a memory's code has changed or gone.
    stale: bool
    # The caller's own values that a key of gitobo's has displaced.
    extra: dict[str, Any]


class Reply(TypedDict, total=False):
    """The base of every reply. Each of these keys is there only if there is something to say."""

    # The kinds of secret that were left out of the record.
    redacted: list[str]
    ignored_arguments: list[str]
    # The paths of damaged records, which a list leaves out.
    unreadable: list[str]
    advice: str
    oboe: Ours


class _Added(dict[str, Any]):
    """The value of `oboe` where gitobo made it, and no caller did."""


def with_ours(reply: R, **values: Any) -> R:
    """The reply with these values under `oboe`. A caller's own `oboe` then moves to `oboe.extra.oboe`."""
    ours = _Added(ours_of(reply))
    displaced = {OURS: reply[OURS]} if OURS in reply and not ours else {}
    ours |= values | {"extra": ours.get("extra", {}) | values.get("extra", {}) | displaced}
    if not ours["extra"]:
        del ours["extra"]
    return cast(R, {**reply, OURS: ours}) if any(values.values()) else reply


def ours_of(reply: Mapping[str, Any]) -> Mapping[str, Any]:
    """What gitobo put under `oboe`, and never a caller's own value of that name."""
    return ours if isinstance(ours := reply.get(OURS), _Added) else {}


def with_extra(reply: R, extra: Mapping[str, Any], reserved: Sequence[str] = ()) -> R:
    """A record's fields with the caller's own keys beside them, or under `oboe.extra` if a name is taken."""
    displaced = {name: value for name, value in extra.items() if name in reply or name in reserved}
    beside = {name: value for name, value in extra.items() if name not in displaced}
    return with_ours(cast(R, {**reply, **beside}), extra=displaced)


def with_keys(reply: R, **keys: Any) -> R:
    """The reply with further keys. In an item's, a caller's value of the same name moves to `oboe.extra`."""
    displaced = {name: reply[name] for name in keys if name in reply} if _ITEM_KEY in reply else {}
    return with_ours(cast(R, {**reply, **keys}), extra=displaced)


def with_warnings(reply: R, warnings: Sequence[str]) -> R:
    return with_ours(reply, warnings=[*warnings_of(reply), *warnings]) if warnings else reply


def warnings_of(reply: Mapping[str, Any]) -> list[str]:
    return list(ours_of(reply).get("warnings", []))


def own_values(reply: Mapping[str, Any]) -> dict[str, Any]:
    """For display: a flat reply with what is under `oboe` beside the rest, and without the warnings."""
    ours = dict(ours_of(reply))
    ours.pop("warnings", None)
    displaced = {f"{OURS}.extra.{name}": value for name, value in ours.pop("extra", {}).items()}
    flat = {name: value for name, value in reply.items() if name != OURS or not ours_of(reply)}
    return flat | {f"{OURS}.{name}": value for name, value in ours.items()} | displaced
