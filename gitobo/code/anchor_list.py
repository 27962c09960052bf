"""Keeps the cache file's list of every anchor in step with the state."""

from contextlib import suppress
from sqlite3 import Connection

from gitobo import progress
from gitobo.code import queries
from gitobo.code.anchor import Anchor, Anchored
from gitobo.code.anchoring import anchors_of
from gitobo.code.cache_file import with_cache
from gitobo.code.locator import searches_for
from gitobo.code.queries import Listed
from gitobo.git.objects import Damaged
from gitobo.store import Snapshot, split_path

_RECORDS_IN_A_BATCH = 5000


def models(view: Snapshot) -> dict[str, type[Anchored]]:
    """The kinds of record that can name code, by folder."""
    return {kind.model.folder: kind.model for kind in view.kinds if issubclass(kind.model, Anchored)}


def prepare(view: Snapshot) -> None:
    """Do now what the next lookup would have to do first."""
    with_cache(view.repo, lambda db: catch_up(db, view))


def catch_up(db: Connection, view: Snapshot) -> None:
    """Bring the list to the snapshot, by reading the records that differ.

    Each full batch is committed. Otherwise the file hook, with its time limit, might never finish the list.
    """
    _note_changes(db, view)
    by_folder = models(view)
    with progress.stage("Anchors", queries.count_unread(db)) as step:
        while unread := queries.take_unread(db, _RECORDS_IN_A_BATCH):
            listed: list[Listed] = []
            for folder, key, blob in unread:
                with suppress(Damaged):
                    anchors = anchors_of(view, view.version(by_folder[folder], key, blob))
                    listed += (Listed(folder, key, number, anchor) for number, anchor in enumerate(anchors))
                step()
            queries.insert_anchors(db, ((each, _terms(each.anchor)) for each in listed))
            if len(unread) == _RECORDS_IN_A_BATCH:
                db.commit()
                queries.begin(db)
                _note_changes(db, view)  # another process may have had the file, and another snapshot


def _note_changes(db: Connection, view: Snapshot) -> None:
    if (label := queries.label(db)) == view.commit:
        return
    try:
        changes = list(view.changes(label, view.commit))
    except Damaged:  # the label's commit was rewritten and pruned
        queries.clear_anchors(db)
        changes = list(view.changes(None, view.commit))
    folders = models(view)
    records = [(at, old, new) for path, old, new in changes if (at := split_path(path)) and at[0] in folders]
    queries.delete_anchors(db, [at for at, old, _ in records if old])
    queries.add_unread(db, ((*at, new) for at, _, new in records if new))
    queries.set_label(db, view.commit)


def _terms(anchor: Anchor) -> dict[int, int]:
    return {term: search.needed for search in searches_for(anchor) if search for term in search.terms}
