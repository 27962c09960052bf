"""`git oboe link` and `git oboe unlink`: putting a wrong or missing link right."""

from typing import Annotated

from gitobo.audit import linking
from gitobo.audit.linking_due import Worktree
from gitobo.cli.params import argument
from gitobo.cli.run import Json, Run, command
from gitobo.cli.terminal import Styled, bold, say
from gitobo.git.code import Code
from gitobo.store import Transaction
from gitobo.text import one_line
from gitobo.tools.declare import ok

Id = Annotated[str, argument("ID", "An item's id or key, or a ticket's id.")]
Commits = Annotated[list[str] | None, argument("[COMMIT]...", "By default HEAD.")]


def _render(reply: Json) -> None:
    relation = "linked to" if reply["action"] == "linked" else "unlinked from"
    name = f"item {reply['id']}" if reply["kind"] == "item" else reply["id"]
    for each in reply["commits"]:
        verb = "is" if each["changed"] else "was already"
        commit = Styled(each["commit"][:10], "yellow")
        say(commit, f" {verb} {relation} ", bold(one_line(name)), f": {one_line(reply['title'], 80)}")


def _set(run: Run, handle: str, revisions: list[str] | None, *, unlinked: bool) -> None:
    store = run.context.store()

    def change(tx: Transaction) -> Json:
        code = Code(store.repo)
        commits = list(dict.fromkeys(code.resolve(revision) for revision in revisions or ["HEAD"]))
        work = linking.find_work(tx, handle, run.session)
        links = linking.correct(tx, code, work, commits, unlinked)
        rows = [
            {"commit": each.commit, "subject": each.subject, "changed": each.path in tx.files}
            for each in links
        ]
        facts = {"kind": linking.kind_of(work), "key": work.key, "id": work.id, "title": work.title}
        return ok("unlinked" if unlinked else "linked", **facts, commits=rows)

    reply = run.context.write(change)
    linking.remember(store.repo.local_dir, (each["commit"] for each in reply["commits"]))
    Worktree(store.repo.git_dir).due()
    run.show(reply, _render)


@command("link", session=True)
def link(run: Run, work: Id, commits: Commits = None) -> None:
    """Record that commits were made for an item or a ticket."""
    _set(run, work, commits, unlinked=False)


@command("unlink", session=True)
def unlink(run: Run, work: Id, commits: Commits = None) -> None:
    """Record that commits were not made for it, whatever their trailers say."""
    _set(run, work, commits, unlinked=True)
