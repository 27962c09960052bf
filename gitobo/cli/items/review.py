"""`git oboe review`: the one-by-one loop for a person. Each key is one commit, so stopping loses nothing."""

import sys
from collections import Counter, deque
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout, suppress
from typing import Any, NamedTuple, TypeVar

from gitobo.audit.undo import undo
from gitobo.cli import terminal
from gitobo.cli.items.display import item_table
from gitobo.cli.items.keyboard import read_key, read_line
from gitobo.cli.items.review_screen import Page, show_menu, show_overview
from gitobo.cli.main import INTERRUPTED
from gitobo.cli.run import Json, Run, command
from gitobo.cli.sessions.options import session_of
from gitobo.cli.signing import sealed, signing_key
from gitobo.cli.terminal import say, word
from gitobo.errors import OboeError, Refused
from gitobo.sessions import questions, views
from gitobo.sessions.answers import Answer, by_key, record_answer
from gitobo.sessions.edits import edit
from gitobo.sessions.handles import find_item, find_session
from gitobo.sessions.models import FACTORS, Item, Session
from gitobo.sessions.undecided import is_undecided, undecided
from gitobo.store import Snapshot, Transaction
from gitobo.text import counted, one_line
from gitobo.tools.arguments import session_name

T = TypeVar("T")

_ANSWERS = {"a": "approve now", "l": "approve for later", "d": "deny", "n": "next"}
_MORE = {"s": "skip", "b": "block", "o": "reorder", "r": "restore", "u": "undo", "q": "stop"}
_AT_THE_END = {key: _MORE[key] for key in "ruq"}
_RESTORABLE = 15


class _Done(NamedTuple):
    """One step of this run. "next" has no commit."""

    key: str
    outcome: str
    commit: str | None


class _Review:
    def __init__(self, run: Run, session: Session) -> None:
        self._run, self._session = run, session
        self._queue: deque[str] = deque()
        # What was put to the person already, and what they asked to see again.
        self._seen: set[str] = set()
        self._again: str | None = None
        self.done: list[_Done] = []

    def read(self, look: Callable[[Snapshot], T]) -> T:
        return self._run.context.read(look)

    def _write(self, change: Callable[[Transaction], T], dry_run: bool = False) -> tuple[T, str | None]:
        context = self._run.context
        receipt = context.store().write(context.caller, change, context.policy, dry_run=dry_run)
        return receipt.value, receipt.commit

    def _pick(self, view: Snapshot) -> tuple[str, str] | None:
        """The next item's key, and a word on why. Others go on working, so this is asked anew each time."""
        awaited = [item.key for item in questions.awaited(view) if item.session == self._session.key]
        if key := self._again or next(iter(awaited), None):
            return key, "an agent is waiting" if key in awaited else "again"
        while self._queue and not self._is_due(view, self._queue[0]):
            self._queue.popleft()
        if not self._queue:
            self._queue += (item.key for item in undecided(view, self._session) if item.key not in self._seen)
        if not self._queue:
            return None
        left = sum(key not in self._seen for key in self._queue)
        return self._queue[0], f"{len(self._seen) + 1:,} of {len(self._seen) + left:,}"

    def _is_due(self, view: Snapshot, key: str) -> bool:
        item = view.get(Item, key)
        return key not in self._seen and item is not None and is_undecided(view, item)

    def loop(self) -> None:
        while True:
            page = None
            if picked := self.read(self._pick):
                page = self._write(lambda tx: Page.of(tx, picked[0]), dry_run=True)[0]
                page.show(picked[1])
            else:
                say()
                say("Nothing is left to review.")
            if not self._take_a_key(page):
                return

    def _take_a_key(self, page: Page | None) -> bool:
        """Ask until something has been done. False to stop."""
        rows = [_ANSWERS, _MORE] if page else [_AT_THE_END]
        while True:
            show_menu(*rows)
            key = read_key({key for row in rows for key in row})
            if key == "q":
                return False
            try:
                if self._act(page, key):
                    return True
            except OboeError as error:
                terminal.complain("error", error.message, error.hint)
                if page and self.read(lambda view: by_key(view, page.item.key)[1].digest) != page.text.digest:
                    self._again = page.item.key
                    return True

    def _act(self, page: Page | None, key: str) -> bool:
        """False if nothing came of the key."""
        if key == "u":
            return self._undo()
        if key == "r":
            return self._restore()
        return page is not None and self._decide(page, key)

    def _decide(self, page: Page, key: str) -> bool:
        item = page.item
        if key in "al":
            self._answer(page, "approved" if key == "a" else "approved_for_later")
        elif key == "d":
            self._answer(page, "denied", read_line("Why (optional)"))
        elif key == "s":
            reason = read_line("Why (optional)") or None
            self._change(item.key, "item.skip", "skipped", {"status": "skipped", "skip_reason": reason})
        elif key == "b":
            if not (blocker := read_line("What blocks it (nothing to go back)")):
                return False
            self._change(item.key, "item.block", "blocked", {"status": "blocked", "blocker": blocker})
        elif key == "o":
            return self._reorder(item)
        else:
            self._finish(item, "passed", None)
        return True

    def _finish(self, item: Item, outcome: str, commit: str | None, more: str = "") -> None:
        self.done.append(_Done(item.key, outcome, commit))
        self._seen.add(item.key)
        self._again = None
        # An agent that waits takes a verdict from the state. This is for when there was none.
        if outcome not in ("reordered", "restored"):
            self.read(lambda view: questions.Slot(view.local_dir, item.key).pass_over())
        said = "left as it is" if outcome == "passed" else outcome.replace("_", " ")
        say(f"{item.label}: ", terminal.Styled(said, word(said.split()[0]).style), f"{more}.")

    def _answer(self, page: Page, answer: Answer, note: str | None = None) -> None:
        signs = answer != "denied" and self.read(lambda view: view.policy.approval == "signed")
        with sealed(self._run, page.text, "approved") if signs else nullcontext():
            item, commit = self._write(
                lambda tx: record_answer(tx, page.text.key, page.text.digest, answer, note)
            )
        self._finish(item, answer, commit, ", and signed" if signs else "")

    def _change(self, key: str, action: str, outcome: str, changes: Json) -> None:
        def change(tx: Transaction) -> Item:
            item = edit(tx, *by_key(tx, key), changes)
            tx.describe(action, f"item {item.id}: {outcome} ({item.title})")
            return item

        item, commit = self._write(change)
        self._finish(item, outcome, commit, f". Its score is {item.score}" if outcome == "reordered" else "")

    def _reorder(self, item: Item) -> bool:
        say("Give each factor as 0 to 5, or nothing to keep it.")
        changes: dict[str, Any] = {}
        for name in FACTORS:
            if given := read_line(f"  {name} [{getattr(item, name)}]"):
                changes[name] = int(given) if given in tuple("012345") else given
        if changes:
            self._change(item.key, "item.update", "reordered", changes)
            self._seen.discard(item.key)
            self._queue.clear()
        return bool(changes)

    def _restore(self) -> bool:
        clause = """WHERE session = ? AND status IN ('completed', 'skipped', 'blocked')
            ORDER BY closed_at DESC LIMIT ?"""
        aside = self.read(
            lambda view: [
                views.item_brief(view, i) for i in view.select(Item, clause, self._session.key, _RESTORABLE)
            ]
        )
        if not aside:
            say("No item is closed or blocked.")
            return False
        item_table(aside)
        if not (handle := read_line("Which id (nothing to go back)")):
            return False
        item = self.read(lambda view: find_item(view, self._session, handle))
        if item.status not in ("completed", "skipped", "blocked"):
            raise Refused(f"{item.label} is {item.status}, so there is nothing to restore.")
        self._change(item.key, "item.update", "restored", {"status": "pending"})
        self._again = item.key
        return True

    def _undo(self) -> bool:
        """Only this run's own steps: the latest action in the state may well be an agent's."""
        if not self.done:
            say("Nothing was done in this review yet.")
            return False
        last = self.done[-1]
        notes = self._write(lambda tx: undo(tx, last.commit))[0]["notes"] if last.commit else []
        self.done.pop()
        self._seen.discard(last.key)
        self._queue.clear()
        self._again = last.key
        say(f"Undone: {last.outcome.replace('_', ' ')}." if last.commit else "Back.")
        for note in notes:
            terminal.complain("note", note)
        return True


