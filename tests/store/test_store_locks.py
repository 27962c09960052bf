"""Writers that die or stop at a chosen point, and git holding the same lock."""

import errno
import os
import signal
import subprocess
import time
from contextlib import closing, contextmanager

import pytest
from store_support import assert_git_is_sound, killed_at, note_keys, stopped_at
from store_worker import CALLER, TALLY, Note, open_store, write
from support import REF

from gitobo import locks
from gitobo.errors import Busy
from gitobo.store import LockPolicy, ref
from gitobo.store.repair import checks as repair

BRIEFLY = LockPolicy(timeout=0.6)


@pytest.fixture
def store(repo, monkeypatch):
    """A store with one write behind it, whose grace period is well inside `BRIEFLY`."""
    monkeypatch.setattr(ref, "GRACE_SECONDS", 0.1)
    monkeypatch.setattr(repair, "GRACE_SECONDS", 0.1)
    with closing(open_store(repo.path)) as store:
        write(store)
        yield store


@contextmanager
def git_holding_the_lock(repo, command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(["git", "update-ref", "--stdin"], cwd=repo.path, **pipes) as git:
        git.stdin.write(f"start\n{command}\nprepare\n")
        assert [git.stdout.readline() for _ in range(2)] == ["start: ok\n", "prepare: ok\n"]
        yield
        assert git.communicate("commit\n")[0] == "commit: ok\n"


def assert_lock_is_respected(repo, store, advice):
    inode, tip = store.ref.lock_file.stat().st_ino, repo.tip
    with pytest.raises(Busy, match=r"holds .*state\.lock; gave up after 0\.6 s"):
        write(store, BRIEFLY)
    report = repo.oboe("doctor", "--fix")
    assert report.code == 1
    assert str(store.ref.lock_file) in report.out
    assert advice in report.out
    assert (store.ref.lock_file.stat().st_ino, repo.tip) == (inode, tip)


@pytest.mark.parametrize("code", [errno.EAGAIN, errno.EACCES], ids=errno.errorcode.get)
def test_a_lock_is_taken_whichever_way_the_file_system_says_so(tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", refuse)
    assert locks.lock(tmp_path / "lock") is None


@pytest.mark.slow
def test_the_next_write_recovers_a_dead_writers_lock(repo, store):
    killed_at(repo, "state.lock")
    assert store.ref.lock_file.exists()
    assert write(store) in note_keys(repo)
    assert not store.ref.lock_file.exists()
    assert not list((store.repo.local_dir / "moving").iterdir())
    assert_git_is_sound(repo)


@pytest.mark.slow
def test_doctor_recovers_a_dead_writers_lock(repo, store):
    killed_at(repo, "state.lock")
    report = repo.oboe("doctor")
    assert (report.code, store.ref.lock_file.exists()) == (1, True)
    assert f"A writer died and left {store.ref.lock_file}." in report.out
    assert repo.oboe("doctor", "--fix", "--json").json["checks"][0]["status"] == "fixed"
    assert not store.ref.lock_file.exists()


@pytest.mark.slow
def test_a_stopped_writers_lock_is_kept_and_its_write_lands(repo, store):
    killed_at(repo, "marker")  # a dead writer's marker is no licence to take a live one's lock
    with stopped_at(repo, "state.lock") as stopped:
        (store.repo.local_dir / "moving" / f"{repo.tip}.1").touch()
        assert_lock_is_respected(repo, store, "Resume it or end it")
        stopped.send_signal(signal.SIGCONT)
        assert {stopped.stdout.readline().strip(), write(store)} <= note_keys(repo)


@pytest.mark.slow
def test_a_live_gits_lock_is_kept(repo, store):
    with git_holding_the_lock(repo, f"verify {REF} {repo.tip}"):
        assert_lock_is_respected(repo, store, "nothing shows that gitobo left it")
    assert write(store) in note_keys(repo)


@pytest.mark.slow
def test_a_fresh_marker_does_not_claim_gits_move(repo, store):
    other = repo.git("commit-tree", "-p", REF, "-m", "By hand", f"{REF}^{{tree}}")
    killed_at(repo, "marker")
    with git_holding_the_lock(repo, f"update {REF} {other} {repo.tip}"):
        assert_lock_is_respected(repo, store, "nothing shows that gitobo left it")
    assert repo.tip == other


@pytest.mark.slow
def test_an_old_marker_does_not_claim_gits_empty_lock(repo, store):
    killed_at(repo, "marker")
    (marker,) = (store.repo.local_dir / "moving").iterdir()
    os.utime(marker, (time.time() - 10,) * 2)
    with git_holding_the_lock(repo, f"verify {REF} {repo.tip}"):
        assert_lock_is_respected(repo, store, "nothing shows that gitobo left it")


@pytest.mark.slow
def test_a_lock_with_no_marker_is_kept_however_old(repo, store):
    store.ref.lock_file.touch()
    os.utime(store.ref.lock_file, (0, 0))
    assert_lock_is_respected(repo, store, "delete that file")
    with pytest.raises(Busy, match="fail-fast"):
        write(store, LockPolicy(blocking=False))


@pytest.mark.slow
@pytest.mark.parametrize("point", ["queue", "index", "index.lock", "objects", "marker"])
def test_others_go_on_past_a_stopped_writer(repo, store, point):
    with stopped_at(repo, point) as stopped, closing(open_store(repo.path)) as newcomer:
        keys, seconds = set(), []
        for writer in (store, store, newcomer, newcomer):
            began = time.monotonic()
            keys.add(write(writer))
            seconds.append(round(time.monotonic() - began, 2))
        assert max(seconds) < 15, seconds
        assert store.read(CALLER, lambda view: view.get(Note, TALLY).count) == len(note_keys(repo))
        stopped.send_signal(signal.SIGCONT)
        keys.add(stopped.stdout.readline().strip())
    assert keys <= note_keys(repo)
    assert len(note_keys(repo)) == 6


@pytest.mark.slow
def test_a_writer_stopped_in_a_recovery_is_named_as_the_cause(repo, store):
    killed_at(repo, "state.lock")
    with stopped_at(repo, "move.lock"):
        store.ref.lock_file.unlink()
        with pytest.raises(Busy, match=r"running or stopped, holds .*move\.lock"):
            write(store, BRIEFLY)
        assert "move.lock" in repo.oboe("doctor").out
    assert write(store) in note_keys(repo)
