"""The caller of a write, and the `event.json` in which each commit records who did what."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from gitobo.ids import AgentName, CommitId, Key
from gitobo.store.records import Stamp, Stored
from gitobo.store.redact import Redactor

_NAME_WIDTH = 100


class Seal(NamedTuple):
    """An ssh signature on a verdict, with the signed values: record key, text digest, verdict and time."""

    key: Key
    digest: str
    verdict: str
    at: str
    signature: str

    @property
    def payload(self) -> bytes:
        """The bytes that are signed."""
        return f"key {self.key}\ndigest {self.digest}\nverdict {self.verdict}\ntime {self.at}\n".encode()

    def stamp(self, channel: str, by: str | None, is_current: bool = True) -> Stamp:
        return Stamp(channel, by, self.at, self.payload, self.signature, is_current)


@dataclass(frozen=True)
class Caller:
    """What a front end knows of whoever is calling."""

    via: str
    agent: AgentName | None = None
    client: str | None = None
    at_terminal: bool = False
    # The id of the server that the call came through. A running server is a holder of its own.
    server: str | None = None
    # Set while a person's own answer is being recorded. No argument of a tool reaches these.
    elicited: bool = False
    seals: Mapping[Key, Seal] = field(default_factory=dict, hash=False)
    # The digest of each text whose verdict came in a batch, and which the person has read and confirmed.
    confirmed: Mapping[Key, str] = field(default_factory=dict, hash=False)
    # The remote should have decided this caller's claim, and could not be reached.
    offline: bool = False
    # The folder from which the caller's relative paths start. By default, the root.
    folder: str = ""
    # The model behind the agent, if `OBOE_MODEL` names one.
    model: str | None = None

    @property
    def has_long_name(self) -> bool:
        return max(len(self.agent or ""), len(self.client or ""), len(self.model or "")) > _NAME_WIDTH

    def shortened(self, redactor: Redactor) -> Self:
        """A copy whose agent, client and model names are short enough to store.

        They are cut here and not in a front end, because text must be redacted before it is cut.
        """

        def cut(name: str | None) -> str | None:
            return redactor.one_line(name, _NAME_WIDTH) if name and len(name) > _NAME_WIDTH else name

        name = cut(self.agent)
        agent = None if name is None else AgentName(name)
        return replace(self, agent=agent, client=cut(self.client), model=cut(self.model))


class Actor(Stored):
    """Who made a commit, as its event stores it."""

    via: str = ""
    agent: AgentName | None = None
    client: str | None = None
    model: str | None = None
    place: str = ""
    branch: str | None = None
    head: CommitId | None = None


class Event(Stored):
    """The content of `event.json`: the action that a commit performs, its time, and who performed it."""

    action: str
    at: str
    by: Actor
    # The commit that an undo reverses.
    undoes: CommitId | None = None


def clone_of(place: str) -> str:
    return place.partition("/")[0]
