"""Who may reach the page. Every request passes through here before any route sees it.

The token is the first part of every path. A cookie would be simpler, but browsers send a host's cookies
to all of its ports, and so to any other server on this machine.
"""

import re
import secrets
from dataclasses import dataclass, field

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gitobo.limits import MB

# Any port, because a tunnel may change it. It is the name that a rebinding attack cannot fake.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_LARGEST_FORM = 1 * MB
_HEADERS = {
    # The rest of the policy is in the page. This directive counts only as a header.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Frame-Options": "DENY",
    # This leaves the path out. With no-referrer, a form would send `Origin: null`.
    "Referrer-Policy": "strict-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _secret() -> str:
    return secrets.token_hex(16)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


@dataclass
class Access:
    """The secrets that give access to the page.

    `invitation` can be exchanged for the token once. It goes on the browser's command line in the token's
    place, since other users can read that.
    """

    read_only: bool
    token: str = field(default_factory=_secret)
    invitation: str | None = None

    def invite(self) -> str:
        self.invitation = _secret()
        return self.invitation


@dataclass
class AccessControl:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self.app)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        access, headers = self.access, Headers(scope=scope)
        host, writes = headers.get("host", ""), scope["method"] not in ("GET", "HEAD")
        if not _LOOPBACK.fullmatch(host):
            return PlainTextResponse("This page answers only as 127.0.0.1 or localhost.", 403)
        if headers.get("origin") != f"http://{host}" and (writes or "origin" in headers):
            return PlainTextResponse("This request did not come from the page itself.", 403)
        given = scope["path"].removeprefix("/").partition("/")[0]
        if access.invitation and _same(given, access.invitation):
            access.invitation = None
            return RedirectResponse(f"/{access.token}/", 303)
        if not _same(given, access.token):
            return PlainTextResponse(
                "The token is missing or out of date. Open the address that `git oboe web` printed.", 403
            )
        if writes and access.read_only:
            return PlainTextResponse("This page is read-only. Run `git oboe web` without --read-only.", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _LARGEST_FORM:
            return PlainTextResponse(f"A form must state its length, at most {_LARGEST_FORM // MB} MB.", 413)
        return None
