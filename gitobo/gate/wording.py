"""The words that the Markdown, the HTML and the terminal share."""

from gitobo.code import wording as code_wording
from gitobo.gate.document import (
    CommitOfWork,
    Report,
    ReportedApproval,
    ReportedCommit,
    ReportedSession,
    ReportedWork,
    WorkOfCommit,
)
from gitobo.text import counted, one_line

_HEADLINES = {"passed": "Passed", "failed": "Failed", "unchecked": "Nothing was checked"}
_HOW = {
    "link": "linked",
    "patch": "same patch",
    "fixup": "fixup",
    "revert": "undoes an earlier commit",
    "submission": "submitted",
    "squash": "squashed",
}
_EXEMPT = {
    "merge": "merge",
    "resolution": "merge with edits",
    "paths": "exempt by path",
    "author": "exempt by author",
    "signoff": "revert, signed off",
}
_CHANNELS = {
    "agent": "relayed by an agent",
    "imported": "imported",
    "carried": "carried over from an earlier scan",
    "elicitation": "when asked in the client",
    "terminal": "at a terminal",
    "web": "on the web page",
    "signed": "with a signature",
}


def is_overridden(report: Report) -> bool:
    """Whether it passes, and an override had a part in that."""
    return report["verdict"] == "passed" and any(e["status"] == "overridden" for e in report["signoffs"])


def headline(report: Report) -> str:
    return "Passed by override" if is_overridden(report) else _HEADLINES[report["verdict"]]


def described(about: str, message: str) -> str:
    """A problem on one line."""
    return f"{about} — {message}" if about else message


def scope(report: Report) -> str:
    if ends := report["range"]:
        return f"{ends['base']['name']}..{ends['head']['name']}"
    return str(report["session"])


def levels_asked(report: Report) -> list[str]:
    """The policy's two levels as its file spells them, without one that asks for nothing."""
    levels = {name: report["policy"][name] for name in ("approval", "code_approval")}
    asked = [f'{name} = "{level}"' for name, level in levels.items() if level != "none"]
    return asked or ['approval = "none"']


def remarks(link: CommitOfWork | WorkOfCommit) -> str:
    """How a commit was traced to its work, unless by a trailer, and whether it came after the review."""
    said = [_HOW.get(link["how"]), "made after the review" if link["after_review"] else None]
    return ", ".join(filter(None, said))


def decision(approval: ReportedApproval, kind: str = "item") -> str:
    """Who decided, and how. A signer's name comes from the signers file, since `by` is not signed."""
    if approval["signer"]:
        return f"Signed by {approval['signer']}"
    if approval["status"] == "unreviewed":
        return "Not reviewed"
    refused = "Denied" if kind == "item" else "Rejected"
    verb = refused if approval["status"] == "denied" else "Approved"
    channel = approval["channel"] or ""
    how = _CHANNELS.get(channel) or one_line(channel, 30)
    doubts = {"stale": "the text has changed since", "void": "later denied or withdrawn"}
    remark = doubts.get(approval["status"], approval["doubt"])
    by = f" by {one_line(approval['by'], 60)}" if approval["by"] else ""
    return f"{verb}{by}, {how}" + (f"; {remark}" if remark else "")


def expects_work(report: Report) -> bool:
    """Whether commits should name their work. A team that asks only for sign-offs need keep no items."""
    return bool(report["policy"]["approval"] != "none" or report["policy"]["code_approval"] == "none")


def unnamed(report: Report, commit: ReportedCommit) -> str:
    """The text, if any, that a commit's row shows when the commit names no work."""
    remarks = ["revert" if commit["revert"] else "", "no work" if expects_work(report) else ""]
    return _EXEMPT.get(commit["exempt"] or "", ", ".join(filter(None, remarks)))


def tally(session: ReportedSession) -> str:
    return f"{session['completed']:,} completed, {session['skipped']:,} skipped, {session['open']:,} open"


def withheld(report: Report) -> str:
    """Why the skipped and open items are not listed, if there are any."""
    hidden = sum(each["skipped"] + each["open"] for each in report["sessions"] if "rest" not in each)
    return "Open findings may be vulnerabilities, so only --full lists them." if hidden else ""


KNOWLEDGE = "What the team knows about this code"


def code_of(work: ReportedWork) -> str:
    return ", ".join(map(code_wording.described, work.get("locations", [])))


def more_knowledge(report: Report) -> str:
    """What the section on the code leaves out."""
    if "knowledge" not in report:
        return ""
    known, nouns = report["knowledge"], {"denied": "denial", "open": "open record", "held": "held record"}
    rest = known["total"] - len(known["records"])
    counts = ", ".join(
        counted(known["withheld"][each], nouns[each]) for each in nouns if each in known["withheld"]
    )
    notes = [f"And {rest:,} more." if rest else "", counts and f"Not listed without --full: {counts}."]
    return " ".join(filter(None, notes))
