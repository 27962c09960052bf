"""The result of one of `doctor`'s checks, whether of the store or of an agent's client."""

from dataclasses import dataclass, field
from typing import Literal

FIX = "Run `git oboe doctor --fix`."
NOT_YET = "Not checked until the above is mended."


@dataclass(frozen=True)
class CheckResult:
    """`details` lists the things that are wrong, and `lost` what a repair could not bring back."""

    check: str
    status: Literal["ok", "fixed", "problem", "skipped"]
    message: str
    hint: str = ""
    details: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)
