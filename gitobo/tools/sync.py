"""The tool that exchanges the state with a remote."""

from typing import Literal, TypedDict

from pydantic import Field

from gitobo.code import anchor_list
from gitobo.git.repo import Repo
from gitobo.replies import Reply, with_keys
from gitobo.sync.exchange import SyncResult, Transfer
from gitobo.sync.purge.cleanup import PARTIAL_CLONE
from gitobo.sync.target import choose, remember
from gitobo.text import listed, one_line, operand
from gitobo.times import local_minute
from gitobo.tools.arguments import InRepository
from gitobo.tools.common import damage
from gitobo.tools.context import Context
from gitobo.tools.declare import tool

# Indexing so many could outlast an agent's call or hook, so a sync at a terminal does it at once.
_MANY_ACTIONS = 20_000


class Sync(InRepository):
    remote: str | None = Field(None, description="Only one that the user named: its readers get all state")
    branch: str | None = Field(None, description="Keep the remote's copy on this branch")
    fetch_only: bool = False
    dry_run: bool = False


class Transferred(TypedDict):
    """How many actions went one way, and how many records of each kind they changed."""

    actions: int
    records: dict[str, int]


class SyncReply(Reply):
    status: Literal["ok"]
    action: Literal["synced", "fetched", "dry_run"]
    remote: str
    ref: str
    received: Transferred
    sent: Transferred
    unsent: int
    conflicts: list[str]
    unmerged: list[str]
    purges: list[str]
    notes: list[str]


def _transferred(flow: Transfer) -> Transferred:
    return {"actions": flow.actions, "records": dict(flow.records)}


def _purge_notes(outcome: SyncResult, repo: Repo, dry_run: bool) -> list[str]:
    notes = []
    for marker in outcome.followed:
        places = sorted({(each.path, each.field) for each in marker.occurrences if each.field}, reverse=True)
        named = (f"{field} of {path}" if path else "commit subjects" for path, field in places)
        notes.append(
            f"{one_line(marker.by, 100)} purged text on {local_minute(marker.at)}, from: {listed(named, 5)}."
        )
    if notes and not dry_run:
        objects = PARTIAL_CLONE if repo.is_partial else "`git gc --prune=now` drops the old objects."
        notes.append(f"It is out of this clone's history too. {objects}")
    for marker in outcome.unread:
        notes.append(
            f"This clone had purged more than the text that {one_line(marker.by, 100)} purged, so it "
            "could not look for copies in its own work. Give the text to `git oboe purge --text -` here."
        )
    if outcome.old_refs:
        notes.append(f"These refs still hold the history from before the purge: {listed(outcome.old_refs)}.")
    return notes


@tool("oboe_sync", open_world=True)
def sync(context: Context, args: Sync) -> SyncReply:
    """Exchange sessions, tickets and memory with the git remote."""
    store = context.store()
    with store.using("sync"):
        target = choose(store.repo, args.remote or None, args.branch)
        before = choose(store.repo, args.remote or None).ref if args.branch is not None else target.ref
        pushes = target.named and not args.fetch_only
        exchange = context.exchange(target)
        outcome = exchange.dry_run(push=pushes) if args.dry_run else exchange.sync(push=pushes)
        keeps = pushes and not args.dry_run
        chosen = keeps and remember(store.repo, args.remote or None, args.branch)
    waiting = 0 if pushes else outcome.sent.actions
    moved = before != target.ref
    again = f"--remote {target.remote}" + (f" --branch {operand(target.branch)}" if args.branch else "")
    notes = {
        f"{target.remote} is now this clone's remote for the state. Whoever can read it can read every "
        "session, ticket and memory, and their history.": chosen,
        f"{target.remote} no longer holds {(outcome.dropped or '')[:10]}, which it had at the last sync. "
        f"Nothing is lost here{', and it has it all again' if keeps else ''}.": outcome.dropped and not moved,
        f"The state is now kept at {target.ref}, and what is at {before} stays there. "
        "Every clone must make the same change.": moved and keeps and outcome.dropped,
        f"{target.remote} holds no state at {target.ref}.": not outcome.remote_has_state and not pushes,
        f"Nothing was sent, because no remote is chosen. To share the state with everyone who can read "
        f"{target.remote}, run `git oboe sync {again}`.": waiting and not (target.named or args.fetch_only),
    }
    reply: SyncReply = {
        "status": "ok",
        "action": "dry_run" if args.dry_run else "synced" if pushes else "fetched",
        "remote": target.remote,
        "ref": target.ref,
        "received": _transferred(outcome.received),
        "sent": _transferred(outcome.sent if pushes else Transfer()),
        "unsent": waiting,
        "conflicts": [conflict.key for conflict in outcome.conflicts],
        "unmerged": outcome.unmerged,
        "purges": [marker.key for marker in outcome.followed],
        "notes": [text for text, applies in notes.items() if applies]
        + _purge_notes(outcome, store.repo, args.dry_run),
    }
    if context.caller.at_terminal and not args.dry_run and outcome.received.actions >= _MANY_ACTIONS:
        context.read(anchor_list.prepare, history=True)
    return with_keys(reply, **context.read(damage))
