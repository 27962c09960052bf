"""The options and arguments that several commands share, and short ways to declare others."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def flag(help_text: str, *names: str) -> Any:
    return Option(*names, help=help_text)


def text_option(help_text: str, *names: str, metavar: str = "TEXT") -> Any:
    return Option(*names, metavar=metavar, help=help_text, show_default=False)


def argument(metavar: str, help_text: str | None = None) -> Any:
    """`metavar` is as the usage line shows it. Typer puts the brackets and dots back."""
    return Argument(metavar=metavar.removesuffix("...").strip("[]"), help=help_text, show_default=False)


Limit = Annotated[int | None, Option("--limit", "-n", min=0, metavar="N", help="At most N; 0 for all.")]
Offset = Annotated[int, Option(min=0, metavar="N", help="Leave out the first N.", show_default=False)]
Private = Annotated[bool, flag("Keep its text out of trailers, reports and other remotes.", "--private")]
Where = Annotated[
    str | None, text_option("The items that match, as in `git oboe search`.", "--where", metavar="FILTER")
]
DryRun = Annotated[bool, flag("Only say what would happen.", "--dry-run")]
Sign = Annotated[bool, flag("Show the text, and sign it with oboe.signingKey.", "--sign")]

# Every command takes these, before or after its name. They are the fields of `Run`.
_COMMON = {
    "session": Annotated[
        str | None,
        text_option(
            "A session's name or title; by default the only live one.", "--session", "-s", metavar="NAME"
        ),
    ],
    "repo": Annotated[
        Path | None, text_option("A folder in the repository.", "--repo", "--base-dir", "-b", metavar="DIR")
    ],
    "agent": Annotated[str | None, text_option("Act as this agent [OBOE_AGENT].", "--agent", metavar="NAME")],
    "as_json": Annotated[bool | None, flag("Print JSON.", "--json")],
    "lock_timeout": Annotated[
        str | None,
        text_option("How long a write waits for others, or none.", "--lock-timeout", metavar="SECONDS"),
    ],
    "lock_fail_fast": Annotated[bool | None, flag("Do not wait for others.", "--lock-fail-fast")],
}


def common(session: bool) -> dict[str, Any]:
    return {name: each for name, each in _COMMON.items() if session or name != "session"}
