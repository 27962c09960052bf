"""Titles for a scanner's findings, such that a person can tell each from every other."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from gitobo.store import Redactor
from gitobo.text import one_line

_WIDTH = 100
# Trivy's message is a form, whose first lines are the same for all findings in one package or file.
_FORM = re.compile(r"(?:[A-Z][A-Za-z ]{1,24}: .*\n){2}")


class TitleParts(NamedTuple):
    headline: str
    rule: str
    file: str
    line: int
    column: int

    def title(self, *, with_rule: bool = False, with_column: bool = False) -> str:
        numbers = (self.line, self.column) if with_column else (self.line,)
        place = ":".join([one_line(self.file), *(str(number) for number in numbers if number > 0)])
        rule = f"{one_line(self.rule, _WIDTH)}: " if with_rule and self.rule else ""
        return f"{rule}{self.headline} ({place})" if self.file else f"{rule}{self.headline}"


def headline(message: str, rule: str, about_rule: str, redactor: Redactor) -> str:
    """The first line of the message, unless that would not say which rule was broken."""
    first_line = message.partition("\n")[0] or about_rule or rule or "Finding"
    if rule and _FORM.match(message):
        first_line = about_rule if rule in about_rule else f"{rule}: {about_rule or first_line}"
    elif rule and len(first_line) > _WIDTH:
        # Long messages often begin alike. Semgrep's rule ids are dotted paths, which end in the rule's name.
        first_line = f"{rule.rpartition('.')[2] or rule}: {first_line}"
    return redactor.one_line(first_line, _WIDTH) or "Finding"


def distinct_titles(findings: Sequence[TitleParts]) -> list[str]:
    """Titles that would be equal get the rule, then the column, and as a last resort a number."""
    rules, columns = defaultdict(set), defaultdict(set)
    plain = [each.title() for each in findings]
    for title, each in zip(plain, findings, strict=True):
        rules[title].add(each.rule)
        columns[title, each.rule].add(each.column)
    titles = [
        each.title(with_rule=len(rules[title]) > 1, with_column=len(columns[title, each.rule]) > 1)
        for title, each in zip(plain, findings, strict=True)
    ]
    totals, seen = Counter(titles), Counter[str]()

    def numbered(title: str) -> str:
        seen[title] += 1
        return f"{title}, {seen[title]} of {totals[title]}" if totals[title] > 1 else title

    return [numbered(title) for title in titles]
