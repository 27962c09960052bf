"""Warns of simple-git-hooks, which deletes or overwrites every git hook when `npm install` runs it."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gitobo.errors import OboeError
from gitobo.setup.user_files import decode, read
from gitobo.text import listed

_CONFIGS = [f"{dot}simple-git-hooks.{ending}" for dot in (".", "") for ending in ("cjs", "js", "mjs", "json")]
_SECTION = re.compile(r'"simple-git-hooks"\s*:\s*\{[^}]*')


def _config(root: Path) -> str | None:
    """Its config as text, since that may be a program."""
    with suppress(OboeError):
        for name in _CONFIGS:
            if (data := read(root / name)) is not None:
                return decode(data)
        if section := _SECTION.search(decode(read(root / "package.json"))):
            return section[0]
    return None


def advice(root: Path, hooks: Iterable[str]) -> str:
    """What to tell the user if this project's simple-git-hooks will remove any of these hooks, or ""."""
    if (config := _config(root)) is None:
        return ""
    steps = []
    if "preserveUnused" not in config:
        steps.append("simple-git-hooks deletes other hooks when it runs.")
        steps.append('Add "preserveUnused": true to its config.')
    if overwritten := [hook for hook in hooks if re.search(rf"[\"']{hook}[\"']\s*:", config)]:
        steps.append(f"simple-git-hooks overwrites {listed(overwritten)}, so install again after it runs.")
    return " ".join(steps)
