"""Reports the progress of long operations to a callback, which a front end sets in `display`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")
Stage = AbstractContextManager[Callable[[], None]]

display = ContextVar[Callable[[str, int | None], Stage] | None]("display", default=None)


def stage(name: str, total: int | None = None, *, worth_showing: int = 500) -> Stage:
    """A block of work, which is given a function to call after each of its `total` steps.

    Nothing inside it may prompt, because the display would draw over the question.
    """
    show = display.get()
    return (
        show(name, total) if show and (total is None or total >= worth_showing) else nullcontext(lambda: None)
    )


def counted(steps: Sequence[T], name: str) -> Iterator[T]:
    with stage(name, len(steps)) as step:
        for each in steps:
            yield each
            step()
