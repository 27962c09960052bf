"""Signers files, held against what ssh-keygen itself makes of the same bytes."""

import subprocess
from datetime import UTC, datetime

import pytest
from support import ssh_key

from gitobo.errors import InvalidInput
from gitobo.signing.signatures import principals, sign, signer
from gitobo.signing.signers import NAMESPACE, lists_for_approvals, parse_signers

PAYLOAD = b"what was signed\n"


def public(key):
    return b" ".join(key.with_suffix(".pub").read_bytes().split()[:2])


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    return ssh_key(folder / "mine"), ssh_key(folder / "other")


def spelt(text, keys):
    return text.replace(b"MINE", public(keys[0])).replace(b"OTHER", public(keys[1]))


def ssh_keygen_accepts(folder, data, signature):
    (folder / "signers").write_bytes(data)
    (folder / "signature").write_text(signature)
    command = ["ssh-keygen", "-Y", "verify", "-f", "signers", "-s", "signature", "-n", NAMESPACE, "-I", "me"]
    return not subprocess.run(command, cwd=folder, input=PAYLOAD, capture_output=True).returncode


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        (b"me MINE", True),
        (b"# Team\r\n\r\n \tme\tMINE laptop\r\n", True),
        (b"# Ren\xe9\nme MINE Ren\xe9\n", True),
        (b'"me" MINE\n', True),
        (b"you,me MINE\n", True),
        (b"me,!me MINE\n", False),
        (b"you OTHER\n# Team\rme MINE\n", False),
        (b"you OTHER\rme MINE\n", False),
        *((b"you OTHER\n# Team%bme MINE\n" % end.encode(), False) for end in "\v\f\x1c\x85\u2028\0"),
        (b'you namespaces="git" MINE\nme namespaces="gitobo-approval" MINE\n', True),
        (b'me namespaces="git" MINE\n', False),
        (b'me NAMESPACES="git,gitobo-*" MINE\n', True),
        (b'me namespaces="*,!gitobo-approval" MINE\n', False),
        (b'me namespaces="[g]itobo-approval" MINE\n', False),
        (b"me cert-authority MINE\n", False),
        (b'me valid-after="20200101",valid-before="29990101Z" MINE\n', True),
    ],
)
def test_a_key_counts_just_where_ssh_keygen_says_so(tmp_path, keys, text, counts):
    data, signature = spelt(text, keys), sign(str(keys[0]), PAYLOAD)
    assert ssh_keygen_accepts(tmp_path, data, signature) == counts
    assert ("me" in principals(PAYLOAD, signature, parse_signers(data, "signers"))) == counts
    if b"!me" not in text:
        assert lists_for_approvals(data, public(keys[0]).decode()) == counts


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"MINE\n", "line 1"),
        (b"you OTHER\nme\xc2\xa0MINE\n", "line 2"),
        (b"me namespaces=gitobo-approval MINE\n", "line 1"),
        (b'me namespaces="*",namespaces="*" MINE\n', "line 1"),
        (b'me valid-before="2999-01-01" MINE\n', "line 1"),
        (b"# Team\rme MINE\r", "carriage return"),
    ],
)
def test_a_line_that_ssh_keygen_would_skip_is_named(tmp_path, keys, text, cause):
    assert not ssh_keygen_accepts(tmp_path, spelt(text, keys), sign(str(keys[0]), PAYLOAD))
    with pytest.raises(InvalidInput) as raised:
        parse_signers(spelt(text, keys), "signers")
    assert cause in raised.value.message + raised.value.hint


def test_a_byte_order_mark_is_no_part_of_the_first_name(keys):
    signers = parse_signers(spelt(b"\xef\xbb\xbfme MINE\n", keys), "signers")
    signature = sign(str(keys[0]), PAYLOAD)
    assert signer(PAYLOAD, signature, signers) == "me"
    assert signer(b"something else", signature, signers) is None
    assert signer(PAYLOAD, "not a signature é", signers) is None


def test_dates_are_held_against_the_moment_that_is_asked_about(keys):
    signers = parse_signers(spelt(b'me valid-after="20200101",valid-before="20220101" MINE', keys), "signers")
    signature = sign(str(keys[0]), PAYLOAD)
    assert signer(PAYLOAD, signature, signers) is None
    then = [signers.at(datetime(year, 6, 1, tzinfo=UTC)) for year in (2019, 2021, 2022)]
    assert [signer(PAYLOAD, signature, each) for each in then] == [None, "me", None]


def test_a_certificate_is_named_by_its_own_principal(tmp_path, keys):
    key = ssh_key(tmp_path / "key")
    subprocess.run(["ssh-keygen", "-q", "-s", keys[1], "-I", "id", "-n", "me@team", key], check=True)
    signers = parse_signers(spelt(b"*@team cert-authority OTHER", keys), "signers")
    assert signer(PAYLOAD, sign(f"{key}-cert.pub", PAYLOAD), signers) == "me@team"
    assert signer(PAYLOAD, sign(str(key), PAYLOAD), signers) is None
