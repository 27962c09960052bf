"""Traces each commit to the items and tickets that it was made for.

The result is only what the commit's author claims, and proves nothing. It comes from:

1. A trailer, anywhere in the message, since a squash leaves them in the middle.
2. A stored link for the commit, or for its patch after a rebase. An `unlinked` one overrules all the rest.

For a commit with neither, these are tried in turn:

3. The work of an earlier commit of the range, which this one fixes up or reverts.
4. A ticket whose submission records the commit.
5. The work that was squashed into it, found by `squashes` from links or from the branch itself.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from gitobo.board.ticket import Ticket
from gitobo.gate import queries, submissions
from gitobo.gate.sources import Sources
from gitobo.gate.squashes import CLOCK_SLACK, SquashFinder
from gitobo.git.ranges import Graph, Node
from gitobo.ids import CommitId, Key
from gitobo.links import fixups
from gitobo.links import queries as link_queries
from gitobo.links.link import Link
from gitobo.links.trailers import as_key, parse
from gitobo.sessions.models import Item
from gitobo.times import parse_time, sortable

_REVERTS = re.compile(r"^\s*This reverts commit ([0-9a-f]{7,40})\b", re.MULTILINE)


class WorkReference(NamedTuple):
    kind: str
    key: Key
    how: str  # trailer, link, patch, fixup, revert, submission or squash


@dataclass
class TracedCommit:
    commit: Node
    patch_id: str | None = None
    references: dict[Key, WorkReference] = field(default_factory=dict)
    withdrawn: dict[Key, WorkReference] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    # The paths of a squash that none of its links accounts for.
    unmatched_paths: set[str] = field(default_factory=set)
    # The ids in Oboe-Closes that could mean several items, or none.
    unresolved_ids: list[str] = field(default_factory=list)

    def refer_to(self, kind: str, key: Key, how: str) -> None:
        if key not in self.withdrawn:
            self.references.setdefault(key, WorkReference(kind, key, how))


def is_revert(commit: Node) -> bool:
    """By its message, as `git revert` and the hosts write it."""
    return commit.subject.startswith('Revert "') or bool(_REVERTS.search(commit.message))


def trailers(message: str) -> Iterator[WorkReference]:
    """`git merge --squash` indents the trailers. Other indented ones are examples, and hold no key."""
    plain = parse(message)
    for each in parse("\n".join(line.lstrip() for line in message.split("\n"))):
        if each.kind == "closes":
            for handle in each.handles:
                if key := as_key(handle):
                    yield WorkReference("item" if key == handle.lower() else "ticket", key, "trailer")
        elif each in plain or as_key(each.key):
            yield WorkReference(each.kind, each.key, "trailer")


def _closed_ids(message: str) -> list[str]:
    closing = (each for each in parse(message) if each.kind == "closes")
    return [handle for each in closing for handle in each.handles if not as_key(handle)]


def _names_in(message: str) -> set[str]:
    return {*(reference.key for reference in trailers(message)), *_closed_ids(message)}


@dataclass(frozen=True)
class Tracer:
    code: Graph
    sources: Sources
    # On the base branch the author gains by hiding work, so there no later link ends the search for a squash.
    on_base: bool = False
    heeds_unlinks: bool = True
    # Set while the commits of a squashed branch are traced, so that two branches cannot lead to each other.
    in_squash: bool = False

    def _stands(self, link: Link) -> bool:
        return not (link.unlinked and self.heeds_unlinks) and (self.on_base or not link.rewritten_to)

    def trace(self, commits: Sequence[Node]) -> list[TracedCommit]:
        """`commits` come oldest first."""
        patches = self.code.patch_ids(commits)
        submitted = submissions.tickets_by_commit(self.code, self.sources, commits)
        earlier: dict[CommitId, TracedCommit] = {}
        for commit in commits:
            traced = TracedCommit(commit, patches.get(commit.id))
            self._trace(traced, earlier, submitted.get(commit.id, []))
            earlier[commit.id] = traced
        return list(earlier.values())

    def _trace(
        self, traced: TracedCommit, earlier: Mapping[CommitId, TracedCommit], tickets: list[Ticket]
    ) -> None:
        commit = traced.commit
        traced.references = {reference.key: reference for reference in trailers(commit.message)}
        has_trailers = bool(traced.references)
        self._follow_links(traced)
        if not traced.references:
            self._follow_earlier(traced, earlier)
        is_unnamed = not traced.references
        for ticket in tickets:
            # A commit may name the item, and so pass over the review of the ticket that it was made under.
            if is_unnamed or ticket.from_item in traced.references:
                traced.refer_to("ticket", ticket.key, "submission")
        if (
            not (has_trailers if self.on_base else traced.references)
            and not commit.is_merge
            and not is_revert(commit)
        ):
            self._follow_squash(traced)
        self._resolve_closed_ids(traced)

    def _follow_links(self, traced: TracedCommit) -> None:
        commit = traced.commit
        links = sorted(
            self.sources.links(link_queries.of_commit_or_patch, commit.id, traced.patch_id),
            key=lambda link: (self.sources.is_ours(link.key), link.commit == commit.id, sortable(link.at)),
        )
        # The same patch in a commit that this one descends from is earlier work, done again after a revert.
        deciding = {
            link.work: link
            for link in links
            if link.commit == commit.id or not self.code.reaches(commit.id, link.commit)
        }
        for key, link in deciding.items():
            reference = WorkReference(link.kind, key, "link" if link.commit == commit.id else "patch")
            traced.links.append(link)
            if link.unlinked and self.heeds_unlinks:
                traced.withdrawn[key] = traced.references.pop(key, reference)
            else:
                traced.refer_to(*reference)

    def _follow_earlier(self, traced: TracedCommit, earlier: Mapping[CommitId, TracedCommit]) -> None:
        message = traced.commit.message
        messages = ((each.commit.id, each.commit.message) for each in reversed([*earlier.values()]))
        how, target = "fixup", fixups.target_of(message, messages) if fixups.is_fixup(message) else None
        if target is None and (reverted := _REVERTS.search(message)):
            how, target = "revert", next((each for each in earlier if each.startswith(reverted[1])), None)
        for kind, key, _ in earlier[target].references.values() if target else ():
            traced.refer_to(kind, key, how)

    def _follow_squash(self, traced: TracedCommit) -> None:
        finder = SquashFinder(self.code, self.sources, self._stands)
        links = [link for link in finder.links(traced.commit) if link.work not in traced.withdrawn]
        traced.links += links
        for link in links:
            traced.refer_to(link.kind, link.work, "squash")
        if links:
            traced.unmatched_paths = finder.unmatched_paths(traced.commit, links)
        elif not self.on_base and not self.in_squash:
            for commits in finder.branches(traced.commit):
                if not traced.references:
                    self._follow_branch(traced, replace(self, in_squash=True).trace(commits))

    def _follow_branch(self, traced: TracedCommit, branch: Sequence[TracedCommit]) -> None:
        for kind, key, _ in (reference for each in branch for reference in each.references.values()):
            traced.refer_to(kind, key, "squash")
        if traced.references:
            traced.links += (link for each in branch for link in each.links if not link.unlinked)
            unnamed = (self.code.changes(each.commit) for each in branch if not each.references)
            paths = set[str]().union(*unnamed, *(each.unmatched_paths for each in branch))
            traced.unmatched_paths = paths & self.code.changes(traced.commit).keys()

    def _resolve_closed_ids(self, traced: TracedCommit) -> None:
        """An id is unique only in its session. The hooks store a link, and without one we cannot guess."""
        for handle in _closed_ids(traced.commit.message):
            keys = {key for view in self.sources.views for key in queries.items_called(view, handle)}
            if keys.isdisjoint([*traced.references, *traced.withdrawn]):
                if len(keys) > 1:
                    sessions = self._sessions_of(traced.references)
                    keys = {key for key in keys if self._sessions_of([key]) & sessions}
                if len(keys) == 1:
                    traced.refer_to("item", keys.pop(), "trailer")
                else:
                    traced.unresolved_ids.append(handle)

    def _sessions_of(self, keys: Iterable[Key]) -> set[Key]:
        return {item.session for key in keys if (item := self.sources.get(Item, key))}

    def landed(self, keys: Iterable[Key], base: CommitId) -> dict[Key, Node]:
        """For each key that the base branch already names, the last commit that brought such a mention."""
        code, wanted = self.code, set(keys)
        if not wanted:
            return {}
        links = [link for key in wanted for link in self.sources.links(link_queries.of_work, key)]
        ids = {str(item.id) for key in wanted if (item := self.sources.get(Item, key))}
        suspects = code.naming(base, ids | wanted, _names_in)
        tickets = [ticket for key in wanted if (ticket := self.sources.get(Ticket, key))]
        recorded = [each.commit for ticket in tickets for each in ticket.submissions if each.commit]
        for oid in [*(link.commit for link in links), *map(CommitId, recorded)]:
            if (commit := code.known(oid)) and code.reaches(base, oid):
                suspects.append(commit)
        if since := _earliest(links):
            paths = {path for link in links for path in link.files}
            suspects += (c for c in code.since(base, since) if not c.is_merge and paths & {*code.changes(c)})
        latest: dict[Key, Node] = {}
        for traced in self.trace(list({commit.id: commit for commit in suspects}.values())):
            if found := wanted & traced.references.keys():
                arrival = code.arrival(traced.commit.id, base)
                for key in found:
                    latest[key] = max(latest.get(key, arrival), arrival, key=lambda each: each.committed)
        return latest


def _earliest(links: Iterable[Link]) -> datetime | None:
    times = [time for link in links if (time := sortable(link.at))]
    return parse_time(max(min(times), "1971-01-01")) - CLOCK_SLACK if times else None
