"""Decides whether a sign-off applies to a branch's present diff, even after a rebase.

A sign-off names each file's old and new blob. A rebase gives the file two other blobs, and a new clone may
lack the signed one. The change is still the signed one if both of these hold:

1. Merging it back onto the signed old blob is clean, and gives the signed new blob.
2. Merging that forward again is clean, and gives the file that the branch has.

Without the second, a branch that undoes the base's own changes to the file would pass.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakKeyDictionary

from gitobo.errors import Refused
from gitobo.git.diffs import ABSENT, FileChange, FileVersions, Version
from gitobo.git.ranges import Graph, Node
from gitobo.ids import CommitId
from gitobo.policy import Policy
from gitobo.signoff.record import SignedFile, Signoff

# The search for a range's landings meets the same change to a file in many diffs.
_FINGERPRINTED = WeakKeyDictionary[FileVersions, dict[tuple[str, FileChange], SignedFile]]()


def fingerprint(files: FileVersions, path: str, change: FileChange) -> str:
    """A short hash of the path, the modes and the lines added and removed, which a rebase leaves as it is.

    It finds the few sign-offs that are worth a merge. It proves nothing, since it ignores where lines are.
    """
    old, new = change
    digest = hashlib.sha256(f"{old.mode} {new.mode} {path}\0".encode())
    before, after = (files.text(each.blob) if old.is_regular and new.is_regular else None for each in change)
    if before is None or after is None:
        digest.update(f"{old.blob} {new.blob}".encode())
    else:
        had, has = Counter(before.split(b"\n")), Counter(after.split(b"\n"))
        lines = {line for line, _ in had.items() ^ has.items()}
        digest.update(b"".join(sorted(b"%d %b\n" % (has[line] - had[line], line) for line in lines)))
    return digest.hexdigest()[:12]


def is_same_change(files: FileVersions, signed: SignedFile, present: SignedFile) -> bool:
    """Whether a file's change is the signed one, made to another version of the file."""
    (signed_old, signed_new), (old, new) = signed.change, present.change
    return (
        signed.fingerprint == present.fingerprint
        and (signed_old.mode, signed_new.mode) == (old.mode, new.mode)
        and old.is_regular
        and new.is_regular
        and files.merge(old.blob, signed_old.blob, new.blob) == signed_new.blob
        and files.merge(signed_old.blob, old.blob, signed_new.blob) == new.blob
    )


def _holds(files: FileVersions, version: Version, change: FileChange) -> bool:
    """Whether a version of the file has the change in it, perhaps beside others."""
    old, new = change
    if old == ABSENT:  # a new file that landed with further edits has landed too
        return version != ABSENT
    return version == new or (new.is_regular and files.has(new.blob) and files.has_change(version, change))


