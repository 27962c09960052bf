"""The words that the Markdown, the HTML and the terminal share."""

from gitobo.gate.document import (
    Report,
    ReportedApproval,
    ReportedCommit,
    ReportedSession,
    ReportedWork,
)
from gitobo.text import one_line

HEADLINES = {"passed": "Passed", "failed": "Failed", "unchecked": "Nothing was checked"}
HOW = {"trailer": "", "link": "linked", "patch": "same patch", "squash": "squashed"}
_EXEMPT = {
    "merge": "merge",
    "resolution": "merge with edits",
    "paths": "exempt by path",
    "author": "exempt by author",
}
_CHANNELS = {
    "agent": "relayed by an agent",
    "imported": "imported",
    "elicitation": "when asked in the client",
    "terminal": "at a terminal",
    "web": "on the web page",
    "signed": "with a signature",
}
_PROBLEMS = {"unapproved": "no approval", "weak": "approval too weak", "merged": "already merged"}


def scope(report: Report) -> str:
    if ends := report["range"]:
        return f"{ends['base']['name']}..{ends['head']['name']}"
    return str(report["session"])


def standing(work: ReportedWork) -> str:
    """One or two words for a piece of work's approval."""
    if problem := work["problem"]:
        return _PROBLEMS.get(problem, str(problem))
    approvals = [work["approval"], *([work["from_item"]["approval"]] if work["from_item"] else [])]
    return "signed" if any(approval["signer"] for approval in approvals) else "approved"


def decision(approval: ReportedApproval) -> str:
    """Who decided, and how. A signer's name comes from the signers file, since `by` is not signed."""
    if approval["signer"]:
        return f"Signed by {approval['signer']}"
    if approval["status"] == "unreviewed":
        return "Not reviewed"
    verb = "Denied" if approval["status"] == "denied" else "Approved"
    channel = approval["channel"] or ""
    how = _CHANNELS.get(channel) or one_line(channel, 30)
    remarks = {"stale": "the text has changed since", "void": "later denied or withdrawn"}
    remark = remarks.get(approval["status"], approval["doubt"])
    by = f" by {one_line(approval['by'], 60)}" if approval["by"] else ""
    return f"{verb}{by}, {how}" + (f"; {remark}" if remark else "")


def unnamed(commit: ReportedCommit) -> str:
    """What stands in a commit's row in place of work."""
    return _EXEMPT.get(commit["exempt"] or "", "no work")


def tally(session: ReportedSession) -> str:
    return f"{session['completed']:,} completed, {session['skipped']:,} skipped, {session['open']:,} open"


def withheld(report: Report) -> str:
    """Why the skipped and open items are not listed, if there are any."""
    hidden = sum(each["skipped"] + each["open"] for each in report["sessions"] if "rest" not in each)
    return "Open findings may be vulnerabilities, so only --full lists them." if hidden else ""
