"""Looks records up in our state and then in a fork's, when checking a pull request from a fork.

A record is read from the fork only if our state has never had its key.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from gitobo.board.ticket import Ticket
from gitobo.gate import queries
from gitobo.ids import Key
from gitobo.links.link import Link
from gitobo.links.linking import Work
from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot
from gitobo.store.records import R


@dataclass(frozen=True)
class Sources:
    ours: Snapshot
    theirs: Snapshot | None = None
    # Set for what only this clone's user reads, and never for a report that may be published.
    shows_private: bool = False

    @property
    def views(self) -> list[Snapshot]:
        return [self.ours, self.theirs] if self.theirs else [self.ours]

    def is_ours(self, key: Key) -> bool:
        """Whether our state has ever had this key.

        A fork may not replace even a damaged or deleted record.
        """
        return queries.was_ever_stored(self.ours, key)

    def get(self, model: type[R], key: Key | None) -> R | None:
        view = self.theirs if self.theirs and key and not self.is_ours(key) else self.ours
        return view.get(model, key)

    def work(self, kind: str, key: Key) -> Work | None:
        return self.get(Item, key) if kind == "item" else self.get(Ticket, key) if kind == "ticket" else None

    def has_ended(self, work: Work) -> bool:
        """Whether it was given up for good. Cancelling a session leaves its open items as they were."""
        if isinstance(work, Ticket):
            return work.status in ("canceled", "terminated")
        session = self.get(Session, work.session)
        return session is not None and session.cancelled and work.status != "completed"

    def links(self, query: Callable[..., Iterable[Link]], *values: object) -> Iterator[Link]:
        """The links that a query finds, in our state and in the fork's.

        A fork may link a commit to our work, as a trailer can. It may not unlink a commit from our work.
        """
        yield from query(self.ours, *values)
        for link in query(self.theirs, *values) if self.theirs else ():
            if not self.is_ours(link.key) and not (link.unlinked and self.is_ours(link.work)):
                yield link
