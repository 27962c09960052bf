"""Who acts, and the `event.json` in which each commit says so."""

from typing import NamedTuple

from gitobo.store.records import Stored


class Seal(NamedTuple):
    """A signature, and the verdict on one record's text that it covers."""

    key: str
    digest: str
    verdict: str
    at: str
    signature: str


class Caller(NamedTuple):
    """What a front end knows of whoever is calling."""

    via: str
    agent: str | None = None
    client: str | None = None
    at_terminal: bool = False
    # Set while a person's own answer is being recorded. No argument of a tool reaches these.
    elicited: bool = False
    seal: Seal | None = None
    # The remote should have decided this caller's claim, and could not be reached.
    offline: bool = False


class Actor(Stored):
    via: str = ""
    agent: str | None = None
    client: str | None = None
    place: str = ""
    branch: str | None = None
    head: str | None = None


class Event(Stored):
    action: str
    at: str
    by: Actor
    # The commit that an undo reverses.
    undoes: str | None = None


def clone_of(place: str) -> str:
    return place.partition("/")[0]
