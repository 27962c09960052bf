"""Packs a memory's age and ranking weight into its 64-bit rowid in the full-text index.

    1 bit archived | 32 bits age in seconds | 1 bit retracted | 4 bits points | 25 bits row of `memories`

FTS5 walks ids in order, so a search can keep to one tier and stop after the newest matches. And since
the id gives the weight, only the entries that are shown are read: that was most of a search's time.
"""

ROW_MASK = (1 << 25) - 1
_POINTS, _RETRACTED, _AGE, _TIER = 25, 29, 30, 62
_LAST_SECOND = (1 << 32) - 1

_PIN_POINTS, _TOP_PRIORITY = 4, 3
_TYPE_POINTS = {"blocker": 3, "warning": 3, "decision": 3, "discovery": 2, "handoff": 1}
_POINT_WEIGHT = 0.05
_FRESH_WEIGHT = 0.1
_RETRACTED_WEIGHT = 0.3
_DAY = 24 * 3600
HEAVIEST = 1 + _POINT_WEIGHT * (_PIN_POINTS + _TOP_PRIORITY + max(_TYPE_POINTS.values())) + _FRESH_WEIGHT


def of(row: str) -> str:
    """SQL for the id of a row of `memories`."""
    second = f"max(0, min({_LAST_SECOND}, coalesce(0 + strftime('%s', {row}.created), 0)))"
    types = " ".join(f"WHEN '{kind}' THEN {points}" for kind, points in _TYPE_POINTS.items())
    points = f"""{_PIN_POINTS} * ({row}.pin_rank IS NOT NULL) + max(0, min({_TOP_PRIORITY}, {row}.priority))
        + CASE {row}.type {types} ELSE 0 END"""
    fields = {
        _TIER: f"{row}.archived",
        _AGE: f"{_LAST_SECOND} - {second}",
        _RETRACTED: f"{row}.retracted_by IS NOT NULL",
        _POINTS: points,
    }
    return "(" + "".join(f"(({field}) << {shift}) + " for shift, field in fields.items()) + f"{row}.rowid)"


def tier(archived: bool) -> tuple[int, int]:
    """The first and last id of the archived entries, or of the live ones."""
    return archived << _TIER, ((archived + 1) << _TIER) - 1


def weight(entry: int, now: int) -> float:
    """The factor by which an entry's score is multiplied, read from its id.

    Age counts in calendar days, so that the order holds from one page of results to the next.
    """
    days = now // _DAY - (~entry >> _AGE & _LAST_SECOND) // _DAY
    fresh = _FRESH_WEIGHT / (1 + days / 7) if days > 0 else _FRESH_WEIGHT
    whole = 1 + _POINT_WEIGHT * (entry >> _POINTS & 15) + fresh
    return whole * _RETRACTED_WEIGHT if entry >> _RETRACTED & 1 else whole
