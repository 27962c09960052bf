"""The work that others hold, and the files that it touches."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Literal, NamedTuple

from gitobo.board.ticket import Ticket
from gitobo.code.locations import locations_of_each
from gitobo.code.lookup import target_of
from gitobo.code.paths import Target
from gitobo.context import queries
from gitobo.git.worktrees import Worktree
from gitobo.links import queries as link_queries
from gitobo.sessions import holds
from gitobo.sessions.models import Hold, Item
from gitobo.store import Snapshot, clone_of

Work = Item | Ticket
# How a record is tied to a file: it names it, a commit that is linked to it changed it, its holder has
# uncommitted changes in it, or git blames one of its commits for the line.
Tie = Literal["named", "commit", "uncommitted", "blame"]

_MOST_PATHSPECS = 50


class Touched(NamedTuple):
    target: Target
    tie: Tie


def linked_files(view: Snapshot, work: Work) -> list[str]:
    links = (link for link in link_queries.of_work(view, work.key) if not link.unlinked)
    return list(dict.fromkeys(path for link in links for path in link.files))


def declared_files(view: Snapshot, works: Sequence[Work]) -> list[list[Touched]]:
    """For each piece of work, the files that it names and those that its commits changed."""
    return [
        [
            *(Touched(target_of(each), "named") for each in locations if each.path),
            *(Touched(Target(path), "commit") for path in linked_files(view, work)),
        ]
        for work, locations in zip(works, locations_of_each(view, works), strict=True)
    ]


def held_by_others(view: Snapshot) -> list[tuple[Work, Hold]]:
    return [(w, w.hold) for w in queries.held_work(view) if w.hold and holds.is_anothers(view, w.hold)]


def uncommitted_files(
    view: Snapshot, held: Sequence[tuple[Work, Hold]], targets: Sequence[Target]
) -> Iterator[tuple[Work, str]]:
    """The files among the targets that are being edited in each holder's worktree of this clone.

    The caller's own worktree is left out, since nothing says whose its changes are.
    """
    names = list(dict.fromkeys(each.folder if each.is_area else each.path for each in targets))
    pathspecs = names if len(names) <= _MOST_PATHSPECS else []

    @cache
    def edited_in(place: str) -> list[str]:
        found = Worktree(view.repo, place.partition("/")[2]).uncommitted(pathspecs)
        return [path for path in found if any(target.covers(path) for target in targets)]

    for work, hold in held:
        if hold.place != view.place and clone_of(hold.place) == clone_of(view.place):
            yield from ((work, path) for path in edited_in(hold.place))
