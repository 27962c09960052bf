"""A list of the commits that were linked in this clone, for the hooks that do not open the store.

Without it they could not tell that a commit has a link if it has no trailer.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gitobo import permissions
from gitobo.ids import CommitId

_FILE = "linked-commits"


def add(local_dir: Path, commits: Iterable[CommitId]) -> None:
    path = local_dir / _FILE
    with (
        suppress(OSError),
        permissions.creating(path),
        path.open("a", encoding="ascii", newline="\n") as file,
    ):
        file.writelines(f"{commit}\n" for commit in commits)


def has(local_dir: Path, commit: CommitId) -> bool:
    with suppress(OSError):
        return commit.encode() in (local_dir / _FILE).read_bytes()
    return False
