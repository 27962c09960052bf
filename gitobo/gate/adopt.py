"""Copy from a fork the records that a range names, and no others, so that a maintainer can sign them."""

from dataclasses import dataclass
from typing import TypedDict, TypeVar

from gitobo.board.ticket import Review, Ticket
from gitobo.errors import Refused
from gitobo.gate.advice import Adviser
from gitobo.gate.commit_range import UNSHALLOW, CommitRange, find_range
from gitobo.gate.descriptions import name_of
from gitobo.gate.document import ForkState
from gitobo.gate.forks import Fork, sources_of
from gitobo.gate.rules import Rules
from gitobo.gate.sources import Sources
from gitobo.gate.tracing import Tracer
from gitobo.git.ranges import Graph
from gitobo.ids import Key
from gitobo.links.link import Link
from gitobo.links.linking import Work, kind_of
from gitobo.replies import Reply
from gitobo.sessions.models import Approval, Item, Session
from gitobo.store import Caller, Store, Transaction
from gitobo.text import counted

Given = TypeVar("Given", Approval, Review)


class AdoptedWork(TypedDict):
    """An item or a ticket that was copied from a fork. `command` approves it."""

    kind: str
    key: Key
    name: str
    title: str
    command: str


class Adoption(Reply):
    fork: ForkState
    adopted: list[AdoptedWork]
    already_here: list[Key]
    missing: list[Key]
    records: int


@dataclass(frozen=True)
class FetchedFork:
    """The fork's state and the range, fetched beforehand because the write may run more than once."""

    commit_range: CommitRange
    rules: Rules
    fork: Fork

    @classmethod
    def fetch(cls, store: Store, caller: Caller, given: str | None, url: str) -> "FetchedFork":
        with store.using("read"):
            code = Graph(store.repo)
            commit_range = find_range(code, given)
            if code.is_shallow:
                raise Refused("The clone is shallow, so commits may be hidden.", f"Run `{UNSHALLOW}`.")
            rules = Rules(code, commit_range.base)
            return cls(commit_range, rules, Fork.fetch(store, url, rules, caller.at_terminal))


def _imported(verdict: Given) -> Given:
    """A verdict with its channel set to `imported`, and without its signature.

    A stranger can write any channel, and in our state it would pass for one of our own people's.
    """
    return verdict.but(channel="imported", signature=None)


def _ours(work: Work, sources: Sources, coming: set[Key]) -> Work:
    work = work.but(depends_on=[key for key in work.depends_on if key in coming or sources.is_ours(key)])
    if isinstance(work, Item):
        return work.but(approval=work.approval and _imported(work.approval))
    return work.but(reviews=[_imported(review) for review in work.reviews])


def adopt(store: Store, tx: Transaction, request: FetchedFork) -> Adoption:
    code, commit_range, fork = Graph(store.repo), request.commit_range, request.fork
    with sources_of(store, tx, fork) as sources:
        commits = Tracer(code, sources).trace(
            code.between(commit_range.base.commit, commit_range.head.commit)
        )
        references = {
            reference.key: reference for traced in commits for reference in traced.references.values()
        }
        named = {key: work for kind, key, _ in references.values() if (work := sources.work(kind, key))}
        for work in list(named.values()):
            if isinstance(work, Ticket) and (item := sources.get(Item, work.from_item)):
                named[item.key] = item
        new = [work for work in named.values() if not sources.is_ours(work.key)]
        coming = {work.key for work in new}
        for work in new:
            tx.put(_ours(work, sources, coming))
        # An item is reached through its session, so that comes too, without its ties to others.
        for key in {work.session for work in new if isinstance(work, Item)}:
            if not sources.is_ours(key):
                if (session := sources.get(Session, key)) is None:
                    raise Refused(
                        f"The fork lacks the session {key!a}.", "Ask its owner to run `git oboe doctor`."
                    )
                tx.put(session.but(parent=None, parent_item=None, source_links={}, trimmed_at=None))
        links = [link for traced in commits for link in traced.links if link.work in named or link.unlinked]
        for link in links:
            if not sources.is_ours(link.key) and link.key == Link.key_of(link.commit, link.work):
                tx.put(link)
    if tx.files:
        tx.describe(
            "fork.adopt", f"adopt {counted(len(tx.files), 'record')} for {commit_range.head.commit[:10]}"
        )
    adviser = Adviser(request.rules, Sources(tx))
    return {
        "fork": {"url": fork.url, "state": fork.tip},
        "adopted": [
            {
                "kind": kind_of(work),
                "key": work.key,
                "name": name_of(adviser.sources, work),
                "title": work.title,
                "command": adviser.approval_command(work),
            }
            for work in new
        ],
        "already_here": [key for key in named if key not in coming],
        "missing": [key for key in references if key not in named],
        "records": len(tx.files),
    }
