"""Commands that put words on an item: a comment, or a request to change it."""

from typing import Annotated

from gitobo.cli.declare import command
from gitobo.cli.params import argument
from gitobo.cli.run import Run
from gitobo.cli.sessions.options import session_with
from gitobo.text import one_line
from gitobo.tools import comments as comment_tools

Id = Annotated[str, argument("ID", "The item's id, as `git oboe list` shows it, or its key.")]
Text = Annotated[list[str], argument("TEXT...", "What you want to tell the agent.")]


def _comment(run: Run, item_id: str, text: list[str], outcome: str, *, request_changes: bool = False) -> None:
    on_item = {"session_file": session_with(run, item_id), "item_id": item_id}
    reply = run.call(comment_tools.comment, text=" ".join(text), request_changes=request_changes, **on_item)
    run.show_line(reply, f"Item {one_line(item_id)}: {outcome}.")


@command("comment", session=True)
def comment(run: Run, item_id: Id, text: Text) -> None:
    """Comment on an item.

    An agent that is waiting for your answer on this item receives the comment.

    Example:
        git oboe comment 3 "Does this need a migration?"
    """
    _comment(run, item_id, text, "comment added")


@command("request-changes", session=True)
def request_changes(run: Run, item_id: Id, text: Text) -> None:
    """Send an item back to the agent, saying what to change.

    Any approval or denial is withdrawn. Once the agent has revised the item, it returns to your inbox and
    shows what has changed.

    Example:
        git oboe request-changes 3 "Index only the open orders"
    """
    _comment(run, item_id, text, "changes requested", request_changes=True)
