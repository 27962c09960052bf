"""What the board's commands share: options, and printing a tool's Markdown on a terminal."""

import re
import textwrap
from typing import Annotated, Any, TypeVar

from gitobo.cli import terminal
from gitobo.cli.params import text_option
from gitobo.cli.run import Run
from gitobo.text import printable
from gitobo.tools import Tool
from gitobo.tools.board.common import TextReply

M = TypeVar("M", bound=TextReply)

_BULLET = re.compile(" *- ")

Tags = Annotated[list[str] | None, text_option("A tag. Can be repeated.", "--tag", metavar="TAG")]
Files = Annotated[
    list[str] | None,
    text_option(
        "A related file, folder or glob, or lines as FILE:10-20. Can be repeated.", "--file", metavar="PATH"
    ),
]


def repeated(help_text: str, name: str, metavar: str = "TEXT") -> Any:
    return text_option(f"{help_text}. Can be repeated.", name, metavar=metavar)


def _hanging(line: str, indent: int) -> None:
    """A list's entry, wrapped so that only its bullet stands out."""
    if (columns := terminal.width()) is None or indent > columns // 2:
        terminal.paragraph(line)
        return
    terminal.say(
        textwrap.fill(printable(line), columns, subsequent_indent=" " * indent, break_on_hyphens=False)
    )


def show_markdown(text: str) -> None:
    for line in text.splitlines():
        marks, _, title = line.partition(" ")
        if marks in ("#", "##", "###"):
            terminal.say(terminal.bold(title))
        elif bullet := _BULLET.match(line):
            _hanging(line, bullet.end())
        else:
            terminal.paragraph(line or "\n")


def call_and_print(run: Run, tool: Tool[M], /, **arguments: Any) -> None:
    """Call a tool and print its message. If that cannot be printed, a wait keeps its events."""

    def deliver(reply: M) -> None:
        try:
            run.show(reply, lambda reply: show_markdown(reply["message"]))
            print(end="", flush=True)
        except OSError:
            raise SystemExit(1) from None

    tool.call(run.context, arguments, deliver)
