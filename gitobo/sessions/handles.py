"""Finding sessions by name and items by id. Neither is unique: two clones can each add an item 6.

Nothing is renumbered. A record's handle is its name or id, followed by the start of its key where another
record shares that, as in `6-a3f1`. The long form always works, and so does the whole key.
"""

import re
from collections.abc import Sequence

from gitobo.errors import Ambiguous, NotFound
from gitobo.ids import Key
from gitobo.sessions import queries
from gitobo.sessions.models import Item, Session
from gitobo.store import Snapshot
from gitobo.text import listed, quoted

_QUALIFIED = re.compile(r"(.+)-([0-9a-f]{4,12})", re.DOTALL)


def _qualified(name: str, key: Key, keys: Sequence[Key]) -> str:
    starts = (key[:length] for length in range(4, len(key)))
    unique = (start for start in starts if not any(other.startswith(start) for other in keys if other != key))
    return f"{name}-{next(unique, key)}"


def name_in_use(view: Snapshot, name: str) -> bool:
    return bool(queries.session_keys(view, name))


def id_in_use(view: Snapshot, session: Session, item_id: str) -> bool:
    return bool(queries.item_keys(view, session.key, item_id))


def session_handle(view: Snapshot, session: Session) -> str:
    keys = queries.session_keys(view, session.name)
    return _qualified(session.name, session.key, keys) if set(keys) - {session.key} else session.name


def item_handle(view: Snapshot, item: Item) -> int | str:
    keys = queries.item_keys(view, item.session, str(item.id))
    return _qualified(str(item.id), item.key, keys) if set(keys) - {item.key} else item.id


def item_handles(view: Snapshot, keys: Sequence[Key]) -> list[int | str]:
    """Handles for links. A link to a damaged record shows as its key."""
    return [item_handle(view, item) if (item := view.get(Item, key)) else key for key in keys]


def _damage_note(view: Snapshot, folder: str) -> str:
    paths = [path for path in view.damaged() if path.startswith(folder)]
    return f" It may be a damaged record ({listed(paths, 3)}): run `git oboe doctor`." if paths else ""


def find_session(view: Snapshot, handle: str, *, trimmed: bool = False) -> Session:
    """The session with this handle. With `trimmed`, a trimmed one will do when no other matches."""
    handle = handle.strip()
    qualified = _QUALIFIED.fullmatch(handle)
    name, start = qualified.groups() if qualified else (handle, "")
    matches = [session for session in queries.sessions_named(view, name) if session.key.startswith(start)]
    found = [session for session in matches if not session.trimmed_at] or (matches if trimmed else [])
    if not found:
        raise NotFound(
            f"There is no session {quoted(handle)}{': it was trimmed' if matches else ''}."
            + _damage_note(view, Session.folder),
            "List the sessions with `git oboe sessions`.",
            "List the sessions with oboe_list_sessions.",
        )
    if len(found) > 1:
        keys = [session.key for session in found]
        choices = (f"{_qualified(each.name, each.key, keys)} ({quoted(each.title)})" for each in found)
        raise Ambiguous(f"{len(found)} sessions are named {name}.", f"Use one of: {listed(choices)}.")
    return found[0]


def find_item(view: Snapshot, session: Session, handle: int | str) -> Item:
    text = str(handle)
    keys = queries.item_keys(view, session.key, text)
    if not keys and (qualified := _QUALIFIED.fullmatch(text)):
        keys = [
            key for key in queries.item_keys(view, session.key, qualified[1]) if key.startswith(qualified[2])
        ]
    found = [
        item for key in keys or [Key(text)] if (item := view.get(Item, key)) and item.session == session.key
    ]
    if not found:
        name = session_handle(view, session)
        raise NotFound(
            f"There is no item {quoted(handle)} in {name}.{_damage_note(view, Item.folder)}",
            f"List its items with `git oboe list -s {name}`.",
            "List its items with oboe_list_items.",
        )
    if len(found) > 1:
        choices = (f"{item_handle(view, item)} ({quoted(item.title)})" for item in found)
        raise Ambiguous(
            f"{len(found)} items have the id {quoted(handle)}.", f"Use one of: {listed(choices)}."
        )
    return found[0]
