"""`git oboe doctor`: check the state, and each client's set-up."""

from typing import Annotated

from gitobo.cli.declare import command
from gitobo.cli.params import flag
from gitobo.cli.run import Run
from gitobo.cli.terminal import Part, Styled, dim, say
from gitobo.setup import server_check
from gitobo.setup.hooks import installation
from gitobo.setup.scope import Scope
from gitobo.tools import doctor as doctor_tools
from gitobo.tools.internal.repository import repository

_STYLES = {"ok": "green", "fixed": "yellow", "problem": "red", "skipped": "dim"}
_SHOWN = 10


def _render(reply: doctor_tools.DoctorReply) -> None:
    width = max(len(result["check"]) for result in reply["checks"]) + 2
    column = max(map(len, _STYLES)) + 2

    def below(lines: list[str], *label: Part) -> None:
        for line in lines[:_SHOWN]:
            say(" " * (width + column), *label, line)
        if len(lines) > _SHOWN:
            say(" " * (width + column), dim(f"and {len(lines) - _SHOWN:,} more, which --json lists"))

    for result in reply["checks"]:
        status = Styled(result["status"].ljust(column), _STYLES[result["status"]])
        say(result["check"].ljust(width), status, result["message"])
        below(result["details"])
        for line in result["lost"]:  # all of them: no later run can tell
            below([line], Styled("lost: ", "red"))
        below([result["hint"]] if result["hint"] else [], dim("hint: "))


@command("doctor")
def doctor(
    run: Run,
    fix: Annotated[
        bool,
        flag(
            "Repair the state where possible. For hooks and clients, run `hooks install` or `setup` again.",
            "--fix",
        ),
    ] = False,
) -> None:
    """Find problems in the state, the hooks and the clients.

    This checks the stored state and the git hooks, and starts the MCP server as each client would. The exit
    code is 1 if there is a problem.

    Examples:
        git oboe doctor
        git oboe doctor --fix
    """
    reply, repo = run.call(doctor_tools.doctor, fix=fix), repository(run.context)
    # --fix repairs none of these: only `hooks install` and `setup` write those files.
    reply = doctor_tools.with_results(
        reply, [*installation.examine(repo), *server_check.examine(Scope(repo))]
    )
    run.show(reply, _render)
    if not reply["healthy"]:
        raise SystemExit(1)
