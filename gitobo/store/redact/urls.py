"""Passwords in URLs, before the host or as a parameter. The rest of the URL stays readable."""

import re
from collections.abc import Iterator

from gitobo.store.redact.placeholders import is_placeholder
from gitobo.store.redact.rule import SecretRule, Span
from gitobo.store.redact.words import random_length

# No part of a match holds a second "://", so each URL is scanned once.
_USER_INFO = r"""(?x)
    :// (?P<user> [^\s"'`\\:/?\#\[]*+ )
    :   (?P<password> [^\s"'`\\/]+ | (?:(?!://)[^\s"'`\\])+? )
    @   (?!sha256:) (?=[\w\[$<{%(/])"""
_PORT = r"(?:[0-9]{2,5}|port|PORT|\$\w+|\$?[{<\[]\w*[}>\]]|%\w)[/?#,;|)\]>]"
_PARAMETER = r"""(?i)[?&;](?:password|passwd|pwd)=([^\s"'`\\&;#]+)"""
_SHORTEST = 4


def _is_password(user: str, text: str) -> bool:
    """Whether the text between a colon and an @ is a password, and not a port or a path with an @ in it."""
    # A slash in a password should be escaped, but a generated one is often pasted as it is.
    is_path = "/" in text and (random_length(text) < 8 or len(user) == 1)  # one letter is a drive
    # Examples have very short ones, and one that repeats the user's name is given away by the name.
    is_trivial = len(text) < _SHORTEST or text == user
    return not (is_path or is_trivial or re.match(_PORT, text) or is_placeholder(text))


def _find_before_host(text: str) -> Iterator[Span]:
    for url in re.finditer(_USER_INFO, text):
        if _is_password(url["user"], url["password"]):
            yield url.span("password")


def _find_parameters(text: str) -> Iterator[Span]:
    for url in re.finditer(r"""://[^\s"'`]++""", text):
        for parameter in re.compile(_PARAMETER).finditer(text, *url.span()):
            password = parameter[1].rstrip(".,)")
            # Of a placeholder with a space in it, such as "<your password>", only the start is here.
            if len(password) >= _SHORTEST and password[0] not in "[{<" and not is_placeholder(password):
                yield parameter.start(1), parameter.start(1) + len(password)


RULES = (
    SecretRule("url-password", ("@",), _find_before_host),
    SecretRule("url-password", ("password=", "passwd=", "pwd="), _find_parameters),
)
