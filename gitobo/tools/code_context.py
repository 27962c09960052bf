"""The tool that lists the items, tickets and memories that concern some files or a diff."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from pydantic import Field

from gitobo.board.ticket import Ticket
from gitobo.code.lookup import target_named
from gitobo.code.paths import Target
from gitobo.context import wording
from gitobo.context.entries import Entry, entry
from gitobo.context.gathering import Found, blamed, gather
from gitobo.errors import InvalidInput, NotFound
from gitobo.ids import CommitId
from gitobo.replies import with_warnings
from gitobo.sessions.models import Item
from gitobo.store import Snapshot, Store
from gitobo.text import listed
from gitobo.tools.arguments import Count, InRepository, Paged
from gitobo.tools.board.common import Texts, shown
from gitobo.tools.common import damage
from gitobo.tools.context import Context
from gitobo.tools.declare import Page, page, tool

_USUAL_LIMIT = 20
# Each line costs a run of `git blame`.
_MOST_BLAMED = 10


class CodeContext(InRepository):
    renamed = {"path": "paths", "file": "paths"}

    paths: Texts = Field([], description="Files, file:line, folders or globs")
    diff: str | None = Field(None, description="Or a range, such as main..HEAD")
    limit: Count | None = None
    offset: Count = 0


class ContextReply(Page):
    records: list[Entry]


def _of_diff(view: Snapshot, given: str) -> tuple[list[Target], CommitId | None]:
    """The code that a range changes, and its head.

    As in `git diff`, one revision is compared with the work tree.
    """
    from gitobo.context.changes import changed_lines
    from gitobo.gate.commit_range import find_range
    from gitobo.git.ranges import Graph

    found = find_range(Graph(view.repo), given)
    head = found.head.commit if ".." in given else None
    return changed_lines(view, found.base.commit, head), head


def _behind_lines(store: Store, view: Snapshot, targets: Sequence[Target]) -> Iterator[Found]:
    """The work for which the named lines were written, as `why` finds it."""
    if not (with_lines := [each for each in targets if each.line][:_MOST_BLAMED]):
        return
    from gitobo.audit.lines import LineOrigins
    from gitobo.audit.past.branch import Branch
    from gitobo.git.code import CommitReader
    from gitobo.git.ranges import Graph

    view.need_history()
    branch, code = Branch.default(store, view, Graph(store.repo)), CommitReader(store.repo)
    if branch is None:
        return
    for target in with_lines:
        with suppress(NotFound, InvalidInput):  # git does not track the file, or it has no such line
            lines = code.blame(target.path, (target.line, max(target.line, target.end_line)))
            origins = LineOrigins(branch, code, lines)
            for number, line in enumerate(lines, target.line):
                for each in origins.work(line):
                    if work := view.get(Item, each.key) or view.get(Ticket, each.key):
                        yield blamed(work, target.path, number)


@shown
def _text(reply: ContextReply) -> str:
    return wording.page(reply["records"], reply["total"], reply["next_offset"])


@tool("oboe_context", read_only=True, render=_text)
def code_context(context: Context, args: CodeContext) -> ContextReply:
    """Before you edit code: who holds work there, denials, decisions, warnings and open findings."""
    if bool(args.paths) == bool(args.diff):
        raise InvalidInput(
            "Name either some paths or a range of commits.",
            "Try `git oboe context src/app.py`, or `git oboe context --diff main`.",
            'Pass paths=["src/app.py"], or diff="main".',
        )

    def look(view: Snapshot) -> ContextReply:
        missing = []
        if args.diff:
            known = gather(view, *_of_diff(view, args.diff))
        else:
            targets = [target_named(view, name) for name in args.paths]
            known = gather(view, targets, also=_behind_lines(context.store(), view, targets))
            missing = [each.path for each in targets if not each.exists]
        end = None if args.limit is not None else args.offset + _USUAL_LIMIT
        entries = (entry(view, each) for each in known[args.offset : end])
        head, records = page(context, Paged(limit=args.limit, offset=args.offset), len(known), entries)
        reply: ContextReply = {**head, **damage(view), "records": records}
        # A misspelt path must not pass for a file about which nothing is known.
        return with_warnings(reply, [f"The work tree has no {listed(missing, 5)}."] if missing else [])

    return context.read(look)
