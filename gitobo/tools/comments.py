"""The tool that comments on an item, or asks for changes to it."""

from pydantic.json_schema import SkipJsonSchema

from gitobo.sessions import views
from gitobo.sessions.answers import apply_answer, describe_answer
from gitobo.sessions.comments import add_comment
from gitobo.store import Transaction
from gitobo.tools.arguments import OnItem
from gitobo.tools.common import item_of
from gitobo.tools.declare import done, writes
from gitobo.tools.items import Marked


class NewComment(OnItem):
    text: str
    # This is for the person who reviews, so the catalog that agents read leaves it out.
    request_changes: SkipJsonSchema[bool] = False


class Commented(Marked, views.VerdictView):
    comment: views.CommentView


@writes("oboe_comment")
def comment(tx: Transaction, args: NewComment) -> Commented:
    """Comment on an item."""
    session, item = item_of(tx, args)
    if args.request_changes:
        item = apply_answer(tx, session, item, "changes_requested", args.text)
        describe_answer(tx, item, "changes_requested")
    else:
        item = add_comment(tx, item, args.text)
    return {
        **done("changes_requested" if args.request_changes else "commented"),
        "item_id": args.item_id,
        "comment": views.comment_view(item.comments[-1]),
        **views.verdict_view(item),
    }
