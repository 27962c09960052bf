"""`git oboe web`: serve the live page."""

import sys
import threading
from contextlib import closing
from typing import Annotated, TypedDict

from typer import Option

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import flag
from gitobo.cli.run import Run


class WebReply(TypedDict):
    url: str
    port: int
    read_only: bool


def _announce(reply: WebReply) -> None:
    terminal.say(terminal.bold(reply["url"]))
    can = "read the state" if reply["read_only"] else "read the state and approve in your name"
    terminal.say(f"Whoever has this address on this machine can {can}. Ctrl-C stops it.")


def _open(url: str) -> None:
    import webbrowser

    if not webbrowser.open(url):
        terminal.complain("warning", "No browser could be started.", "Open the address yourself.")


@command("web")
def web(
    run: Run,
    port: Annotated[
        int, Option(min=0, max=65535, metavar="N", help="The port to listen on. By default, any free one.")
    ] = 0,
    read_only: Annotated[
        bool, flag("Show the state, but allow no changes from the page.", "--read-only")
    ] = False,
    open_browser: Annotated[bool, flag("Open the page in your browser.", "--open")] = False,
) -> None:
    """Serve a live web page for watching and approving work.

    On the page you can approve items and review tickets. It can be reached only from this machine. The
    address that is printed contains a secret token, and anyone here who has it can act in your name.

    Examples:
        git oboe web --open
        git oboe web --port 8080 --read-only
    """
    from gitobo.store import Caller
    from gitobo.tools import Context
    from gitobo.tools.internal.repository import repository
    from gitobo.web.access import Access
    from gitobo.web.server import HOST, listen, serve

    with closing(Context(Caller("web"), run.repo, shared=run.context.shared)) as context:
        repository(context)  # outside a repository, fail before an address is printed
        with listen(port) as listener:
            access, port = Access(read_only), listener.getsockname()[1]
            site = f"http://{HOST}:{port}"
            run.show(WebReply(url=f"{site}/{access.token}/", port=port, read_only=read_only), _announce)
            sys.stdout.flush()
            if open_browser:  # some browsers keep their caller waiting
                threading.Thread(target=_open, args=[f"{site}/{access.invite()}/"], daemon=True).start()
            serve(context, access, listener)
