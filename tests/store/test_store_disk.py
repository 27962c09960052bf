"""A disk that is full or read-only, and an index that is spoilt under a live client."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
import store_worker
from store_support import assert_git_is_sound, create, note_keys, worker
from store_worker import open_store, write
from support import Outcome

from gitobo.store import loose

STAGES = ("start", "blobs", "trees", "commit", "ref")
# Room for nothing; for a part of the ref; for the ref but not its log. 70 records go through fast-import.
CASES = [
    *((stage, room, 1) for stage in STAGES for room in (0, 20, 60)),
    *(("blobs", room, 70) for room in (0, 6000)),
]


@pytest.mark.slow
def test_a_full_disk_at_any_stage_refuses_cleanly(repo):
    with closing(open_store(repo.path)) as store, worker(repo, "full_disk") as process:

        def attempt(*case):
            print(*case, file=process.stdin)
            return json.loads(process.stdout.readline())

        for case in CASES:
            write(store)
            tip, count = repo.tip, len(note_keys(repo))
            written, read = attempt(*case)
            if "value" in written:  # a small pack can fit
                assert case == ("blobs", 6000, 70)
                assert written["value"] in note_keys(repo)
                continue
            assert written["error"].startswith("Cannot write the state"), case
            assert (repo.tip, read) == (tip, {"value": count}), case
            assert not store.ref.lock_file.exists()

        written, read = attempt("index", 0, 1)
        assert written["value"] in note_keys(repo)
        assert read == {"value": len(note_keys(repo))}
        assert write(store) in note_keys(repo)
    assert_git_is_sound(repo)
    assert repo.oboe("doctor").code == 0


def test_objects_reach_the_disk_before_their_names_and_names_before_the_ref(repo, monkeypatch):
    steps = []

    def noting(real, step):
        def call(*arguments):
            noted = step(*arguments)
            real(*arguments)
            steps.append(noted)

        return call

    def inode(path):
        return os.stat(path).st_ino

    repo.git("config", "oboe.fsync", "true")
    with closing(open_store(repo.path)) as store:
        write(store)
        before = repo.tip
        monkeypatch.setattr(os, "fsync", noting(os.fsync, lambda file: ("synced", inode(file))))
        monkeypatch.setattr(os, "replace", noting(os.replace, lambda file, _: ("named", inode(file))))
        monkeypatch.setattr(store.ref, "move", noting(store.ref.move, lambda *_: "moved"))
        write(store)
    objects = repo.path / ".git/objects"
    new = [line[:40] for line in repo.git("rev-list", "--objects", f"{before}..{repo.tip}").splitlines()]
    assert len(new) >= 6
    for file in (objects / oid[:2] / oid[2:] for oid in new):
        named = steps.index(("named", inode(file)))
        assert ("synced", inode(file)) in steps[:named]
        assert {("synced", inode(file.parent)), ("synced", inode(objects))} <= set(steps[named:-1])
    assert steps[-1] == "moved"


def test_gc_may_pack_a_writes_objects_and_remove_their_folders_before_those_are_synced(repo, monkeypatch):
    def write_and_pack(store_repo, objects):
        real(store_repo, objects)
        ids = "".join(f"{oid}\n" for oid, _ in objects).encode()
        pack = ["git", "pack-objects", "-q", ".git/objects/pack/pack"]
        subprocess.run(pack, input=ids, cwd=repo.path, check=True, capture_output=True)
        repo.git("prune-packed")
        assert not all((repo.path / ".git/objects" / oid[:2]).exists() for oid, _ in objects)

    real = loose._write
    monkeypatch.setattr(loose, "_write", write_and_pack)
    repo.git("config", "oboe.fsync", "true")
    with closing(open_store(repo.path)) as store:
        assert write(store) in note_keys(repo)
    assert_git_is_sound(repo)


@contextmanager
def read_only(folder):
    subprocess.run(["chmod", "-R", "a-w", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["chmod", "-R", "u+w", folder], check=True)


def unprivileged(repo, *arguments):
    command = [sys.executable, store_worker.__file__, "unprivileged", *arguments]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    return Outcome(done.returncode, done.stdout, done.stderr)


@pytest.mark.slow
@pytest.mark.parametrize("folder", [".", "objects", "refs", "logs", "oboe"])
def test_a_read_only_repository_is_read_and_refuses_writes(repo, folder):
    create(repo, "Kept")
    repo.close_all()
    tip = repo.tip
    with read_only(repo.path / ".git" / folder):
        refused = unprivileged(repo, "add", "New")
        listed = unprivileged(repo, "list", "--json")
        checked = unprivileged(repo, "doctor", "--json")
    access = json.loads(checked.out)["checks"][0]
    assert access["check"] == "access"
    assert (checked.code, access["status"]) == ((0, "skipped") if folder == "." else (1, "problem"))
    assert all(path.startswith(str(repo.path / ".git" / folder)) for path in access["details"])
    assert (refused.code, refused.err.count("\n"), repo.tip) == (1, 2, tip)
    assert refused.err.startswith("error: Cannot write the state")
    assert "Permission denied" in refused.err
    assert [item["title"] for item in listed.json["items"]] == ["Kept"]


@pytest.mark.slow
def test_a_read_only_clone_with_no_local_folder_is_read_and_checked(repo):
    create(repo, "Kept")
    repo.close_all()
    subprocess.run(["rm", "-r", repo.path / ".git" / "oboe"], check=True)
    with read_only(repo.path / ".git"):
        assert unprivileged(repo, "next", "--json").json["title"] == "Kept"
        assert unprivileged(repo, "doctor", "--json").json["healthy"]


@pytest.mark.slow
@pytest.mark.parametrize("packed", [False, True])
def test_doctor_does_not_take_a_forbidden_object_for_a_damaged_one(repo, packed):
    create(repo, "Kept")
    tip = repo.tip
    file = repo.path / ".git" / "objects" / tip[:2] / tip[2:]
    if packed:
        repo.git("gc", "--quiet")
        (file,) = (repo.path / ".git" / "objects" / "pack").glob("*.pack")
    file.chmod(0)
    report = unprivileged(repo, "doctor", "--fix")
    file.chmod(0o444)
    assert (report.code, repo.tip) == (1, tip)
    assert "Permission denied" in report.err


def _overwrite(file):
    with file.open("r+b") as stream:
        stream.write(b"\xa5" * file.stat().st_size)


SPOILERS = {
    "deleted": os.unlink,
    "emptied": lambda file: os.truncate(file, 0),
    "halved": lambda file: os.truncate(file, file.stat().st_size // 2),
    "overwritten": _overwrite,
}


@pytest.mark.slow
@pytest.mark.parametrize("how", SPOILERS)
def test_a_live_client_outlasts_a_spoilt_index(repo, how):
    with worker(repo, "serve") as live:

        def ask(request):
            print(request, file=live.stdin)
            answer = live.stdout.readline().strip()
            assert answer, f"it ended with {live.wait()} on {pattern}"
            return answer

        pattern, keys = "", set()
        for pattern in ("*.sqlite", "*.sqlite-wal", "*.sqlite-shm", "*.sqlite*"):
            for newcomer in (False, True):
                keys |= {ask("write") for _ in range(3)}
                files = list((repo.path / ".git" / "oboe").glob(pattern))
                assert files
                for file in files:
                    SPOILERS[how](file)
                if newcomer:
                    with closing(open_store(repo.path)) as other:
                        keys.add(write(other))
                assert set(ask("list").split()) == keys
                keys.add(ask("write"))
    assert note_keys(repo) == keys
