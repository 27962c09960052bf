"""Finds the work behind a squash commit that has lost its trailers, from its files or its branch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from gitobo.gate.sources import Sources
from gitobo.git.objects import blob_id
from gitobo.git.ranges import NO_BLOB, Graph, Node
from gitobo.ids import CommitId
from gitobo.links import queries as link_queries
from gitobo.links.link import Link
from gitobo.times import parse_time, sortable

# Unrelated commits often delete the same file, or add the same empty one.
_COMMONPLACE = {NO_BLOB, blob_id(b""), blob_id(b"\n")}
# Branch names are used again. After so long a pause, an earlier link is taken to be of another branch.
_LONGEST_PAUSE = timedelta(days=30)
CLOCK_SLACK = timedelta(days=1)


def _is_evidence(link: Link, changes: Mapping[str, str]) -> bool:
    shared = link.files.items() & changes.items()
    return any(blob not in _COMMONPLACE for _, blob in shared) or 0 < len(shared) == len(link.files)


@dataclass(frozen=True)
class SquashFinder:
    """Finds the links and branches that were squashed into a commit.

    It uses only links that `stands` accepts.
    """

    code: Graph
    sources: Sources
    stands: Callable[[Link], bool]

    def links(self, squash: Node) -> list[Link]:
        """The links whose files the commit holds, and the earlier ones of the same branches."""
        changes = self.code.changes(squash)
        found = {
            link.key: link
            for link in self.sources.links(link_queries.with_blobs, set(changes.values()))
            if _is_evidence(link, changes) and self.stands(link)
            if not self.code.reaches(squash.id, link.commit)
        }
        links = sorted(found.values(), key=lambda link: sortable(link.at))
        for last in {link.branch: link for link in links if link.branch}.values():
            links += (link for link in self._before(last, squash) if link.files.keys() & changes.keys())
        return links

    def unmatched_paths(self, squash: Node, links: Sequence[Link]) -> set[str]:
        """The paths in a squash that none of the links accounts for.

        A file must be as some link left it, unless the base has changed it too since the branch began.
        """
        left = {each for link in links for each in link.files.items()}
        changed = {path for path, _ in left}
        starts = {start for link in links if (start := self._branch_start(link, squash))}
        return {
            path
            for path, blob in self.code.changes(squash).items()
            if (path, blob) not in left and not (path in changed and self._base_changed(path, squash, starts))
        }

    def branches(self, squash: Node) -> Iterator[list[Node]]:
        """The commits of each branch in this clone that makes this very squash when it is merged.

        No link can show that if the base has changed all of the files too, as it may have in a merge queue.
        """
        code, paths = self.code, self.code.changes(squash).keys()
        for tip in code.branch_tips if paths and squash.parents else ():
            if tip.committed - squash.committed > CLOCK_SLACK:  # it cannot have been squashed yet
                continue
            last = tip
            while last.is_merge:
                last = code.commit(last.parents[0])
            if paths & code.changes(last).keys() and not (
                code.reaches(tip.id, squash.id) or code.reaches(squash.id, tip.id)
            ):
                starts = code.merge_bases(squash.parents[0], tip.id)
                if len(starts) == 1 and self._merges_to(squash, code.commit(starts[0]), tip):
                    yield code.between(squash.parents[0], tip.id)

    def _merges_to(self, squash: Node, start: Node, tip: Node) -> bool:
        files = self.code.files
        squashed = files.changes(self.code.commit(squash.parents[0]).tree, squash.tree)
        branch = files.changes(start.tree, tip.tree)
        return squashed.keys() == branch.keys() and all(
            change == branch[path]
            or (
                all(version.is_regular for version in (*change, *branch[path]))
                and change.new.mode == branch[path].new.mode
                and files.merge(branch[path].old.blob, change.old.blob, branch[path].new.blob)
                == change.new.blob
            )
            for path, change in squashed.items()
        )

    def _branch_start(self, link: Link, squash: Node) -> CommitId | None:
        """The parent of the link's commit, if that is on the base."""
        commit = self.code.known(link.commit)
        parent = link.parent or (commit.parents[0] if commit and commit.parents else None)
        return parent if parent and self.code.reaches(squash.id, parent) else None

    def _base_changed(self, path: str, squash: Node, starts: set[CommitId]) -> bool:
        on_base = self.code.blob(squash.parents[0], path) if squash.parents else None
        if not starts:  # then any file that the base has may have changed
            return on_base is not None
        return any(self.code.blob(start, path) != on_base for start in starts)

    def _before(self, last: Link, squash: Node) -> Iterator[Link]:
        """The earlier links of a branch, whose blobs later commits replaced, back to one that was merged."""
        later = last
        for link in filter(self.stands, link_queries.earlier_on_branch(self.sources.ours, last)):
            if (
                (link.commit != later.commit and self._branch_start(later, squash))
                or parse_time(later.at) - parse_time(link.at) > _LONGEST_PAUSE
                or self._was_merged(link, squash)
            ):
                return
            yield link
            later = link

    def _was_merged(self, link: Link, squash: Node) -> bool:
        return self.code.reaches(squash.id, link.commit) or any(
            self.code.blob(parent, path) == blob
            for parent in squash.parents
            for path, blob in link.files.items()
        )
