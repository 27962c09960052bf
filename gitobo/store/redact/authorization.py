"""The credential of an HTTP Authorization header. The header's name and its scheme stay readable."""

import re
from collections.abc import Iterator

from gitobo.store.redact.placeholders import is_placeholder
from gitobo.store.redact.rule import SecretRule, Span
from gitobo.store.redact.words import non_word_length

_SCHEMES = ("basic", "bearer", "token", "bot", "negotiate", "ntlm", "oauth", "apikey", "api-key", "ssws")
# The least `non_word_length` of a credential: after both the name and a known scheme, and anywhere else.
_SHORT, _LONG = 8, 16

# What lies between a header's name and its value in a request, in JSON or in source code.
_GAP = r"""[\s"'`:=,>()\[\]*|+]"""
_NAME = rf"authorization(?: header)?(?P<gap>{_GAP}{{1,40}}+(?:value{_GAP}{{1,9}}+)?(?:[bfu][\"'])?)"
# The break between two string literals, or a space, which a form writes as +.
_SPACE = r"""(?: ["'][\s+]{0,80}+["']|[ \t+]++)"""
# The first look-ahead keeps prose such as "authorization fails: Authorization: …" from using up the name.
_CREDENTIAL = r"(?![\w-]{0,20}authorization)(?P<credential>(?=[\w.~+/%-]{8})[\w.~+/:|%-]*[\w~+/-]=*+)"

_WITH_SCHEME = rf"(?ai){_NAME}(?P<scheme>[a-z][\w-]{{1,19}}+){_SPACE}{_CREDENTIAL}"
_WITHOUT_SCHEME = rf"(?ai){_NAME}{_CREDENTIAL}"
_WITH_PARAMETERS = rf"(?ai){_NAME}(?:[\w-]{{2,20}}+{_SPACE})?(?P<parameters>\w{{1,30}}=[^\n]{{1,2000}})"
_SECRET_PARAMETER = rf"""(?ai)(?:response|signature|token|secret|\bkey)=["']{{0,2}}{_CREDENTIAL}"""
_BEARER = rf"(?ai)bearer{_SPACE}{_CREDENTIAL}"


def _has_credential(found: re.Match[str], least: int) -> bool:
    text = found["credential"]
    return non_word_length(text) >= least and "://" not in text and not is_placeholder(text)


def _is_header(found: re.Match[str]) -> bool:
    """Whether a match is really an Authorization header.

    Without a known scheme, "authorization" may be an ordinary word followed by a commit id or a digest.
    """
    if (found.groupdict().get("scheme") or "").lower() in _SCHEMES:
        return _has_credential(found, _SHORT)
    is_id = re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", found["credential"])
    return bool(re.search("[:=,]", found["gap"])) and not is_id and _has_credential(found, _LONG)


def _find_in_headers(text: str) -> Iterator[Span]:
    for pattern in (_WITH_SCHEME, _WITHOUT_SCHEME):
        yield from (found.span("credential") for found in re.finditer(pattern, text) if _is_header(found))
    for header in re.finditer(_WITH_PARAMETERS, text):
        for parameter in re.compile(_SECRET_PARAMETER).finditer(text, *header.span("parameters")):
            if _has_credential(parameter, _SHORT):
                yield parameter.span("credential")


def _find_after_bearer(text: str) -> Iterator[Span]:
    for found in re.finditer(_BEARER, text):
        if _has_credential(found, _LONG):
            yield found.span("credential")


RULES = (
    SecretRule("authorization-header", ("authorization",), _find_in_headers),
    SecretRule("authorization-header", ("bearer",), _find_after_bearer),
)