def _session(run: Run) -> Session:
    """That of -s, or else the one about which an agent is waiting to hear, or else the only live one."""
    asked = run.context.read(lambda view: {item.session for item in questions.awaited(view)})
    name = asked.pop() if len(asked) == 1 and not run.session else session_name(session_of(run))
    return run.context.read(lambda view: find_session(view, name))


def _summary(reply: Json) -> None:
    done = ", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in reply["outcomes"].items())
    left = f" {counted(reply['undecided'], 'item')} still to review." if reply["undecided"] else ""
    terminal.paragraph(one_line(f"{done or 'Nothing was changed'}.{left}"))


@command("review", session=True)
def review(run: Run) -> None:
    """Go through the items that need a verdict, one key for each."""
    if not terminal.is_attended():
        raise Refused(
            "review needs a terminal.", "In a script, use `git oboe next` and `git oboe approve ID` instead."
        )
    session = _session(run)
    work, interrupted = _Review(run, session), False
    if work.read(lambda view: view.policy.approval == "signed"):
        signing_key(run)
    elif agent := run.context.caller.agent:
        terminal.complain(
            "warning",
            f"Answers will count as those of the agent {agent}.",
            "Unset OBOE_AGENT to give your own.",
        )
    with redirect_stdout(sys.stderr) if run.as_json or not terminal.width() else nullcontext():
        try:
            work.read(lambda view: show_overview(view, session, undecided(view, session)))
            work.loop()
        except (KeyboardInterrupt, EOFError) as reason:
            interrupted = isinstance(reason, KeyboardInterrupt)
            with suppress(OSError):
                say()
    left = work.read(lambda view: len(undecided(view, session)))
    outcomes = dict(Counter(each.outcome for each in work.done))
    run.show({"session_file": session.name, "outcomes": outcomes, "undecided": left}, _summary)
    if interrupted:
        raise SystemExit(INTERRUPTED)
