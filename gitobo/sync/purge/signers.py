"""Decides whether another clone's purge is trusted. If signers are listed, one must have signed it."""

from gitobo.git.repo import Repo
from gitobo.signing.seals import signer
from gitobo.signing.signers import Signers, signers_here
from gitobo.sync.purge.marker import Marker


def listed_signers(repo: Repo) -> list[Signers]:
    """The signers files of this worktree and of the main one, since all worktrees share one state."""
    return [found for root in repo.team_roots if (found := signers_here(root)[1])]


def is_trusted(repo: Repo, marker: Marker) -> bool:
    lists = listed_signers(repo)
    return not lists or bool(marker.signature and any(signer(marker.seal, each) for each in lists))
