"""The report as a pull-request comment. Stored text in it cannot mention, link, load or format anything."""

import re
from collections.abc import Iterator

from gitobo.context import wording as context_wording
from gitobo.context.entries import Entry
from gitobo.gate import wording
from gitobo.gate.document import (
    CommitOfWork,
    Report,
    ReportedApproval,
    ReportedCommit,
    ReportedProblem,
    ReportedSession,
    ReportedSignoff,
    ReportedWork,
)
from gitobo.templates import minute
from gitobo.text import counted, one_line

# GitHub takes 65,536 characters. The rest is for what a workflow adds.
COMMENT_BYTES = 60_000
_SYNTAX = re.compile(r"[\\`*_\[\]<>&|~$]")
# No escape stops a mention, a reference, a bare link or an emoji. A space of no width inside it does.
_ACTIVE = re.compile(r"[@#!%&~$](?=\S)|:(?=[^\s\d])|(?<!\d):(?=\d)|(?<=www)\.|(?<=GH)-", re.IGNORECASE)
_MARKS = {"passed": "✅", "failed": "❌", "unchecked": "⚪", "error": "❌", "warning": "⚠️"}
_TIMELINE_STEPS = 12


def _text(value: object, width: int = 300) -> str:
    return _SYNTAX.sub(r"\\\g<0>", _ACTIVE.sub("\\g<0>\u200b", one_line(str(value), width)))


def _code(value: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", value)), default=0))
    return f"{fence} {one_line(value)} {fence}" if "`" in value else f"`{one_line(value)}`"


def _problem(problem: ReportedProblem) -> str:
    about = f"**{_text(problem['about'])}** — " if problem["about"] else ""
    command = _code(problem["command"]) if problem["command"] else ""
    said = f"{about}{_text(problem['message'], 600)} {_text(problem['hint'])} {command}"
    return f"- {_MARKS[problem['level']]} {said}".rstrip()


def _decision(approval: ReportedApproval, kind: str = "item") -> str:
    when = f", {_text(minute(approval['at']), 40)} UTC" if approval["at"] else ""
    note = f". Note: {_text(approval['note'])}" if approval["note"] else ""
    return f"{_text(wording.decision(approval, kind))}{when}{note}"


def _commit_of_work(commit: CommitOfWork) -> str:
    return _code(commit["commit"][:10]) + (" (made after the review)" if commit["after_review"] else "")


def _signoff(verdict: ReportedSignoff) -> str:
    return f"- {_text(verdict['message'], 800)} ({_text(minute(verdict['at']), 40)} UTC)"


def _work(work: ReportedWork, detailed: bool) -> Iterator[str]:
    status = work["status"].replace("_", " ") + (", in the fork" if work["in_fork"] else "")
    yield f"- **{_text(work['name'])}: {_text(work['title'], 200)}** ({status}; {work['standing']})"
    yield f"  - Decision: {_decision(work['approval'], work['kind'])}"
    if origin := work["from_item"]:
        item = f"{_text(origin['name'])}: {_text(origin['title'], 200)}"
        yield f"  - Made from {item}. {_decision(origin['approval'])}"
    if not detailed:
        return
    for label, said in (
        ("Text", work["description"]),
        ("Outcome", work["outcome"]),
        ("Code", wording.code_of(work)),
    ):
        if said:
            yield f"  - {label}: {_text(said, 500)}"
    if work["commits"]:
        yield f"  - Commits: {', '.join(map(_commit_of_work, work['commits']))}"
    if steps := work["timeline"]:
        told = [
            f"{_text(step['what'])} ({_text(step['by'], 40)}, {_text(minute(step['at']))})"
            for step in steps[-_TIMELINE_STEPS:]
        ]
        yield f"  - Timeline: {'… → ' if len(steps) > len(told) else ''}{' → '.join(told)}"


def _commit(report: Report, commit: ReportedCommit) -> str:
    names = [
        _text(each["name"]) + (f" ({how})" if (how := wording.remarks(each)) else "")
        for each in commit["work"]
    ]
    work = ", ".join(names) or wording.unnamed(report, commit)
    return f"- {_code(commit['commit'][:10])} {_text(commit['subject'], 100)}" + (work and f" — {work}")


def _session(session: ReportedSession) -> Iterator[str]:
    yield f"- Session **{_text(session['title'], 200) or _text(session['name'])}**: {wording.tally(session)}"
    for item in session.get("rest", []):
        reason = f". {_text(item['reason'])}" if item["reason"] else ""
        status = item["status"].replace("_", " ") + (", denied" if item["verdict"] == "denied" else "")
        yield f"  - {_text(item['name'])}: {_text(item['title'], 200)} ({status}){reason}"


def _known(entry: Entry) -> str:
    head = f"**{context_wording.TITLES[entry['topic']]}**, {_code(context_wording.where(entry)[:300])}"
    credit = f" ({_text(credit)})" if (credit := context_wording.credit(entry)) else ""
    return f"- {head}: {_text(entry['title'])}{credit}" + (
        f". {_text(entry['note'])}" if entry["note"] else ""
    )


def _size(entries: list[str]) -> int:
    return sum(len(entry.encode()) + 1 for entry in entries)


def _fitted(sections: dict[str, list[str]], room: int) -> dict[str, list[str]]:
    """Share the room out evenly. What a short section does not use goes to the longer ones."""
    kept: dict[str, list[str]] = {}
    for title in sorted(sections, key=lambda title: _size(sections[title])):
        share = left = room // (len(sections) - len(kept))
        kept[title] = []
        for entry in sections[title]:
            if _size([entry]) > left:
                break
            left -= _size([entry])
            kept[title].append(entry)
        room -= share - left
    return kept


def to_markdown(report: Report) -> str:
    facts = [_code(one_line(wording.scope(report), 200)), counted(len(report["commits"]), "commit")]
    facts += map(_code, wording.levels_asked(report))
    mark = _MARKS["warning" if wording.is_overridden(report) else report["verdict"]]
    lines = [f"## {mark} gitobo: {wording.headline(report)}", ""]
    lines += [_text(report["summary"]), "", " · ".join(facts)]
    sections = {
        "Needs attention": [_problem(problem) for problem in report["attention"]],
        "Sign-offs": [_signoff(each) for landing in report["signoffs"] for each in landing["verdicts"]],
        "Work": ["\n".join(_work(work, True)) for work in report["work"]],
        "Commits": [_commit(report, commit) for commit in report["commits"]],
        wording.KNOWLEDGE: [
            *map(_known, report["knowledge"]["records"] if "knowledge" in report else []),
            *([f"- {more}"] if (more := wording.more_knowledge(report)) else []),
        ],
        "Skipped and open": [line for session in report["sessions"] for line in _session(session)],
        "See it with git": [one_line(command) for command in report["commands"]],
    }
    room = COMMENT_BYTES - _size(lines) - 1500  # for headings and the notes on what was left out
    if sum(map(_size, sections.values())) > room:
        sections["Work"] = ["\n".join(_work(work, False)) for work in report["work"]]
        lines += ["", "Shortened to fit a comment. The HTML report has everything."]
    kept = _fitted(sections, room)
    for title, entries in sections.items():
        if entries:
            body = ["```sh", *kept[title], "```"] if title == "See it with git" else kept[title]
            lines += ["", f"### {title}", "", *body]
        if rest := len(entries) - len(kept[title]):
            lines += ["", f"And {rest:,} more."]
        if title == "Skipped and open" and (note := wording.withheld(report)):
            lines += ["", note]
    return "\n".join(lines) + "\n"
