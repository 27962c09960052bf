"""Which commit a `fixup!`, `squash!` or `amend!` commit will be folded into."""

import re
from collections.abc import Iterable

from gitobo.git.command import Git, GitFailed
from gitobo.ids import CommitId

_PREFIXES = re.compile(r"(?:(?:fixup|squash|amend)! +)+")
_SHORTEST_ID = 4
_COMMITS_SEARCHED = 1000


def _subject(message: str) -> str:
    """As git's `%s`: the first paragraph on one line."""
    return " ".join(re.split(r"\n\s*\n", message.strip(), maxsplit=1)[0].split())


def is_fixup(message: str) -> bool:
    return bool(_PREFIXES.match(message.lstrip()))


def target_of(message: str, earlier: Iterable[tuple[CommitId, str]]) -> CommitId | None:
    """`earlier` gives ids and messages, newest first, and is read only for a fixup.

    As in `git rebase --autosquash`, a whole subject is tried first, then an id, then the start of a subject.
    """
    subject = _subject(message)
    if not (prefixes := _PREFIXES.match(subject)):
        return None
    name = subject[prefixes.end() :]
    subjects = {commit: _subject(text) for commit, text in earlier}
    matches = [
        *(commit for commit, each in subjects.items() if each == name),
        *(commit for commit in subjects if len(name) >= _SHORTEST_ID and commit.startswith(name)),
        *(commit for commit, each in subjects.items() if each.startswith(name)),
    ]
    return next(iter(matches), None)


def find_target(git: Git, message: str, parent: str) -> CommitId | None:
    """The target among the recent commits from `parent` down."""
    if not is_fixup(message):
        return None
    try:
        listing = git.output(
            "log", f"-{_COMMITS_SEARCHED}", "--no-show-signature", "--format=%H %s", parent, "--"
        )
    except GitFailed:
        return None
    lines = (line.partition(" ") for line in listing.decode(errors="replace").split("\n") if line)
    return target_of(message, ((CommitId(commit), subject) for commit, _, subject in lines))
