"""The parser of the filter language, which the command line, the web page and MCP share.

    unused import  rule:F401,F841  path:src/  -tag:later  since:"2 weeks ago"

A record must match every term. Commas give a field several values, of which one must match. A dash or NOT
negates a term. Quotes keep spaces, commas and colons as text, and two quotes inside them stand for one.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, NamedTuple, get_args

from gitobo.board.models import MEMORY_TYPES
from gitobo.errors import InvalidInput
from gitobo.git.dates import parse_date
from gitobo.sessions.models import ITEM_STATUSES, VERDICTS
from gitobo.text import listed, one_line
from gitobo.times import stamp
from gitobo.words import split

Kind = Literal["ticket", "memory", "item"]
KINDS: tuple[Kind, ...] = get_args(Kind)

# The field of a term that is only words.
WORDS = ""
_CHOICES = {
    "status": (
        *ITEM_STATUSES,
        *("open", "closed", "claimed", "submitted", "canceled", "terminated"),
        *("live", "archived", "pinned", "retracted"),
    ),
    "approval": (*VERDICTS, "stale", "needed", "changes_requested"),
    "kind": KINDS,
    "type": MEMORY_TYPES,
}
FIELDS = (
    "status",
    "approval",
    "tag",
    "rule",
    "path",
    "agent",
    "since",
    "file",
    "category",
    "session",
    "type",
    "kind",
)
_SPELLINGS = {
    "cancelled": "canceled",
    "rejected": "denied",
    "items": "item",
    "tickets": "ticket",
    "memories": "memory",
}
_LONGEST, _MOST_VALUES = 5000, 100

_TERM = re.compile(r'(?:"[^"]*"|[^\s"])+|"')
_FIELD = re.compile(r"([A-Za-z_]+):")
_STARTS_A_TERM = re.compile(r"-\w|[A-Za-z_]+:|NOT$")
_VALUE = re.compile(r'(?:"[^"]*"|[^,"])+')
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class Value(NamedTuple):
    text: str
    # It was written with a `*` at the end, outside any quotes.
    is_prefix: bool = False


class Term(NamedTuple):
    """`written` is the term as it was typed, for an error to point at."""

    field: str
    values: tuple[Value, ...]
    is_negated: bool = False
    written: str = ""


Filter = tuple[Term, ...]


def fault(written: str, problem: str, hint: str) -> InvalidInput:
    return InvalidInput(f"Cannot read the filter at `{one_line(written, 60)}`: {problem}.", hint)


def as_term(field: str, text: str) -> str:
    """The term that matches exactly this value, whatever characters it has."""
    is_plain = re.fullmatch(r"[\w./@+-]+", text)
    return f"{field}:{text}" if is_plain else '{}:"{}"'.format(field, text.replace('"', '""'))


def from_arguments(arguments: Sequence[str]) -> str:
    """A command's arguments as a filter, with the quotes back that the shell took off `tag:"needs design"`.

    An argument that has quotes of its own, or that can only be several terms, is left as it is.
    """

    def with_quotes(argument: str) -> str:
        first, *others = argument.split() or [""]
        named = _FIELD.match(first.removeprefix("-"))
        field = named[1].lower() if named else WORDS
        has_terms = any(_STARTS_A_TERM.match(word) for word in others)
        if not others or '"' in argument or has_terms or first == "NOT" or field in (*_CHOICES, "rule"):
            return argument
        start = first.startswith("-") + (named.end() if named else 0)
        return f'{first[:start]}"{argument.strip()[start:]}"'

    return " ".join(map(with_quotes, arguments))


def _suggestion(word: str, known: tuple[str, ...], end: str = "") -> str:
    from difflib import get_close_matches  # only an error needs it

    close = get_close_matches(word, known, 1)
    return (
        f"Did you mean {close[0]}{end}?" if close else f"Use one of: {listed((e + end for e in known), 20)}."
    )


def _value(field: str, raw: str, written: str) -> Value:
    # In a path, `*` is part of a glob.
    is_prefix = raw.endswith("*") and field in (WORDS, "tag", "rule", "file", "category")
    text = _QUOTED.sub(lambda found: found[1].replace('""', '"'), raw[:-1] if is_prefix else raw)
    if field == WORDS and not split(text):
        raise fault(written, "it has no letter or digit to look for", "Leave it out.")
    if not (text.strip() or is_prefix):
        raise fault(written, "its value is empty", "Put a value after the colon, with no space.")
    if field in _CHOICES:
        word = text.strip().lower().replace("-", "_")
        if (word := _SPELLINGS.get(word, word)) not in _CHOICES[field]:
            raise fault(
                written, f"there is no {field} {one_line(text, 40)}", _suggestion(word, _CHOICES[field])
            )
        return Value(word)
    if field == "since":
        # Git reads a lone number as a day of this month. Here it is `2 weeks ago` without its quotes.
        if not re.fullmatch("[0-9]{1,2}", text):
            with suppress(ValueError):
                return Value(stamp(parse_date(text)))
        hint = 'Write it as since:2027-03-01, since:yesterday or since:"2 weeks ago".'
        raise fault(written, "that is not a date", hint)
    return Value(text, is_prefix)


def _term(written: str, after_not: bool) -> Term:
    if written in ("OR", "AND"):
        hint = "Every term must match. For one of several values, use commas, as in rule:E501,F401."
        raise fault(written, "there is no such operator", hint)
    body = written.removeprefix("-")
    is_negated = after_not != (body != written)
    if not (named := _FIELD.match(body)):
        return Term(WORDS, (_value(WORDS, body, written),), is_negated, written)
    if (field := named[1].lower()) not in FIELDS:
        hint = f"{_suggestion(field, FIELDS, ':')} To look for this as text, put it in double quotes."
        raise fault(written, f"there is no field {one_line(field, 40)}", hint)
    raws = _VALUE.findall(body, named.end()) or [""]
    return Term(field, tuple(_value(field, raw, written) for raw in raws), is_negated, written)


def parse_filter(text: str) -> Filter:
    """No terms match everything. Raises InvalidInput, which names the term at fault."""
    if len(text) > _LONGEST or len(text.replace(",", " ").split()) > _MOST_VALUES:
        raise InvalidInput(
            f"The filter is too long: it may have {_LONGEST:,} characters and {_MOST_VALUES} words.",
            "Shorten it.",
        )
    terms, after_not = [], False
    for found in _TERM.finditer(text):
        if text[found.end() : found.end() + 1] == '"' or found[0] == '"':
            raise fault(text[found.start() :], "a quote is not closed", "Close it with a double quote.")
        if found[0] == "NOT":
            after_not = not after_not
        else:
            terms.append(_term(found[0], after_not))
            after_not = False
    if after_not:
        raise fault("NOT", "nothing follows it", "Put the term to leave out after it.")
    return tuple(terms)
