"""Signing and checking a seal: a verdict on one record's text, with its time."""

from collections.abc import Mapping

from gitobo.ids import Key
from gitobo.signing import signatures
from gitobo.signing.signers import Signers
from gitobo.store import Seal
from gitobo.times import now


def unsigned(digests: Mapping[Key, str], verdict: str) -> dict[Key, Seal]:
    at = now()
    return {key: Seal(key, digest, verdict, at, "") for key, digest in digests.items()}


def sign(signing_key: str, digests: Mapping[Key, str], verdict: str) -> dict[Key, Seal]:
    """One verdict on each of these records. Each gets a signature of its own."""
    seals = unsigned(digests, verdict).values()
    made = signatures.sign_each(signing_key, [seal.payload for seal in seals])
    return {seal.key: seal._replace(signature=each) for seal, each in zip(seals, made, strict=True)}


def signer(seal: Seal, signers: Signers | None) -> str | None:
    """As `signatures.signer`, for the seal's own payload and signature."""
    return signatures.signer(seal.payload, seal.signature, signers)
