"""Prepares a diff for one reviewer: the whole of it, or only what is new since their last sign-off."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from gitobo.git.diffs import ABSENT, FileChange, Version
from gitobo.ids import Key
from gitobo.sessions.models import digest_of
from gitobo.signing import signatures
from gitobo.signoff.coverage import Judge, Landing
from gitobo.signoff.display import FileDiff, file_diff, file_diffs
from gitobo.signoff.earlier import MOST_COMPARED, has_landed, related
from gitobo.signoff.matching import Diff
from gitobo.signoff.record import Signoff, Verdict
from gitobo.signoff.verdicts import identity_of


class Reviewer(NamedTuple):
    """The git user. `public_key` is that of their signing key, in ssh's binary form, if it can be read."""

    name: str
    email: str
    has_key: bool
    public_key: bytes = b""


@dataclass(frozen=True)
class DiffReview:
    """One diff, as one person is about to judge it."""

    judge: Judge
    landing: Landing
    branch: str | None
    reviewer: Reviewer

    @property
    def diff(self) -> Diff:
        return self.landing.diff

    @cached_property
    def _related(self) -> list[Signoff]:
        return related(self.judge, self.diff, self.branch)

    def is_proven_own(self, signoff: Signoff) -> bool:
        """Whether the reviewer gave this sign-off.

        Anyone can write a record in the reviewer's name, so if they have a key, that key must have signed it.
        """
        reviewer = self.reviewer
        if reviewer.has_key or self.judge.policy.code_approval == "signed":
            key = signatures.public_key_of(signoff.signature or "")
            is_theirs = bool(key) and key == reviewer.public_key and signoff.channel == "signed"
        else:
            is_theirs = signoff.email.casefold() == reviewer.email.casefold()
        return is_theirs and identity_of(signoff, None).counts_as != "any"

    @cached_property
    def baseline(self) -> Signoff | None:
        """The reviewer's standing sign-off that is most like this diff. They have read what it holds."""
        own = (each for each in self._related if each.verdict == "approved" and self.is_proven_own(each))
        for signoff in islice(own, MOST_COMPARED):
            if not self.judge.is_void(signoff) and not has_landed(self.diff, signoff):
                return signoff
        return None

    @cached_property
    def unchanged(self) -> set[str]:
        """The paths whose change is as the reviewer signed it off."""
        return self.diff.as_signed(self.baseline, self.diff.changes) if self.baseline else set()

    def whole(self) -> Iterator[FileDiff]:
        return file_diffs(self.diff.code.files, self.diff.changes)

    def what_is_new(self) -> Iterator[FileDiff]:
        files, signed = self.diff.code.files, self.baseline.signed_files if self.baseline else {}
        unread = {}
        for path, change in self.diff.changes.items():
            if path in self.unchanged:
                continue
            if path in signed and (read := self._on_present_base(signed[path].change, change.old)):
                yield file_diff(files, path, FileChange(read, change.new), "since your sign-off")
            else:
                unread[path] = change
        yield from file_diffs(files, unread)
        for path in self.diff.dropped(self.baseline) if self.baseline else ():
            now, note = self.diff.version_at_head(path), "the change that you signed off is no longer made"
            read = self._on_present_base(signed[path].change, now)
            yield file_diff(files, path, FileChange(read or now, now), note)

    def _on_present_base(self, signed: FileChange, base: Version) -> Version | None:
        """The file as the signed change would leave it today. None if that cannot be worked out."""
        files, (old, new) = self.diff.code.files, signed
        if not (new == ABSENT or new.is_submodule or files.has(new.blob)):
            return None
        if old == base:
            return new
        if old.mode == base.mode and old.is_regular and new.is_regular and files.has(old.blob):
            merged = files.merge(old.blob, base.blob, new.blob)
            return Version(new.mode, merged) if merged else None
        return None

    def follows(self, verdict: Verdict) -> list[Key]:
        """The rejections that a sign-off answers, or the sign-offs that a rejection or withdrawal voids."""
        if verdict in ("approved", "overridden"):
            return sorted(each.signoff.key for each in self.landing.rejections)
        # The branch's earlier versions too, or dropping its last commit would bring their sign-offs back.
        commits = {commit.id for commit in self.diff.commits}
        of_branch = [
            each
            for each in self._related
            if each.accepts
            and (each.branch == self.branch if each.branch and self.branch else each.head in commits)
            and not has_landed(self.diff, each)
        ]
        standing = [
            each
            for each in (*of_branch, *(judged.signoff for judged in self.landing.verdicts))
            if not self.judge.is_void(each)
        ]
        if verdict == "withdrawn":
            email = self.reviewer.email.casefold()
            standing = [
                each for each in standing if each.email.casefold() == email or self.is_proven_own(each)
            ]
        return sorted({each.key for each in standing})

    @property
    def digest(self) -> str:
        """A digest of what is shown, by which a page notices that the branch has moved or been rejected."""
        files = {path: str(file) for path, file in self.diff.files.items()}
        return digest_of({"from": self.diff.merge_base, "files": files, "follows": self.follows("approved")})
