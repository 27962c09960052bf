"""The options and arguments that several commands share, and short ways to declare others."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def flag(help_text: str, *names: str) -> Any:
    return Option(*names, help=help_text)


def text_option(help_text: str, *names: str, metavar: str = "TEXT") -> Any:
    return Option(*names, metavar=metavar, help=help_text)


def argument(metavar: str, help_text: str) -> Any:
    """`metavar` is as the usage line shows it. Typer puts the brackets and dots back."""
    return Argument(metavar=metavar.removesuffix("...").strip("[]"), help=help_text)


Limit = Annotated[
    int | None, Option("--limit", "-n", min=0, metavar="N", help="Show at most N; 0 shows all.")
]
Offset = Annotated[int, Option(min=0, metavar="N", help="Skip the first N, to see the next page.")]
Private = Annotated[
    bool, flag("Keep its text out of commit trailers and reports. See `git oboe private -h`.", "--private")
]
Where = Annotated[
    str | None,
    text_option(
        "Select the items that match this filter. See `git oboe search -h`.", "--where", metavar="FILTER"
    ),
]
DryRun = Annotated[bool, flag("Show what would happen, and change nothing.", "--dry-run")]
Sign = Annotated[
    bool,
    flag(
        "Show the text, and sign your verdict with the ssh key in the git setting oboe.signingKey.", "--sign"
    ),
]

# Every command takes these, before or after its name. They are the fields of `Run`.
_COMMON = {
    "session": Annotated[
        str | None,
        text_option(
            "The session's name or title. Needed when several are under way.",
            "--session",
            "-s",
            metavar="NAME",
        ),
    ],
    "repo": Annotated[
        Path | None,
        text_option(
            "Use the repository that holds this folder.", "--repo", "--base-dir", "-b", metavar="DIR"
        ),
    ],
    "agent": Annotated[
        str | None,
        text_option(
            "Act as this agent. By default, the one that OBOE_AGENT names, or else yourself.",
            "--agent",
            metavar="NAME",
        ),
    ],
    "as_json": Annotated[bool | None, flag("Print the result as JSON.", "--json")],
    "lock_timeout": Annotated[
        str | None,
        text_option(
            "How long to wait for other writers: 30 by default, or `none` for no limit.",
            "--lock-timeout",
            metavar="SECONDS",
        ),
    ],
    "lock_fail_fast": Annotated[
        bool | None, flag("Fail at once if another writer is busy.", "--lock-fail-fast")
    ],
}


def common(session: bool) -> dict[str, Any]:
    return {name: each for name, each in _COMMON.items() if session or name != "session"}
