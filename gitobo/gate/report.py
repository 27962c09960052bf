"""The report as JSON. `check`, the Markdown and the HTML all show this one document."""

import shlex
from collections import Counter
from contextlib import ExitStack
from dataclasses import asdict, replace
from typing import cast

from gitobo.errors import InvalidInput, OboeError
from gitobo.gate import queries
from gitobo.gate.checks import LinkedWork, Problem
from gitobo.gate.commit_range import CommitRange, find_range, main_branch
from gitobo.gate.descriptions import name_of, session_name, session_title, text_of
from gitobo.gate.document import (
    OtherItem,
    Range,
    Report,
    ReportedApproval,
    ReportedProblem,
    ReportedSession,
    ReportedWork,
    WorkOfCommit,
)
from gitobo.gate.evaluation import Evaluation, evaluate_range, evaluate_session
from gitobo.gate.forks import Fork, sources_of, state_ref, without_login
from gitobo.gate.knowledge import with_code_context
from gitobo.gate.rules import Rules
from gitobo.gate.sources import Sources
from gitobo.gate.timeline import timeline
from gitobo.gate.tracing import is_revert
from gitobo.git.ranges import Graph
from gitobo.ids import CommitId, Key
from gitobo.links.linking import kind_of
from gitobo.sessions.handles import find_session, session_handle
from gitobo.sessions.models import CLOSED, Item, Session
from gitobo.store import Caller, Snapshot, Store
from gitobo.text import counted, listed


def range_report(
    store: Store,
    caller: Caller,
    given: str | None,
    url: str | None = None,
    full: bool = False,
    code_too: bool = False,
    shows_private: bool = False,
) -> Report:
    """The report on a range of commits.

    `code_too` adds locations and what the team knows about the code, on which no verdict depends.
    """
    with store.using("read"):
        code = Graph(store.repo)
        commit_range = find_range(code, given)
        rules = Rules(code, commit_range.base)
        # A fork only adds claims, so doing without it cannot turn a failure into a pass. It may be
        # private, deleted or new to gitobo, and a maintainer must still be able to vouch for its commits.
        fork, unread = None, None
        try:
            fork = Fork.fetch(store, url, rules, caller.at_terminal) if url else None
        except OboeError as error:
            unread = error

    def look(view: Snapshot) -> Report:
        with ExitStack() as stack:
            used, problem = fork, unread
            try:
                sources = stack.enter_context(sources_of(store, view, fork))
            except InvalidInput as error:
                sources, used, problem = Sources(view), None, error
            adoption = used.adoption(commit_range) if used else ""
            sources = replace(sources, shows_private=shows_private)
            evaluation = evaluate_range(code, sources, rules, commit_range, adoption)
            if problem:
                message = f"The fork's records were not read. {problem.message}"
                evaluation.problems.insert(0, Problem("warning", "no_fork", message, problem.hint))
            report = _document(evaluation, commit_range, None, used, full)
            return with_code_context(view, report, commit_range, full) if code_too else report

    return store.read(caller, look, history=True)


def session_report(store: Store, caller: Caller, name: str, full: bool = False) -> Report:
    def look(view: Snapshot) -> Report:
        code, session = Graph(store.repo), find_session(view, name, trimmed=True)
        base = main_branch(code)
        evaluation = evaluate_session(code, Sources(view), Rules(code, base), session)
        return with_code_context(view, _document(evaluation, None, session, None, full), None, full)

    return store.read(caller, look, history=True)


def _document(
    evaluation: Evaluation,
    commit_range: CommitRange | None,
    session: Session | None,
    fork: Fork | None,
    full: bool,
) -> Report:
    sources = evaluation.sources
    items = [each.work for each in evaluation.work_and_items]
    sessions = [session.key] if session else [item.session for item in items if isinstance(item, Item)]
    shown = {item.key for item in items}
    verdict, summary = verdict_of(evaluation)
    if session and evaluation.rules.policy.code_approval != "none":
        summary += " Sign-offs are judged only in a report on a range."
    named_by: dict[CommitId, list[WorkOfCommit]] = {traced.commit.id: [] for traced in evaluation.commits}
    for key, linked in evaluation.work.items():
        for commit, how in linked.commits.items():
            name, is_late = evaluation.checks.name(linked.work), commit in linked.after_review
            named_by[commit].append({"key": key, "name": name, "how": how, "after_review": is_late})
    return {
        "verdict": verdict,
        "summary": summary,
        "range": cast(Range, asdict(commit_range)) if commit_range else None,
        "session": session_handle(sources.ours, session) if session else None,
        "state": sources.ours.commit,
        "fork": {"url": fork.url, "state": fork.tip} if fork else None,
        "policy": evaluation.rules.policy.model_dump(),
        "attention": [
            cast(ReportedProblem, asdict(each))
            for each in sorted(evaluation.problems, key=lambda each: each.level)
        ],
        "work": [_work(evaluation, linked) for linked in evaluation.work.values()],
        "commits": [
            {
                "commit": traced.commit.id,
                "subject": traced.commit.subject,
                "author": traced.commit.author,
                "work": named_by[traced.commit.id],
                "exempt": evaluation.exemptions.get(traced.commit.id),
                "revert": is_revert(traced.commit),
            }
            for traced in evaluation.commits
        ],
        "sessions": [_session(sources, key, shown, full) for key in dict.fromkeys(sessions)],
        "commands": _commands(evaluation, commit_range, fork),
        "signoffs": evaluation.signoffs.reported() if evaluation.signoffs else [],
    }


