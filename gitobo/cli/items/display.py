"""Printing items: as a table, or one as a page."""

import json
from typing import Any

from gitobo.cli import terminal
from gitobo.cli.run import Json
from gitobo.cli.terminal import Part, Styled, bold, say, word
from gitobo.replies import OURS
from gitobo.sessions.fields import CHECKS, DERIVED
from gitobo.sessions.models import FACTORS
from gitobo.text import listed, one_line

# What a page shows in a place of its own. The rest, and all that is under `oboe`, follows by name.
_KNOWN = {name for name in (*CHECKS, *DERIVED) if not name.startswith(f"{OURS}.")}
_NOTES = {
    "Resolution": "resolution",
    "Skipped": "skip_reason",
    "Deferred": "defer_reason",
    "Until": "deferred_until",
    "Child's outcome": "child_session_resolution",
}


def plain(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _verdict(item: Json) -> Styled:
    if item.get("approval_stale"):
        return word("stale")
    return word("" if item["approval_status"] == "unreviewed" else item["approval_status"])


def _obstacle(item: Json) -> str:
    if item.get("waiting_on"):
        return f"waits for {listed(item['waiting_on'], 3)}"
    return f"held by {agent}" if (agent := item.get("held_by", {}).get("agent")) else ""


def item_table(items: list[Json]) -> None:
    terminal.table(
        ["ID", "Score", "Status", "Approval", "Category", "Title", "Note"],
        (
            [
                i["id"],
                i["priority_score"],
                word(i["status"]),
                _verdict(i),
                i["category"],
                i["title"],
                _obstacle(i),
            ]
            for i in items
        ),
        droppable=["Category", "Note", "Score"],
    )


def _approval(item: Json) -> Styled:
    text = item["approval_status"]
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


def item_facts(item: Json) -> list[tuple[str, Part | None]]:
    """All that is known of an item, apart from its own text."""
    hold, blocker = item.get("held_by"), item["blocker"]
    factors = ", ".join(f"{name} {item[name]}" for name in FACTORS)
    return [
        ("Status", word(item["status"])),
        ("Held by", hold and f"{hold['agent'] or 'an unnamed caller'} since {terminal.when(hold['at'])}"),
        ("Blocker", blocker and plain(blocker.get("summary", blocker))),
        ("Category", one_line(item["category"])),
        ("Score", f"{item['priority_score']} ({factors})"),
        ("Depends on", listed(item.get("depends_on", []), 50)),
        ("Waits for", listed(item.get("waiting_on", []), 50)),
        ("Approval", _approval(item)),
        ("Note", item["approval_note"]),
        *((label, item.get(name)) for label, name in _NOTES.items()),
    ]


def item_page(item: Json) -> None:
    say(bold(f"Item {one_line(str(item['id']))}: {one_line(item['title'])}"))
    extra = [(name, plain(value)) for name, value in item.items() if name not in _KNOWN]
    terminal.fields([*item_facts(item), *extra])
    if item["description"].strip():
        say()
        terminal.paragraph(item["description"], 2)
