"""`git oboe doctor`."""

from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import Annotated

from gitobo.cli.params import flag
from gitobo.cli.run import Json, Run, command
from gitobo.cli.terminal import Part, Styled, dim, say
from gitobo.store.repair import checks as repair
from gitobo.store.repair.result import CheckResult

_STYLES = {"ok": "green", "fixed": "yellow", "problem": "red", "skipped": "dim"}
_SHOWN = 10


def _state(run: Run, fix: bool) -> Iterable[CheckResult]:
    return repair.examine(run.context.store(), run.context.caller, fix=fix)


def _clients(run: Run, fix: bool) -> Iterable[CheckResult]:
    """Repairs nothing: only `setup` writes a client's files."""
    from gitobo.setup import probe
    from gitobo.setup.site import Site

    return probe.examine(Site(run.context.store().repo))


# Each is told whether to repair, and gives a finding for every check that it makes.
EXAMINERS: list[Callable[[Run, bool], Iterable[CheckResult]]] = [_state, _clients]


def _render(reply: Json) -> None:
    width = max(len(finding["check"]) for finding in reply["checks"]) + 2
    column = max(map(len, _STYLES)) + 2

    def below(lines: list[str], *label: Part) -> None:
        for line in lines[:_SHOWN]:
            say(" " * (width + column), *label, line)
        if len(lines) > _SHOWN:
            say(" " * (width + column), dim(f"and {len(lines) - _SHOWN:,} more, which --json lists"))

    for finding in reply["checks"]:
        status = Styled(finding["status"].ljust(column), _STYLES[finding["status"]])
        say(finding["check"].ljust(width), status, finding["message"])
        below(finding["details"])
        for line in finding["lost"]:  # all of them: no later run can tell
            below([line], Styled("lost: ", "red"))
        below([finding["hint"]] if finding["hint"] else [], dim("hint: "))


@command("doctor")
def doctor(run: Run, fix: Annotated[bool, flag("Repair what can be repaired.", "--fix")] = False) -> None:
    """Check the state for damage, and that each client can start the server; exit 1 on a problem."""
    findings = [finding for examine in EXAMINERS for finding in examine(run, fix)]
    healthy = all(finding.status != "problem" for finding in findings)
    run.show({"healthy": healthy, "checks": [asdict(finding) for finding in findings]}, _render)
    if not healthy:
        raise SystemExit(1)
