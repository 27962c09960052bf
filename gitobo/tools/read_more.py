"""The tool that reads the rest of a text that was cut short in a reply."""

from gitobo.replies import Reply
from gitobo.tools.arguments import Arguments
from gitobo.tools.context import Context
from gitobo.tools.declare import tool

_DEFAULT_LENGTH = 40_000


class ReadMore(Arguments):
    cursor: str


class MoreText(Reply):
    text: str


@tool("oboe_read_more", read_only=True, render=lambda reply: reply["text"])
def read_more(context: Context, args: ReadMore) -> MoreText:
    """Continue a text that a reply cut short."""
    return {"text": context.shared.cut_texts.read_on(args.cursor, context.reply_chars or _DEFAULT_LENGTH)}
