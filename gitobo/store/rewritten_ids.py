"""The map from old to new commit ids after a purge, for local files and processes that hold an old id."""

from pathlib import Path

from gitobo import disk
from gitobo.ids import CommitId
from gitobo.locks import touch

_FILE = "rewritten"


def record(local_dir: Path, new_ids: dict[CommitId, CommitId]) -> None:
    """Add old and new commit ids to the map.

    Call this before the ref moves. A line that a crash cut short is ignored when the file is read.
    """
    touch(local_dir / _FILE)
    with (local_dir / _FILE).open("a", encoding="ascii", newline="\n") as file:
        file.writelines(f"\n{old} {new}" for old, new in new_ids.items())
        file.flush()
        disk.sync_file(file.fileno())


def latest(local_dir: Path, commits: set[CommitId]) -> dict[CommitId, CommitId]:
    """For those of the commits that were rewritten, once or several times, the id that each has now."""
    try:
        text = (local_dir / _FILE).read_text("ascii", "replace")
    except FileNotFoundError:
        return {}
    new_ids = {CommitId(line[:40]): CommitId(line[41:]) for line in text.splitlines() if len(line) == 81}
    found: dict[CommitId, CommitId] = {}
    for commit in commits & new_ids.keys():
        seen = {found.setdefault(commit, commit)}
        while (following := new_ids.get(found[commit])) and following not in seen:
            seen.add(following)
            found[commit] = following
    return found
