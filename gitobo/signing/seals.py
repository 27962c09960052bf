"""Signing and checking a seal: a verdict on one record's text, with its time."""

from gitobo.ids import Key
from gitobo.signing import signatures
from gitobo.signing.signers import Signers
from gitobo.store import Seal
from gitobo.times import now


def sign(signing_key: str, key: Key, digest: str, verdict: str) -> Seal:
    seal = Seal(key, digest, verdict, now(), "")
    return seal._replace(signature=signatures.sign(signing_key, seal.payload))


def signer(seal: Seal, signers: Signers | None) -> str | None:
    """As `signatures.signer`, for the seal's own payload and signature."""
    return signatures.signer(seal.payload, seal.signature, signers)
