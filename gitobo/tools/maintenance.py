"""Tools on the index and the lock policy."""

from pydantic import Field

from gitobo.code import cache_file
from gitobo.ids import Key
from gitobo.replies import Reply
from gitobo.sessions.queries import session_names
from gitobo.store import LockPolicy, Snapshot
from gitobo.tools.arguments import Arguments, InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import Done, Ok, done, tool


class Reindex(InRepository):
    write: bool = Field(True, description="false only reports")


def _indexed(view: Snapshot) -> tuple[dict[Key, str], list[str]]:
    """The name of each session that the index lists, by key, and the records that it leaves out."""
    return session_names(view), list(view.damaged())


class Reindexed(Reply):
    sessions_dir: str
    before: int
    after: int
    added: list[str]
    removed: list[str]
    updated: list[str]
    changed: bool
    written: bool


@tool("oboe_reindex")
def reindex(context: Context, args: Reindex) -> Reindexed:
    """Check the local index against git, and rebuild it if they differ. Rarely needed."""
    store = context.store()
    found = store.check_index(context.caller, _indexed, repair=args.write)
    if args.write:
        cache_file.forget(store.repo)
    (old_names, _), (names, unreadable) = found.held, found.fresh
    before, after = set(old_names.values()), set(names.values())
    wrong_rows = (row for rows in found.differences.values() for row in rows)
    affected = {names[cell] for row in wrong_rows for cell in row if cell in names}
    return {
        "sessions_dir": str(store.repo.root / ".github" / "oboe_sessions"),
        "before": len(before),
        "after": len(after),
        "added": sorted(after - before),
        "removed": sorted(before - after),
        "updated": sorted(affected & before),
        "unreadable": unreadable,
        "changed": bool(found.differences),
        "written": bool(found.differences) and args.write,
    }


class LockPolicyView(Reply):
    blocking: bool
    timeout_seconds: float | None
    policy: str
    concurrent_readers: bool


def _policy(policy: LockPolicy) -> LockPolicyView:
    waits = f"block (timeout {policy.timeout:g}s)" if policy.timeout else "block (no timeout)"
    return {
        "blocking": policy.blocking,
        "timeout_seconds": policy.timeout,
        "policy": waits if policy.blocking else "fail-fast",
        "concurrent_readers": True,
    }


class SetLockPolicy(Arguments):
    blocking: bool = True
    timeout_seconds: float = Field(30.0, description="0 for no limit")


class LockPolicySet(Done, LockPolicyView):
    note: str


@tool("oboe_set_lock_policy")
def set_lock_policy(context: Context, args: SetLockPolicy) -> LockPolicySet:
    """Set how long this server's writes wait for other writers."""
    context.shared.policy = LockPolicy(
        args.blocking, args.timeout_seconds if args.timeout_seconds > 0 else None
    )
    return {**done("lock_policy_set"), **_policy(context.policy), "note": "This holds for this process only."}


class CurrentLockPolicy(Ok, LockPolicyView):
    pass


@tool("oboe_get_lock_policy", read_only=True)
def get_lock_policy(context: Context, args: Arguments) -> CurrentLockPolicy:
    """How long this server's writes wait for other writers."""
    return {"status": "ok", **_policy(context.policy)}
