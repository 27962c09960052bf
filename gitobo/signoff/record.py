"""The stored form of a sign-off. It holds blob ids, and no code."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal, NamedTuple

from pydantic import StringConstraints

from gitobo.git.diffs import FileChange, Version
from gitobo.ids import CommitId, Key
from gitobo.sessions.models import digest_of
from gitobo.store import Mark, Record, Seal, Stamp, empty
from gitobo.store.marks import values_marked

Verdict = Literal["approved", "overridden", "rejected", "withdrawn"]
# The verdicts that can let a change land. The other two void earlier ones.
ACCEPTING = ("approved", "overridden")
# This many files fit in a record, unless their paths are unusually long.
MOST_FILES = 5000

_Commit = Annotated[CommitId, StringConstraints(pattern="^[0-9a-f]{40}$")]
_Entry = Annotated[str, StringConstraints(pattern="^([0-7]{6} ){2}([0-9a-f]{40} ){2}[0-9a-f]{12}$")]


class SignedFile(NamedTuple):
    """One file's change. `fingerprint` is from `matching.fingerprint`."""

    change: FileChange
    fingerprint: str

    @classmethod
    def parse(cls, entry: str) -> "SignedFile":
        old_mode, new_mode, old_blob, new_blob, fingerprint = entry.split()
        return cls(FileChange(Version(old_mode, old_blob), Version(new_mode, new_blob)), fingerprint)

    def __str__(self) -> str:
        old, new = self.change
        return f"{old.mode} {new.mode} {old.blob} {new.blob} {self.fingerprint}"


class Signoff(Record):
    """One person's verdict on one diff. It never changes: a later verdict is a record of its own.

    The diff leads from `merge_base` to `head`, and `base` is where the base branch stood at the time.
    `follows` names the earlier verdicts on the change that this one was given in view of. That orders
    verdicts without trusting any clock.
    """

    folder: ClassVar[str] = "signoffs"

    verdict: Verdict
    merge_base: Annotated[_Commit, Mark.COVERED]
    base: Annotated[_Commit, Mark.COVERED]
    head: Annotated[_Commit, Mark.COVERED]
    branch: Annotated[str | None, Mark.COVERED] = None
    files: Annotated[dict[str, _Entry], Mark.COVERED] = empty(dict)
    follows: Annotated[list[Key], Mark.COVERED] = empty(list)
    # The signature covers the reason through its digest, so it still verifies once the reason is purged.
    reason: Annotated[str, Mark.TEXT] = ""
    reason_digest: Annotated[str, Mark.COVERED] = ""
    by: Annotated[str, Mark.COVERED]
    email: Annotated[str, Mark.COVERED]
    at: str
    channel: str
    signature: str | None = None

    @property
    def label(self) -> str:
        return f"Sign-off {self.key}"

    @property
    def title(self) -> str:
        return f"{self.verdict} {self.branch or self.head[:10]}"

    @property
    def accepts(self) -> bool:
        return self.verdict in ACCEPTING

    @property
    def signed_files(self) -> Mapping[str, SignedFile]:
        return {path: SignedFile.parse(entry) for path, entry in self.files.items()}

    @property
    def has_its_reason(self) -> bool:
        """Whether the reason is still the one that was given."""
        return reason_digest(self.reason) == self.reason_digest

    @property
    def seal(self) -> Seal:
        """What the sign-off's signature covers.

        No approval has such a verdict, so neither passes for the other.
        """
        digest = digest_of(values_marked(self, Mark.COVERED))
        return Seal(self.key, digest, f"code {self.verdict}", self.at, self.signature or "")

    def stamps(self) -> list[Stamp]:
        return [self.seal.stamp(self.channel, self.by)]


def reason_digest(reason: str) -> str:
    return digest_of({"reason": reason}) if reason else ""
