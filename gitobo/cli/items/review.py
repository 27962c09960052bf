"""`git oboe review`: show a person one item at a time, and act on the key that they press."""

import sys
from contextlib import nullcontext, redirect_stdout, suppress

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.items.display import item_table
from gitobo.cli.items.keyboard import read_key, read_line
from gitobo.cli.items.review_screen import show_item, show_menu, show_overview
from gitobo.cli.main import INTERRUPTED
from gitobo.cli.run import Run, show_warnings
from gitobo.cli.sessions.options import session_of
from gitobo.cli.terminal import say, word
from gitobo.errors import OboeError, Refused
from gitobo.sessions.models import FACTORS
from gitobo.text import counted, one_line
from gitobo.tools.internal.review import ItemScreen, Review, ReviewSummary, Step, awaited_session
from gitobo.tools.internal.signing import signing_key

_ANSWERS = {"a": "approve now", "l": "approve for later", "d": "deny", "n": "next"}
_MORE = {"s": "skip", "b": "block", "o": "reorder", "r": "restore", "u": "undo", "q": "stop"}
_AT_THE_END = {key: _MORE[key] for key in "ruq"}


def _loop(review: Review) -> None:
    while True:
        if screen := review.next_screen():
            show_item(screen)
        else:
            say()
            say("Nothing is left to review.")
        if not _take_a_key(review, screen):
            return


def _take_a_key(review: Review, screen: ItemScreen | None) -> bool:
    """Ask until something has been done. False to stop."""
    rows = [_ANSWERS, _MORE] if screen else [_AT_THE_END]
    while True:
        show_menu(*rows)
        key = read_key({key for row in rows for key in row})
        if key == "q":
            return False
        try:
            if _act(review, screen, key):
                return True
        except OboeError as error:
            terminal.complain("error", error.message, error.hint)
            if screen and review.repeat_if_changed(screen):
                return True


def _act(review: Review, screen: ItemScreen | None, key: str) -> bool:
    """False if nothing came of the key."""
    if key == "u":
        return _undo(review)
    step = _decide(review, screen, key) if screen and key != "r" else _restore(review)
    if step:
        _show_step(step)
    return step is not None


def _decide(review: Review, screen: ItemScreen, key: str) -> Step | None:
    if key in "al":
        return review.answer(screen, "approved" if key == "a" else "approved_for_later")
    if key == "d":
        return review.answer(screen, "denied", read_line("Why (optional)"))
    if key == "s":
        return review.skip(screen.item, read_line("Why (optional)") or None)
    if key == "b":
        blocker = read_line("What blocks it (nothing to go back)")
        return review.block(screen.item, blocker) if blocker else None
    if key == "o":
        return _reorder(review, screen)
    return review.pass_over(screen.item)


def _reorder(review: Review, screen: ItemScreen) -> Step | None:
    say("Give each factor as 0 to 5, or nothing to keep it.")
    factors: dict[str, object] = {}
    for name in FACTORS:
        if given := read_line(f"  {name} [{screen.fields.get(name)}]"):
            factors[name] = int(given) if given in tuple("012345") else given
    return review.reorder(screen.item, factors) if factors else None


def _restore(review: Review) -> Step | None:
    if not (items := review.restorable()):
        say("No item is closed or blocked.")
        return None
    item_table(items)
    item_id = read_line("Which id (nothing to go back)")
    return review.restore(item_id) if item_id else None


def _undo(review: Review) -> bool:
    if (undone := review.undo()) is None:
        say("Nothing was done in this review yet.")
        return False
    say(f"Undone: {undone.step.outcome.replace('_', ' ')}." if undone.step.commit else "Back.")
    for note in undone.notes:
        terminal.complain("note", note)
    show_warnings(undone.warnings)
    return True


def _show_step(step: Step) -> None:
    if problem := step.signer_problem:
        terminal.complain("warning", problem.message, problem.hint)
    outcome = "left as it is" if step.outcome == "passed" else step.outcome.replace("_", " ")
    signed = ", and signed" if step.signed else ""
    score = f". Its score is {step.item.score}" if step.outcome == "reordered" else ""
    say(f"{step.item.label}: ", terminal.Styled(outcome, word(outcome.split()[0]).style), f"{signed}{score}.")
    show_warnings(step.warnings)


def _show_summary(reply: ReviewSummary) -> None:
    done = ", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in reply["outcomes"].items())
    left = f" {counted(reply['undecided'], 'item')} still to review." if reply["undecided"] else ""
    terminal.paragraph(one_line(f"{done or 'Nothing was changed'}.{left}"))


@command("review", session=True)
def review_items(run: Run) -> None:
    """Go through the items that need a verdict, one key for each."""
    if not terminal.is_attended():
        raise Refused(
            "review needs a terminal.", "In a script, use `git oboe next` and `git oboe approve ID` instead."
        )
    review = Review(run.context, run.session or awaited_session(run.context) or session_of(run))
    if review.needs_signature():
        signing_key(run.context)
    elif agent := run.context.caller.agent:
        terminal.complain(
            "warning",
            f"Answers will count as those of the agent {agent}.",
            "Unset OBOE_AGENT to give your own.",
        )
    interrupted = False
    with redirect_stdout(sys.stderr) if run.as_json or not terminal.width() else nullcontext():
        try:
            show_overview(review.overview())
            _loop(review)
        except (KeyboardInterrupt, EOFError) as reason:
            interrupted = isinstance(reason, KeyboardInterrupt)
            with suppress(OSError):
                say()
    run.show(review.summary(), _show_summary)
    if interrupted:
        raise SystemExit(INTERRUPTED)
