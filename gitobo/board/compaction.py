"""Archives old and surplus memories, and writes a digest of their titles for each author."""

from collections import defaultdict
from datetime import UTC, datetime

from gitobo.board import memories, queries, settings
from gitobo.board.models import Memory, Value
from gitobo.ids import Key
from gitobo.store import Snapshot, Transaction
from gitobo.text import one_line
from gitobo.times import stamp

_TITLES_IN_A_DIGEST = 50


def overflow(view: Snapshot) -> dict[str, list[Key]]:
    """What compaction would archive, by author, newest first."""
    most = settings.most_live()
    if queries.memory_counts(view).total() <= most:
        return {}
    since = stamp(datetime.now(UTC) - settings.hot_age())
    kept = queries.memories_to_keep_live(view, since, most)
    kept |= {each.key for each in (memories.latest(view, "handoff"), memories.latest_handoff(view)) if each}
    kept |= {each.key for each in queries.live_digests(view, since)}
    by_author = defaultdict(list)
    for key, author in queries.unpinned_live_memories(view):
        if key not in kept:
            by_author[author].append(key)
    return dict(by_author)


def compact(tx: Transaction) -> dict[str, list[Key]]:
    moved = overflow(tx)
    for author, keys in moved.items():
        entries = [tx.put(memory.but(archived=True)) for key in keys if (memory := tx.get(Memory, key))]
        titles = [one_line(memory.shown_title) for memory in entries[:_TITLES_IN_A_DIGEST]]
        rest = [f"and {len(entries) - len(titles):,} more"] if len(entries) > len(titles) else []
        summary = "\n".join(f"- {line}" for line in titles + rest)
        tx.put(Value(key=tx.new_key(), space="digest", name=author, value=summary, at=tx.now()))
    return moved
