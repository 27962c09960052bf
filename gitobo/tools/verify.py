"""The tool that checks the state's whole history."""

from pydantic import Field

from gitobo.audit.verify.history import Verification, verify
from gitobo.tools.arguments import InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import tool
from gitobo.tools.system_text import SystemText


class Verify(InRepository):
    since: SystemText | None = Field(None, description="The `tip` of an earlier run; check only what is new")


@tool("oboe_verify", read_only=True)
def verify_history(context: Context, args: Verify) -> Verification:
    """Check the whole history: its format, records, events and signatures."""
    return verify(context.store(), context.caller, args.since)
