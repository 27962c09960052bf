"""The tool that checks the state for damage, and repairs it."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Literal, TypedDict, cast

from pydantic import Field

from gitobo import progress
from gitobo.replies import Reply
from gitobo.store.repair.checks import examine
from gitobo.store.repair.result import CheckResult
from gitobo.tools.arguments import InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import tool


class Doctor(InRepository):
    fix: bool = Field(False, description="Repair what can be repaired")


class CheckView(TypedDict):
    check: str
    status: Literal["ok", "fixed", "problem", "skipped"]
    message: str
    hint: str
    details: list[str]
    lost: list[str]


class DoctorReply(Reply):
    healthy: bool
    checks: list[CheckView]


def with_results(reply: DoctorReply, results: Iterable[CheckResult]) -> DoctorReply:
    """The reply with the results of further checks."""
    checks = reply["checks"] + [cast(CheckView, asdict(result)) for result in results]
    return {**reply, "healthy": all(each["status"] != "problem" for each in checks), "checks": checks}


@tool("oboe_doctor")
def doctor(context: Context, args: Doctor) -> DoctorReply:
    """Check the lock, the ref, the objects, the index and the records. Only the command tries clients."""
    with progress.stage("Checking"):
        results = list(examine(context.store(), context.caller, fix=args.fix))
    return with_results({"healthy": True, "checks": []}, results)
