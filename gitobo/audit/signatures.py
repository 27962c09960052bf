"""Making and checking ssh signatures over any payload, with ssh-keygen.

All of gitobo's signatures share one namespace, so that one line in a signers file serves for them all.
Each kind of payload must therefore begin with a word of its own.
"""

import os
import re
import subprocess
import tempfile
from base64 import b64decode
from contextlib import suppress
from pathlib import Path

from gitobo.errors import InvalidInput, Refused, StorageError
from gitobo.git.repo import Repo
from gitobo.limits import MB
from gitobo.text import one_line

# Our own, so that a signature on a commit or a file can never pass for an approval.
NAMESPACE = "gitobo-approval"
_WORD = re.compile(r'(?:[^\s"]|"[^"]*")+')


def _keygen(*arguments: str | Path, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(["ssh-keygen", "-Y", *arguments], input=stdin, capture_output=True, check=False)
    except OSError as error:
        raise StorageError(
            f"Cannot run ssh-keygen: {error.strerror}.", "Install OpenSSH 8.2 or later."
        ) from error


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


def sign(signing_key: str, payload: bytes) -> str:
    """Sign with a key file, or with the public half of a key in ssh-agent. This may ask for a passphrase."""
    with tempfile.TemporaryDirectory() as folder:
        # A file, because ssh-keygen asks for a passphrase only when its standard input is not the message.
        message = Path(folder, "payload")
        message.write_bytes(payload)
        key_file = Path(os.path.expanduser(signing_key))
        if signing_key.startswith(("key::", "ssh-", "sk-", "ecdsa-")) and " " in signing_key:
            key_file = Path(folder, "key.pub")
            key_file.write_text(signing_key.removeprefix("key::"), encoding="utf-8")
        done = _keygen("sign", "-n", NAMESPACE, "-f", key_file, message)
        if done.returncode:
            reason = one_line(done.stderr.decode(errors="replace"))
            raise Refused(f"ssh-keygen could not sign: {reason}", "Check `git config oboe.signingKey`.")
        return message.with_suffix(".sig").read_text("ascii")


def _is_key(kind: str, encoded: str) -> bool:
    """A public key is its type again and then its numbers, each after four bytes of length."""
    with suppress(ValueError):
        data, fields, at = b64decode(encoded, validate=True), [], 0
        while at < len(data):
            start, at = at + 4, at + 4 + int.from_bytes(data[at : at + 4])
            fields.append(data[start:at])
        return at == len(data) and len(fields) > 1 and fields[0] == kind.encode()
    return False


def parse_signers(data: bytes, source: str) -> bytes:
    """The lines of an allowed-signers file. A bad line is an error: ssh-keygen would silently skip it."""
    if len(data) > MB:
        raise InvalidInput(f"{source} is larger than the limit of 1 MB.", "Shorten it.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{source} is not UTF-8 text.", "Save it as UTF-8.") from error
    lines = []
    for number, line in enumerate(text.splitlines(), 1):
        if not (words := _WORD.findall(line)) or words[0].startswith("#"):
            continue
        # The principals, perhaps options, then the key's two words.
        end = next((n + 2 for n in (1, 2) if len(words) > n + 1 and _is_key(*words[n : n + 2])), None)
        if end is None or (end == 4 and not re.match(r"(?i)cert-authority|namespaces=|valid-", words[1])):
            raise InvalidInput(
                f"{source}, line {number}, is not a signer.",
                "Give an address, then the public key, on one line: me@example.com ssh-ed25519 AAAA…",
            )
        lines.append(" ".join(words[:end]) + "\n")
    if not lines:
        raise InvalidInput(
            f"{source} lists nobody.", "Add a line for each signer: an address, then the public key."
        )
    return "".join(lines).encode()


def signer(payload: bytes, signature: str, allowed_signers: bytes | None) -> str | None:
    """The listed principal who made this signature, or None. With no list, "" if it is merely intact."""
    with tempfile.TemporaryDirectory() as folder:
        signature_file, listing = Path(folder, "signature"), Path(folder, "signers")
        signature_file.write_text(signature, encoding="utf-8")
        checking = ("-n", NAMESPACE, "-s", signature_file)
        if allowed_signers is None:
            return None if _keygen("check-novalidate", *checking, stdin=payload).returncode else ""
        with suppress(InvalidInput):  # `check` reports that; here the sound lines still count
            allowed_signers = parse_signers(allowed_signers, "")
        listing.write_bytes(allowed_signers)
        found = _keygen("find-principals", "-f", listing, "-s", signature_file).stdout.decode(
            errors="replace"
        )
        # Only the exit status counts: ssh-keygen prints "Good" for a key that is not listed, too.
        for name in found.splitlines():
            if not _keygen("verify", "-f", listing, "-I", name, *checking, stdin=payload).returncode:
                return name
        return None