@dataclass(frozen=True)
class Diff:
    """What `head` would bring into `base`: the changes since their merge base, as a pull request shows."""

    code: Graph
    policy: Policy
    base: CommitId
    head: CommitId

    @cached_property
    def merge_base(self) -> CommitId:
        """Raises Refused unless there is exactly one."""
        found = self.code.merge_bases(self.base, self.head)
        if len(found) == 1:
            return found[0]
        if found:
            raise Refused(
                f"The branch and its base have {len(found)} merge bases, and so no one diff to sign off.",
                "Merge the base into the branch, or rebase the branch onto it.",
            )
        raise Refused(
            "The branch and its base have no commit in common, so there is no diff to sign off.",
            "Name the right base, or merge it into the branch with --allow-unrelated-histories.",
        )

    @cached_property
    def commits(self) -> list[Node]:
        return self.code.between(self.base, self.head)

    @cached_property
    def changes(self) -> Mapping[str, FileChange]:
        return self.code.files.changes(self._tree(self.merge_base), self._tree(self.head))

    @cached_property
    def files(self) -> Mapping[str, SignedFile]:
        """Every changed file, as a sign-off would store it."""
        self.code.files.prefetch(self._tree(self.merge_base), self._tree(self.head))
        known = _FINGERPRINTED.setdefault(self.code.files, {})
        for path, change in self.changes.items():
            if (path, change) not in known:
                known[path, change] = SignedFile(change, fingerprint(self.code.files, path, change))
        return {path: known[path, change] for path, change in self.changes.items()}

    @cached_property
    def paths(self) -> list[str]:
        """The changed paths that are not exempt."""
        return [path for path in self.changes if not self.policy.exempts(path)]

    @property
    def bound_paths(self) -> list[str]:
        """The paths that a verdict applies to: those that are not exempt, or all if every one is exempt."""
        return self.paths or list(self.changes)

    @cached_property
    def fingerprints(self) -> set[str]:
        return {self.files[path].fingerprint for path in self.bound_paths}

    def _tree(self, commit: CommitId) -> str:
        return self.code.commit(commit).tree

    @property
    def is_on_base(self) -> bool:
        """Whether the base has every changed file just as the branch has it, as it does after a squash."""
        tree = self._tree(self.base)
        return all(self.code.files.version(tree, path) == new for path, (_, new) in self.changes.items())

    def version_at_head(self, path: str) -> Version:
        return self.code.files.version(self._tree(self.head), path)

    def as_signed(self, signoff: Signoff, paths: Iterable[str]) -> set[str]:
        """Those of the changed paths whose change is the one in the sign-off."""
        signed, present = signoff.signed_files, self.files
        shared = [path for path in paths if path in signed]
        same = {path for path in shared if signed[path].change == present[path].change}
        others = self._with_old_blob(signoff, (path for path in shared if path not in same))
        return same | {
            path for path in others if is_same_change(self.code.files, signed[path], present[path])
        }

    def _with_old_blob(self, signoff: Signoff, paths: Iterable[str]) -> list[str]:
        """Those of the signed paths whose old version is in a commit that this clone has, as claimed."""
        start, signed = self.code.known(signoff.merge_base), signoff.signed_files
        return [p for p in paths if start and self.code.files.version(start.tree, p) == signed[p].change.old]

    def dropped(self, signoff: Signoff) -> list[str]:
        """The signed paths that the branch no longer changes, although the base lacks their change."""
        return [
            path
            for path, (change, _) in signoff.signed_files.items()
            if path not in self.changes
            and not self.policy.exempts(path)
            and self.version_at_head(path) != change.new
        ]

    def is_whole_of(self, signoff: Signoff) -> bool:
        """Whether this one sign-off covers the whole diff.

        If files were matched one by one, a branch could mix two sign-offs or drop a signed file.
        """
        paths = self.bound_paths
        return (
            self.fingerprints <= {file.fingerprint for file in signoff.signed_files.values()}
            and not self.dropped(signoff)
            and len(self.as_signed(signoff, paths)) == len(paths)
        )

    def starts_on_base(self, signoff: Signoff) -> bool:
        """Whether the signed diff starts from code that the base branch has had."""
        return self.code.reaches(self.base, signoff.merge_base)

    def has_spent(self, signoff: Signoff, paths: Iterable[str]) -> bool:
        """Whether the sign-off has been used already.

        That is so if the base has the change to all these paths, or once had the change to one of them and
        has lost it since. A sign-off therefore cannot bring back what was reverted, in whole or in part.
        """
        since = signoff.base if self.code.reaches(self.base, signoff.base) else signoff.merge_base
        signed, files = signoff.signed_files, self.code.files
        versions = self._versions_on_base(since, self._with_old_blob(signoff, signed.keys() & paths))
        held = [[_holds(files, each, signed[path].change) for each in versions[path]] for path in versions]
        holds_all = bool(held) and all(answers[0] for answers in held)
        return holds_all or any(True in answers and not answers[0] for answers in held)

    def _versions_on_base(self, since: CommitId, paths: Iterable[str]) -> dict[str, list[Version]]:
        """Each path's versions, newest first, along those first parents of the base that have `since`."""
        code, commit = self.code, self.code.commit(self.base)
        versions = {path: [code.files.version(commit.tree, path)] for path in paths}
        while commit.id != since and commit.parents:
            parent = code.commit(commit.parents[0])
            if commit.is_merge and not code.reaches(parent.id, since):
                break
            for path, change in code.files.changes(parent.tree, commit.tree).items():
                if path in versions:
                    versions[path].append(change.old)
            commit = parent
        return versions
