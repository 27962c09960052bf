"""Writers for the tests to race, stop and kill: `python store_worker.py JOB ARGUMENT...` in a repository."""

import ctypes
import json
import os
import resource
import secrets
import signal
import sys
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

from gitobo.errors import OboeError
from gitobo.store import REF, Caller, Kind, Record, Store, discover, objects, ref
from gitobo.store.index import Index
from gitobo.store.index_file import SharedFile

CALLER = Caller("api")
TALLY = "000000000000"


class Note(Record):
    folder = "notes"

    text: str = ""
    count: int = 0


NOTES = Kind(Note, ["text"], lambda note: (note.text,))


def open_store(path=".", **options):
    return Store(discover(Path(path).absolute()), [NOTES], **options)


def add_notes(tx, keys):
    """The tally is read and written back, so a lost update or a doubled one shows."""
    tally = tx.get(Note, TALLY) or Note(key=TALLY)
    tx.put(tally.but(count=tally.count + len(keys)))
    for key in keys:
        tx.put(Note(key=key, text=f"note {key}"))
    tx.describe("note.add", keys[0])


def write(store, policy=None, many=1):
    keys = [secrets.token_hex(6) for _ in range(many)]
    store.write(CALLER, lambda tx: add_notes(tx, keys), policy)
    return keys[0]


def say(line):
    os.write(1, f"{line}\n".encode())


def await_start():
    say("ready")
    sys.stdin.readline()


def before(owner, name, action):
    """A patch that runs `action` with a function's arguments ahead of the function."""
    real = getattr(owner, name)

    def preceded(*arguments, **options):
        action(*arguments)
        return real(*arguments, **options)

    return patch.object(owner, name, preceded)


def once(many="1"):
    say(write(open_store(), many=int(many)))


def forever(pause="0"):
    ref.GRACE_SECONDS = 0.1  # the wait is for git's sake, and none runs here
    store = open_store()
    while True:
        say(write(store))
        time.sleep(float(pause))


def serve():
    """A long-lived client, which writes or lists on request."""
    store = open_store()

    def keys(view):
        return " ".join(note.key for note in view.select(Note, "WHERE text != ''"))

    for request in sys.stdin:
        say(write(store) if request == "write\n" else store.read(CALLER, keys))


def first_writes():
    """One write in each repository that is named, started together with the other racers."""
    while path := sys.stdin.readline().strip():
        store = open_store(path, queue=False)
        await_start()
        say(write(store))
        store.close()


def drain(queue, session):
    import gitobo
    from gitobo.tools import context

    context.Store = partial(Store, queue=queue == "on")
    call = partial(gitobo.Client().call, session_file=session)
    await_start()
    while "id" in (item := call("oboe_next", mark_in_progress=True)):
        call("oboe_mark_complete", item_id=item["id"], resolution=os.environ["OBOE_AGENT"])
        say(item["id"])


def halt(point, signal_name):
    """Write once, and signal ourselves on the way."""
    store = open_store()
    halted = []

    def stop(*_):
        if not halted:
            halted.append(True)
            signal.raise_signal(getattr(signal, signal_name))

    def stop_on_lock(state, old, new):
        with (
            store.repo.libgit2.transaction() as transaction
        ):  # libgit2's own lock file, as set_target makes it
            transaction.lock_ref(REF)
            stop()

    points = {
        "queue": (sys.modules[__name__], "add_notes", stop),
        "index": (Index, "_apply", stop),
        "index.lock": (SharedFile, "_identity", stop),
        "objects": (objects, "write_commit", stop),
        "marker": (ref.StateRef, "_swap", stop),
        "state.lock": (ref.StateRef, "_swap", stop_on_lock),
        "move.lock": (ref.StateRef, "_stale_lock", stop),
    }
    with before(*points[point]):
        say(write(store))


def _outcome(action):
    try:
        return {"value": action()}
    except OboeError as error:
        return {"error": error.message}


def _count(store):
    return store.read(CALLER, lambda view: view.get(Note, TALLY).count)


def full_disk():
    """For each line of stage, room and batch size: a write during which files stop growing, then a read."""
    stages = {
        "start": (Store, "_queued"),
        "blobs": (objects, "write_blobs"),
        "trees": (objects, "write_tree"),
        "commit": (objects, "write_commit"),
        "ref": (ref.StateRef, "move"),
        "index": (Store, "_after_write"),
    }
    sys.dont_write_bytecode = True  # a file cut off at the limit would break every later worker
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for line in sys.stdin:
        stage, room, many = line.split()
        store = open_store()
        limit = int(room), usual[1]
        with before(*stages[stage], lambda *_, to=limit: resource.setrlimit(resource.RLIMIT_FSIZE, to)):
            written = _outcome(partial(write, store, many=int(many)))
        read = _outcome(partial(_count, store))
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        store.close()
        say(json.dumps([written, read]))


def unprivileged(*arguments):
    """Run a command as one whom file modes bind. Root gives up its capabilities for that."""
    from gitobo.cli import main

    if os.geteuid() == 0:
        header, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        assert ctypes.CDLL(None).capset(header, nothing) == 0
    sys.exit(main.run(list(arguments)))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
