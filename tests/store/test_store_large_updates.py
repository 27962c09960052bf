"""A large update of the index: its batches, which a thread reads ahead, and the callers that meet it."""

import errno
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from store_support import create
from support import SESSION

import gitobo
from gitobo.store import history, index


@pytest.fixture
def state(repo, monkeypatch):
    """Twelve memories and twelve items, of which the index holds none."""
    repo.call("memory_onboard", agent_name="lead")
    for n in range(12):
        repo.call("memory_write", agent_name="lead", memory_type="decision", title=f"Word{n}x", content="All")
    create(repo, *(f"Item {n}" for n in range(12)))
    repo.close_all()
    for file in (repo.path / ".git/oboe").glob("index-*"):
        file.unlink()
    monkeypatch.setattr("gitobo.store.index_batch._MOST_CHANGES", 5)
    return repo


def assert_whole(repo):
    assert repo.call("oboe_list_items", session_file=SESSION)["total"] == 12
    assert len(repo.call("memory_search", query="ord", limit=20)["entries"]) == 12
    # Another process builds its index in one batch, and compares the two.
    assert repo.run("reindex", "--check").code == 0


@pytest.mark.slow
def test_many_batches_give_the_index_that_one_gives(state, monkeypatch):
    readers, read = [], index.read_batch
    monkeypatch.setattr(index, "read_batch", lambda *a: readers.append(threading.get_ident()) or read(*a))
    assert_whole(state)
    assert len(readers) > 4 and readers.count(threading.get_ident()) == 1


@pytest.mark.slow
def test_batches_need_no_thread(state, monkeypatch):
    def refuse(*arguments):
        raise RuntimeError("cannot schedule new futures after interpreter shutdown")

    monkeypatch.setattr(ThreadPoolExecutor, "submit", refuse)
    assert_whole(state)


@pytest.mark.slow
@pytest.mark.parametrize("stopped", ["read_batch", "_insert"])
def test_an_interrupt_in_a_later_batch_leaves_no_part_of_the_change(state, monkeypatch, stopped):
    real, calls = getattr(index, stopped), iter(range(100))

    def interrupted(*arguments):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(index, stopped, interrupted)
    with pytest.raises(KeyboardInterrupt):
        state.call("oboe_list_sessions")
    assert_whole(state)


@contextmanager
def indexing_slowly(state, monkeypatch, stage, tool):
    """A call in another thread, which holds the index at this stage until the event is set."""
    owner, name = stage
    real, reached, may_go_on = getattr(owner, name), threading.Event(), threading.Event()

    def slowly(*arguments):
        if not reached.is_set():
            reached.set()
            may_go_on.wait()
        return real(*arguments)

    monkeypatch.setattr(owner, name, slowly)
    with ThreadPoolExecutor() as pool, gitobo.Client(state.path) as other:
        call = pool.submit(other.call, tool)
        try:
            assert reached.wait(60)
            yield may_go_on
        finally:
            may_go_on.set()
            call.result()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stage", "tool"), [((index, "read_batch"), "memory_status"), ((history, "_append"), "oboe_history")]
)
def test_a_second_caller_waits_for_a_running_one_and_makes_no_private_index(state, monkeypatch, stage, tool):
    monkeypatch.setattr(index.Index, "_private_connection", lambda self: pytest.fail("made a private index"))
    with indexing_slowly(state, monkeypatch, stage, tool) as may_go_on:
        threading.Timer(2, may_go_on.set).start()
        state.call(tool)
        assert may_go_on.is_set()


@pytest.mark.slow
def test_a_caller_that_needs_no_history_does_not_wait_for_it(state, monkeypatch):
    with indexing_slowly(state, monkeypatch, (history, "_append"), "oboe_history"):
        assert state.call("oboe_list_items", session_file=SESSION)["total"] == 12


@pytest.mark.slow
def test_an_update_that_fails_late_is_not_taken_for_another_callers(state, monkeypatch):
    real, on_disk = index.Index._apply, []

    def fill_the_disk(self, db, *arguments):
        if db.execute("PRAGMA database_list").fetchone()[2]:
            on_disk.append(db)
            assert len(on_disk) == 1
            time.sleep(0.3)  # long enough for a heartbeat
            raise OSError(errno.ENOSPC, "No space left on device")
        real(self, db, *arguments)

    monkeypatch.setattr(index.Index, "_apply", fill_the_disk)
    assert state.call("oboe_list_items", session_file=SESSION)["total"] == 12
