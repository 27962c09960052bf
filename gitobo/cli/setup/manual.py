"""`git oboe manual` and `git oboe completion`."""

import sys
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Annotated

from gitobo import __version__
from gitobo.cli.declare import command
from gitobo.cli.params import argument
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.setup.command_docs import CommandDoc, command_docs
from gitobo.text import listed, quoted

_EXIT_CODES = {
    "0": "Done, or nothing to show.",
    "1": "Refused, or a check failed.",
    "2": "Bad usage.",
    "3": "A bug in gitobo.",
}


def _roff(text: str) -> str:
    escaped = text.replace("\\", "\\e").replace("-", "\\-")
    return "\\&" + "".join(each if each.isascii() else f"\\[u{ord(each):04X}]" for each in escaped)


def _paragraphs(text: str) -> str:
    return "\n.sp\n".join(_roff(" ".join(paragraph.split())) for paragraph in text.split("\n\n"))


def _definitions(pairs: list[tuple[str, str]]) -> Iterator[str]:
    return (f".TP\n\\fB{_roff(name)}\\fR\n{_roff(text)}" for name, text in pairs)


def _examples(doc: CommandDoc) -> list[str]:
    return [".sp", ".nf", *map(_roff, doc.help.examples), ".fi"]


def man_page() -> str:
    top, *commands = command_docs()
    lines = [f'.TH GIT-OBOE 1 "" "gitobo {__version__}" "Git Manual"', ".nh", ".ad l", ".SH NAME"]
    lines += ["git\\-oboe \\- review queues, tickets and memory for coding agents, kept in git"]
    lines += [".SH SYNOPSIS", _roff(top.usage), ".SH DESCRIPTION", _paragraphs(top.help.text)]
    lines += [*_examples(top), ".SH OPTIONS", *_definitions(top.parameters)]
    for section, found in groupby(commands, lambda each: each.section):
        lines.append(f".SH {section.upper()}")
        for each in found:
            lines += [".TP 4", f"\\fB{_roff(each.usage)}\\fR", _paragraphs(each.help.text), *_examples(each)]
            lines += [".RS", *_definitions(each.parameters), ".RE"] if each.parameters else []
    return "\n".join([*lines, ".SH EXIT STATUS", *_definitions(list(_EXIT_CODES.items())), ""])


@command("manual")
def manual(run: Run) -> None:
    """Print the man page, so that you can install it.

    `git oboe --help` opens the man page. pipx installs it for you, but uv does not.

    Example:
        mkdir -p ~/.local/share/man/man1 && git oboe manual > ~/.local/share/man/man1/git-oboe.1
    """
    page = man_page()
    run.show({"man_page": page}, lambda _: sys.stdout.write(page))


def _choices(each: CommandDoc) -> str:
    return " ".join([*each.verbs, *each.flags])


def _cases() -> str:
    """Shell that sets `choices` from `typed`: the words so far, each with a space on both sides."""
    top, *commands = command_docs()
    patterns = [(f'*" {"".join(f"{word} " for word in each.words)}"*', each) for each in commands]
    # A subcommand goes before a command of the same name: `ticket list` is not `list`.
    patterns.sort(key=lambda pair: (-len(pair[1].words), not pair[1].verbs))
    arms = [f'    {pattern}) choices="{_choices(each)}" ;;' for pattern, each in [*patterns, ("*", top)]]
    return "\n".join(['  case "$typed" in', *arms, "  esac"])


def _bash() -> str:
    return f"""# git's own completion calls _git_oboe.
_git_oboe() {{
  local typed=" ${{COMP_WORDS[*]:0:COMP_CWORD}} " choices
{_cases()}
  COMPREPLY=($(compgen -W "$choices" -- "${{COMP_WORDS[COMP_CWORD]}}"))
  COMPREPLY=("${{COMPREPLY[@]/%/ }}")
}}
complete -o default -o nospace -F _git_oboe git-oboe gitobo
"""


def _zsh() -> str:
    return f"""# zsh's completion for git calls _git-oboe.
_git-oboe() {{
  local typed=" ${{words[1,CURRENT-1]}} " choices
{_cases()}
  compadd -- ${{=choices}} || _files
}}
compdef _git-oboe git-oboe gitobo
"""


def _fish() -> str:
    lines = []
    for each in command_docs():
        tests = [f"__fish_seen_subcommand_from {word}" for word in each.words]
        start = f"complete -c git-oboe -n '{'; and '.join(tests) or 'true'}'"
        lines.append(f"{start}{''.join(f' -l {flag[2:]}' for flag in each.flags)}" if each.flags else "")
        if verbs := " ".join(each.verbs):
            tests.append(f"not __fish_seen_subcommand_from {verbs}")
            lines.append(f"complete -c git-oboe -f -n '{'; and '.join(tests)}' -a '{verbs}'")
    return "\n".join([*filter(None, lines), "complete -c gitobo -w git-oboe", ""])


_SHELLS: dict[str, Callable[[], str]] = {"bash": _bash, "zsh": _zsh, "fish": _fish}


@command("completion")
def completion(run: Run, shell: Annotated[str, argument("bash|zsh|fish", "The shell that you use.")]) -> None:
    """Print a tab completion script for bash, zsh or fish.

    Save the script, and source it in ~/.bashrc, or in ~/.zshrc after compinit. fish loads it by itself from
    its completions folder.

    Examples:
        git oboe completion bash > ~/.git-oboe.bash
        git oboe completion fish > ~/.config/fish/completions/git-oboe.fish
    """
    if shell not in _SHELLS:
        raise BadUsage(f"There is no completion for {quoted(shell)}.", f"Give one of {listed(_SHELLS)}.")
    script = _SHELLS[shell]()
    run.show({"shell": shell, "script": script}, lambda _: sys.stdout.write(script))
