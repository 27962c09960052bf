"""Storing links: from a new commit's trailers, across an amend or a rebase, and by hand."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from gitobo.board.rights import script_of
from gitobo.board.ticket import Ticket
from gitobo.errors import Ambiguous, NotFound, OboeError, Refused
from gitobo.git.code import SUBJECT_WIDTH, CodeCommit, CommitReader, Patch
from gitobo.ids import CommitId, Key
from gitobo.limits import RECORD_BYTES
from gitobo.links import fixups, queries, trailers
from gitobo.links.link import Link
from gitobo.sessions.approvals import require_approval
from gitobo.sessions.edits import edit
from gitobo.sessions.handles import find_item, find_session, item_handle
from gitobo.sessions.models import Item, Session
from gitobo.sessions.session_status import live_sessions
from gitobo.store import Actor, Damaged, Snapshot, Transaction
from gitobo.text import counted, listed, one_line, quoted

Work = Item | Ticket
# For each piece of work, the commit of the state in which it was started or finished in this worktree.
Actions = Mapping[Key, CommitId]
# By kind and key, each with its link to the commit that this one replaces, if it has one.
_WorkOfCommit = dict[tuple[str, Key], Link | None]

_FILES_BYTES = RECORD_BYTES // 2
_BYTES_BESIDE_A_PATH = 52


def kind_of(work: Work) -> str:
    return "item" if isinstance(work, Item) else "ticket"


def get_work(view: Snapshot, kind: str, key: Key) -> Work | None:
    return view.get(Ticket, key) if kind == "ticket" else view.get(Item, key)


def find_work(view: Snapshot, handle: str, session: str | None = None) -> Work:
    """By key, by ticket id, or by an item's id in `session` or else in the sessions under way."""
    key = Key(handle.strip().lower())
    if work := view.get(Item, key) or view.get(Ticket, Key(key.removeprefix("tk-"))):
        return work
    if session:
        return find_item(view, find_session(view, session), handle)
    found = []
    for each in live_sessions(view):
        with suppress(NotFound):
            found.append(find_item(view, each, handle))
    if len(found) > 1:
        choices = listed(f"{item.key} ({quoted(item.title)})" for item in found)
        raise Ambiguous(
            f"{len(found)} sessions under way have an item {quoted(handle)}.", f"Use its key: {choices}."
        )
    if not found:
        raise NotFound(
            f"{quoted(handle)} is no item's key, no ticket, and no item of a session under way.",
            "See them with `git oboe list` and `git oboe ticket list --all`.",
        )
    return found[0]


def _files_that_fit(files: Mapping[str, str]) -> dict[str, str]:
    """As many of a commit's files as a record has room for. Any one of them can trace a squash."""
    kept, room = {}, _FILES_BYTES
    for path, blob in files.items():
        room -= len(path.encode()) + _BYTES_BESIDE_A_PATH
        if room < 0:
            break
        kept[path] = blob
    return kept


def _subject(tx: Transaction, commit: CodeCommit) -> str:
    return tx.redactor.one_line(commit.subject, SUBJECT_WIDTH)


def _author(tx: Transaction, work: Work | None, actions: Actions) -> dict[str, str | None]:
    """Who started or finished the work here, or else who holds it, or else whoever makes the link."""
    by = Actor()
    with suppress(Damaged):
        by = tx.entry(actions[work.key]).event.by if work and work.key in actions else by
    caller = tx.caller
    holder = work.hold.agent if work and work.hold else None
    # A ticket that a person or a script holds is under the git user's name.
    agent = by.agent or (holder if holder not in (tx.user, script_of(tx.user)) else None)
    if agent and caller.agent not in (None, agent):
        return {"agent": agent, "client": by.client, "model": by.model}
    return {
        "agent": agent or caller.agent,
        "client": by.client or caller.client,
        "model": by.model or caller.model,
    }


def _new_link(
    tx: Transaction, commit: CodeCommit, patch: Patch, kind: str, work: Key, actions: Actions
) -> Link:
    link = Link(
        key=Link.key_of(commit.id, work),
        commit=commit.id,
        parent=commit.parent,
        kind=kind,
        work=work,
        subject=_subject(tx, commit),
        patch_id=patch.id,
        files=_files_that_fit(patch.files),
        branch=tx.checkout.branch,
        at=tx.now(),
    )
    return link.but(**_author(tx, get_work(tx, kind, work), actions))


def _carried_over(link: Link, earlier: Link) -> Link:
    """The new link with the earlier link's agent and unlinked flag, which an amend or a rebase keeps."""
    if earlier.agent or earlier.client or earlier.model:
        link = link.but(agent=earlier.agent, client=earlier.client, model=earlier.model)
    return link.with_unlinked(earlier.unlinked, earlier.unlinked_at or earlier.at)


def link_by_hand(
    tx: Transaction,
    code: CommitReader,
    work: Work,
    commits: Sequence[CodeCommit],
    unlinked: bool,
    actions: Actions,
) -> list[Link]:
    """Link or unlink by hand. An unlink is stored even where there was no link, as a trailer may name it."""
    patches = code.patches([commit.id for commit in commits])
    name = f"item {work.id}" if isinstance(work, Item) else work.id
    what = commits[0].id[:10] if len(commits) == 1 else counted(len(commits), "commit")
    action, verb = ("link.remove", "unlinked from") if unlinked else ("link.add", "linked to")
    tx.describe(action, f"{name}: {verb} {what} ({work.title})")
    links = (
        tx.get(Link, Link.key_of(commit.id, work.key))
        or _new_link(tx, commit, patches[commit.id], kind_of(work), work.key, actions)
        for commit in commits
    )
    return [tx.put(link.with_unlinked(unlinked, tx.now())) for link in links]


