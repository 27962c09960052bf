"""The tool that checks the state's whole history."""

from gitobo.audit.verify.history import Verification, verify
from gitobo.tools.arguments import InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import tool


@tool("oboe_verify", read_only=True)
def verify_history(context: Context, args: InRepository) -> Verification:
    """Check the whole history: its format, records, events and signatures."""
    return verify(context.store())
