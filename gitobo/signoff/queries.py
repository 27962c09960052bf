"""The SQL that reads the sign-offs of the index."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress

from gitobo.ids import CommitId
from gitobo.signoff.record import Signoff
from gitobo.store import Damaged, Snapshot

# The rows of `changes` in which a commit has altered or removed a sign-off. gitobo itself never does.
REPLACED = "folder = 'signoffs' AND old IS NOT NULL"
_SHARING = "SELECT key FROM signoff_files WHERE fingerprint IN (SELECT value FROM json_each(?1))"


def with_fingerprints(view: Snapshot, fingerprints: Collection[str]) -> Iterator[Signoff]:
    """Those that have every one of these, oldest first."""
    clause = f"WHERE key IN ({_SHARING} GROUP BY key HAVING count(*) = ?2) ORDER BY at, key"
    return view.select(Signoff, clause, json.dumps([*fingerprints]), len(fingerprints))


def near(
    view: Snapshot, fingerprints: Collection[str], branch: str | None, commits: Collection[CommitId]
) -> Iterator[Signoff]:
    """Those that have any of these fingerprints, or are of this branch or of one of these commits."""
    wanted = f"key IN ({_SHARING}) OR branch = ?2 OR head IN (SELECT value FROM json_each(?3))"
    values = json.dumps([*fingerprints]), branch, json.dumps([*commits])
    return view.select(Signoff, f"WHERE {wanted} ORDER BY at, key", *values)


def has_override(view: Snapshot) -> bool:
    return bool(view.scalar("SELECT 1 FROM signoffs WHERE verdict = 'overridden'"))


def newest_first(view: Snapshot, offset: int) -> Iterator[Signoff]:
    return view.select(Signoff, "ORDER BY at DESC, key LIMIT -1 OFFSET ?", offset)


def refusals(view: Snapshot) -> list[Signoff]:
    """Every rejection and withdrawal, even one that a later commit of the state has changed or removed."""
    view.need_history()
    found = list(view.select(Signoff, "WHERE verdict IN ('rejected', 'withdrawn') ORDER BY at, key"))
    for key, blob in view.query(f"SELECT DISTINCT key, old FROM changes WHERE {REPLACED}").fetchall():
        with suppress(Damaged):
            if not (earlier := view.version(Signoff, key, blob)).accepts and earlier not in found:
                found.append(earlier)
    return found
