"""What every web page needs: the counts and notices around its content, and a watch for changes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from gitobo.board import queries
from gitobo.git.repo import Repo
from gitobo.sessions.questions import open_questions, questions_stamp
from gitobo.signoff.requests import Requests
from gitobo.store import Snapshot, Watch
from gitobo.sync.notices import sync_status
from gitobo.tools.common import damage
from gitobo.tools.context import Context
from gitobo.tools.internal.pages.paging import PageQuery

T = TypeVar("T")


@dataclass(frozen=True)
class Summary:
    """What every page says of the state as a whole."""

    user: str
    questions: int
    to_review: int
    conflicts: int
    sync_notes: list[str]
    unreadable: list[str]


def _summary(view: Snapshot) -> Summary:
    sync = sync_status(view).get("sync", {})
    return Summary(
        user=view.user,
        questions=len(open_questions(view)),
        to_review=queries.in_column(view, "to_review").total,
        conflicts=sync.get("conflicts", 0),
        sync_notes=sync.get("notes", []),
        unreadable=damage(view).get("unreadable", []),
    )


def page(look: Callable[[Snapshot, PageQuery], T]) -> Callable[[Context, PageQuery], tuple[T, Summary]]:
    """Declare a page. Its content and the summary are read from one snapshot."""
    return lambda context, query: context.read(lambda view: (look(view, query), _summary(view)))


class PageWatch(Watch):
    """Notices a move of the state, and also an agent's question, which is a local file."""

    def __init__(self, repo: Repo) -> None:
        self._local_dir = repo.local_dir
        super().__init__(repo.common_dir)

    def _look(self) -> object:
        return super()._look(), questions_stamp(self._local_dir), Requests(self._local_dir).stamp()
