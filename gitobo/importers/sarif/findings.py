"""A scanner's findings as items, and which findings of a later scan a session has seen before.

A line number does not identify a finding, since lines move, and neither does a hash of the code,
since code repeats. So findings of one tool, rule, file and message form a group, and within it each
known finding is paired with at most one of the scan's, by the best clue that the two share.
"""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from gitobo.importers import queries
from gitobo.importers.sarif.log import Result, Rule, read_log
from gitobo.importers.sarif.work_tree import code_hash, file_name, line_clues
from gitobo.limits import check_batch
from gitobo.sessions.models import Finding, Session
from gitobo.sessions.new_items import Draft
from gitobo.store import Redactor, Snapshot, derive_key
from gitobo.text import one_line

Clues = dict[str, str]

_BY_SEVERITY = ((9, 5), (7, 4), (4, 3), (-math.inf, 2))
_BY_LEVEL = {"error": 4, "warning": 3, "note": 2, "none": 1}
_NUMBER = re.compile(r"[0-9]+")
_NO_FINGERPRINT = ("", "requires login")  # the second is Semgrep's, for every finding
_TITLE_WIDTH = 120
# `layout` stands for all the lines of a group. It recognises a scan that is merged again after its
# files were edited, when the code now on its lines would mislead.
_PASSES = (("fingerprint",), ("layout", "line"), ("code", "context"), ("code", "line"), ("code",), ("line",))


def _urgency(result: Result, rule: Rule) -> int:
    for properties in (result.properties or {}, rule.properties):
        with suppress(KeyError, TypeError, ValueError, OverflowError, StopIteration):
            severity = float(properties["security-severity"])
            return next(urgency for least, urgency in _BY_SEVERITY if severity >= least)
    default = rule.default_configuration.level if result.kind.lower() == "fail" else "none"
    return _BY_LEVEL[result.level or default]


def _own_clues(result: Result) -> Clues:
    region = result.location.region
    clues: Clues = {}
    given = (result.fingerprints or {}) | (result.partial_fingerprints or {})
    if prints := sorted(f"{name}={value}" for name, value in given.items() if value not in _NO_FINGERPRINT):
        clues["fingerprint"] = derive_key(*prints)
    if region.snippet.text not in _NO_FINGERPRINT:
        clues["code"] = code_hash(region.snippet.text)
    if region.start_line > 0:
        clues["line"] = str(region.start_line)
    return clues


def _draft(tool: str, result: Result, rule: Rule, text: str, file: str, redactor: Redactor) -> Draft:
    name, line = result.rule_id or result.rule.id or rule.id, max(result.location.region.start_line, 0)
    about = rule.short_description.text
    headline = redactor.one_line(text.partition("\n")[0] or about or name, _TITLE_WIDTH) or "Finding"
    where = f" ({one_line(file)}{f':{line}' if line else ''})" if file else ""
    fixes = [f"Fix: {fix.description.text}" for fix in result.fixes[:1] if fix.description.text]
    # ruff describes a rule by the template of its message, which says nothing more.
    paragraphs = [text, "" if "{" in about else about, *fixes, rule.help_uri]
    values = {
        "title": headline + where,
        "category": name or tool,
        "description": "\n\n".join(dict.fromkeys(filter(None, paragraphs))),
        "urgency": _urgency(result, rule),
    }
    extra = {key: value for key, value in (("file", file), ("line", line), ("rule", name)) if value}
    # From the message as the scanner wrote it, so that a change to redaction makes no finding look new.
    group = derive_key(tool, name, file, _NUMBER.sub("0", " ".join(text.split())))
    clues = _own_clues(result)
    # Only from what the scan says, since the work trees of two clones that merge it may differ.
    identity = derive_key(group, clues.get("fingerprint") or f"{clues.get('line')} {clues.get('code')}")
    return Draft(values, extra, Finding(group=group, clues=clues), identity)


def _with_shared_clues(drafts: Sequence[Draft], root: Path) -> list[Draft]:
    """Add the clues that come from a whole file or group. Each file is read once."""
    files: dict[str, set[int]] = defaultdict(set)
    groups: dict[str, list[int]] = defaultdict(list)
    found = [(draft, draft.finding) for draft in drafts if draft.finding]
    for draft, finding in found:
        files[draft.extra.get("file", "")].add(draft.extra.get("line", 0))
        groups[finding.group].append(draft.extra.get("line", 0))
    code = {file: line_clues(root, file, lines) for file, lines in files.items()}
    layouts = {group: derive_key(*map(str, sorted(lines))) for group, lines in groups.items()}

    def completed(draft: Draft, finding: Finding) -> Draft:
        clues = code[draft.extra.get("file", "")].get(draft.extra.get("line", 0), {}) | finding.clues
        if len(groups[finding.group]) > 1:
            clues["layout"] = layouts[finding.group]
        return replace(draft, finding=finding.but(clues=clues))

    return [completed(draft, finding) for draft, finding in found]


def read_findings(
    log: dict[str, Any], root: Path, source: str, redactor: Redactor | None = None
) -> list[Draft]:
    """One draft for each result that needs review, in the log's order. `source` names the log in errors."""
    wanted = [
        (f"{source}: runs[{r}].results[{n}]", run, result)
        for r, run in enumerate(read_log(log, source).runs)
        for n, result in enumerate(run.results)
        if result.needs_review
    ]
    check_batch(len(wanted))
    name_of = cache(lambda *uris: file_name(root, uris))
    drafts, redactor = [], redactor or Redactor()
    for place, run, result in wanted:
        rule = run.rule_of(result, place)
        text, file = run.text_of(result, rule, place), name_of(*run.uris_of(result, place))
        drafts.append(_draft(run.tool.driver.name, result, rule, text, file, redactor))
    return _with_shared_clues(drafts, root)


def _pair(known: dict[int, Clues], scanned: dict[int, Clues], names: Sequence[str]) -> None:
    """Remove from both sides the pairs that agree on these clues, taking equals in order."""
    waiting = defaultdict(list)
    for number, clues in reversed(known.items()):
        if all(name in clues for name in names):
            waiting[tuple(clues[name] for name in names)].append(number)
    for number, clues in list(scanned.items()):
        if matches := waiting.get(tuple(clues.get(name, "") for name in names)):
            del known[matches.pop()], scanned[number]


def _unpaired(known: dict[int, Clues], scanned: dict[int, Clues]) -> list[int]:
    for names in _PASSES:
        if known and scanned:
            _pair(known, scanned, names)
    # What is left is paired by order, except where the code of both is known and so says otherwise.
    blind = sum("code" not in clues for clues in known.values())
    sighted = len(known) - blind
    fresh = []
    for number, clues in scanned.items():
        if sighted and "code" not in clues:
            sighted -= 1
        elif blind:
            blind -= 1
        else:
            fresh.append(number)
    return fresh


def new_findings(tx: Snapshot, session: Session, drafts: Sequence[Draft]) -> list[Draft]:
    """The drafts that the session has no item for, whatever that item's status."""
    groups: dict[str, dict[int, Clues]] = defaultdict(dict)
    for number, draft in enumerate(drafts):
        if draft.finding:
            groups[draft.finding.group][number] = draft.finding.clues
    fresh = []
    for group, scanned in groups.items():
        items = queries.findings_in_group(tx, session.key, group)
        fresh += _unpaired(dict(enumerate(item.finding.clues for item in items if item.finding)), scanned)
    return [drafts[number] for number in sorted(fresh)]
