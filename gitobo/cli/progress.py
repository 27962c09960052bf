"""A progress bar on standard error, for work that can take a while. Only the innermost stage is shown."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

# Work of unknown size is shown only once it has taken this long.
_DELAY_SECONDS = 1.0


class Bars:
    """Called like `progress.display`. It imports rich only when there is something to show."""

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._progress: Progress | None = None
        # The stages that are under way, outermost first, each with its task if it has been shown.
        self._stages: dict[object, TaskID | None] = {}

    @contextmanager
    def __call__(self, name: str, total: int | None) -> Iterator[Callable[[], None]]:
        stage = object()
        timer = threading.Timer(_DELAY_SECONDS, self._show, (stage, name, total))
        try:
            with self._turn:
                self._stages[stage] = None
            if total is None:
                timer.start()
            else:
                self._show(stage, name, total)
            yield lambda: self._advance(stage)
        finally:
            timer.cancel()
            self._end(stage)

    def _show(self, stage: object, name: str, total: int | None) -> None:
        with self._turn:
            if stage in self._stages:
                self._progress = self._progress or _new_progress()
                self._stages[stage] = self._progress.add_task(name, total=total, visible=False)
                self._update()

    def _advance(self, stage: object) -> None:
        if self._progress and (task := self._stages.get(stage)) is not None:
            self._progress.advance(task)

    def _end(self, stage: object) -> None:
        with self._turn:
            if (task := self._stages.pop(stage, None)) is not None and self._progress:
                self._progress.remove_task(task)
                self._update()

    def _update(self) -> None:
        assert self._progress
        tasks = [task for task in self._stages.values() if task is not None]
        for task in tasks:
            self._progress.update(task, visible=task == tasks[-1])
        if tasks:
            self._progress.start()
            self._progress.refresh()
        else:
            self._progress.stop()
            self._progress = None


def _new_progress() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    console = Console(stderr=True)
    columns = ("{task.description:<9}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    return Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_interactive
    )
