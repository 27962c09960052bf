"""`git oboe review`: show a person one item or group at a time, and act on the key that they press."""

import sys
from collections import Counter
from contextlib import nullcontext, redirect_stdout, suppress
from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.items.display import item_table, tally
from gitobo.cli.items.keyboard import read_key, read_line
from gitobo.cli.items.review_inbox import other_entries, settle
from gitobo.cli.items.review_screen import show_group, show_item, show_menu, show_overview, show_titles
from gitobo.cli.main import INTERRUPTED
from gitobo.cli.params import Where, text_option
from gitobo.cli.run import Run, show_warnings
from gitobo.cli.sessions.inbox import show_inbox
from gitobo.cli.sessions.options import one_of
from gitobo.cli.signing import confirm_signing, show_texts
from gitobo.cli.terminal import say, word
from gitobo.errors import OboeError, Refused
from gitobo.search.matches import GroupBy
from gitobo.sessions.models import FACTORS
from gitobo.text import counted, one_line
from gitobo.tools.inbox import inbox
from gitobo.tools.internal.review import (
    GroupScreen,
    InteractiveReview,
    ItemScreen,
    ReviewSummary,
    Screen,
    Step,
)
from gitobo.tools.internal.signing import signing_key

_ANSWERS = {"a": "approve now", "l": "approve for later", "d": "deny", "c": "change this", "n": "next"}
_MORE = {"s": "skip", "b": "block", "m": "comment", "o": "reorder", "r": "restore", "u": "undo", "q": "stop"}
_AT_THE_END = {key: _MORE[key] for key in "ruq"}
_GROUPINGS: dict[str, GroupBy | None] = {"rule": "rule", "file": "file", "item": None}


def _loop(run: Run, review: InteractiveReview, with_inbox: bool, settled: Counter[str]) -> None:
    """Questions come first, then the inbox's other entries, and then the items."""
    entries = other_entries(run) if with_inbox else iter(())
    while True:
        if not review.has_question() and (entry := next(entries, None)):
            if (outcome := settle(run, entry)) is None:
                return
            settled[outcome] += 1
            continue
        screen = review.next_screen()
        if isinstance(screen, GroupScreen):
            show_group(screen)
        elif screen:
            show_item(screen)
        else:
            say()
            say("Nothing is left to review.")
        if not review.has_session or not _take_a_key(review, screen):
            return


def _menu(screen: Screen | None) -> list[dict[str, str]]:
    if isinstance(screen, GroupScreen):
        other = "file" if screen.by == "rule" else "rule"
        answers = {"a": "approve all", "l": "all for later", "d": "deny all", "s": "skip all", "n": "next"}
        return [
            answers,
            {"v": "view all", "e": "one by one", "g": f"group by {other}", "u": "undo", "q": "stop"},
        ]
    return [_ANSWERS, _MORE] if screen else [_AT_THE_END]


def _take_a_key(review: InteractiveReview, screen: Screen | None) -> bool:
    """Ask until something has been done. False to stop."""
    rows = _menu(screen)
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


def _act(review: InteractiveReview, screen: Screen | None, key: str) -> bool:
    """False if nothing came of the key."""
    if key == "u":
        return _undo(review)
    if isinstance(screen, GroupScreen) and key in "veg":
        return _look_closer(review, screen, key)
    if screen is None or key == "r":
        step = _restore(review)
    elif isinstance(screen, ItemScreen) and key in "cmbo":
        step = _edit(review, screen, key)
    else:
        step = _decide(review, screen, key)
    if step:
        _show_step(step)
    return step is not None


def _look_closer(review: InteractiveReview, screen: GroupScreen, key: str) -> bool:
    if key == "v":
        show_titles(screen, len(screen.items))
    elif key == "e":
        review.split()
    else:
        review.regroup("file" if screen.by == "rule" else "rule")
    return key != "v"


