"""Each command's help says what it is for, and its examples are real command lines."""

import re
import shlex
from itertools import takewhile

import pytest

from gitobo.cli import main
from gitobo.cli.root import root_command
from gitobo.cli.run import Run
from gitobo.cli.sections import declared
from gitobo.cli.setup.command_docs import command_docs

DOCS = list(command_docs())
# What fits beside the longest name in `git oboe -h`, on a terminal of 80 columns.
SUMMARY_COLUMNS = 58
# Such as [x>=0], [0<=x<=9], <list[str]>, <path>, INTEGER RANGE, [default: 3] and [required].
TYPERS_NOTATION = re.compile(r"x[<>]=?\d|<[a-z][^ ]*>|\b(INTEGER|FLOAT)\b|\[(default:|required\])")


def arguments_of(example):
    """What a shell would pass to `git oboe`, without the rest of a pipeline, a redirection or a comment."""
    words = shlex.split(example, comments=True)
    start = next(place for place in range(len(words)) if words[place : place + 2] == ["git", "oboe"])
    return list(takewhile(lambda word: word not in ("|", "<", ">", "&&"), words[start + 2 :]))


@pytest.fixture
def parse(monkeypatch):
    """Run the real parser on an example. Returns the function that it chose, or None if it refused."""
    chosen = []
    monkeypatch.setattr(Run, "perform", lambda run, function, values: chosen.append(function))
    return lambda example: None if main.run(arguments_of(example)) else chosen[-1]


def functions_of(doc):
    """A command's own function, or those of all the commands in a group."""
    below = [each.words for each in DOCS if not each.verbs and each.words[: len(doc.words)] == doc.words]
    return [declared(words[0]).functions[words[-1]][0] for words in below]


def test_every_command_has_an_example():
    assert {("list",), ("ticket",), ("ticket", "claim"), ()} <= {doc.words for doc in DOCS}
    assert [doc.usage for doc in DOCS if not doc.help.examples] == []


@pytest.mark.slow
def test_the_parser_accepts_each_example_as_the_command_that_it_illustrates(parse):
    examples = [(doc, example) for doc in DOCS for example in doc.help.examples]
    assert [example for doc, example in examples if parse(example) not in functions_of(doc)] == []


@pytest.mark.parametrize(
    "example", ["git oboe list --state open", "git oboe ticket show", "git oboe list -n few", "git oboe lst"]
)
def test_a_wrong_example_is_noticed(parse, example):
    assert parse(example) is None


def test_each_help_starts_with_one_short_sentence():
    for doc in DOCS:
        first_paragraph = doc.help.text.split("\n\n")[0]
        assert re.fullmatch(r"[A-Z].+\.", first_paragraph) and ". " not in first_paragraph, doc.usage
        assert len(first_paragraph) <= SUMMARY_COLUMNS or not doc.words, doc.usage


def test_each_argument_and_option_is_explained():
    parameters = [(doc.usage, name, text or "") for doc in DOCS for name, text in doc.parameters]
    assert [(usage, name) for usage, name, text in parameters if not re.fullmatch(r"\S+ .+\.", text)] == []


@pytest.mark.slow
def test_the_printed_help_has_the_examples_and_none_of_typers_notation(capsys):
    for doc in DOCS:
        assert main.run([*doc.words, "-h"]) == 0
        printed = capsys.readouterr().out
        assert not TYPERS_NOTATION.search(printed), doc.usage
        assert {*doc.help.examples} <= {line.strip() for line in printed.splitlines()}, doc.usage


def test_the_search_for_typers_notation_finds_it():
    command = root_command().get_command(None, "list")
    with command.make_context("list", []) as context:
        limit = next(param for param in command.params if param.name == "limit")
        assert TYPERS_NOTATION.search(" ".join(limit.get_help_record(context)))
