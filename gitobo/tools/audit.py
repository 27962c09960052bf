"""The tool that judges what has landed on a branch."""

from pydantic import Field

from gitobo.audit.document import Audit
from gitobo.audit.landed import Filters, audit
from gitobo.errors import InvalidInput
from gitobo.tools.arguments import InRepository, moment
from gitobo.tools.context import Context
from gitobo.tools.declare import tool
from gitobo.tools.paths import from_top
from gitobo.tools.system_text import SystemText


class AuditRange(InRepository):
    range: SystemText | None = Field(
        None, description="BRANCH or START..BRANCH; by default the default branch"
    )
    since: str | None = Field(None, description="A date or time")
    until: str | None = Field(None, description="A date or time, which is itself left out")
    paths: list[SystemText] = Field([], description="Files, folders or patterns")
    agent: str | None = Field(None, description="An agent's name, client or model")
    approver: str | None = None
    only_exceptions: bool = False


@tool("oboe_audit", read_only=True)
def audit_range(context: Context, args: AuditRange) -> Audit:
    """Judge each landed change by the policy, keys and approvals of its time. Exceptions come first."""
    since, until = moment("since", args.since), moment("until", args.until)
    if since and until and until <= since:
        raise InvalidInput(
            "until is not later than since, so the period is empty.",
            "until is itself left out: for one day, give that day as since and the next as until.",
        )
    paths = tuple("*" if (path := from_top(context, each)) == "." else path for each in args.paths)
    filters = Filters(since, until, paths, args.agent, args.approver, args.only_exceptions)
    return context.read(lambda view: audit(context.store(), view, args.range, filters), history=True)
