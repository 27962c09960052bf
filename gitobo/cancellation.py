"""Lets a front end cancel a running call before it commits, by setting the event in `requested`."""

from contextvars import ContextVar
from threading import Event

from gitobo.errors import OboeError

requested = ContextVar[Event | None]("cancellation", default=None)


class Cancelled(OboeError):
    """The caller no longer waits for the reply."""


def check() -> None:
    if (event := requested.get()) and event.is_set():
        raise Cancelled("The call was cancelled. Nothing was changed.")
