"""What to tell whoever takes hold of work: whose work touches the same files, and where it was left."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from gitobo.board.ticket import Ticket
from gitobo.code.paths import Target
from gitobo.context import queries
from gitobo.context.held_work import Tie, Work, declared_files, held_by_others, uncommitted_files
from gitobo.git.worktrees import Worktree
from gitobo.ids import Key
from gitobo.links import queries as link_queries
from gitobo.sessions import holds
from gitobo.sessions.handles import item_handle, session_handle
from gitobo.sessions.models import Hold, Item, Session
from gitobo.store import Transaction, clone_of
from gitobo.text import counted, listed, one_line, quoted
from gitobo.times import sortable

_MOST_WARNINGS, _MOST_NAMED = 5, 5
_TIES: dict[Tie, str] = {
    "named": "names",
    "commit": "has commits to",
    "uncommitted": "has uncommitted changes in",
}


def warnings_on_taking(tx: Transaction) -> list[str]:
    """For the work of which this transaction takes hold. They warn, and never refuse."""
    staged: list[Work] = [*tx.staged(Item), *tx.staged(Ticket)]
    versions = [(tx.stored(type(work), work.key), work) for work in staged]
    taken = [(old, new) for old, new in versions if old and new.hold and new.hold != old.hold]
    earlier = [(old, old.hold) for old, _ in taken if old.hold and holds.is_anothers(tx, old.hold)]
    left = [_where_it_stood(tx, work, hold) for work, hold in earlier[:_MOST_WARNINGS]]
    return [*left, *_collisions(tx, [new for _, new in taken])]


def _name(tx: Transaction, work: Work) -> str:
    if isinstance(work, Ticket):
        return work.id
    session = tx.get(Session, work.session)
    return one_line(
        f"item {item_handle(tx, work)}" + (f" of {session_handle(tx, session)}" if session else "")
    )


def _collisions(tx: Transaction, taken: Sequence[Work]) -> Iterator[str]:
    ours = list(
        {each.target._replace(line=0, end_line=0) for files in declared_files(tx, taken) for each in files}
    )
    held = held_by_others(tx) if ours else []
    files, areas = {each.path for each in ours}, [each for each in ours if each.is_area]

    def overlaps(theirs: Target) -> bool:
        return theirs.path in files or any(map(theirs.overlaps, ours if theirs.is_area else areas))

    shared: dict[Key, dict[Tie, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for (work, _), touched in zip(held, declared_files(tx, [work for work, _ in held]), strict=True):
        for target, tie in touched:
            if overlaps(target):
                shared[work.key][tie][target.path] = None
    for work, path in uncommitted_files(tx, held, ours):
        shared[work.key]["uncommitted"][path] = None
    colliding = [(work, hold) for work, hold in held if work.key in shared]
    for work, hold in colliding[:_MOST_WARNINGS]:
        how = "; ".join(
            f"{_TIES[tie]} {listed(paths, _MOST_NAMED)}" for tie, paths in shared[work.key].items()
        )
        yield (
            f"Other work touches the same files: {one_line(holds.holder(tx, hold))} holds {_name(tx, work)}, "
            f"{quoted(work.title)}, which {how}."
        )
    if more := len(colliding[_MOST_WARNINGS:]):
        yield f"The same goes for {counted(more, 'more piece of work', 'more pieces of work')}."


def _last_note(work: Work, hold: Hold) -> str | None:
    notes = work.notes if isinstance(work, Ticket) else work.standing_comments
    own = [note for note in notes if note.by == hold.agent] or notes
    return max(own, key=lambda note: sortable(note.at)).text if own else None


def _where_it_stood(tx: Transaction, work: Work, hold: Hold) -> str:
    """The last holder's branch, commits, uncommitted changes and last note."""
    links = [each for each in link_queries.of_work(tx, work.key) if not (each.unlinked or each.rewritten_to)]
    links.sort(key=lambda link: sortable(link.at), reverse=True)
    tx.need_history()
    actors = (tx.entry(commit).event.by for commit in queries.commits_changing(tx, work))
    actor = next((each for each in actors if each.place == hold.place), None)
    facts = []
    if branch := (links[0].branch if links else None) or (actor.branch if actor else None):
        facts.append(f"Branch: {one_line(branch, 100)}.")
    elif actor and actor.head:
        facts.append(f"Detached at {one_line(actor.head)[:10]}.")
    commits = (f"{link.commit[:10]} {quoted(link.subject)}" for link in links)
    facts.append(
        f"Commits, newest first: {listed(commits, _MOST_NAMED)}." if links else "No commit is linked to it."
    )
    if hold.place != tx.place and clone_of(hold.place) == clone_of(tx.place):
        edited = Worktree(tx.repo, hold.place.partition("/")[2]).uncommitted()
        facts += [f"Uncommitted in that worktree: {listed(edited, _MOST_NAMED)}."] if edited else []
    if note := _last_note(work, hold):
        facts.append(f'Last note: "{one_line(note, 300)}"')
    return f"{work.label} was held by {one_line(holds.holder(tx, hold))}. {' '.join(facts)}"
