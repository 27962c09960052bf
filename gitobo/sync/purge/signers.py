"""Whose purge may rewrite this clone's history unasked: anyone's, or where signers are listed only theirs."""

from gitobo.git.repo import Repo
from gitobo.signing.seals import signer
from gitobo.signing.signers import Signers, signers_here
from gitobo.sync.purge.marker import Marker


def listed_signers(repo: Repo) -> list[Signers]:
    """All worktrees share one state, so the main worktree's list counts as well as this one's."""
    return [found for root in repo.team_roots if (found := signers_here(root)[1])]


def is_trusted(repo: Repo, marker: Marker) -> bool:
    lists = listed_signers(repo)
    return not lists or bool(marker.signature and any(signer(marker.seal, each) for each in lists))
