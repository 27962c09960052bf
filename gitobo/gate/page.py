"""The report as one HTML file that needs nothing else, and runs nothing."""

from gitobo.context import wording as context_wording
from gitobo.gate import wording
from gitobo.gate.document import Report
from gitobo.templates import render


def to_html(report: Report) -> str:
    subjects = {commit["commit"]: commit["subject"] for commit in report["commits"]}
    return (
        render("report.html", report=report, words=wording, context_words=context_wording, subjects=subjects)
        + "\n"
    )
