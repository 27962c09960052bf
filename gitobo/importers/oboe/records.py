"""Turning the session and the items of an oboe-mcp file into records."""

from collections.abc import Callable, Mapping
from typing import get_args

from gitobo.ids import Key, SessionName
from gitobo.importers.fields import AddNote, FieldReader, RawObject, number, text, whole_number
from gitobo.importers.oboe.files import TRUE_NAME, SessionFile
from gitobo.sessions.approvals import stored_digest
from gitobo.sessions.fields import CHECKS
from gitobo.sessions.models import DEFAULT_CATEGORY, FACTORS, Approval, Item, Session, SessionStatus
from gitobo.store import Transaction
from gitobo.text import quoted

Rename = Callable[[str], str]

_ITEM_TEXTS = (
    *("resolution", "skip_reason", "defer_reason", "deferred_until"),
    *("blocked_at", "child_session_resolution"),
)


def _exactly(expected: object) -> Callable[[object], None]:
    """A check for a value that we work out, and so need not store."""

    def check(value: object) -> None:
        if number(value) != expected:
            raise ValueError(quoted(expected))

    return check


def _session_status(value: object) -> str:
    if not isinstance(value, str) or value.strip().lower() not in get_args(SessionStatus):
        raise ValueError(f"one of {', '.join(get_args(SessionStatus))}")
    return value.strip().lower()


def _names(value: object) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise ValueError("a list of session names")
    return value


def usable_id(value: object) -> int | str | None:
    try:
        item_id: int | str = CHECKS["id"](value)
    except ValueError:
        return None
    return item_id


def read_session(file: SessionFile, key: Key, rename: Rename, note: AddNote) -> Session:
    """A session that is not yet linked to its parent. `rename` gives the session's name for a file's."""
    fields = FieldReader({name: value for name, value in file.document.items() if name != "items"}, note)
    fields.take("session_file", _exactly(file.file_name))
    fields.take(TRUE_NAME)
    fields.take("created")
    status, cancelled_at = fields.take("status", _session_status), fields.take("cancelled_at")
    links = {
        "parent_session_file": fields.take("parent_session_file", lambda name: rename(text(name))),
        "parent_item_id": fields.take("parent_item_id", CHECKS["id"]),
        "child_session_files": [rename(name) for name in fields.take("child_session_files", _names, [])],
        "active_child_session": fields.take("active_child_session", lambda name: rename(text(name))),
    }
    # With no item to close, only a closing time can say that a session is complete.
    ended = (file.created or None) if status == "completed" and not file.document["items"] else None
    return Session(
        key=key,
        name=SessionName(file.name),
        created_at=file.created,
        title=fields.take("title", default=file.name.removesuffix(".json")),
        description=fields.take("description", default=""),
        closed_at=fields.take("completed_at", default=ended),
        cancelled=status == "cancelled" or bool(cancelled_at),
        cancelled_at=cancelled_at,
        cancel_reason=fields.take("cancel_reason"),
        source_links={name: value for name, value in links.items() if value not in (None, "", [])},
        extra=fields.extra,
    )


def read_item(
    tx: Transaction,
    entry: RawObject,
    *,
    session: Key,
    key: Key,
    item_id: int | str,
    keys: Mapping[str, Key],
    rename: Rename,
    note: AddNote,
) -> Item:
    """`keys` are those of the session's items, by id as text."""

    def needed(value: object) -> list[Key]:
        ids = [str(each) for each in CHECKS["depends_on"](value)]
        if not all(each in keys for each in ids):
            raise ValueError("ids of this session's items")
        return list(dict.fromkeys(keys[each] for each in ids))

    fields = FieldReader(entry, note)
    fields.take("id", CHECKS["id"])
    blocker = fields.take("blocker", CHECKS["blocker"])
    if blocker and isinstance(blocker.get("session_file"), str):
        blocker = blocker | {"session_file": rename(blocker["session_file"])}
    item = Item(
        key=key,
        session=session,
        id=item_id,
        title=fields.take("title", default=f"Item {item_id}"),
        category=fields.take("category", default=DEFAULT_CATEGORY),
        description=fields.take("description", default=""),
        status=fields.take("status", CHECKS["status"], "pending"),
        depends_on=fields.take("depends_on", needed, []),
        blocker=blocker,
        **{name: fields.take(name, whole_number, default) for name, default in FACTORS.items()},
        **{name: fields.take(name) for name in _ITEM_TEXTS},
    )
    fields.take("priority_score", _exactly(item.score))
    verdict = fields.take("approval_status", CHECKS["approval_status"], "unreviewed")
    details = {
        "mode": fields.take("approval_mode", CHECKS["approval_mode"]),
        "note": fields.take("approval_note"),
        "approved_at": fields.take("approved_at"),
    }
    item = item.but(extra=fields.extra)
    if verdict == "unreviewed" and all(value is None for value in details.values()):
        return item
    return item.but(
        approval=Approval(status=verdict, channel="imported", digest=stored_digest(tx, item), **details)
    )
