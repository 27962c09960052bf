"""Printing the lines of code that an item is about."""

from collections.abc import Sequence

from gitobo.cli import terminal
from gitobo.cli.terminal import Styled, dim, say
from gitobo.sessions.approved_text import visible

_WIDEST = 200


def show_excerpt(lines: Sequence[tuple[int, str, bool]]) -> None:
    from rich.cells import cell_len, set_cell_size

    if not lines:
        return
    digits = len(str(lines[-1][0]))
    room = max((terminal.width() or _WIDEST) - digits - 5, 10)
    for number, text, is_marked in lines:
        code = visible(text).expandtabs(4)
        code = code if cell_len(code) <= room else set_cell_size(code, room - 1) + "…"
        say(
            Styled("> " if is_marked else "  ", "yellow"),
            dim(f"{number:>{digits}} │ "),
            Styled(code, "bold" if is_marked else ""),
        )
