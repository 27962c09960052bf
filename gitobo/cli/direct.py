"""A plain command line, run without typer, which would be a sixth of a short command's time.

This only ever accepts. Help, a mistake, a number or any rarer spelling leaves the whole line to typer.
"""

import inspect
import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from gitobo.cli.frame import Run
from gitobo.cli.params import common
from gitobo.cli.sections import MODULES, declared

# These read the keyboard through typer, which also handles the end of input.
_INTERACTIVE = ("init", "review")
_FLAGS = (bool, bool | None)
_LISTS = (list[str], list[str] | None)


class _NotPlainError(Exception):
    pass


def _path(word: str) -> Path:
    if os.path.exists(word) and not os.access(word, os.R_OK):  # typer refuses it
        raise _NotPlainError
    return Path(word)


_READERS: dict[object, Callable[[str], object]] = {str: str, str | None: str, Path: _path, Path | None: _path}


def _words(rest: Iterator[str], annotations: Mapping[str, Any], values: dict[str, Any]) -> Iterator[str]:
    """The words that are not options. The options on the way go into `values`."""
    options = {
        spelling: name
        for name, annotation in annotations.items()
        if not (param := annotation.__metadata__[0]).positional
        for spelling in param.names or [f"--{name.replace('_', '-')}"]
    }
    for word in rest:
        if not word.startswith("-"):
            yield word
        elif (name := options.get(word)) is None:
            raise _NotPlainError
        elif (kind := annotations[name].__origin__) in _FLAGS:
            values[name] = True
        elif kind in _READERS and not (value := next(rest, "-")).startswith("-"):
            values[name] = _READERS[kind](value)
        else:
            raise _NotPlainError


def _argument(kind: object, words: list[str]) -> tuple[object, list[str]]:
    """An argument's value, and the words that are left."""
    if kind in _LISTS:
        return words, []
    if kind in _READERS:
        return _READERS[kind](words[0]), words[1:]
    raise _NotPlainError


def _parse(line: list[str]) -> Callable[[], None]:
    before: dict[str, Any] = {}
    values: dict[str, Any] = {}
    rest = iter(line)
    name = next(_words(rest, common(session=True), before), "")
    if name not in MODULES or name in _INTERACTIVE:
        raise _NotPlainError
    functions = declared(name).functions
    verb = name if name in functions else next(rest, "")
    if verb not in functions:
        raise _NotPlainError
    function, session = functions[verb]
    _, *parameters = inspect.signature(function).parameters.values()
    words = list(_words(rest, {each.name: each.annotation for each in parameters} | common(session), values))
    for each in parameters:
        if words and each.annotation.__metadata__[0].positional:
            values[each.name], words = _argument(each.annotation.__origin__, words)
        elif values.setdefault(each.name, each.default) is each.empty:
            raise _NotPlainError
    if words:
        raise _NotPlainError
    run = Run(**before | {name: values.pop(name) for name in common(session) if name in values})
    return partial(run.perform, function, values)


def plain_command(line: list[str]) -> Callable[[], None] | None:
    try:
        "".join(line).encode()  # typer refuses bytes that are not text
        return _parse(line)
    except (_NotPlainError, UnicodeEncodeError):
        return None