def verdict_of(evaluation: Evaluation) -> tuple[str, str]:
    levels = Counter(problem.level for problem in evaluation.problems)
    warnings = f" {counted(levels['warning'], 'warning')}." if levels["warning"] else ""
    asked = evaluation.rules.policy.approval
    if levels["error"]:
        return "failed", f"{counted(levels['error'], 'problem')} must be put right.{warnings}"
    if evaluation.signoffs and (signed_off := evaluation.signoffs.summary):
        if evaluation.signoffs.is_overridden or not evaluation.work or asked == "none":
            return "passed", f"{signed_off}{warnings}"
        warnings = f" {signed_off}{warnings}"
    if approvers := listed(dict.fromkeys(each.identity.name for each in evaluation.revert_signoffs)):
        reverts = (
            f"{approvers} signed off {counted([*evaluation.exemptions.values()].count('signoff'), 'revert')}."
        )
        if not evaluation.work:
            return "passed", f"{reverts}{warnings}"
        warnings = f" {reverts}{warnings}"
    kinds = Counter(kind_of(linked.work) for linked in evaluation.work.values())
    work = " and ".join(counted(number, kind) for kind, number in sorted(kinds.items()))
    if kinds and asked != "none":
        wanted = "an approval" if asked == "any" else f"a {asked} approval"
        return "passed", f"{work} {'has' if kinds.total() == 1 else 'each have'} {wanted}.{warnings}"
    if kinds["ticket"] and not evaluation.rules.policy.self_review:
        return "passed", f"No ticket rests on a self-review. The policy asks for no approval.{warnings}"
    if not evaluation.commits and not evaluation.work:
        return "unchecked", f"There are no commits to judge.{warnings}"
    if asked == "none" and evaluation.signoffs and evaluation.rules.policy.code_approval != "none":
        return "unchecked", f"No file that these commits change needs a sign-off.{warnings}"
    if asked == "none":
        return "unchecked", f"The base branch's policy asks for no approval.{warnings}"
    return "unchecked", f"No commit names work, and the policy does not require these to.{warnings}"


def _approval(sources: Sources, linked: LinkedWork) -> ReportedApproval:
    fields = asdict(linked.verdict) | {"note": text_of(sources, linked.work).note}
    del fields["signature"]
    return cast(ReportedApproval, fields)


def _work(evaluation: Evaluation, linked: LinkedWork) -> ReportedWork:
    work, sources, origin = linked.work, evaluation.sources, linked.from_item
    ours, text = sources.is_ours(work.key), text_of(sources, work)
    approval_problem = evaluation.checks.approval_problem(linked)
    return {
        "kind": kind_of(work),
        "key": work.key,
        "name": evaluation.checks.name(work),
        "title": text.title,
        "description": text.description,
        "status": work.status,
        "outcome": text.outcome,
        "session": work.session if isinstance(work, Item) else None,
        "in_fork": not ours,
        "problem": approval_problem and approval_problem.code,
        "standing": evaluation.checks.standing(linked),
        "approval": _approval(sources, linked),
        "from_item": {
            "key": origin.work.key,
            "name": evaluation.checks.name(origin.work),
            "title": text_of(sources, origin.work).title,
            "approval": _approval(sources, origin),
        }
        if origin
        else None,
        "commits": [
            {"commit": commit, "how": how, "after_review": commit in linked.after_review}
            for commit, how in linked.commits.items()
        ],
        "timeline": list(timeline(sources.ours, work)) if ours else [],
    }


def _session(sources: Sources, key: Key, shown: set[Key], full: bool) -> ReportedSession:
    """A session's part of the report.

    Open and skipped findings may be vulnerabilities, so without `full` they are only counted.
    """
    counts = Counter[str]()
    for view in sources.views:
        counts.update(queries.item_counts(view, key))
    summary: ReportedSession = {
        "key": key,
        "name": session_name(sources, key),
        "title": session_title(sources, key),
        "completed": counts["completed"],
        "skipped": counts["skipped"],
        "open": counts.total() - sum(counts[status] for status in CLOSED),
    }
    if not full:
        return summary
    items = (item for view in sources.views for item in queries.uncompleted_items(view, key))
    return {**summary, "rest": [_other_item(sources, item) for item in items if item.key not in shown]}


def _other_item(sources: Sources, item: Item) -> OtherItem:
    text = text_of(sources, item)
    return {
        "key": item.key,
        "name": name_of(sources, item),
        "title": text.title,
        "status": item.status,
        "verdict": item.verdict,
        "reason": text.outcome or text.note,
    }


def _commands(evaluation: Evaluation, commit_range: CommitRange | None, fork: Fork | None) -> list[str]:
    """The commands with which a reader can reproduce the report.

    Each fetch names no destination, so it cannot overwrite the reader's own state.
    """
    sources, ref = evaluation.sources, state_ref(evaluation.rules)
    remote = evaluation.code.setting("oboe.remote") or ""
    url = without_login(evaluation.rules.team.sync.url)
    place = url if url and not url.startswith("-") else remote if remote.isalnum() else "origin"
    commands = [["fetch", place, ref]]
    if fork:
        commands.append(["fetch", fork.url, ref])
    if commit_range:
        commands.append(["log", f"{commit_range.base.commit[:12]}..{commit_range.head.commit[:12]}"])
    for work in (each.work for each in evaluation.work_and_items):
        state = fork.tip if fork and not sources.is_ours(work.key) else sources.ours.commit or ""
        commands.append(["log", "-p", "--full-history", state[:12], "--", f":/{work.path}"])
    return list(dict.fromkeys(shlex.join(["git", *words]) for words in commands))
