"""`git oboe reindex`: check the local index, and rebuild it."""

from typing import Annotated

from gitobo.cli.declare import command
from gitobo.cli.params import flag
from gitobo.cli.run import Run
from gitobo.text import counted, listed
from gitobo.tools import maintenance


@command("reindex")
def reindex(
    run: Run,
    check: Annotated[bool, flag("Do not rebuild the index. Exit with 1 if it is wrong.", "--check")] = False,
) -> None:
    """Check the local index, and rebuild it if it is wrong.

    The index is a cache of the state that keeps reads fast. It is updated automatically, so you will rarely
    need this.

    Example:
        git oboe reindex --check
    """
    reply = run.call(maintenance.reindex, write=not check)
    names = listed([*reply["added"], *reply["removed"], *reply["updated"]]) or "some records"
    if not reply["changed"]:
        run.show_line(reply, f"The index is up to date, with {counted(reply['after'], 'session')}.")
    elif check:
        run.show_line(reply, f"The index is wrong about {names}. Rebuild it with `git oboe reindex`.")
        raise SystemExit(1)
    else:
        run.show_line(reply, f"The index was wrong about {names}, and is rebuilt.")
