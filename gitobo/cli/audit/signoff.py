"""`git oboe signoff`: read a branch's diff, and give a verdict on it."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from gitobo.cli import pager, terminal
from gitobo.cli.audit.report import Range
from gitobo.cli.declare import command
from gitobo.cli.params import flag, text_option
from gitobo.cli.run import BadUsage, Run, show_warnings
from gitobo.cli.terminal import Part, Styled, bold, dim, say
from gitobo.errors import Refused
from gitobo.gate.document import Report
from gitobo.signoff.record import Verdict
from gitobo.text import counted, listed, one_line
from gitobo.tools.internal import signoffs
from gitobo.tools.internal.repository import repository

Line = Sequence[Part]
_LINE_STYLES = {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}


def _introduction(shown: signoffs.ShownDiff, report: Report, warnings: list[str]) -> Iterator[Line]:
    yield [bold(one_line(shown.range))]
    for commit in report["commits"]:
        author = dim(f" ({one_line(commit['author'], 40)})")
        yield ["  ", Styled(commit["commit"][:10], "yellow"), " ", one_line(commit["subject"], 200), author]
    for work in report["work"]:
        yield []
        yield [bold(f"{one_line(work['name'])}: {one_line(work['title'])}"), dim(f" ({work['standing']})")]
        # With a bar in front, no line of a description can pass for one of the diff.
        yield from ([dim("  │ "), Styled(line, "")] for line in work["description"].splitlines())
    yield []
    yield from ([each["message"]] for each in shown.verdicts)
    yield from ([one_line(sentence)] for sentence in shown.lacking)
    yield from ([Styled(one_line(warning), "yellow")] for warning in warnings)
    if shown.since:
        yield [f"This shows only what is new since your sign-off of {shown.since}; --all shows everything."]
    if shown.unchanged:
        yield [dim(f"As you signed them off: {listed(shown.unchanged)}")]


def _diff(shown: signoffs.ShownDiff) -> Iterator[Line]:
    for file in shown.files:
        yield []
        yield [bold(f"── {file.name}"), Styled(f" ({'; '.join(file.notes)})" if file.notes else "", "yellow")]
        yield from ([Styled(line, _LINE_STYLES.get(line[:1], ""))] for line in file.lines)


def _read(run: Run, prepared: signoffs.PreparedSignoff, shown: signoffs.ShownDiff) -> None:
    report = signoffs.work_named(run.context, f"{prepared.draft.base}..{prepared.draft.head}")
    lines = [*_introduction(shown, report, prepared.warnings), *_diff(shown), []]
    pager.page(repository(run.context).root, lines, to_stderr=run.as_json)


def _confirm(prepared: signoffs.PreparedSignoff) -> None:
    if not terminal.is_attended():
        raise Refused(
            "There is no terminal to ask at, so nothing was signed off.",
            "A person runs this at a terminal, or adds --yes to sign with their key without being asked.",
        )
    verb = "Override the policy for" if prepared.draft.verdict == "overridden" else "Sign off"
    files = counted(len(prepared.draft.files), "file")
    if not terminal.confirm(f"{verb} the whole diff of {one_line(prepared.range)} ({files})?"):
        terminal.complain("note", "Nothing was signed or changed.")
        raise SystemExit(1)


def _show(reply: signoffs.SignoffReply) -> None:
    given, what = reply["signoff"], f"{one_line(reply['range'])} ({counted(reply['files'], 'file')})"
    if reply["action"] == "unchanged":
        say(f"You have signed off {what} already.")
    else:
        say(f"{what}: ", Styled(given["message"], "yellow" if given["doubt"] else ""))
    if given["verdict"] in ("approved", "overridden"):
        for sentence in reply["lacking"]:
            say(one_line(sentence))
    if reply["action"] == "recorded" and not given["doubt"]:
        say(dim("Publish it with `git oboe sync`, then run the check again."))


@command("signoff")
def signoff(
    run: Run,
    commit_range: Range = None,
    yes: Annotated[bool, flag("Sign off without showing the diff or asking.", "--yes", "-y")] = False,
    whole: Annotated[
        bool, flag("Show the whole diff, including what you have signed off before.", "--all")
    ] = False,
    withdraw: Annotated[bool, flag("Take your sign-off back.", "--withdraw")] = False,
    reject: Annotated[
        str | None,
        text_option(
            "Reject the diff for this reason. Everyone's sign-offs on it stop counting.",
            "--reject",
            metavar="REASON",
        ),
    ] = None,
    override: Annotated[
        str | None,
        text_option(
            "Let the diff pass in an emergency, for this reason. The policy says who may.",
            "--override",
            metavar="REASON",
        ),
    ] = None,
) -> None:
    """Read a branch's diff, and record that you approve it.

    This shows the diff in git's pager and then asks. Your sign-off is signed with the ssh key in the git
    setting oboe.signingKey, if there is one. It stays valid after a clean rebase, a squash or a merge of the
    base. After any other change you must sign off again, and are shown only what is new.

    Examples:
        git oboe signoff
        git oboe signoff origin/main..origin/fix
        git oboe signoff --reject "It drops the old column too early"
    """
    if withdraw + (reject is not None) + (override is not None) > 1:
        raise BadUsage("--withdraw, --reject and --override do not go together.", "Give one of them.")
    verdict: Verdict = "approved" if override is None else "overridden"
    if withdraw or reject is not None:
        verdict, yes = "withdrawn" if withdraw else "rejected", True
    show: Literal["nothing", "new", "whole"] = "nothing" if yes else "whole" if whole else "new"
    prepared = signoffs.prepare(run.context, commit_range, verdict, reject or override or "", show)
    if prepared.shown and (whole or not prepared.reply):
        _read(run, prepared, prepared.shown)
    if not prepared.reply and not yes:
        _confirm(prepared)
    show_warnings(prepared.rule_errors)
    run.show(signoffs.record(run.context, prepared), _show)
