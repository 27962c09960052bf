"""Reading a SARIF log as a scan: a draft of an item for each finding, and what the user should know."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from gitobo import progress
from gitobo.errors import InvalidInput
from gitobo.importers.fields import RawObject
from gitobo.importers.sarif import titles
from gitobo.importers.sarif.log import Region, Result, Rule, Run, checked, read_log
from gitobo.importers.sarif.work_tree import SourceFile, code_hash, file_name
from gitobo.limits import check_batch
from gitobo.sessions.models import Finding
from gitobo.sessions.new_items import ItemDraft
from gitobo.store import Redactor, derive_key
from gitobo.text import counted, one_line

_BY_SEVERITY = ((9, 5), (7, 4), (4, 3), (-math.inf, 2))
_BY_LEVEL = {"error": 4, "warning": 3, "note": 2, "none": 1}
_NUMBER = re.compile(r"[0-9]+")
# Semgrep writes the second in place of every fingerprint unless its user is logged in.
_NOT_GIVEN = ("", "requires login")
_NAMED_PROBLEMS = 10


def group_key(tool: str, rule: str, file: str, message: str) -> str:
    """What findings share that differ only in their place in a file, or in the numbers of their message.

    It is made from the message as the scanner wrote it, so a change to redaction makes no finding look new.
    """
    return derive_key(tool, rule, file, _NUMBER.sub("0", " ".join(message.split())))


@dataclass(frozen=True)
class ReportedFinding:
    """One result of the log, with its references to rules, messages and files followed."""

    tool: str
    scanner: str
    rule: Rule
    message: str
    file: str
    result: Result

    @property
    def rule_name(self) -> str:
        return self.result.rule_id or self.result.rule.id or self.rule.id

    @property
    def line(self) -> int:
        return self.result.location.region.lines.start

    def group_in(self, file: str) -> str:
        return group_key(self.tool, self.rule_name, file, self.message)


@dataclass(frozen=True)
class Scan:
    """`reported` and `drafts` have one entry for each finding, in the log's order."""

    reported: list[ReportedFinding]
    drafts: list[ItemDraft]
    # The scanners whose every run went through, and none of whose results was left out.
    complete: set[str]
    warnings: list[str]


def _urgency(result: Result, rule: Rule) -> int:
    for properties in (result.properties or {}, rule.properties):
        with suppress(KeyError, TypeError, ValueError, OverflowError, StopIteration):
            severity = float(properties["security-severity"])
            return next(urgency for least, urgency in _BY_SEVERITY if severity >= least)
    default = rule.default_configuration.level if result.kind.lower() == "fail" else "none"
    return _BY_LEVEL[result.level or default]


def _description(each: ReportedFinding) -> str:
    about = each.rule.short_description.text
    fixes = [f"Fix: {fix.description.text}" for fix in each.result.fixes[:1] if fix.description.text]
    # ruff describes a rule by the template of its message, which says nothing more.
    paragraphs = [each.message, "" if "{" in about else about, *fixes, each.rule.help_uri]
    return "\n\n".join(dict.fromkeys(filter(None, paragraphs)))


def _clues_in_log(result: Result) -> dict[str, str]:
    region = result.location.region
    clues: dict[str, str] = {}
    given = (result.fingerprints or {}) | (result.partial_fingerprints or {})
    if prints := sorted(f"{name}={value}" for name, value in given.items() if value not in _NOT_GIVEN):
        clues["fingerprint"] = derive_key(*prints)
    if snippet := _snippet(region):
        # On several lines, Bandit's snippet is only one of them, and its context has the rest.
        context = _snippet(result.location.context_region) if len(region.lines) > 1 else ""
        clues |= {"code": code_hash(snippet), "snippet": code_hash(f"{snippet} {context}")}
    if region.lines:
        clues["line"] = str(region.start_line)
    if region.is_whole_file:
        clues["scope"] = "file"
    return clues


def _snippet(region: Region) -> str:
    return "" if region.snippet.text in _NOT_GIVEN else region.snippet.text


def _clues_in_work_tree(reported: Sequence[ReportedFinding], root: Path) -> list[dict[str, str]]:
    """Each file is read once, and only one is in memory at a time."""
    by_file = defaultdict(list)
    for number, each in enumerate(reported):
        by_file[each.file].append(number)
    clues = {}
    for file, numbers in by_file.items():
        source = SourceFile(root, file)
        for number in numbers:
            location = reported[number].result.location
            clues[number] = source.clues(location.region.lines, _snippet(location.region))
    return [clues[number] for number in range(len(reported))]


