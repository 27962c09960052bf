"""What `git oboe review` prints: the overview, one item or a group of them, and the menu."""

import textwrap
from collections import Counter
from collections.abc import Mapping

from gitobo.cli import terminal
from gitobo.cli.items.display import item_facts, show_conversation
from gitobo.cli.items.excerpt import show_excerpt
from gitobo.cli.terminal import Part, Styled, bold, dim, say
from gitobo.sessions.approved_text import visible
from gitobo.sessions.models import ITEM_STATUSES
from gitobo.text import counted, listed, one_line
from gitobo.tools.internal.review import GroupScreen, ItemScreen, Overview, spread

_MOST_URGENT = 5
_LISTED_IN_A_GROUP = 10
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
            (
                "Order",
                listed((each.id for each in queue), 8) if len(queue) == overview.decisions > 1 else None,
            ),
            (
                "Decisions",
                f"{overview.decisions:,}, a group at a time" if overview.decisions < len(queue) else None,
            ),
            ("Policy", policy),
        ]
    )


def show_rule(text: str) -> None:
    columns = min(terminal.width() or 0, _WIDEST_RULE)
    say()
    say(Styled(f"── {one_line(text, max(columns - 4, 0) or None)} ".ljust(columns, "─"), "cyan"))


def show_titles(screen: GroupScreen, most: int) -> None:
    items = spread(screen.items, most)
    terminal.table(["ID", "Title"], ([item.id, visible(item.title)] for item in items))


def show_group(screen: GroupScreen) -> None:
    items = screen.items
    other = "file" if screen.by == "rule" else "rule"
    others = Counter(filter(None, (item.text_key(other) for item in items))).most_common()
    show_rule(f"{screen.by.capitalize()} {one_line(screen.name, 50)} · {screen.caption}")
    _heading(
        f"{counted(len(items), 'item')} in {counted(len(others), other)}"
        if others
        else counted(len(items), "item")
    )
    if screen.by == "rule" and items[0].description:
        paragraphs = visible(items[0].description[:1000]).split("\n\n")
        terminal.paragraph(one_line(" · ".join(paragraphs), 300), 2)
    terminal.fields(
        [(f"{other.capitalize()}s", listed((f"{name} ({number:,})" for name, number in others), 3))]
    )
    # All of this fits 24 lines. A rule is best judged by its code, and a file by what was found in it.
    examples = [(item, code) for item, code in screen.examples if code and screen.by == "rule"]
    for item, code in examples:
        first = next((number for number, (_, _, is_marked) in enumerate(code) if is_marked), 0)
        say()
        terminal.paragraph(one_line(f"{item.label}: {visible(item.title)}", 200), 2)
        show_excerpt(code[max(first - 1, 0) : first + 2])
    if not examples:
        say()
        show_titles(screen, _LISTED_IN_A_GROUP)
    if (more := len(items) - (len(examples) or _LISTED_IN_A_GROUP)) > 0:
        say(dim(f"  … and {more:,} more."))


def show_item(screen: ItemScreen) -> None:
    show_rule(f"Item {one_line(str(screen.fields['id']), 20)} · {screen.caption}")
    (_, title), *rest = screen.text.text
    _heading(title)
    if screen.item.description:
        terminal.paragraph(rest.pop(0)[1], 2)
    say()
    policy = screen.shortfall and Styled(f"not enough: {screen.shortfall}", "yellow")
    terminal.fields([*item_facts(screen.fields), ("Policy", policy), *rest])
    if screen.code:
        say()
        show_excerpt(screen.code)
    show_conversation(screen.fields)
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
