"""The Python API's tool to reject a diff or withdraw a sign-off. It cannot give one.

No MCP server offers it, and a call of it never counts as a person's.
"""

from typing import Annotated, Literal

from pydantic import Field

from gitobo.signoff.giving import LONGEST_REASON
from gitobo.tools.arguments import Word
from gitobo.tools.context import Context
from gitobo.tools.declare import tool
from gitobo.tools.gate import OnRange
from gitobo.tools.internal import signoffs


class RefuseCode(OnRange):
    verdict: Annotated[Literal["rejected", "withdrawn"], Word]
    reason: str = Field("", max_length=LONGEST_REASON, description="A rejection needs one")


@tool("oboe_void_signoff")
def void_signoff(context: Context, args: RefuseCode) -> signoffs.SignoffReply:
    """Reject a range's diff, or withdraw the git user's sign-off on it. Only a person can give a sign-off."""
    return signoffs.record(context, signoffs.prepare(context, args.range, args.verdict, args.reason))
