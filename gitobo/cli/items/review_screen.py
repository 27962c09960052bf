"""What `git oboe review` shows: the overview, one item, and the menu."""

import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from gitobo.audit.log import Log, LogEntry
from gitobo.cli import terminal
from gitobo.cli.items.display import item_facts
from gitobo.cli.items.excerpt import show_excerpt
from gitobo.cli.run import Json
from gitobo.cli.terminal import Part, Styled, bold, dim, say
from gitobo.sessions import views
from gitobo.sessions.answers import by_key
from gitobo.sessions.approvals import as_stored, shortfall
from gitobo.sessions.covered import Covered, covered
from gitobo.sessions.models import ITEM_STATUSES, Item, Session
from gitobo.sessions.standing import standing
from gitobo.store import Snapshot, Transaction
from gitobo.text import counted, listed, one_line

_EVENTS = 4
_MOST_URGENT = 5
_WIDEST_RULE = 100


def _heading(text: str) -> None:
    for line in textwrap.wrap(text, terminal.width() or _WIDEST_RULE, break_on_hyphens=False):
        say(bold(line))


def show_overview(view: Snapshot, session: Session, queue: Sequence[Item]) -> None:
    now, level = standing(view, session), view.policy.approval
    categories = Counter(item.category for item in queue).most_common()
    statuses = (f"{now.counts[each]:,} {each}" for each in ITEM_STATUSES if now.counts[each])
    policy = {"none": "", "signed": "approvals are signed with your key"}.get(level, f"approval = {level}")
    _heading(one_line(session.title))
    if session.description.strip():
        terminal.paragraph(one_line(session.description, 400), 2)
    terminal.fields(
        [
            ("Session", session.name + (f" ({now.status})" if now.status != "active" else "")),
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


@dataclass(frozen=True)
class Page:
    """One item at one moment. An answer is bound to `text`."""

    item: Item
    text: Covered
    fields: Json
    lacks: str | None
    events: list[LogEntry]
    total_events: int
    root: Path

    @classmethod
    def of(cls, tx: Transaction, key: str) -> "Page":
        tx.need_history()
        session, item = by_key(tx, key)
        item, log = as_stored(tx, item), Log(tx, session, item)
        lacks = shortfall(tx, item) if item.verdict == "approved" and not item.is_stale else None
        events = list(islice(log.entries(most_changes=0), _EVENTS))
        return cls(item, covered(item), views.item_view(tx, item), lacks, events, log.count(), tx.root)

    def show(self, caption: str) -> None:
        head = f"── Item {one_line(str(self.fields['id']), 20)} · {caption} "
        say()
        say(Styled(head.ljust(min(terminal.width() or 0, _WIDEST_RULE), "─"), "cyan"))
        (_, title), *rest = self.text.text
        _heading(title)
        if self.item.description:
            terminal.paragraph(rest.pop(0)[1], 2)
        say()
        policy = self.lacks and Styled(f"not enough: {self.lacks}", "yellow")
        terminal.fields([*item_facts(self.fields), ("Policy", policy), *rest])
        show_excerpt(self.root, self.item)
        say()
        self._show_history()

    def _show_history(self) -> None:
        if earlier := self.total_events - len(self.events):
            say(dim(f"  {counted(earlier, 'earlier change')}"))
        for event in reversed(self.events):
            what = event["subject"].removeprefix(f"item {self.item.id}: ").partition(" (")[0]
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
