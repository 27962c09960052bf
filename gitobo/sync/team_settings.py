"""The team's `[sync]` settings, which must be the same whichever branch is checked out.

CI reads them from the base of a pull request. So the default branch's copy of `.oboe.toml` comes first here
too, and a work tree's copy counts only for a setting that the default branch does not have yet.
"""

from collections.abc import Iterator

from gitobo.git.ranges import Graph
from gitobo.git.repo import Repo
from gitobo.policy import POLICY_FILE, SyncSettings, parse_team_file, read_team_file


def _copies(repo: Repo) -> Iterator[SyncSettings]:
    code = Graph(repo)
    ref = code.default_branch()
    if ref and (tip := repo.read_ref(ref)) and (data := code.file(tip, POLICY_FILE)):
        yield parse_team_file(data, f"{POLICY_FILE} on {ref}").sync
    for root in repo.team_roots:
        yield read_team_file(root).sync


def teams_branch(repo: Repo) -> str:
    return next((each.branch for each in _copies(repo) if each.branch), "")


def proposed_url(repo: Repo) -> str:
    return next((each.url for each in _copies(repo) if each.url), "")
