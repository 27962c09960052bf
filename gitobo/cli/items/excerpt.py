"""The lines of code that an item points at through its extra keys `file` and `line`."""

import re
from collections.abc import Mapping
from pathlib import Path

from gitobo.cli import terminal
from gitobo.cli.terminal import Styled, dim, say
from gitobo.limits import MB
from gitobo.sessions.approved_text import visible

_AROUND = 3
_LARGEST = 8 * MB
_WIDEST = 200


def _lines(root: Path, name: str) -> list[str] | str:
    """The file's lines, or why there are none. An agent wrote the name, so it may point anywhere."""
    try:
        path, top = (root / name).resolve(), root.resolve()
        if not path.is_relative_to(top) or ".git" in map(str.lower, path.relative_to(top).parts):
            return "it is outside the work tree"
        if not path.is_file():
            return "there is no such file here"
        if path.stat().st_size > _LARGEST:
            return f"it is larger than {_LARGEST // MB} MB"
        text = path.read_text("utf-8-sig", errors="replace")
    except (OSError, ValueError, RuntimeError):
        return "it cannot be read"
    return "it is not text" if "\0" in text else text.removesuffix("\n").split("\n")


def show_excerpt(root: Path, extra: Mapping[str, object]) -> None:
    from rich.cells import cell_len, set_cell_size

    name, given = extra.get("file"), re.match(r"\s*([0-9]{1,9})", str(extra.get("line")))
    if not isinstance(name, str) or not name.strip():
        return
    line, lines = int(given[1]) if given else 0, _lines(root, name.strip())
    if isinstance(lines, list) and line > len(lines):
        lines = f"it ends at line {len(lines):,}"
    say()
    if isinstance(lines, str):
        terminal.paragraph(f"The file is not shown: {lines}.", 2)
        return
    first = max(line - _AROUND, 1)
    last = min(first + 2 * _AROUND, len(lines))
    digits = len(str(last))
    room = max((terminal.width() or _WIDEST) - digits - 5, 10)
    for number in range(first, last + 1):
        code = visible(lines[number - 1][: 4 * room]).expandtabs(4)
        code = code if cell_len(code) <= room else set_cell_size(code, room - 1) + "…"
        here = number == line
        say(
            Styled("> " if here else "  ", "yellow"),
            dim(f"{number:>{digits}} │ "),
            Styled(code, "bold" if here else ""),
        )
