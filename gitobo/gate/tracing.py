"""Which work a commit names. Each answer is a claim by the commit's author, and proves nothing.

1. A stored link for the commit, or for its patch after a rebase. An `unlinked` one overrules all below.
2. A trailer, anywhere in the message, since a squash leaves them in the middle.
3. With neither, the commit may be a squash: links whose files it holds, and the links before those.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from gitobo.gate.sources import Sources
from gitobo.git.ranges import Graph, Node
from gitobo.ids import CommitId, Key
from gitobo.links import queries as link_queries
from gitobo.links.link import Link
from gitobo.links.trailers import parse
from gitobo.times import parse_time, sortable

_KEY = re.compile("[0-9a-f]{12}")
# How many state commits before a squash's last link are searched for the others of its branch.
_BRANCH_WINDOW = 2000
_CLOCK_SLACK = timedelta(days=1)


class WorkReference(NamedTuple):
    kind: str
    key: Key
    how: str  # trailer, link, patch or squash


@dataclass
class TracedCommit:
    commit: Node
    references: dict[Key, WorkReference] = field(default_factory=dict)
    withdrawn: dict[Key, WorkReference] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    # The paths of a squash that none of its links changed.
    unmatched_paths: set[str] = field(default_factory=set)


def trailers(message: str) -> Iterator[WorkReference]:
    """`git merge --squash` indents the trailers. Other indented ones are examples, and hold no key."""
    plain = parse(message)
    for each in parse("\n".join(line.lstrip() for line in message.split("\n"))):
        if each.kind != "closes" and (each in plain or _KEY.fullmatch(each.key)):
            yield WorkReference(each.kind, each.key, "trailer")


@dataclass(frozen=True)
class Tracer:
    code: Graph
    sources: Sources
    # On the base branch the author gains by hiding work, so there no later link ends the search for a squash.
    on_base: bool = False
    heeds_unlinks: bool = True

    def _stands(self, link: Link) -> bool:
        return not (link.unlinked and self.heeds_unlinks) and (self.on_base or not link.rewritten_to)

    def trace(self, commits: Sequence[Node]) -> list[TracedCommit]:
        patches = self.code.patch_ids(commits)
        return [self._trace(commit, patches.get(commit.id)) for commit in commits]

    def _trace(self, commit: Node, patch: str | None) -> TracedCommit:
        traced = TracedCommit(commit, {reference.key: reference for reference in trailers(commit.message)})
        has_trailers = bool(traced.references)
        links = sorted(
            self.sources.links(link_queries.of_commit_or_patch, commit.id, patch),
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
                traced.references.setdefault(key, reference)
        if not (has_trailers if self.on_base else traced.references) and not commit.is_merge:
            self._trace_squash(traced)
        return traced

    def _trace_squash(self, traced: TracedCommit) -> None:
        commit = traced.commit
        changes = self.code.changes(commit)
        found = {
            link.key: link
            for blob in set(changes.values())
            for link in self.sources.links(link_queries.with_blob, blob)
            if link.files.items() & changes.items()
            and self._stands(link)
            and not self.code.reaches(commit.id, link.commit)
        }
        links = sorted(found.values(), key=lambda link: sortable(link.at))
        for last in {link.branch: link for link in links if link.branch}.values():
            links += (link for link in self._before(last, commit) if link.files.keys() & changes.keys())
        links = [link for link in links if link.work not in traced.withdrawn]
        traced.links += links
        traced.references |= {link.work: WorkReference(link.kind, link.work, "squash") for link in links}
        if links:
            traced.unmatched_paths = set(changes).difference(*(link.files for link in links))

    def _before(self, last: Link, squash: Node) -> Iterator[Link]:
        """The earlier links of a branch, whose blobs later commits replaced, back to one that was merged."""
        links = [
            link
            for link in link_queries.written_before(self.sources.ours, last, _BRANCH_WINDOW)
            if link.branch == last.branch and self._stands(link) and sortable(link.at) < sortable(last.at)
        ]
        for link in sorted(links, key=lambda link: sortable(link.at), reverse=True):
            if self.code.reaches(squash.id, link.commit) or any(
                self.code.blob(parent, path) == blob
                for parent in squash.parents
                for path, blob in link.files.items()
            ):
                return
            yield link

    def landed(self, keys: Iterable[Key], base: CommitId) -> dict[Key, Node]:
        """For each key that the base branch already names, the last commit that brought such a mention."""
        code, wanted = self.code, set(keys)
        if not wanted:
            return {}
        links = [link for key in wanted for link in self.sources.links(link_queries.of_work, key)]
        suspects = [
            commit
            for commit in code.mentioning(base, "oboe-")
            if any(reference.key in wanted for reference in trailers(commit.message))
        ]
        suspects += (c for link in links if (c := code.known(link.commit)) and code.reaches(base, c.id))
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
    return parse_time(max(min(times), "1971-01-01")) - _CLOCK_SLACK if times else None
