"""What `git oboe review` prints: the overview, one item, and the menu."""

import textwrap
from collections import Counter
from collections.abc import Mapping

from gitobo.cli import terminal
from gitobo.cli.items.display import item_facts
from gitobo.cli.items.excerpt import show_excerpt
from gitobo.cli.terminal import Part, Styled, bold, dim, say
from gitobo.sessions.models import ITEM_STATUSES
from gitobo.text import counted, listed, one_line
from gitobo.tools.internal.review import ItemScreen, Overview

_MOST_URGENT = 5
_WIDEST_RULE = 100


def _heading(text: str) -> None:
    for line in textwrap.wrap(text, terminal.width() or _WIDEST_RULE, break_on_hyphens=False):
        say(bold(line))


def show_overview(overview: Overview) -> None:
    summary, queue, level = overview.summary, overview.undecided, overview.level
    session = summary.session
    categories = Counter(item.category for item in queue).most_common()
    statuses = (f"{summary.counts[each]:,} {each}" for each in ITEM_STATUSES if summary.counts[each])
    policy = {"none": "", "signed": "approvals are signed with your key"}.get(level, f"approval = {level}")
    _heading(one_line(session.title))
    if session.description.strip():
        terminal.paragraph(one_line(session.description, 400), 2)
    terminal.fields(
        [
            ("Session", session.name + (f" ({summary.status})" if summary.status != "active" else "")),
            ("Items", ", ".join(statuses)),
            (
                "To review",
                f"{len(queue):,}, effort {sum(each.effort for each in queue):,}" if queue else None,
            ),
            ("Categories", listed((f"{name} {number:,}" for name, number in categories), 6)),
            ("Urgent", listed(f"item {each.id}" for each in queue if each.urgency == _MOST_URGENT)),
            ("Order", listed((each.id for each in queue), 8) if len(queue) > 1 else None),
            ("Policy", policy),
        ]
    )


def show_item(screen: ItemScreen) -> None:
    head = f"── Item {one_line(str(screen.fields['id']), 20)} · {screen.caption} "
    say()
    say(Styled(head.ljust(min(terminal.width() or 0, _WIDEST_RULE), "─"), "cyan"))
    (_, title), *rest = screen.text.text
    _heading(title)
    if screen.item.description:
        terminal.paragraph(rest.pop(0)[1], 2)
    say()
    policy = screen.shortfall and Styled(f"not enough: {screen.shortfall}", "yellow")
    terminal.fields([*item_facts(screen.fields), ("Policy", policy), *rest])
    show_excerpt(screen.code)
    say()
    _show_history(screen)


def _show_history(screen: ItemScreen) -> None:
    if earlier := screen.total_events - len(screen.events):
        say(dim(f"  {counted(earlier, 'earlier change')}"))
    for event in reversed(screen.events):
        what = event["subject"].removeprefix(f"item {screen.item.id}: ").partition(" (")[0]
        line = f"{terminal.when(event['at'])} {event['agent'] or event['user']}: {what}"
        say(dim("  " + one_line(line, (terminal.width() or _WIDEST_RULE) - 2)))


def show_menu(*rows: Mapping[str, str]) -> None:
    """Each row on a line of its own, broken between entries where the terminal is narrow."""
    say()
    for row in rows:
        line: list[Part] = []
        used = 0
        for key, label in row.items():
            cells = len(key) + len(label) + 3
            if line and used + cells > (terminal.width() or _WIDEST_RULE):
                say(*line[:-1])
                line, used = [], 0
            line += [bold(f"[{key}]"), f" {label}", "  "]
            used += cells + 2
        say(*line[:-1])
