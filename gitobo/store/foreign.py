"""Reading a fork's fetched state through an index in memory, without merging it or giving it a ref."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from gitobo.errors import InvalidInput
from gitobo.git.objects import TREE_MODE, Damaged
from gitobo.ids import CommitId
from gitobo.limits import BATCH_ITEMS, RECORD_BYTES
from gitobo.store import queries
from gitobo.store.records import decode, split_path
from gitobo.store.repo import StateRepo
from gitobo.store.snapshot import Snapshot
from gitobo.store.store import Store


@contextmanager
def foreign_view(store: Store, ours: Snapshot, tip: CommitId) -> Iterator[Snapshot]:
    """The valid records that a commit from `Remote.fetch` has and `ours` lacks. The view has no history."""
    kinds = {kind.model.folder: kind for kind in store.kinds}
    with closing(store.index.empty()) as db:
        for path, blob in _additions(store.repo, ours.commit, tip):
            if (place := split_path(path)) is None:
                continue
            folder, key = place
            if (kind := kinds.get(folder)) and (data := _read_if_small(store.repo, blob)):
                with suppress(Damaged, OverflowError):
                    row = (None, key, blob, *kind.row(decode(kind.model, key, data)))
                    queries.insert_records(db, kind, [row])
        yield Snapshot(store.repo, store.kinds, db, tip, ours.caller)


def _read_if_small(repo: StateRepo, blob: str | None) -> bytes | None:
    if blob and blob in repo.libgit2 and repo.libgit2.odb.read_header(blob)[1] <= RECORD_BYTES:
        return repo.objects.read(blob)
    return None


def _additions(repo: StateRepo, ours: CommitId | None, tip: CommitId) -> list[tuple[str, str]]:
    """Only the three levels that hold records are opened, so no tree costs more than the limit allows."""
    added: list[tuple[str, str]] = []
    seen = 0

    def walk(old: str | None, new: str, prefix: str) -> None:
        nonlocal seen
        held = {name: (mode, oid) for mode, name, oid in repo.objects.entries(old)}
        for mode, name, oid in repo.objects.entries(new):
            if held.get(name) == (mode, oid):
                continue
            if (seen := seen + 1) > 2 * BATCH_ITEMS:
                raise InvalidInput(
                    f"The fork's state differs from ours in more than {2 * BATCH_ITEMS:,} files.",
                    "Ask its owner to publish a smaller one.",
                )
            path, (was, below) = prefix + name.decode(errors="replace"), held.get(name, (b"", b""))
            if mode == TREE_MODE and prefix.count("/") < 2:
                walk(below.hex() if was == mode else None, oid.hex(), f"{path}/")
            elif name not in held:
                added.append((path, oid.hex()))

    walk(repo.objects.tree_of(ours), repo.objects.read_commit(tip).tree, "")
    return list(dict(added).items())
