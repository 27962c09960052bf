"""The part of `git oboe review` for submitted tickets, sign-offs, conflicts and abandoned work.

Each is shown and settled by running its ordinary command, so the review has no rules of its own for them.
"""

import shlex
from collections.abc import Iterator

from gitobo.cli import main, terminal
from gitobo.cli.items.keyboard import read_key, read_line
from gitobo.cli.items.review_screen import show_menu, show_rule
from gitobo.cli.run import Run
from gitobo.cli.terminal import say
from gitobo.text import one_line
from gitobo.tools.inbox import EntryKind, InboxEntry, inbox

_CHOICES: dict[EntryKind, dict[str, str]] = {
    "signoff": {"a": "read the diff and sign off"},
    "submission": {"a": "approve", "d": "reject"},
    "conflict": {"1": "keep side 1", "2": "keep side 2", "k": "keep what is there now"},
    "abandoned": {"r": "release it"},
}


def _entries(run: Run) -> list[InboxEntry]:
    return [each for each in run.call(inbox, limit=0)["entries"] if each["kind"] in _CHOICES]


def other_entries(run: Run) -> Iterator[InboxEntry]:
    """Each entry that is still there when its turn comes, as it is by then."""
    seen = set()
    while entry := next((each for each in _entries(run) if each["command"] not in seen), None):
        seen.add(entry["command"])
        yield entry


def _words(command: str) -> list[str]:
    return shlex.split(command)[len(["git", "oboe"]) :]


def _run_command(run: Run, words: list[str]) -> bool:
    options = {"--repo": run.repo, "--agent": run.agent, "--lock-timeout": run.lock_timeout}
    code = main.run([*(f"{name}={value}" for name, value in options.items() if value), *words])
    if code == main.INTERRUPTED:
        raise KeyboardInterrupt
    return code == 0


def _command_for(entry: InboxEntry, key: str) -> list[str] | None:
    """None if the person backs out."""
    if entry["kind"] == "conflict":
        return [*_words(entry["command"]), "--keep", "current" if key == "k" else key]
    if key == "d":
        reason = read_line("What is wrong (nothing to go back)")
        return ["ticket", "review", entry["about"], "reject", "--", reason] if reason else None
    return _words(entry["command"])


def settle(run: Run, entry: InboxEntry) -> str | None:
    """Show an entry and act on the person's key. Returns what became of it, or None to stop the review."""
    choices = _CHOICES[entry["kind"]] | {"n": "next", "q": "stop"}
    show_rule(f"{entry['kind'].capitalize()} · {one_line(entry['about'], 50)}")
    terminal.paragraph(one_line(f"{entry['title']}: {entry['why']}."))
    if "show_command" in entry:
        say()
        _run_command(run, _words(entry["show_command"]))
    while True:
        show_menu(choices)
        if (key := read_key(choices)) in "nq":
            return "passed" if key == "n" else None
        if (words := _command_for(entry, key)) is None:
            continue
        if entry not in (now := _entries(run)):
            terminal.complain(
                "error", f"{entry['about']} changed while it was being read, so nothing was done."
            )
            changed = next((each for each in now if each["command"] == entry["command"]), None)
            return settle(run, changed) if changed else "passed"
        if _run_command(run, words):
            return "settled"
