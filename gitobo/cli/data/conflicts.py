"""`git oboe conflicts`: show what two clones changed differently, and settle it."""

from collections.abc import Mapping
from typing import Annotated

from gitobo.cli import terminal
from gitobo.cli.declare import command
from gitobo.cli.params import argument, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.terminal import Styled, bold, dim, say
from gitobo.sync.conflict_views import ShownConflict
from gitobo.text import one_line, quoted
from gitobo.tools.conflicts import ConflictsReply, list_conflicts, settle_conflict


def _differences(side: Mapping[str, object], other: Mapping[str, object], prefix: str = "") -> list[str]:
    """The fields in which a side differs from the other, without the bookkeeping."""
    shown = []
    for name, value in side.items():
        if isinstance(value, dict):
            inner = other.get(name)
            shown += _differences(value, inner if isinstance(inner, dict) else {}, f"{name}.")
        elif name == "status" or (
            value != other.get(name) and not name.endswith(("at", "place", "digest", "base", "signature"))
        ):
            shown.append(f"{prefix}{name}: {value if isinstance(value, str) else quoted(value)}")
    return shown


def _conflict(conflict: ShownConflict) -> None:
    record = conflict["record"]
    handle = record.get("item_id", record.get("id", record.get("session_file", conflict["key"])))
    name = f"{conflict['kind']} {handle}"
    title = f" ({record['title']})" if "title" in record else ""
    say(Styled(conflict["id"], "yellow"), " ", bold(one_line(f"{conflict['group']} of {name}{title}")))
    sides = conflict["sides"]
    for side, other in zip(sides, reversed(sides), strict=True):
        who = (
            f"by {one_line(side['by'])}, {terminal.when(side['at'])}" if side["by"] else "by someone unknown"
        )
        say(f"  {side['number']}  ", dim(who), Styled("  (current)" if side["current"] else "", "green"))
        values = _differences(side["value"], other["value"]) or [
            quoted(side["value"]) if side["value"] else "(not set)"
        ]
        terminal.paragraph("\n".join(values), 5)
    say()


def _conflicts(reply: ConflictsReply) -> None:
    for conflict in reply["conflicts"]:
        _conflict(conflict)
    if reply["conflicts"]:
        say("Settle one with `git oboe conflicts ID --keep 1`, 2 or current.")
    for anomaly in reply["tangles"]:
        say(anomaly["message"], " ", dim(anomaly["hint"]))
    if not reply["conflicts"] and not reply["tangles"]:
        say("No conflicts.")


@command("conflicts")
def conflicts(
    run: Run,
    conflict_id: Annotated[str | None, argument("[ID]", "A conflict's id, or the start of it.")] = None,
    keep: Annotated[
        str | None,
        text_option(
            "Settle the conflict by keeping side `1`, side `2`, or the `current` value.", metavar="SIDE"
        ),
    ] = None,
) -> None:
    """List or settle the conflicts that a sync has left.

    When two clones change the same thing differently, a sync applies one value and keeps both. This shows the
    two as side 1 and side 2, with who wrote each.

    Examples:
        git oboe conflicts
        git oboe conflicts 5be0 --keep 2
    """
    if keep is not None and (conflict_id is None or keep not in ("1", "2", "current")):
        raise BadUsage(
            "--keep takes 1, 2 or current, and one conflict.", "List them with `git oboe conflicts`."
        )
    if keep is None:
        run.show(run.call(list_conflicts, conflict_id=conflict_id), _conflicts)
    else:
        reply = run.call(settle_conflict, conflict_id=conflict_id, keep=keep)
        run.show_line(reply, f"Conflict {reply['id']} is settled.")
        for note in () if run.as_json else reply["notes"]:
            terminal.complain("note", note)
