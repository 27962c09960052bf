"""Converts paths that a person types in a subfolder into paths from the repository's root."""

import os
from collections.abc import Sequence

from gitobo.code.anchor import Reference, spelled
from gitobo.code.paths import resolve
from gitobo.code.texts import Texts
from gitobo.store import Snapshot
from gitobo.tools.context import Context


def from_root(context: Context, names: Sequence[str]) -> list[str]:
    """Each name as a path from the root. One that already is, or that leads outside, stays as typed."""

    def look(view: Snapshot) -> list[str]:
        return [_from_root(view, name) if name.strip() else name for name in names]

    return context.read(look)


def _from_root(view: Snapshot, name: str) -> str:
    files, reference = Texts.of(view).files, Reference(name)
    target = resolve(files, reference, view.caller.folder)
    is_plain = not os.path.isabs(name) and {".", ".."}.isdisjoint(name.split("/"))
    if target is None or (is_plain and target == resolve(files, reference)):
        return name
    return spelled(target.path, target.line, target.end_line)


def item_keys(name: str) -> dict[str, object]:
    """`file`, `line` and `end_line`, as far as a name such as `src/app.py:10-20` gives them."""
    file, line, end_line, _ = Reference(name).split()
    return {key: value for key, value in (("file", file), ("line", line), ("end_line", end_line)) if value}
