"""Tools on the index and the lock policy."""

from collections import defaultdict

from pydantic import Field

from gitobo.store import LockPolicy, Snapshot
from gitobo.tools.arguments import Arguments, InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import Reply, ok, tool


class Reindex(InRepository):
    write: bool = Field(True, description="false only reports")


def _indexed(view: Snapshot) -> tuple[dict[str, set[object]], list[str]]:
    """Every row that the index holds about each session, by name, and the records that it leaves out."""
    rows: dict[str, set[object]] = defaultdict(set)
    for table, link, kept in (
        ("sessions", "key", "1"),
        ("items", "session", "1"),
        ("item_counts", "session", "n"),
    ):
        sql = f"""SELECT s.name, t.* FROM sessions s JOIN {table} t ON t.{link} = s.key
            WHERE NOT s.trimmed AND {kept}"""
        for row in view.query(sql):
            rows[row[0]].add(row)
    return dict(rows), list(view.damaged())


@tool("oboe_reindex")
def reindex(context: Context, args: Reindex) -> Reply:
    """Check the local index against git, and rebuild it if they differ. Rarely needed."""
    store = context.store()
    held, fresh = store.reindex(context.caller, _indexed, repair=args.write)
    before, after = held[0], fresh[0]
    return {
        "sessions_dir": str(store.repo.root / ".github" / "oboe_sessions"),
        "before": len(before),
        "after": len(after),
        "added": sorted(after.keys() - before.keys()),
        "removed": sorted(before.keys() - after.keys()),
        "updated": sorted(name for name in before.keys() & after.keys() if before[name] != after[name]),
        "unreadable": fresh[1],
        "changed": held != fresh,
        "written": held != fresh and args.write,
    }


def _policy(policy: LockPolicy) -> Reply:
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


@tool("oboe_set_lock_policy")
def set_lock_policy(context: Context, args: SetLockPolicy) -> Reply:
    """Set how long this server's writes wait for other writers."""
    context.shared.policy = LockPolicy(
        args.blocking, args.timeout_seconds if args.timeout_seconds > 0 else None
    )
    return ok("lock_policy_set", **_policy(context.policy), note="This holds for this process only.")


@tool("oboe_get_lock_policy", read_only=True)
def get_lock_policy(context: Context, args: Arguments) -> Reply:
    """How long this server's writes wait for other writers."""
    return {"status": "ok", **_policy(context.policy)}