@dataclass
class NewCommit:
    """A commit that git has just made. A `copied` one is a cherry-pick, whose trailers close nothing."""

    commit: CodeCommit
    replaces: list[CodeCommit] = field(default_factory=list)
    copied: bool = False


@dataclass
class LinkResult:
    commits: set[CommitId] = field(default_factory=set)
    completed: list[Item] = field(default_factory=list)
    problems: list[OboeError] = field(default_factory=list)


def rewritten(
    code: CommitReader, pairs: Iterable[Sequence[CommitId]], onto: CommitId | None
) -> list[NewCommit]:
    """What an amend or a rebase made. Git lists no commit that was added while a rebase stood still."""
    made = {
        oid: NewCommit(commit, copied=True)
        for oid in (code.since(onto) if onto else [])
        if (commit := code.get(oid))
    }
    for old, new, *_ in pairs:
        before, after = code.get(old), code.get(new)
        # A commit that the rebase dropped is listed as having become the one below it.
        if before and after and old != new and (not onto or new in made):
            each = made.setdefault(new, NewCommit(after))
            each.replaces.append(before)
            each.copied = False
    return list(made.values())


def record(tx: Transaction, code: CommitReader, made: Sequence[NewCommit], actions: Actions) -> LinkResult:
    """Link each commit to its work, and complete what it closes. A faulty trailer stops only itself."""
    outcome = LinkResult()
    wanted = [
        (each, found)
        for each in made
        if (found := _work_of(tx, each, outcome) or _work_of_target(tx, code, each))
    ]
    patches = code.patches([each.commit.id for each, _ in wanted])
    for each, found in wanted:
        outcome.commits.add(each.commit.id)
        for (kind, work), earlier in found.items():
            if tx.get(Link, Link.key_of(each.commit.id, work)) is None:
                link = _new_link(tx, each.commit, patches[each.commit.id], kind, work, actions)
                tx.put(_carried_over(link, earlier) if earlier else link)
    if outcome.completed:
        first = outcome.completed[0]
        names = listed((item.id for item in outcome.completed), 5)
        tx.describe("item.complete", f"item {names}: completed ({first.title})")
    elif wanted:
        commit = wanted[0][0].commit
        what = f"{commit.id[:10]} ({commit.subject})" if len(wanted) == 1 else counted(len(wanted), "commit")
        if any(each.replaces for each, _ in wanted):
            tx.describe("link.rewrite", f"link: carried to {what}")
        else:
            tx.describe("link.add", f"link: {what}")
    return outcome


def _work_of_target(tx: Transaction, code: CommitReader, made: NewCommit) -> _WorkOfCommit:
    """The work of the commit that a fixup fixes, which a fixup that names no work is for."""
    commit = made.commit
    target = fixups.find_target(code.git, commit.message, commit.parent) if commit.parent else None
    links = queries.of_commit(tx, target) if target else []
    return {(link.kind, link.work): None for link in links if not link.unlinked}


def _work_of(tx: Transaction, made: NewCommit, outcome: LinkResult) -> _WorkOfCommit:
    commit = made.commit
    wanted: _WorkOfCommit = {}
    for old in made.replaces:
        for link in queries.of_commit(tx, old.id):
            if (other := wanted.get((link.kind, link.work))) is None or other.unlinked:
                wanted[link.kind, link.work] = link
            tx.put(link.but(rewritten_to=commit.id))
    named = trailers.parse(commit.message)
    inherited = (
        named if made.copied else [each for old in made.replaces for each in trailers.parse(old.message)]
    )
    items = [item for each in named if each.kind == "item" and (item := tx.get(Item, each.key))]
    for each in named:
        # An id may mean another item by now, and the item may have been reopened since.
        if each.kind == "closes" and each not in inherited:
            for item in _close_items(tx, commit, each.handles, items, outcome):
                wanted["item", item.key] = None
        elif work := get_work(tx, each.kind, each.key):
            wanted.setdefault((kind_of(work), work.key), None)
        elif each not in inherited:
            outcome.problems.append(
                NotFound(
                    f"Oboe-{each.kind.title()}: {one_line(each.value, 60)} names no {each.kind} here.",
                    "Correct it with `git commit --amend`, or fetch the record with `git oboe sync`.",
                )
            )
    return wanted


def _close_items(
    tx: Transaction, commit: CodeCommit, handles: Sequence[str], named: Sequence[Item], outcome: LinkResult
) -> Iterator[Item]:
    """The items of one Oboe-Closes. One that the policy keeps open is linked all the same."""
    for handle in handles:
        try:
            same = [item for item in named if handle in (str(item.id), item_handle(tx, item))]
            item = tx.get(Item, same[0].key) if len(same) == 1 else find_work(tx, handle)
            if not isinstance(item, Item):
                raise Refused(f"{handle} is a ticket, which only a review closes.", "Name it in Oboe-Ticket.")
            yield item
            if item.status != "completed" and (session := tx.get(Session, item.session)):
                require_approval(tx, session, item)  # asked now, so that only this trailer is refused
                changes = {"status": "completed", "resolution": _subject(tx, commit)}
                outcome.completed.append(edit(tx, session, item, changes))
        except OboeError as error:
            outcome.problems.append(type(error)(f"Oboe-Closes: {error.message}", error.hint))
