"""Tools that link commits to an item or a ticket by hand, and unlink them."""

from typing import Literal, TypedDict

from pydantic import Field

from gitobo.git.code import CommitReader
from gitobo.ids import CommitId, Key
from gitobo.links import linked_commits, linking
from gitobo.links.due_note import DueNote
from gitobo.replies import Reply
from gitobo.store import Transaction
from gitobo.tools.arguments import InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import tool
from gitobo.tools.system_text import SystemText


class OnCommits(InRepository):
    id: str = Field(coerce_numbers_to_str=True, description="An item's id or key, or a ticket's id")
    commits: list[SystemText] = Field([], description="By default HEAD")
    session_file: str | None = Field(None, description="The item's session, if several are under way")


class LinkedCommit(TypedDict):
    commit: CommitId
    subject: str
    changed: bool


class LinkReply(Reply):
    status: Literal["ok"]
    action: Literal["linked", "unlinked"]
    kind: str
    key: Key
    id: int | str
    title: str
    commits: list[LinkedCommit]


def _set_links(context: Context, args: OnCommits, *, unlinked: bool) -> LinkReply:
    store = context.store()
    note = DueNote(store.repo.location)
    note.refresh()

    def change(tx: Transaction) -> LinkReply:
        code = CommitReader(store.repo)
        commits = list(dict.fromkeys(code.resolve(revision) for revision in args.commits or ["HEAD"]))
        work = linking.find_work(tx, args.id, args.session_file)
        links = linking.link_by_hand(tx, code, work, commits, unlinked, note.actions)
        return {
            "status": "ok",
            "action": "unlinked" if unlinked else "linked",
            "kind": linking.kind_of(work),
            "key": work.key,
            "id": work.id,
            "title": work.title,
            "commits": [
                {"commit": each.commit, "subject": each.subject, "changed": each.path in tx.files}
                for each in links
            ],
        }

    reply = context.write(change)
    linked_commits.add(store.repo.local_dir, (each["commit"] for each in reply["commits"]))
    note.refresh()
    return reply


@tool("oboe_link")
def link(context: Context, args: OnCommits) -> LinkReply:
    """Record that commits were made for an item or a ticket."""
    return _set_links(context, args, unlinked=False)


@tool("oboe_unlink")
def unlink(context: Context, args: OnCommits) -> LinkReply:
    """Record that commits were not made for an item or a ticket, whatever their trailers say."""
    return _set_links(context, args, unlinked=True)
