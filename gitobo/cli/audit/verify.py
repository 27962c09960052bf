"""`git oboe verify`: check the state's whole history."""

from typing import Annotated

from gitobo.audit.verify.history import ShownProblem, Verification
from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import text_option
from gitobo.cli.run import Run
from gitobo.cli.terminal import Styled, dim, say
from gitobo.text import counted, listed, one_line
from gitobo.tools.verify import verify_history

_SHOWN = 50
_LONG_HISTORY = 10_000


def _problem(problem: ShownProblem) -> None:
    level = Styled(problem["level"], "red" if problem["level"] == "failure" else "yellow")
    say(level, f" in commit {problem['commit'][:8]}:" if problem["commit"] else ":")
    terminal.paragraph(one_line(f"{problem['message']} {problem['hint']}"), 2)


def _summary(reply: Verification) -> None:
    findings = sorted(reply["findings"], key=lambda problem: problem["level"])
    for problem in findings[:_SHOWN]:
        _problem(problem)
    if len(findings) > _SHOWN:
        say(dim(f"and {len(findings) - _SHOWN:,} more, which --json lists"))
    if findings:
        say()
    elif reply["tip"] is None:
        say("There is no state yet, so nothing was checked.")
        return
    checked = [counted(reply["commits"], "commit"), counted(reply["signatures"], "signature")]
    if reply["since"]:
        checked[0] += f" since {reply['since'][:8]}"
    if reply["remotes"]:
        checked.append(f"the state last seen on {listed(reply['remotes'])}")
    failures = sum(problem["level"] == "failure" for problem in findings)
    verdict = (
        Styled(counted(failures, "failure"), "red") if failures else Styled("The history is sound", "green")
    )
    say(verdict, f". Checked {', '.join(checked[:-1])} and {checked[-1]}.")
    if reply["signatures"] and not reply["signers_file"]:
        say(dim("There is no signers file, so whose keys signed was not checked."))
    if failures:
        say(dim("See what a commit did with `git show COMMIT`."))
    elif reply["tip"] and (reply["since"] or reply["commits"] >= _LONG_HISTORY):
        say(dim(f"Next time, `git oboe verify --since {reply['tip'][:12]}` checks only what is new."))


@command("verify")
def verify(
    run: Run,
    since: Annotated[
        str | None,
        text_option(
            "Check only what is newer than this commit of the state, and trust the rest.", metavar="COMMIT"
        ),
    ] = None,
) -> None:
    """Check the state's history for damage and improper edits.

    This reads every commit of the state, and checks its format, records, events and signatures. The exit code
    is 1 if a check fails.

    Examples:
        git oboe verify
        git oboe verify --since 3f9c1a0b
    """
    reply = run.call(verify_history, since=since)
    run.show(reply, _summary)
    if not reply["ok"]:
        raise SystemExit(1)
