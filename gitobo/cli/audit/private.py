"""`git oboe private`: keep a record's text away from the code's readers."""

from typing import Annotated

from gitobo.cli.declare import command
from gitobo.cli.params import argument, flag
from gitobo.cli.run import Run
from gitobo.tools.privacy import set_private


@command("private", session=True)
def private(
    run: Run,
    record: Annotated[str, argument("ID", "An item's id or key, a ticket's id, or a session.")],
    off: Annotated[bool, flag("Make it public again. Only a person can.", "--off")] = False,
) -> None:
    """Make a session, an item or a ticket private.

    Its text then reaches no trailer, annotation or report, and no remote but the one confirmed for it.
    """
    reply = run.call(set_private, id=record, session_file=run.session, private=not off)
    if off and reply["private"]:
        run.show_line(reply, f"{reply['label']} is still private, because the work that it belongs to is.")
    else:
        run.show_line(reply, f"{reply['label']} is {'public' if off else 'private'}.")
