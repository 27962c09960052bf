"""Gives the set-up commands the open repository, and the remote to suggest for syncing."""

from gitobo.git.repo import Repo
from gitobo.sync.target import chosen_remote
from gitobo.tools.context import Context


def repository(context: Context) -> Repo:
    """Open it, or raise why it cannot be opened."""
    return context.store().repo


def remote_to_offer(context: Context) -> str | None:
    """The likeliest remote for the state, unless one is chosen already."""
    repo = repository(context)
    remotes = repo.run("remote").split()
    if not remotes or chosen_remote(repo):
        return None
    return "origin" if "origin" in remotes else remotes[0]
