"""The records whose code is now at some paths, wherever it was when they were written.

The cache file lists every anchor by its path, and by the terms that a search of the tree would use. So a
file's own lines lead to the few anchors that may have moved into it, and only those are located.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from sqlite3 import Connection
from typing import NamedTuple

from gitobo.code import anchor_list, queries
from gitobo.code.anchor import Anchored, CodeLocation, Reference
from gitobo.code.cache_file import with_cache
from gitobo.code.locations import locate_anchors
from gitobo.code.matching import arrivals
from gitobo.code.paths import Target, resolve
from gitobo.code.queries import Listed
from gitobo.code.text import Fingerprint
from gitobo.code.texts import Texts
from gitobo.errors import InvalidInput
from gitobo.ids import CommitId
from gitobo.store import Snapshot
from gitobo.text import quoted

WHOLE_TREE = Target("./")


class Located(NamedTuple):
    record: Anchored
    location: CodeLocation


def target_named(view: Snapshot, name: str, commit: CommitId | None = None) -> Target:
    """What a caller means by a file, `file:line`, a folder or a glob. It need not exist."""
    files = Texts.of(view, commit).files
    target = resolve(files, Reference(name), view.caller.folder) if name.strip() else None
    if target is None:
        raise InvalidInput(
            f"{quoted(name)} is not a path in the work tree.", f"Name a file or folder under {view.root}."
        )
    return target


def target_of(location: CodeLocation) -> Target:
    return Target(location.path, location.line, location.end_line, location.anchor.is_glob)


def records_at(view: Snapshot, targets: Sequence[Target], commit: CommitId | None = None) -> list[Located]:
    """Each record with each of its locations that overlaps a target. The targets' lines do not narrow this.

    Code that is gone counts as being at its last known path.
    """
    if view.commit is None or not targets:
        return []
    texts, models = Texts.of(view, commit), anchor_list.models(view)
    files = {target.path for target in targets if not target.is_area}
    areas = [target for target in targets if target.is_area]

    def is_wanted(found: Target) -> bool:
        if not found.path:
            return WHOLE_TREE in areas
        if found.is_area:
            return any(map(found.overlaps, targets))
        return found.path in files or any(area.covers(found.path) for area in areas)

    def look(db: Connection) -> list[Listed]:
        anchor_list.catch_up(db, view)
        near = [
            each
            for each in queries.areas(db)
            if is_wanted(Target(each.anchor.path, 0, 0, each.anchor.is_glob))
        ]
        return [*near, *_candidates(db, texts, files, areas)]

    listed = list({each[:3]: each for each in with_cache(view.repo, look)}.values())
    locations = locate_anchors(view, [each.anchor for each in listed], commit)
    return [
        Located(record, location)
        for each, location in zip(listed, locations, strict=True)
        if is_wanted(target_of(location)) and (record := view.get(models[each.folder], each.key))
    ]


def _candidates(db: Connection, texts: Texts, files: set[str], areas: Sequence[Target]) -> Iterator[Listed]:
    """The anchors that were made in these files, and those whose code may have moved into them."""
    if WHOLE_TREE in areas:
        yield from queries.made_under(db, "")
        return
    paths = set(files)
    for path in files:
        yield from queries.made_in_file(db, path)
    for area in areas:
        yield from queries.made_under(db, "" if area.folder == "." else f"{area.folder}/")
        paths.update(filter(area.covers, texts.files.under(area.folder)))
    yield from queries.with_ids(db, {each for path in paths for each in _moved_into(db, texts, path)})


def _moved_into(db: Connection, texts: Texts, path: str) -> Iterator[int]:
    if (text := texts.get(path)) is None:
        return
    files = texts.files
    blob_at = cache(lambda commit: files.blob_in(files.tree_of(commit), path))
    claims = cache(lambda commit: texts.claims(path, commit))
    for each in queries.with_terms(db, [*text.distinct, *text.by_clue]):
        if each.is_by_sample:
            if blob_at(each.commit) is None and not files.exists(each.path):
                yield each.id
        elif blob_at(each.commit) != text.blob:
            # A common line brings up hundreds of anchors, and locating one means reading its own file.
            wanted = Fingerprint.decoded(each.fingerprint)
            if wanted and arrivals(wanted, text, claims(each.commit)):
                yield each.id
