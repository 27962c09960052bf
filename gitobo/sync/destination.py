"""Decides whether a state that holds private records may be pushed to a given remote.

`[sync] url` in `.oboe.toml` only proposes a repository, since any pull request can edit that file. What
counts is the URL that the user has confirmed into git config, or with no URL the remote that they chose.
"""

from gitobo.errors import InvalidInput, Refused
from gitobo.git.command import GitFailed
from gitobo.git.repo import Repo
from gitobo.git.transport import display_name
from gitobo.sync.remote import PushRefused
from gitobo.sync.target import chosen_remote
from gitobo.sync.team_settings import proposed_url
from gitobo.text import one_line, operand, quoted

_NEW_REMOTE = "oboe-state"
_FOR_AN_AGENT = "Tell the user, who can run `git oboe sync` to see the way on. Do not name another remote."


def _push_urls(repo: Repo, remote: str) -> list[str]:
    """All that a push to this remote goes to, after `pushurl`, `insteadOf` and `pushInsteadOf`."""
    return repo.run("remote", "get-url", "--push", "--all", "--", remote).splitlines()


def _confirm_command(url: str) -> str:
    return f"`git oboe sync --url {operand(one_line(display_name(url)))}`"


def refusal_of_private(repo: Repo, remote: str, *, may_choose: bool) -> PushRefused | None:
    """The error to raise if private records may not go to this remote, or None if they may.

    With `may_choose`, any remote is allowed as long as the user has chosen none yet.
    """
    holds = "Nothing was sent: the state holds private records"
    if confirmed := repo.setting("oboe.url"):
        others = [url for url in _push_urls(repo, remote) if url != confirmed]
        if not others:
            return None
        return PushRefused(
            f"{holds}, which go only to {display_name(confirmed)}, and {remote} pushes to "
            f"{display_name(others[0])}.",
            f"Sync with {_confirm_command(confirmed)}. Only the user should confirm another repository.",
            _FOR_AN_AGENT,
        )
    if proposed := proposed_url(repo):
        return PushRefused(
            f"{holds}, and the team's repository for them is not confirmed in this clone.",
            f"If the user agrees that they belong there, run {_confirm_command(proposed)}.",
            _FOR_AN_AGENT,
        )
    chosen = chosen_remote(repo)
    if remote == chosen or (chosen is None and may_choose):
        return None
    place = f"{chosen}, the chosen remote" if chosen else "a remote that the user has chosen"
    return PushRefused(
        f"{holds}, which go only to {place}.",
        f"If the user agrees that all who can read {remote} may read them, run "
        f"{_confirm_command(_push_urls(repo, remote)[0])}.",
        _FOR_AN_AGENT,
    )


def _remote_for(repo: Repo, url: str) -> str:
    """The remote that has this URL. If none has, one is added."""
    known = repo.run("remote").splitlines()
    for remote in sorted(known, key=lambda name: name != chosen_remote(repo)):
        if url == repo.setting(f"remote.{remote}.url") or _push_urls(repo, remote) == [url]:
            return remote
    if _NEW_REMOTE in known:
        raise Refused(
            f"The remote {_NEW_REMOTE} has another URL, and no remote has this one.",
            f"Run `git remote set-url {_NEW_REMOTE} {operand(url)}`, then run this again.",
        )
    try:
        # With no refspec, `git fetch --all` takes no branch from it.
        repo.run("config", "--local", "--", f"remote.{_NEW_REMOTE}.url", url)
        repo.run("config", "--local", f"remote.{_NEW_REMOTE}.skipFetchAll", "true")
    except (GitFailed, ValueError) as error:
        raise InvalidInput(f"Cannot add {quoted(url)} as a remote: {error}.", "Check the URL.") from error
    return _NEW_REMOTE


def confirm(repo: Repo, url: str) -> str:
    """Make this the one repository that private records go to, and return the name of its remote."""
    remote = _remote_for(repo, url)
    first, *others = _push_urls(repo, remote)
    if others:
        raise Refused(
            f"The remote {remote} pushes to {len(others) + 1} URLs, and private records go to one.",
            "Add a remote with that one URL, using `git remote add NAME URL`.",
        )
    repo.run("config", "--local", "--", "oboe.url", first)
    return remote
