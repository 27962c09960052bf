"""Sessions and items as kinds of the store: their actions, their guards and their part of the index."""

from gitobo.code.anchoring import with_anchors
from gitobo.sessions.edits import move
from gitobo.sessions.guards import guard_item, guard_session
from gitobo.sessions.models import CLOSED, Item, Session
from gitobo.sessions.queries import ORDER, UNFINISHED, folded_title
from gitobo.sessions.undecided import review_level
from gitobo.store import Kind, Transaction, searchable
from gitobo.store.actions import ADD, ANYTHING, CHANGE, actions, only
from gitobo.store.queries import full_text_schema
from gitobo.times import sortable

MOVE_ITEM = only("status")


def _skipped(item: Item, reason: str, tx: Transaction) -> Item:
    """Undo skips an item that it cannot delete, unless it also trims the item's session."""
    session = tx.get(Session, item.session)
    return (
        item if session is None or session.trimmed_at else move(tx, item, "skipped").but(skip_reason=reason)
    )


SESSIONS = Kind(
    Session,
    columns=("name", "title", "created", "parent", "awaited", "closed", "cancelled", "trimmed", "private"),
    row=lambda session: (
        session.name,
        folded_title(session.title),
        sortable(session.created_at),
        session.parent,
        session.is_awaited,
        session.closed_at is not None,
        session.cancelled,
        session.trimmed_at is not None,
        session.private,
    ),
    schema=(
        "CREATE INDEX sessions_private ON sessions (private) WHERE private",
        "CREATE INDEX sessions_by_name ON sessions (name)",
        "CREATE INDEX sessions_by_parent ON sessions (parent, created)",
        "CREATE UNIQUE INDEX sessions_by_age ON sessions (trimmed, created, name, key)",
        "CREATE INDEX sessions_awaited ON sessions (parent) WHERE awaited",
        # Running counts, so that the sessions under way are found without a look at the others.
        "CREATE TABLE session_sizes (session PRIMARY KEY, total, open) WITHOUT ROWID",
        f"CREATE INDEX sessions_unfinished ON session_sizes (session) WHERE {UNFINISHED}",
        """CREATE TRIGGER session_added AFTER INSERT ON sessions BEGIN
            INSERT OR IGNORE INTO session_sizes VALUES (new.key, 0, 0);
        END""",
    ),
    actions=(
        *actions("session.create", sessions=ADD, items=ADD),
        *actions("session.merge", items=ADD),
        *actions("session.rescan", items=only("status", "approval", "finding", add=True)),
        *actions("child.create", sessions=ADD, items=only("status", add=True)),
        *actions(
            "session.complete session.cancel child.complete child.cancel",
            sessions=only("closed_at", "returned", "cancellation"),
            items=MOVE_ITEM,
        ),
        *actions("session.trim", sessions=only("trimmed_at")),
    ),
    guard=guard_session,
    hide=lambda session, reason, tx: session.but(trimmed_at=session.trimmed_at or tx.now()),
    hidden="trimmed",
)

_COUNTED = ("session", "status", "category", "verdict", "stale", "review_level")
_GROUP, _NEW, _OLD = (", ".join(row + column for column in _COUNTED) for row in ("", "new.", "old."))
_IS_OPEN = f"status NOT IN ({', '.join(map(repr, CLOSED))})"
_FILTERED = "status, verdict, stale, review_level, sent_back, rule, file, category, tags"
ITEMS = Kind(
    Item,
    columns=(
        *("private", "session", "cost", "number", "id", "status", "category", "verdict", "stale"),
        *("closed_at", "depends_on", "finding", "decided_finding"),
        *("review_level", "sent_back", "rule", "file", *searchable.COLUMNS),
    ),
    row=lambda item: (
        item.private,
        item.session,
        *item.position[:3],
        item.status,
        item.category,
        item.verdict,
        item.is_stale,
        item.closed_at,
        " ".join(item.depends_on) or None,
        item.finding and item.finding.group,
        item.is_decided_finding,
        review_level(item),
        item.change_request is not None,
        item.text_key("rule"),
        item.text_key("file"),
        *searchable.row(item, item.tags),
    ),
    schema=(
        "CREATE INDEX items_private ON items (private) WHERE private",
        "CREATE INDEX items_by_id ON items (session, id, key)",
        f"CREATE INDEX items_by_status ON items (session, status, {ORDER})",
        "CREATE INDEX items_with_dependencies ON items (session) WHERE depends_on IS NOT NULL",
        "CREATE INDEX items_by_finding ON items (session, finding) WHERE finding IS NOT NULL",
        "CREATE INDEX items_decided_findings ON items (session, finding, verdict) WHERE decided_finding",
        f"CREATE INDEX items_for_filters ON items (session, {ORDER}, {_FILTERED})",
        *full_text_schema(Item.folder),
        # Running counts, so that a reply's progress costs the same in a session of any size.
        f"CREATE TABLE item_counts ({_GROUP}, n, PRIMARY KEY ({_GROUP})) WITHOUT ROWID",
        "CREATE INDEX items_to_review ON item_counts (review_level) WHERE n",
        f"""CREATE TRIGGER item_added AFTER INSERT ON items BEGIN
            INSERT INTO item_counts VALUES ({_NEW}, 1)
            ON CONFLICT ({_GROUP}) DO UPDATE SET n = n + 1;
            INSERT INTO session_sizes VALUES (new.session, 1, new.{_IS_OPEN})
            ON CONFLICT (session) DO UPDATE SET total = total + 1, open = open + excluded.open;
        END""",
        f"""CREATE TRIGGER item_removed AFTER DELETE ON items BEGIN
            UPDATE item_counts SET n = n - 1
            WHERE ({_GROUP}) = ({_OLD});
            UPDATE session_sizes SET total = total - 1, open = open - (old.{_IS_OPEN})
            WHERE session = old.session;
        END""",
    ),
    actions=(
        *actions(
            "item.start=in_progress item.skip=skipped item.defer=deferred item.block=blocked", items=MOVE_ITEM
        ),
        *actions("item.complete=completed", items=MOVE_ITEM, links=ANYTHING),  # a trailer can close an item
        *actions(
            "item.approve=approved item.deny=denied item.withdraw=unreviewed",
            items=only("status", "approval"),
        ),
        *actions("item.comment", items=only("comments")),
        *actions(
            "item.request_changes=unreviewed items.request_changes",
            items=only("comments", "status", "approval"),
        ),
        *actions("items.approve items.deny items.withdraw", items=only("status", "approval")),
        *actions("items.skip", items=MOVE_ITEM),
        *actions("item.tag items.tag", items=only("tags")),
        *actions("item.update items.update", items=CHANGE),
    ),
    outcomes=lambda item: (item.status, item.verdict),
    complete=with_anchors,
    guard=guard_item,
    hide=_skipped,
    hidden="skipped",
)
