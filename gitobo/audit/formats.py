"""An audit as one HTML file that needs nothing else, and as CSV for a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable

from gitobo.audit import wording
from gitobo.audit.document import EXCEPTIONS, Audit, AuditedChange
from gitobo.text import one_line

# A spreadsheet cuts a cell at 32,767 characters, and lets the rest spill into a new row.
_CELL_WIDTH = 30_000
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_FORMULA = r"[=+\-@＝＋－＠]"
# What a spreadsheet would take for a formula, a number, a date, a truth value or an error value.
_NOT_TEXT = re.compile(
    rf"{_FORMULA}|#[A-Z/0]+[!?]?$|(?:true|false)$|(?=.*\d)(?:[\d\s.,:/%$€£()e+-]|{_MONTH}|[ap]m)+$",
    re.IGNORECASE,
)
# Where the list separator is a semicolon, a spreadsheet starts a new cell there, even inside quotes.
_FORMULA_INSIDE = re.compile(rf';([ "]*{_FORMULA})')
_COLUMNS: dict[str, Callable[[AuditedChange], str]] = {
    "verdict": lambda change: change["verdict"],
    "landed_at": lambda change: change["at"][:19] + "Z",
    "commit": lambda change: change["commit"],
    "subject": lambda change: change["subject"],
    "authors": lambda change: ", ".join(change["authors"]),
    "work": wording.work,
    "agents": lambda change: wording.agents(change["agents"]),
    "approvers": lambda change: wording.approvers(change["approvers"]),
    "remarks": lambda change: " | ".join(wording.remarks(change)),
    "policy_approval": lambda change: change["policy"]["approval"],
    "policy_code_approval": lambda change: change["policy"]["code_approval"],
    "base": lambda change: change["base"] or "",
    "paths": lambda change: ", ".join(change["paths"]),
}


def _as_text(value: str) -> str:
    """A CSV cell, with a leading apostrophe if a spreadsheet would otherwise evaluate or convert it."""
    text = _FORMULA_INSIDE.sub(r";'\1", one_line(value, _CELL_WIDTH))
    return f"'{text}" if _NOT_TEXT.match(text) else text


def to_csv(audit: Audit) -> str:
    """The audit as CSV. It begins with a byte order mark, without which Excel does not read it as UTF-8."""
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(_COLUMNS)
    writer.writerows([_as_text(cell(change)) for cell in _COLUMNS.values()] for change in audit["changes"])
    return f"\ufeff{out.getvalue()}"


def to_html(audit: Audit) -> str:
    from gitobo.templates import render

    return render("audit.html", audit=audit, words=wording, exceptions=EXCEPTIONS) + "\n"
