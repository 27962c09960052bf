"""Adds gitobo's hooks to lefthook's local config, since lefthook overwrites the hook files themselves."""

import re
from collections.abc import Collection
from pathlib import Path

from gitobo.errors import Refused
from gitobo.setup.hooks.hook_file import SCRIPTS
from gitobo.setup.plan import Plan
from gitobo.setup.user_files import decode, read

_PLACES = ("lefthook", ".lefthook", ".config/lefthook")
_FORMATS = ("yml", "yaml", "toml", "json", "jsonc")
_BEGIN, _END = "# gitobo:begin\n", "# gitobo:end\n"
_BLOCK = re.compile(r"^# gitobo:begin\r?\n.*?^# gitobo:end\r?\n", re.MULTILINE | re.DOTALL)
_ARGUMENTS = {"prepare-commit-msg": ' "{1}" "{2}"', "post-commit": ""}


def _existing(root: Path, suffix: str = "") -> list[Path]:
    names = (f"{place}{suffix}.{ending}" for place in _PLACES for ending in _FORMATS)
    return [root / name for name in names if (root / name).is_file()]


def _names(text: str, hook: str) -> bool:
    return bool(re.search(rf"^(?![ \t]*#)\W*{hook}[\"']?\s*[:.\]]", text, re.MULTILINE))


def configures(root: Path, hook: str) -> bool:
    """Whether lefthook will take this hook over when it is next installed."""
    return any(_names(decode(read(path)), hook) for path in _existing(root))


def local_config(root: Path) -> Path:
    main = next(iter(_existing(root)), root / "lefthook.yml")
    return next(iter(_existing(root, "-local")), main.with_name(f"{main.stem}-local.yml"))


def commands(hooks: Collection[str]) -> str:
    def command(hook: str) -> str:
        arguments = _ARGUMENTS.get(hook, ' "{1}"')
        script = f"$(git rev-parse --git-common-dir)/{SCRIPTS}/{hook}"
        run = f'hook="{script}"; [ ! -x "$hook" ] || "$hook"{arguments}'
        reads = "      use_stdin: true\n" if hook in ("pre-push", "post-rewrite") else ""
        return f"{hook}:\n  commands:\n    oboe:\n      run: '{run}'\n{reads}"

    return "".join(map(command, hooks))


def calls_ours(root: Path, hook: str, *, by_hand: bool = False) -> bool:
    texts = (decode(read(path)) for path in (*_existing(root), *_existing(root, "-local")))
    return any(f"{SCRIPTS}/{hook}" in (_BLOCK.sub("", text) if by_hand else text) for text in texts)


def _with_block(text: str, block: str) -> str:
    if _BLOCK.search(text):
        return _BLOCK.sub(lambda found: found[0] if found[0].replace("\r", "") == block else block, text)
    # In front, so that a file whose last line has no end is restored as it was.
    start = re.match(r"(?:[ \t]*(?:#.*)?\r?\n)*---[ \t]*\r?\n", text)
    return text[: start.end()] + block + text[start.end() :] if start else block + text


def set_hooks(plan: Plan, root: Path, exclude: Path, hooks: Collection[str]) -> None:
    """Make our part of the local config call exactly these hooks."""
    path = local_config(root)
    hooks = [hook for hook in hooks if not calls_ours(root, hook, by_hand=True)]
    theirs = _BLOCK.sub("", plan.text(path))
    if hooks and (
        path.suffix not in (".yml", ".yaml") or theirs.lstrip().startswith("{") or path.is_symlink()
    ):
        raise Refused("gitobo adds only to a plain file of block YAML.", "Use lefthook-local.yml.")
    if taken := [hook for hook in hooks if _names(theirs, hook)]:
        raise Refused(f"It has its own {taken[0]} section.", "Move that to lefthook's main config.")
    block = _BEGIN + commands(hooks) + _END if hooks else ""
    plan.edit(path, "gitobo's commands", lambda text: _with_block(text, block), shared=False)
    if hooks and path in plan.changes:
        plan.note(
            f"{path.name} serves this worktree only. To serve all, move its commands to the main config."
        )
    # Only a file that is all ours is hidden from `git status`.
    if not theirs:
        hidden = f"{_BEGIN}/{path.relative_to(root).as_posix()}\n{_END}" if hooks else ""
        plan.edit(exclude, f"the entry for {path.name}", lambda text: _with_block(text, hidden), shared=False)
