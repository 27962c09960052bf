"""Runs `doctor`'s checks of the store in order, and defines those of the lock, index and records."""

from collections.abc import Iterator
from contextlib import suppress

from gitobo.errors import OboeError
from gitobo.git.objects import Damaged
from gitobo.store import queries
from gitobo.store.events import Caller
from gitobo.store.records import Record, split_path
from gitobo.store.ref import GRACE_SECONDS, REF
from gitobo.store.repair import state as repair_state
from gitobo.store.repair import writable
from gitobo.store.repair.result import FIX, NOT_YET, CheckResult
from gitobo.store.snapshot import Snapshot, Transaction
from gitobo.store.store import Store
from gitobo.text import counted


def examine(store: Store, caller: Caller, *, fix: bool = False) -> Iterator[CheckResult]:
    """Yield one result each for the lock, the ref, the objects, the index and the records.

    If this user cannot write to the repository, a result that says so comes first.
    """
    with store.using("repair" if fix else "check"):
        yield from writable.examine(store.repo)
        yield _lock(store, fix)
        state = repair_state.examine(store, caller, fix)
        yield from state
        # Opening the index updates it, and a repair may still need what it holds now.
        blocked = any(result.status == "problem" for result in state)
        for name, check in (("index", _index), ("records", _records)):
            if blocked:
                yield CheckResult(name, "skipped", NOT_YET)
                continue
            try:
                yield check(store, caller, fix)
            except OboeError as error:
                yield CheckResult(name, "problem", error.message, error.hint)


def _lock(store: Store, fix: bool) -> CheckResult:
    ref = store.ref
    if ref.is_stale():
        if not fix:
            return CheckResult("lock", "problem", f"A writer died and left {ref.lock_file}.", FIX)
        if ref.recover():
            return CheckResult("lock", "fixed", f"Removed {ref.lock_file}, which a dead writer had left.")
    if (held := ref.lasting_lock(GRACE_SECONDS)) is None:
        return CheckResult("lock", "ok", "Nothing holds up writers.")
    if ref.is_moving():
        return CheckResult(
            "lock",
            "problem",
            f"A gitobo process that is alive, and probably stopped, holds {held}.",
            "Resume it or end it; the next write then goes through. Do not delete the file.",
        )
    return CheckResult(
        "lock",
        "problem",
        f"{held} blocks all writes, and nothing shows that gitobo left it.",
        "Let any git process in this repository finish. If none is running or stopped, delete that file.",
    )


def _index(store: Store, caller: Caller, fix: bool) -> CheckResult:
    found = store.check_index(caller, lambda view: None, repair=fix)
    if not found.differences:
        return CheckResult("index", "ok", f"It agrees with git on {counted(found.records, 'record')}.")
    if fix:
        return CheckResult("index", "fixed", "It differed from git, and is rebuilt.")
    tables = [f"table {table}" for table in found.differences]
    return CheckResult("index", "problem", "It differs from git.", FIX, details=tables)


def _records(store: Store, caller: Caller, fix: bool) -> CheckResult:
    damaged = store.read(caller, Snapshot.damaged)
    if not damaged:
        return CheckResult("records", "ok", "None is damaged.")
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
        return CheckResult("records", "fixed", done, lost=lost)
    by_hand = next((path for path in left if path not in earlier), None)
    return CheckResult(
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
