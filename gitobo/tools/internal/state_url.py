"""Confirming the repository that private records go to. Only the command line offers this."""

from gitobo.sync import destination
from gitobo.tools.context import Context


def confirm_url(context: Context, url: str) -> str:
    """Returns the name of the remote to sync with."""
    store = context.store()
    with store.using("sync"):
        return destination.confirm(store.repo, url)
