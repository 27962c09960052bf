"""The tools `check`, `report` and `adopt`, which judge a range of commits by the team's policy."""

from pydantic import Field

from gitobo.errors import InvalidInput
from gitobo.gate import adopt as adoption
from gitobo.gate.document import Report
from gitobo.gate.report import range_report, session_report
from gitobo.store import Transaction
from gitobo.tools.arguments import InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import tool
from gitobo.tools.system_text import SystemText


class OnRange(InRepository):
    range: SystemText | None = Field(
        None, description="BASE..HEAD or BASE; by default this branch against the default one"
    )


class Check(OnRange):
    fork: SystemText | None = Field(None, description="Also read the records of this remote or URL")


@tool("oboe_check", read_only=True, open_world=True)
def check(context: Context, args: Check) -> Report:
    """Hold some commits to the base branch's .oboe.toml. The verdict is passed, failed or unchecked."""
    return range_report(context.store(), context.caller, args.range, args.fork)


class MakeReport(Check):
    session_file: str | None = Field(None, description="Report on this session, not on a range")
    full: bool = Field(False, description="List skipped and open items too")


@tool("oboe_report", read_only=True, open_world=True)
def report(context: Context, args: MakeReport) -> Report:
    """The work behind some commits, or in a session, and who approved it."""
    if not args.session_file:
        return range_report(context.store(), context.caller, args.range, args.fork, args.full, code_too=True)
    if args.range or args.fork:
        raise InvalidInput("session_file goes with neither range nor fork.", "Give one or the other.")
    return session_report(context.store(), context.caller, args.session_file, args.full)


class Adopt(OnRange):
    fork: SystemText = Field(description="A remote's name or a URL")
    dry_run: bool = False


class AdoptReply(adoption.Adoption):
    dry_run: bool


@tool("oboe_adopt", open_world=True)
def adopt(context: Context, args: Adopt) -> AdoptReply:
    """Copy the records that a fork's commits name. Their approvals count as imported."""
    store = context.store()
    request = adoption.FetchedFork.fetch(store, context.caller, args.range, args.fork)

    def change(tx: Transaction) -> AdoptReply:
        return {**adoption.adopt(store, tx, request), "dry_run": args.dry_run}

    return context.write(change, dry_run=args.dry_run)