def _decide(review: InteractiveReview, screen: Screen, key: str) -> Step | None:
    if key in "ds":
        return review.decide(screen, "deny" if key == "d" else "skip", read_line("Why (optional)"))
    if key == "n":
        return review.pass_over(screen)
    if isinstance(screen, GroupScreen) and review.needs_signature():  # a group's screen has only examples
        show_texts(to_sign := review.to_sign(screen))
        if not confirm_signing(to_sign):
            return None
    return review.decide(screen, "approve" if key == "a" else "approve_for_later")


def _edit(review: InteractiveReview, screen: ItemScreen, key: str) -> Step | None:
    if key == "o":
        return _reorder(review, screen)
    question = {"c": "What should change", "m": "Your comment", "b": "What blocks it"}[key]
    if not (words := read_line(f"{question} (nothing to go back)")):
        return None
    if key == "c":
        return review.decide(screen, "request_changes", words)
    return review.comment(screen.item, words) if key == "m" else review.block(screen.item, words)


def _reorder(review: InteractiveReview, screen: ItemScreen) -> Step | None:
    say("Give each factor as 0 to 5, or nothing to keep it.")
    factors: dict[str, object] = {}
    for name in FACTORS:
        if given := read_line(f"  {name} [{screen.fields.get(name)}]"):
            factors[name] = int(given) if given in tuple("012345") else given
    return review.reorder(screen.item, factors) if factors else None


def _restore(review: InteractiveReview) -> Step | None:
    if not (items := review.restorable()):
        say("No item is closed or blocked.")
        return None
    item_table(items)
    item_id = read_line("Which id (nothing to go back)")
    return review.restore(item_id) if item_id else None


def _undo(review: InteractiveReview) -> bool:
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
    score = f". Its score is {step.items[0].score}" if step.outcome == "reordered" else ""
    say(f"{step.label}: ", terminal.Styled(outcome, word(outcome.split()[0]).style), f"{signed}{score}.")
    show_warnings(step.warnings)


def _show_summary(reply: ReviewSummary) -> None:
    done = tally(reply["outcomes"])
    left = f" {counted(reply['undecided'], 'item')} still to review." if reply["undecided"] else ""
    terminal.paragraph(one_line(f"{done or 'Nothing was changed'}.{left}"))


@command("review", session=True)
def review_items(
    run: Run,
    where: Where = None,
    by: Annotated[
        str,
        text_option(
            "Group findings by `rule` or by `file`. `item` shows them one at a time.", metavar="WHAT"
        ),
    ] = "rule",
) -> None:
    """Go through your inbox, with one key for each decision.

    With -s or --where, you see only those items. A scan's findings that share a rule or a file are shown
    together, and can be decided at once. This needs a terminal.

    Examples:
        git oboe review
        git oboe review -s Lint --where path:src/ --by file
    """
    if not terminal.is_attended():
        raise Refused(
            "review needs a terminal.", "In a script, use `git oboe next` and `git oboe approve ID` instead."
        )
    grouping = _GROUPINGS[(one_of("--by", by, tuple(_GROUPINGS)) or "").strip().lower()]
    review, settled = InteractiveReview(run.context, run.session, where or "", grouping), Counter[str]()
    with_inbox = not (run.session or where)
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
            waiting = run.call(inbox) if with_inbox else None
            overview = review.overview()
            if waiting and (
                not overview
                or waiting["total"] > waiting["counts"]["approval"] + waiting["counts"]["question"]
            ):
                show_inbox(waiting)
            elif overview:
                show_overview(overview)
            if review.has_session or not waiting or waiting["total"]:
                _loop(run, review, with_inbox, settled)
        except (KeyboardInterrupt, EOFError) as reason:
            interrupted = isinstance(reason, KeyboardInterrupt)
            with suppress(OSError):
                say()
    summary = review.summary()
    summary["outcomes"] = dict(Counter(summary["outcomes"]) + settled)
    run.show(summary, _show_summary)
    if interrupted:
        raise SystemExit(INTERRUPTED)
