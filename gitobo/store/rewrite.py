"""Reading the state's commits byte for byte, and writing them again with other contents.

Only a purge does this. `git fast-import` writes the new history, because it stores each tree as a delta
of the one before, and the trees of a long history would otherwise take gigabytes.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import IO, NamedTuple

from gitobo import progress
from gitobo.errors import StorageError
from gitobo.git.command import Git, GitFailed
from gitobo.git.objects import Change, commit_ids
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.limits import MB
from gitobo.store import bulk
from gitobo.store.repo import StateRepo
from gitobo.text import one_line

_BRANCH = b"refs/heads/rewritten"


class RawCommit(NamedTuple):
    """A commit as bytes. `people` holds its author and committer lines.

    `changes` is its diff against its first parent.
    """

    id: CommitId
    tree: str
    parents: list[CommitId]
    people: bytes
    message: bytes
    changes: Sequence[Change] = ()


def read_commit(repo: Repo, oid: CommitId) -> RawCommit:
    head, _, message = repo.objects.read(oid).partition(b"\n\n")
    lines = head.split(b"\n")
    parents = [CommitId(line[7:].decode()) for line in lines if line.startswith(b"parent ")]
    people = b"".join(line + b"\n" for line in lines if line.startswith((b"author ", b"committer ")))
    return RawCommit(oid, lines[0][5:].decode(), parents, people, message)


def read_commits(repo: Repo, tip: CommitId, known: Iterable[CommitId]) -> Iterator[RawCommit]:
    """The commits that `tip` reaches and none of `known` does, parents first."""
    walk = ("--no-replace-objects", "rev-list", "--parents", "--topo-order", "--reverse")
    listed = [commit_ids(line) for line in repo.run(*walk, tip, "--not", *known, "--").splitlines()]
    commits = [read_commit(repo, oid) for oid, *_ in listed]
    if any(commit.parents != line[1:] for commit, line in zip(commits, listed, strict=True)):
        raise StorageError(
            "The state's history is shallow, so it cannot be rewritten.",
            "Fetch all of it with `git fetch --unshallow`.",
        )
    trees = {commit.id: commit.tree for commit in commits}
    firsts = (next(iter(commit.parents), None) for commit in commits)
    pairs = [
        (trees[first] if first in trees else repo.objects.tree_of(first), commit.tree)
        for first, commit in zip(firsts, commits, strict=True)
    ]
    with closing(bulk.diffs(repo, pairs)) as diffs:
        for commit in progress.counted(commits, "Reading"):
            yield commit._replace(changes=next(diffs))


def _quoted(path: str) -> bytes:
    return b'"%b"' % path.encode().replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")


class FastImport:
    """Writes commits through `git fast-import`.

    Each commit is known by a mark, such as `:7`, which a later commit can give as its parent.
    """

    def __init__(self, requests: IO[bytes], answers: IO[bytes]) -> None:
        self._requests, self._answers = requests, answers
        self._count = 0

    def write(
        self, commit: RawCommit, parents: Sequence[str], files: Mapping[str, str | bytes | None]
    ) -> str:
        """Write a commit whose tree is its first parent's with these files changed.

        Each file is given as a blob id, as new contents, or as None to delete it.
        """
        self._count += 1
        parts = [] if parents else [b"reset %b\n" % _BRANCH]
        parts.append(b"commit %b\nmark :%d\n%b" % (_BRANCH, self._count, commit.people))
        parts.append(b"data %d\n%b\n" % (len(commit.message), commit.message))
        parts += (b"%b %b\n" % (b"merge" if n else b"from", p.encode()) for n, p in enumerate(parents))
        for path, content in sorted(files.items(), key=lambda file: file[1] is not None):
            if content is None:
                parts.append(b"D %b\n" % _quoted(path))
            elif isinstance(content, str):
                parts.append(b"M 100644 %b %b\n" % (content.encode(), _quoted(path)))
            else:
                parts.append(b"M 100644 inline %b\ndata %d\n%b\n" % (_quoted(path), len(content), content))
        self._requests.write(b"".join(parts) + b"\n")
        return f":{self._count}"

    def id_of(self, name: str) -> CommitId:
        """The id of a commit that is named by a mark, or by its id already."""
        if not name.startswith(":"):
            return CommitId(name)
        self._requests.write(b"get-mark %b\n" % name.encode())
        self._requests.flush()
        if not (answer := self._answers.readline()):
            raise BrokenPipeError
        return CommitId(answer.decode().strip())


@contextmanager
def importing(repo: StateRepo) -> Iterator[FastImport]:
    """The objects are in the repository, and synced, when the block ends. No ref of the repository moves."""
    # Git insists on a branch, so it gets an empty repository of its own that shares only the objects.
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as complaints:
        Path(folder, "refs").mkdir()
        Path(folder, "HEAD").write_bytes(b"ref: %b\n" % _BRANCH)
        settings = [*repo.fsync_options, "-c", "fastimport.unpackLimit=0", "-c", "core.ignoreCase=false"]
        settings += ["-c", f"core.sharedRepository={repo.setting('core.sharedRepository') or 'umask'}"]
        options = ("--quiet", "--done", "--force", "--date-format=raw-permissive")
        places = {"GIT_DIR": folder, "GIT_OBJECT_DIRECTORY": os.fspath(repo.objects_dir)}
        # Without this, glibc returns zlib's buffers to the system after each object, a quarter of the time.
        tuning = {"MALLOC_TOP_PAD_": str(8 * MB)}
        separate = Git(Path(folder), places | tuning)
        with (
            suppress(BrokenPipeError),
            separate.start(
                *settings, "fast-import", *options, stdin=subprocess.PIPE, stderr=complaints
            ) as git,
        ):
            assert git.stdin and git.stdout
            yield FastImport(git.stdin, git.stdout)
            git.stdin.write(b"done\n")
        if git.wait():
            complaints.seek(0)
            raise GitFailed(one_line(complaints.readline().decode(errors="replace")))
    repo.sync_folder(repo.objects_dir / "pack")
