"""The last resort of a repair: state that this clone wrote and that nothing names any more.

This looks at every object of the repository. Another clone's state is passed over, since it could be
a stranger's that was only fetched.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

import pygit2
from pydantic import ValidationError
from pygit2.enums import ObjectType

from gitobo.clone_id import clone_id
from gitobo.git.repo import Repo
from gitobo.store import objects
from gitobo.store.events import Event
from gitobo.store.objects import Commit
from gitobo.store.records import EVENT_FILE, Damaged


class Strays:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo

    def _all(self, kind: ObjectType) -> Iterator[str]:
        odb = self._repo.git.odb
        for oid in odb:
            with suppress(pygit2.GitError, KeyError, ValueError, OSError):
                if odb.read_header(oid)[0] == kind:
                    yield str(oid)

    @cached_property
    def _commits(self) -> dict[str, Commit]:
        found = {}
        for oid in self._all(ObjectType.COMMIT):
            with suppress(Damaged):
                found[oid] = objects.read_commit(self._repo, oid)
        return found

    @cached_property
    def _clone(self) -> str:
        return clone_id(self._repo.local_dir)

    def _written_at(self, tree: str) -> str | None:
        """The time in a tree's event, if it is the top of a state that this clone wrote."""
        with suppress(ValidationError, Damaged):
            if data := objects.read_top_file(self._repo, tree, EVENT_FILE):
                event = Event.model_validate_json(data)
                if event.by.place.partition("/")[0] == self._clone:
                    return event.at
        return None

    @cached_property
    def chains(self) -> list[tuple[int, str, str]]:
        """The depth, time and id of each commit that has an unbroken past."""
        children: dict[str | None, list[Commit]] = {}
        for commit in self._commits.values():
            children.setdefault(next(iter(commit.parents), None), []).append(commit)
        found = []
        level, depth = children.get(None, []), 0
        while level:
            found += [(depth, at, commit.id) for commit in level if (at := self._written_at(commit.tree))]
            level, depth = [child for commit in level for child in children.get(commit.id, [])], depth + 1
        return found

    def newest_tree(self, after: str) -> str | None:
        """The latest state that no commit holds, if it was written after this time."""
        held = {commit.tree for commit in self._commits.values()}
        loose = (tree for tree in self._all(ObjectType.TREE) if tree not in held)
        at, tree = max(((self._written_at(tree) or "", tree) for tree in loose), default=("", None))
        return tree if at > after else None
