"""The record that a purge adds. It says where text stood, and holds neither the text nor a hash of it."""

from typing import ClassVar

from gitobo.ids import AgentName, Key
from gitobo.sessions.models import digest_of
from gitobo.store import Action, Kind, Record, Seal, Stamp, Stored
from gitobo.store.actions import ADD
from gitobo.store.records import PURGES_FOLDER

REPLACEMENT = "[purged]"
ACTION = Action("state.purge", {PURGES_FOLDER: ADD}, is_history=True, irreversible="a purge")
# What an occurrence gives as its path if it is in a commit's message.
MESSAGE = ""


class Occurrence(Stored):
    """A span of characters in a file that one commit wrote, with offsets as they were before any purge.

    `commit` is a name from `history.name_of`, and `size` is the length of the file. If `source` is true, the
    span held the whole text, so a clone that still has it can read there what to look for.

    An empty span marks a file that no longer differs from its previous version, so that a later purge still
    sees that the commit wrote it.
    """

    commit: str
    path: str = MESSAGE
    field: str = ""
    size: int
    start: int = 0
    end: int = 0
    source: bool = False


class Marker(Record):
    """The record of one purge, which lists where the text stood.

    `record` and `field` are set if one field was purged, and not some text wherever it stood.

    A clone that finds the text in commits that a marker does not name adds one that `follows` it.
    """

    folder: ClassVar[str] = PURGES_FOLDER

    by: AgentName
    at: str
    record: Key | None = None
    field: str | None = None
    follows: Key | None = None
    occurrences: list[Occurrence]
    signature: str | None = None

    @property
    def label(self) -> str:
        return f"Purge {self.key}"

    @property
    def seal(self) -> Seal:
        """What the marker's signature covers.

        No approval has this verdict, so neither can pass for the other.
        """
        digest = digest_of(self.but(signature=None).document())
        return Seal(self.key, digest, "purged", self.at, self.signature or "")

    def stamps(self) -> list[Stamp]:
        return [self.seal.stamp("signed", self.by)] if self.signature else []


MARKERS = Kind(Marker, columns=("at",), row=lambda marker: (marker.at,), actions=[ACTION])
