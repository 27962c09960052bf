"""`depends_on`: which items must close before `next` offers another."""

from collections.abc import Callable, Sequence

from gitobo.errors import NotFound, Refused
from gitobo.graph import cycle_members, cycle_through
from gitobo.ids import Key
from gitobo.sessions import queries
from gitobo.sessions.handles import find_item, item_handles
from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot, Transaction
from gitobo.text import one_line, quoted

_SHOWN_STEPS = 12


def resolve(
    view: Snapshot,
    session: Session,
    label: str,
    handles: Sequence[int | str],
    in_batch: Callable[[str], Key | None] = lambda handle: None,
) -> list[Key]:
    """The keys of these items, each once."""
    keys = []
    for handle in handles:
        try:
            keys.append(in_batch(str(handle)) or find_item(view, session, handle).key)
        except NotFound as error:
            message = f"{label}: depends_on names {quoted(handle)}, which is not an item of {session.name}."
            raise NotFound(message, "Give that item too, or leave it out of depends_on.") from error
    return list(dict.fromkeys(keys))


def refuse_cycles(tx: Transaction, session: Session) -> None:
    """Refuse a dependency cycle through an item whose dependencies this write sets.

    A cycle that a merge produced is tolerated.
    """
    if ("cycles", session.key) in tx.known:
        return
    tx.known["cycles", session.key] = "checked"
    changed = [
        item.key
        for item in tx.staged(Item)
        if item.session == session.key
        and item.depends_on != getattr(tx.stored(Item, item.key), "depends_on", [])
    ]
    # Nothing stored can wait for a new item, so adding items never reads the whole session's graph.
    is_edit = any(tx.stored(Item, key) for key in changed)
    stored = queries.dependency_graph(tx, session, only_open=False) if is_edit else {}
    graph = stored | {item.key: item.depends_on for item in tx.staged(Item)}
    members = cycle_members(graph)
    start = next((key for key in changed if key in members), None)
    if start is None:
        return
    cycle = cycle_through(graph, start)
    steps = [one_line(str(handle)) for handle in item_handles(tx, cycle[:_SHOWN_STEPS])]
    if len(cycle) > _SHOWN_STEPS:
        steps += ["…", steps[0]]
    raise Refused(
        f"depends_on would form a cycle: {' -> '.join(steps)}.", "Remove one of these dependencies."
    )


def open_dependencies(view: Snapshot, item: Item) -> list[Key]:
    return [key for key in item.depends_on if (needed := view.get(Item, key)) and needed.is_open]


def waiting_items(view: Snapshot, session: Session) -> set[Key]:
    """The keys of the items that wait for an open one. The members of a cycle count as ready."""
    graph = queries.dependency_graph(view, session, only_open=True)

    def is_open(key: Key) -> bool:
        return key in graph or queries.is_open(view, key)

    return {key for key, needs in graph.items() if any(map(is_open, needs))} - cycle_members(graph)
