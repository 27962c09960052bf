"""The files and lines that a change touches."""

from contextlib import suppress

from gitobo.code.paths import Target
from gitobo.code.texts import Texts
from gitobo.git.command import GitFailed
from gitobo.ids import CommitId
from gitobo.store import Snapshot


def changed_lines(view: Snapshot, base: CommitId, head: CommitId | None) -> list[Target]:
    """What `head` changes since it forked from `base`. Without a head, the work tree with its edits."""
    texts = Texts.of(view, head)
    files = texts.files
    with suppress(GitFailed):  # unrelated or shallow histories have no merge base
        base = CommitId(view.repo.run("merge-base", base, files.commit or base))
    old_tree = files.tree_of(base)
    targets = []
    for path in dict.fromkeys(
        [*(change.path for change in files.changes_since(old_tree)), *files.uncommitted]
    ):
        old, new = texts.of_blob(files.blob_in(old_tree, path)), texts.get(path)
        targets.append(Target(path))
        if old is None or new is None or not new.lines:
            continue
        for hunk in texts.diff(old, new):
            first, last = (min(index, len(new.lines) - 1) for index in (hunk.new.start, hunk.new.stop - 1))
            targets.append(Target(path, new.numbers[first], new.numbers[max(first, last)]))
    return targets
