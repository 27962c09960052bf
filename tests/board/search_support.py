"""Memories put straight into the state, so that a test chooses their age and writes many in one commit."""

from datetime import UTC, datetime, timedelta

from gitobo.board.models import Memory
from gitobo.kinds import KINDS
from gitobo.store import Caller, Store, derive_key, discover
from gitobo.times import stamp


def key(title):
    return derive_key(title)


def entry(title, content="Details.", *, days=0, **fields):
    created = stamp(datetime.now(UTC) - timedelta(days=days))
    fields = {"agent": "lead", "type": "context", "created_at": created} | fields
    return Memory(key=key(title), title=title, content=content, **fields)


def put(repo, *memories):
    def change(tx):
        tx.describe("import", "memory: test data")
        for memory in memories:
            tx.put(memory)

    store = Store(discover(repo.path), KINDS)
    try:
        store.write(Caller("api"), change)
    finally:
        store.close()


def titles(reply):
    return [each["title"] for each in reply["entries"]]


def found(repo, query, tool="memory_search", **arguments):
    return titles(repo.call(tool, query=query, **arguments))


def every_page(repo, query, tool="memory_search", limit=7):
    shown, offset = [], 0
    while offset is not None:
        reply = repo.call(tool, query=query, limit=limit, offset=offset, brief=True)
        shown, offset = shown + titles(reply), reply["next_offset"]
    return shown
