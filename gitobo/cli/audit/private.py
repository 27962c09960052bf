"""`git oboe private`: keep a record's text out of trailers, reports and public remotes."""

from typing import Annotated

from gitobo.cli.declare import command
from gitobo.cli.params import argument, flag
from gitobo.cli.run import Run
from gitobo.tools.privacy import set_private


@command("private", session=True)
def private(
    run: Run,
    record: Annotated[str, argument("ID", "An item's id or key, a ticket's id, or a session's name.")],
    off: Annotated[bool, flag("Make it public again. Only a person can do this.", "--off")] = False,
) -> None:
    """Make a session, an item or a ticket private.

    Use this for a finding that must not be announced, such as a vulnerability. Commit trailers, reports and
    CI then show only its key and its verdict, and the state is pushed to one remote only. The record is not
    encrypted: anyone who can read that remote can read it.

    Examples:
        git oboe private 7
        git oboe private 7 --off
    """
    reply = run.call(set_private, id=record, session_file=run.session, private=not off)
    if off and reply["private"]:
        run.show_line(reply, f"{reply['label']} is still private, because the work that it belongs to is.")
    else:
        run.show_line(reply, f"{reply['label']} is {'public' if off else 'private'}.")
