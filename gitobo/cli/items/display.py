"""Printing items: as a table, or one as a page."""

import json
import re
from collections.abc import Callable, Container, Mapping
from typing import Any, cast

from gitobo.cli import terminal
from gitobo.cli.terminal import Part, Styled, bold, dim, say, word
from gitobo.code import wording
from gitobo.code.anchor import LocationView
from gitobo.policy import author_suffix
from gitobo.replies import OURS, ours_of, own_values
from gitobo.sessions.fields import CHECKS, DERIVED, TAGS
from gitobo.sessions.findings import FindingView
from gitobo.sessions.models import FACTORS
from gitobo.sessions.views import CommentView, ItemBrief, ItemView
from gitobo.sessions.wording import finding_remarks
from gitobo.text import listed, one_line

# What a page shows in a place of its own. The rest, and all that is under `oboe`, follows by name.
_KNOWN = {name for name in (*CHECKS, *DERIVED) if not name.startswith(f"{OURS}.")}
_KNOWN |= {
    f"{OURS}.{name}"
    for name in ("location", "tags", "comments", "changes_requested", "revision", "abandoned")
}
_KNOWN |= {f"{OURS}.{name}" for name in FindingView.__annotations__}
_CHANGE_MARK = re.compile(r"(\[-|-\]|\{\+|\+\})")


def tally(counts: Mapping[str, int]) -> str:
    """As `3 pending, 1 in progress`."""
    return ", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in counts.items())


def plain(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _verdict(item: ItemView | ItemBrief) -> Styled:
    if item.get("approval_stale"):
        return word("stale")
    return word("" if item["approval_status"] == "unreviewed" else item["approval_status"])


def _finding(item: ItemView | ItemBrief) -> FindingView:
    return cast(FindingView, ours_of(item))


def _obstacle(item: ItemView | ItemBrief) -> str:
    if "absent_since" in _finding(item):
        return "no longer found"
    if item.get("waiting_on"):
        return f"waits for {listed(item['waiting_on'], 3)}"
    hold = item.get("held_by")
    return f"held by {hold['agent']}" if hold and hold["agent"] else ""


def _code(item: ItemView | ItemBrief, words: Callable[[LocationView], str]) -> Part:
    location = own_values(item).get(f"{OURS}.location")
    return Styled(words(location), "" if location["state"] == "current" else "yellow") if location else ""


def item_table(items: list[ItemView | ItemBrief]) -> None:
    terminal.table(
        ["ID", "Score", "Status", "Approval", "Category", "Title", "Code", "Note"],
        (
            [
                i["id"],
                i["priority_score"],
                word(i["status"]),
                _verdict(i),
                i["category"],
                i["title"],
                _code(i, wording.brief),
                _obstacle(i),
            ]
            for i in items
        ),
        droppable=["Category", "Code", "Note", "Score"],
    )


def _approval(item: ItemView) -> Styled:
    text: str = item["approval_status"]
    if item["approval_mode"] == "delayed":
        text += " for later"
    if item.get("approval_by"):
        text += f" by {item['approval_by']}"
    if channel := item.get("approval_channel"):
        at = terminal.when(item["approval_recorded_at"] or item["approved_at"])
        text += f" ({channel}{', ' + at if at else ''})"
    if item.get("approval_stale"):
        text += "; stale, because the text has changed since"
    return Styled(text, _verdict(item).style)


def item_facts(item: ItemView) -> list[tuple[str, Part | None]]:
    """All that is known of an item, apart from its own text."""
    hold, blocker = item.get("held_by"), item["blocker"]
    factors = ", ".join(f"{name} {item.get(name)}" for name in FACTORS)
    return [
        ("Status", word(item["status"])),
        (
            "Held by",
            f"{hold['agent'] or 'an unnamed caller'} since {terminal.when(hold['at'])}" if hold else None,
        ),
        ("Blocker", plain(blocker.get("summary", blocker)) if blocker else None),
        ("Code", _code(item, wording.described)),
        ("Category", one_line(item["category"])),
        ("Tags", listed(own_values(item).get(TAGS, []), 50)),
        ("Score", f"{item['priority_score']} ({factors})"),
        ("Depends on", listed(item.get("depends_on", []), 50)),
        ("Waits for", listed(item.get("waiting_on", []), 50)),
        ("Approval", _approval(item)),
        ("Note", item["approval_note"]),
        *(("Scans", remark) for remark in finding_remarks(_finding(item))),
        ("Resolution", item["resolution"]),
        ("Skipped", item["skip_reason"] if item["skip_reason"] != item["approval_note"] else None),
        ("Deferred", item.get("defer_reason")),
        ("Until", item.get("deferred_until")),
        ("Child's outcome", item.get("child_session_resolution")),
    ]


def _show_comment(comment: CommentView) -> None:
    who = one_line(comment["by"], 60) + author_suffix(comment["channel"])
    what = Styled(" asked for changes", "yellow") if comment["requests_changes"] else ""
    say("  ", bold(who), what, dim(f", {terminal.when(comment['at'])}"))
    terminal.paragraph(comment["text"], 4)


def _show_revision(changes: Mapping[str, str]) -> None:
    """Each value is marked up as by `git diff --word-diff`."""
    say("  ", bold("Changed since it was last reviewed"))
    for label, text in changes.items():
        style = ""
        for line in terminal.wrapped(f"{label}: {text}", 4):
            parts: list[Part] = []
            for piece in _CHANGE_MARK.split(line):
                style = {"[-": "red", "{+": "green"}.get(piece, style)
                parts.append(Styled(piece, style))
                style = "" if piece in ("-]", "+}") else style
            say("    ", *parts)


def show_conversation(item: ItemView) -> None:
    """The item's comments, and what has changed in its text since the last verdict or request for changes."""
    values = own_values(item)
    for comment in values.get(f"{OURS}.comments", []):
        say()
        _show_comment(comment)
    if changes := values.get(f"{OURS}.revision"):
        say()
        _show_revision(changes)


def item_page(item: ItemView, without: Container[str] = ()) -> None:
    say(bold(f"Item {one_line(str(item['id']))}: {one_line(item['title'])}"))
    extra = [
        (name, plain(value))
        for name, value in own_values(item).items()
        if name not in _KNOWN and name not in without
    ]
    terminal.fields([*item_facts(item), *extra])
    if item["description"].strip():
        say()
        terminal.paragraph(item["description"], 2)
    show_conversation(item)