def _titles(reported: Sequence[ReportedFinding], redactor: Redactor) -> list[str]:
    def parts(each: ReportedFinding) -> titles.TitleParts:
        headline = titles.headline(each.message, each.rule_name, each.rule.short_description.text, redactor)
        column = each.result.location.region.start_column
        return titles.TitleParts(headline, each.rule_name, each.file, each.line, column)

    return titles.distinct_titles([parts(each) for each in reported])


def _drafts(reported: Sequence[ReportedFinding], root: Path, redactor: Redactor) -> list[ItemDraft]:
    groups = [each.group_in(each.file) for each in reported]
    lines = defaultdict(list)
    for group, each in zip(groups, reported, strict=True):
        lines[group].append(each.line)
    layouts = {group: derive_key(*map(str, sorted(each))) for group, each in lines.items() if len(each) > 1}

    def draft(each: ReportedFinding, group: str, title: str, in_work_tree: dict[str, str]) -> ItemDraft:
        values = {
            "title": title,
            "category": each.rule_name or each.tool,
            "description": _description(each),
            "urgency": _urgency(each.result, each.rule),
        }
        region = each.result.location.region.lines
        end_line = region[-1] if len(region) > 1 else 0
        extra = {"file": each.file, "line": each.line, "end_line": end_line, "rule": each.rule_name}
        own = _clues_in_log(each.result)
        # Only from what the log says, since the work trees of two clones that merge it may differ.
        identity = derive_key(group, own.get("fingerprint") or f"{own.get('line')} {own.get('code')}")
        clues = in_work_tree | own | ({"layout": layouts[group]} if group in layouts else {})
        finding = Finding(group=group, clues=clues, scanner=each.scanner)
        return ItemDraft(values, {name: value for name, value in extra.items() if value}, finding, identity)

    return list(
        map(draft, reported, groups, _titles(reported, redactor), _clues_in_work_tree(reported, root))
    )


def _read_results(
    run: Run, source: str, place: str, name_of: Callable[..., str]
) -> tuple[list[ReportedFinding], list[InvalidInput]]:
    """The results that need review, and why each malformed one was left out."""
    reported, problems = [], []
    for number, given in enumerate(progress.counted(run.results or (), "Reading")):
        here = f"{place}.results[{number}]"
        try:
            if (result := checked(Result, given, source, here)).needs_review:
                here = f"{source}: {here}"
                rule = run.rule_of(result, here)
                message, file = run.text_of(result, rule, here), name_of(*run.uris_of(result, here))
                reported.append(
                    ReportedFinding(run.tool.driver.name, run.scanner, rule, message, file, result)
                )
        except InvalidInput as problem:
            problems.append(problem)
    return reported, problems


def read_scan(log: RawObject, root: Path, source: str, redactor: Redactor | None = None) -> Scan:
    """`source` names the log in messages. A log with faults is refused only if it gives nothing to use."""
    name_of = cache(lambda *uris: file_name(root, uris))
    runs = read_log(log, source).runs
    reported: list[ReportedFinding] = []
    malformed: list[InvalidInput] = []
    failed, incomplete = [], set()
    for number, run in enumerate(runs):
        results, problems = _read_results(run, source, f"runs[{number}]", name_of)
        reported += results
        malformed += problems
        check_batch(len(reported))
        if run.failure is not None:
            what = "may lack findings" if run.results else "has no results"
            cause = f" {one_line(run.scanner, 60)} reported: {run.failure}" if run.failure else ""
            failed.append(f"{source}: runs[{number}] {what} because the scanner failed.{cause}")
        if problems or run.failure is not None:
            incomplete.add(run.scanner)
    complete = {run.scanner for run in runs} - incomplete
    if incomplete and not (reported or complete):
        hint = "See what the scanner reported, and scan again."
        raise malformed[0] if malformed else InvalidInput(failed[0], hint)
    warnings = failed[:_NAMED_PROBLEMS]
    warnings += [f"{problem.message} That result was left out." for problem in malformed[:_NAMED_PROBLEMS]]
    if (more := len(malformed) - _NAMED_PROBLEMS) > 0:
        warnings.append(
            f"{counted(more, 'more malformed result was', 'more malformed results were')} left out."
        )
    return Scan(reported, _drafts(reported, root, redactor or Redactor()), complete, warnings)
