"""Verifies who gave a sign-off, and finds the rejections and withdrawals that void one.

The channel that a sign-off stores is only a claim until it has been checked here.
"""

from collections import defaultdict
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

from gitobo.ids import Key
from gitobo.policy import Level, is_a_persons
from gitobo.signing import signatures
from gitobo.signing.signers import Signers
from gitobo.signoff import queries
from gitobo.signoff.record import Signoff
from gitobo.store import Snapshot


@dataclass(frozen=True)
class Identity:
    """Who gave a sign-off, as far as that could be verified.

    `names` are the key's principals if the key is listed, and otherwise the address that the record claims.
    `doubt` says why the sign-off counts for less than `signed`.
    """

    names: tuple[str, ...]
    counts_as: Level
    doubt: str = ""

    @property
    def name(self) -> str:
        return self.names[0]

    @cached_property
    def _folded(self) -> frozenset[str]:
        return frozenset(name.casefold() for name in self.names)

    def is_among(self, names: list[str] | tuple[str, ...]) -> bool:
        return not self._folded.isdisjoint(name.casefold() for name in names)

    def could_be(self, address: str) -> bool:
        """Whether this could be the person with that address.

        A principal may be a pattern: `*@example.com`.
        """
        return any(fnmatchcase(address.casefold(), name.replace("[", "[[]")) for name in self._folded)


def identity_of(signoff: Signoff, signers: Signers | None) -> Identity:
    claimed = (signoff.email,)
    if signoff.channel != "signed":
        if is_a_persons(signoff.channel):
            return Identity(claimed, "human", "it is not signed")
        return Identity(claimed, "any", "no person gave it at a terminal or with a key")
    seal = signoff.seal
    if signers and (names := tuple(signatures.principals(seal.payload, seal.signature, signers))):
        return Identity(names, "signed")
    if signatures.signer(seal.payload, seal.signature, None) is None:
        return Identity(claimed, "any", "its signature is not for this record")
    if signers is None:
        return Identity(claimed, "human", "the base branch lists no signers")
    return Identity(claimed, "any", "its key is not among the base branch's signers")


@dataclass(frozen=True)
class Refusals:
    """The rejections and withdrawals of a state.

    They count whoever gave them, signed or not: a false one can only make a person sign again.
    """

    rejections: list[tuple[frozenset[str], Signoff]]
    # By the key of each verdict that they void.
    voiding: dict[Key, list[Signoff]]

    @classmethod
    def of(cls, view: Snapshot) -> "Refusals":
        if cls not in view.known:
            found = cls([], defaultdict(list))
            for each in queries.refusals(view):
                if each.verdict == "rejected":
                    fingerprints = frozenset(file.fingerprint for file in each.signed_files.values())
                    found.rejections.append((fingerprints, each))
                for key in each.follows:
                    found.voiding[key].append(each)
            view.known[cls] = found
        refusals: Refusals = view.known[cls]
        return refusals
