"""What the post-commit and post-rewrite hooks do: link new commits to the work that they name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gitobo.errors import OboeError
from gitobo.git.code import CommitReader
from gitobo.ids import CommitId
from gitobo.links import linked_commits, linking
from gitobo.links.due_note import DueNote
from gitobo.sessions.models import Item
from gitobo.tools.context import Context


@dataclass(frozen=True)
class HookLinkReply:
    """What a hook has linked. `problems` describes the trailers that could not be followed."""

    completed: list[Item]
    problems: list[OboeError]
    warnings: list[str]


def note_due_work(context: Context) -> None:
    """Update the file from which the commit hooks can tell, without Python, that no trailer is needed."""
    DueNote(context.store().repo.location).refresh()


def _link(context: Context, find: Callable[[CommitReader], list[linking.NewCommit]]) -> HookLinkReply:
    store = context.store()
    note = DueNote(store.repo.location)
    with store.using("write"):
        code = CommitReader(store.repo)
        made = find(code)
        receipt = store.write(
            context.caller, lambda tx: linking.record(tx, code, made, note.actions), context.policy
        )
    linked_commits.add(store.repo.local_dir, receipt.value.commits)
    note.refresh()
    return HookLinkReply(receipt.value.completed, receipt.value.problems, receipt.warnings)


def link_head(context: Context, *, copied: bool) -> HookLinkReply:
    """Link the commit at HEAD to the work that it names.

    A `copied` commit is a cherry-pick, whose trailers close nothing.
    """
    return _link(context, lambda code: [linking.NewCommit(code.resolve("HEAD"), copied=copied)])


def link_rewritten(
    context: Context, pairs: Sequence[Sequence[CommitId]], onto: CommitId | None
) -> HookLinkReply:
    """Carry links across an amend or a rebase. Each pair is an old commit and its new one."""
    return _link(context, lambda code: linking.rewritten(code, pairs, onto))
