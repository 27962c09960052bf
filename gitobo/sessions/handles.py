"""Finds sessions by name and items by id, and tells apart those that share a name or an id.

Neither is unique, since two clones can each add an item 6.

Nothing is renumbered. A record's handle is its name or id, followed by the start of its key where another
record shares that, as in `6-a3f1`. The long form always works, and so does the key or any start of it
that is unique. A session also goes by its title.
"""

import re
from collections.abc import Sequence

from gitobo.errors import Ambiguous, NotFound
from gitobo.ids import Key
from gitobo.sessions import queries
from gitobo.sessions.models import UNDER_WAY, Item, Session
from gitobo.sessions.session_status import summarize
from gitobo.store import Snapshot
from gitobo.store.prefixes import only_match, records_starting
from gitobo.text import listed, one_line, operand, quoted

_QUALIFIED = re.compile(r"(.+)-([0-9a-f]{4,12})", re.DOTALL)
# A shorter number is an id that was mistyped, and must not name the item whose key happens to start with it.
_SHORTEST_NUMERIC_PREFIX = 7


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


def item_operands(view: Snapshot, session: Session, item: Item) -> str:
    """The words that name this item at the end of a command, quoted for a shell."""
    # An id with a line break or a control code in it cannot be shown as it must be typed.
    handle = item_handle(view, item) if str(item.id).isprintable() else item.key
    return f"-s {operand(session_handle(view, session))} {operand(handle)}"


def item_handles(view: Snapshot, keys: Sequence[Key]) -> list[int | str]:
    """Handles for links. A link to a damaged record shows as its key."""
    return [item_handle(view, item) if (item := view.get(Item, key)) else key for key in keys]


def _damage_note(view: Snapshot, folder: str) -> str:
    paths = [path for path in view.damaged() if path.startswith(folder)]
    return f" It may be a damaged record ({listed(paths, 3)}): run `git oboe doctor`." if paths else ""


def _titled(view: Snapshot, title: str) -> list[Session]:
    """The sessions with this title.

    Titles repeat, as a weekly "Lint" does, so finished sessions count only if none with it is under way.
    """
    found = list(queries.sessions_titled(view, title))
    kept = (each for each in found if not each.trimmed_at)
    return [each for each in kept if summarize(view, each).status in UNDER_WAY] or found


def find_session(view: Snapshot, handle: str, *, trimmed: bool = False) -> Session:
    """The session with this handle. With `trimmed`, a trimmed one will do when no other matches."""
    handle = handle.strip()
    qualified = _QUALIFIED.fullmatch(handle)
    name, start = qualified.groups() if qualified else (handle, "")
    matches = [session for session in queries.sessions_named(view, name) if session.key.startswith(start)]
    matches = matches or _titled(view, handle) or records_starting(view, Session, handle)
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
        is_shared = len({each.name for each in found}) < len(found)
        names = (_qualified(each.name, each.key, keys) if is_shared else each.name for each in found)
        choices = (f"{name} ({quoted(each.title)})" for name, each in zip(names, found, strict=True))
        raise Ambiguous(
            f"{len(found)} sessions are named {one_line(name, 80)}.", f"Use one of: {listed(choices)}."
        )
    return found[0]


def item_by_prefix(view: Snapshot, text: str, session: Session | None = None) -> Item | None:
    """The item whose key starts with this text, in one session or in any."""
    if text.strip().isdigit() and len(text.strip()) < _SHORTEST_NUMERIC_PREFIX:
        return None
    found = records_starting(view, Item, text)
    return only_match(text, [item for item in found if session is None or item.session == session.key])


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
    if not found and (item := item_by_prefix(view, text, session)):
        return item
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
