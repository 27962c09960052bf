"""The HTTP server, which listens on the loopback address until Ctrl-C."""

import errno
import socket
from contextlib import suppress

import uvicorn

from gitobo.errors import Refused
from gitobo.tools import Context
from gitobo.web.access import Access, AccessControl
from gitobo.web.app import Routes

HOST = "127.0.0.1"
_GRACE_SECONDS = 3


def listen(port: int) -> socket.socket:
    """Bind the socket. Doing that here and not in uvicorn lets us explain a failure, and print the port."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        why = "it is in use" if error.errno == errno.EADDRINUSE else str(error.strerror).partition(" (")[0]
        raise Refused(
            f"Cannot listen on port {port}: {why}.", "Choose another, or leave out --port to get a free one."
        ) from error


def serve(context: Context, access: Access, listener: socket.socket) -> None:
    routes = Routes(context, access, stopping=lambda: server.should_exit)
    config = uvicorn.Config(
        AccessControl(routes.app(), access),
        access_log=False,  # every path holds the token
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server: uvicorn.Server = uvicorn.Server(config)
    with suppress(KeyboardInterrupt):  # uvicorn raises it again once it has stopped
        server.run([listener])
