"""The checks of `doctor`, and their repairs. Each relies on those before it."""

from collections.abc import Iterator
from contextlib import suppress

from gitobo.errors import OboeError
from gitobo.git.objects import Damaged
from gitobo.store import queries
from gitobo.store.events import Caller
from gitobo.store.records import Record, split_path
from gitobo.store.ref import GRACE_SECONDS, REF
from gitobo.store.repair import state as repair_state
from gitobo.store.repair.finding import FIX, NOT_YET, Finding
from gitobo.store.snapshot import Snapshot, Transaction
from gitobo.store.store import Store
from gitobo.text import counted


def examine(store: Store, caller: Caller, *, fix: bool = False) -> Iterator[Finding]:
    """One finding each for the lock, the ref, the objects, the index and the records."""
    with store.using("repair" if fix else "check"):
        yield _lock(store, fix)
        state = repair_state.examine(store, caller, fix)
        yield from state
        # Opening the index moves its label, and the label may be what a repair needs.
        blocked = any(finding.status == "problem" for finding in state)
        for name, check in (("index", _index), ("records", _records)):
            if blocked:
                yield Finding(name, "skipped", NOT_YET)
                continue
            try:
                yield check(store, caller, fix)
            except OboeError as error:
                yield Finding(name, "problem", error.message, error.hint)


def _lock(store: Store, fix: bool) -> Finding:
    ref = store.ref
    if ref.is_stale():
        if not fix:
            return Finding("lock", "problem", f"A writer died and left {ref.lock_file}.", FIX)
        if ref.recover():
            return Finding("lock", "fixed", f"Removed {ref.lock_file}, which a dead writer had left.")
    if (held := ref.lasting_lock(GRACE_SECONDS)) is None:
        return Finding("lock", "ok", "Nothing holds up writers.")
    if ref.is_moving():
        return Finding(
            "lock",
            "problem",
            f"A gitobo process that is alive, and probably stopped, holds {held}.",
            "Resume it or end it; the next write then goes through. Do not delete the file.",
        )
    return Finding(
        "lock",
        "problem",
        f"{held} blocks all writes, and nothing shows that gitobo left it.",
        "Let any git process in this repository finish. If none is running or stopped, delete that file.",
    )


def _index(store: Store, caller: Caller, fix: bool) -> Finding:
    found = store.check_index(caller, lambda view: None, repair=fix)
    if not found.differences:
        return Finding("index", "ok", f"It agrees with git on {counted(found.records, 'record')}.")
    if fix:
        return Finding("index", "fixed", "It differed from git, and is rebuilt.")
    tables = [f"table {table}" for table in found.differences]
    return Finding("index", "problem", "It differs from git.", FIX, details=tables)


def _records(store: Store, caller: Caller, fix: bool) -> Finding:
    damaged = store.read(caller, Snapshot.damaged)
    if not damaged:
        return Finding("records", "ok", "None is damaged.")
    earlier = store.read(caller, lambda view: _last_valid(store, view), history=True)

    def restore(tx: Transaction) -> list[str]:
        paths = [tx.put(tx.restoring(earlier[path])).path for path in tx.damaged() if path in earlier]
        tx.describe("state.repair", f"repair: restore {counted(len(paths), 'damaged record')}")
        return paths

    restored = store.write(caller, restore).value if fix else []
    lost = [f"The edit that damaged {path}, which stays in the history." for path in restored]
    left = {path: reason for path, reason in damaged.items() if path not in restored}
    if not left:
        done = f"Set {counted(len(restored), 'record')} back to the last valid version."
        return Finding("records", "fixed", done, lost=lost)
    by_hand = next((path for path in left if path not in earlier), None)
    return Finding(
        "records",
        "problem",
        f"{counted(len(left), 'record is', 'records are')} damaged, and left out of every list.",
        FIX
        if left.keys() & earlier.keys()
        else f"No valid version exists. Read it with `git show {REF}:{by_hand}`; "
        "docs/recovery.md shows how to mend it by hand.",
        details=[f"{path}: {reason}" for path, reason in left.items()],
        lost=lost,
    )


def _last_valid(store: Store, view: Snapshot) -> dict[str, Record]:
    """The newest version that can be read of each damaged record that has one, by path."""
    models = {kind.model.folder: kind.model for kind in store.kinds}
    found = {}
    for path in view.damaged():
        if named := split_path(path):
            for blob in queries.versions(view.db, *named):
                with suppress(Damaged):
                    found[path] = view.version(models[named[0]], named[1], blob)
                    break
    return found
