"""Our records and a fork's, read as one. The fork only fills gaps: it never speaks for a key of ours."""

from collections.abc import Iterator
from dataclasses import dataclass

from gitobo.audit.link import Link
from gitobo.audit.linking import Work
from gitobo.board.ticket import Ticket
from gitobo.sessions.models import Item
from gitobo.store import Snapshot
from gitobo.store.records import R


@dataclass(frozen=True)
class Sources:
    ours: Snapshot
    theirs: Snapshot | None = None

    @property
    def views(self) -> list[Snapshot]:
        return [self.ours, self.theirs] if self.theirs else [self.ours]

    def is_ours(self, key: str) -> bool:
        """By history, so that a record of ours that is damaged or gone leaves no gap for the fork."""
        return bool(self.ours.scalar("SELECT 1 FROM changes WHERE key = ?", key))

    def get(self, model: type[R], key: str | None) -> R | None:
        view = self.theirs if self.theirs and key and not self.is_ours(key) else self.ours
        return view.get(model, key)

    def work(self, kind: str, key: str) -> Work | None:
        return self.get(Item, key) if kind == "item" else self.get(Ticket, key) if kind == "ticket" else None

    def links(self, condition: str, *values: object) -> Iterator[Link]:
        """A fork may link a commit to our work, as a trailer can. It may not unlink one from it."""
        yield from self.ours.select(Link, f"WHERE {condition}", *values)
        for link in self.theirs.select(Link, f"WHERE {condition}", *values) if self.theirs else ():
            if not self.is_ours(link.key) and not (link.unlinked and self.is_ours(link.work)):
                yield link
