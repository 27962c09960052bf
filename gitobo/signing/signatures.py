"""Making and checking ssh signatures over any payload, with ssh-keygen.

All of gitobo's signatures share one namespace, so that one line in a signers file serves for them all.
Each kind of payload must therefore begin with a word of its own.
"""

import os
import subprocess
import tempfile
from base64 import b64decode
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from gitobo.errors import Refused, StorageError
from gitobo.git.repo import Repo
from gitobo.signing.signers import NAMESPACE, SignerLine, Signers, wire_strings
from gitobo.text import one_line

# Each answer costs a process, and an audit asks about the same signature for many commits.
_REMEMBERED_ANSWERS = 4096
# A signature begins with "SSHSIG" and a version of four bytes. Its first field is then the public key.
_HEADER_BYTES = 10


def _keygen(
    *arguments: str | Path, stdin: bytes = b"", folder: str | None = None
) -> subprocess.CompletedProcess[bytes]:
    try:
        done = subprocess.run(
            ["ssh-keygen", "-Y", *arguments], input=stdin, cwd=folder, capture_output=True, check=False
        )
    except OSError as error:
        raise StorageError(
            f"Cannot run ssh-keygen: {error.strerror}.", "Install OpenSSH 8.2 or later."
        ) from error
    if done.returncode < 0:  # that is no answer, and must not be remembered as a bad signature
        raise StorageError(f"ssh-keygen was ended by signal {-done.returncode}.", "Try again.")
    return done


def has_signing_key(repo: Repo) -> bool:
    return bool((repo.setting("oboe.signingKey") or "").strip())


def signing_key(repo: Repo) -> str:
    """The key that `oboe.signingKey` names. Never `user.signingKey`, which an agent can usually use too."""
    if not has_signing_key(repo):
        raise Refused(
            "There is no key to sign with: oboe.signingKey is not set.",
            "Name an ssh key that agents cannot use, as in `git config oboe.signingKey ~/.ssh/approvals`.",
        )
    key = (repo.setting("oboe.signingKey") or "").strip()
    # As in git, a relative path starts at the top of the work tree.
    return str(repo.root / key) if os.path.exists(repo.root / key) else key


def _is_literal(signing_key: str) -> bool:
    return signing_key.startswith(("key::", "ssh-", "sk-", "ecdsa-")) and " " in signing_key


def public_half(signing_key: str) -> bytes:
    """In ssh's binary form. Empty if the key is a file with no `.pub` file beside it."""
    try:
        file = Path(os.path.expanduser(signing_key.removesuffix(".pub") + ".pub"))
        return b64decode((signing_key if _is_literal(signing_key) else file.read_bytes()).split()[1])
    except (OSError, ValueError, IndexError):
        return b""


def sign(signing_key: str, payload: bytes) -> str:
    return sign_each(signing_key, [payload])[0]


def sign_each(signing_key: str, payloads: Sequence[bytes]) -> list[str]:
    """Sign with a key file, or with the public half of a key in ssh-agent.

    One call of ssh-keygen signs them all, so a passphrase is asked for once.
    """
    with tempfile.TemporaryDirectory() as folder:
        # Files, because ssh-keygen asks for a passphrase only when its standard input is not the message.
        # Their names are short, so that the most that may be signed at once fit a command line on Windows.
        names = [str(number) for number in range(len(payloads))]
        for name, payload in zip(names, payloads, strict=True):
            Path(folder, name).write_bytes(payload)
        key_file = Path(os.path.expanduser(signing_key)).absolute()
        if _is_literal(signing_key):
            key_file = Path(folder, "key.pub")
            key_file.write_text(signing_key.removeprefix("key::"), encoding="utf-8")
        done = _keygen("sign", "-n", NAMESPACE, "-f", key_file, *names, folder=folder)
        if done.returncode:
            reason = one_line(done.stderr.decode(errors="replace"))
            raise Refused(f"ssh-keygen could not sign: {reason}", "Check `git config oboe.signingKey`.")
        return [Path(folder, f"{name}.sig").read_text("ascii") for name in names]


def signer(payload: bytes, signature: str, signers: Signers | None) -> str | None:
    """The first listed principal who made this signature, or None. With no list, "" if it is intact."""
    if signers is None:
        return "" if _is_intact(payload, signature) else None
    return next(principals(payload, signature, signers), None)


def principals(payload: bytes, signature: str, signers: Signers) -> Iterator[str]:
    """Each principal under which the list accepts this signature. One key may be listed under several.

    Each line is put to ssh-keygen alone. Given the whole file, `find-principals` stops at the first line
    with the key, even if that line allows it only for commits.
    """
    key = public_key_of(signature)
    is_certificate = b"-cert-v01@" in key[:64]
    moment = (signers.moment or datetime.now(UTC)).astimezone(UTC)
    for line in signers.lines:
        if is_certificate if line.is_authority else line.key == key:
            # The option needs OpenSSH 9.1, so it is passed only where the time can change the answer.
            is_dated = line.has_dates or line.is_authority
            time = (f"-Overify-time={moment:%Y%m%d%H%M%S}Z",) if is_dated and signers.moment else ()
            yield from _accepted(payload, signature, line, time, is_dated and int(moment.timestamp()))


def public_key_of(signature: str) -> bytes:
    """The key or certificate that a signature claims to be made by, in ssh's binary form. Empty if none."""
    try:
        return next(wire_strings(b64decode(signature.split("-----")[2])[_HEADER_BYTES:]), b"")
    except (ValueError, IndexError):
        return b""


@lru_cache(_REMEMBERED_ANSWERS)
def _is_intact(payload: bytes, signature: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "signature")
        file.write_bytes(signature.encode())
        return not _keygen("check-novalidate", "-n", NAMESPACE, "-s", file, stdin=payload).returncode


@lru_cache(_REMEMBERED_ANSWERS)
def _accepted(
    payload: bytes, signature: str, line: SignerLine, time: tuple[str, ...], second: int
) -> tuple[str, ...]:
    """The principals of one line that ssh-keygen accepts. `second` keeps a dated answer from being reused."""
    with tempfile.TemporaryDirectory() as folder:
        signature_file, listing = Path(folder, "signature"), Path(folder, "signers")
        signature_file.write_bytes(signature.encode())
        listing.write_bytes(line.text + b"\n")
        options: tuple[str | Path, ...] = ("-f", listing, "-s", signature_file, *time)
        names = [name for name in line.principals if name and not name.startswith("!")]
        if line.is_authority:  # the line holds patterns, and the certificate holds the names
            names = _keygen("find-principals", *options).stdout.decode(errors="replace").splitlines()
        # Only the exit status counts: ssh-keygen prints "Good" for a key that is not listed, too.
        return tuple(
            name
            for name in names
            if not _keygen("verify", *options, "-n", NAMESPACE, "-I", name, stdin=payload).returncode
        )
