"""Signing and checking a seal: a verdict on one record's text, with its time."""

from gitobo.audit import signatures
from gitobo.ids import Key
from gitobo.store import Seal
from gitobo.times import now


def payload(seal: Seal) -> bytes:
    return f"key {seal.key}\ndigest {seal.digest}\nverdict {seal.verdict}\ntime {seal.at}\n".encode()


def sign(signing_key: str, key: Key, digest: str, verdict: str) -> Seal:
    seal = Seal(key, digest, verdict, now(), "")
    return seal._replace(signature=signatures.sign(signing_key, payload(seal)))


def signer(seal: Seal, allowed_signers: bytes | None) -> str | None:
    """As `signatures.signer`, for the seal's own payload and signature."""
    return signatures.signer(payload(seal), seal.signature, allowed_signers)
