"""A location in words, for every front end."""

from gitobo.code.anchor import LocationView, spelled
from gitobo.text import one_line

_STATES = {"changed": "the code has changed", "gone": "the code is gone", "unknown": "location unknown"}


def place(location: LocationView) -> str:
    return one_line(spelled(location["path"], location["line"], location.get("end_line")))


def remark(location: LocationView) -> str:
    """What a reader should know beyond the place. Empty if the code is as it was."""
    return ": ".join(filter(None, [_STATES.get(location["state"]), location.get("reason")]))


def brief(location: LocationView) -> str:
    """For a table, as `src/cart.py:12 (changed)`."""
    return (
        place(location)
        if location["state"] == "current"
        else f"{place(location)} ({location['state']})".strip()
    )


def described(location: LocationView) -> str:
    """As `src/cart.py:12 (the code has changed; was src/shop.py:8)`."""
    was = location.get("was")
    remarks = "; ".join(filter(None, [remark(location), was and f"was {one_line(was)}"]))
    return f"{place(location)} ({remarks})" if remarks and location["path"] else place(location) or remarks
