"""Renders the board's replies as Markdown for agents. Names and titles are kept to one line."""

import re
from collections.abc import Iterable
from itertools import chain, repeat

from gitobo.board.views import (
    AgentView,
    LinkedRecords,
    MemoryBrief,
    MemoryView,
    Round,
    SubmissionView,
    TicketRow,
    TicketView,
)
from gitobo.code import wording
from gitobo.replies import OURS, own_values
from gitobo.text import counted, listed, one_line
from gitobo.times import sortable


def minute(stored: str | None) -> str:
    time = sortable(stored)
    return f"{time[:10]} {time[11:16]} UTC" if time else "an unknown time"


def section(title: str, lines: Iterable[str]) -> str:
    body = "\n".join(lines)
    return f"## {title}\n{body}" if body else ""


def demoted(text: str) -> str:
    """Stored text whose own headings rank below that of the section that holds it."""
    return re.sub(r"(?m)^## ", "### ", text)


def blocks(*parts: str | None) -> str:
    return "\n\n".join(filter(None, parts))


def flagged(text: str, self_reviewed: bool) -> str:
    return f"{text}, SELF-REVIEWED" if self_reviewed else text


def agent_line(agent: AgentView) -> str:
    status: str = agent["status"]
    if status != "active" or not agent["in_this_clone"]:
        status = (
            f"{'in another clone' if status == 'active' else status}, last seen {minute(agent['last_seen'])}"
        )
    focus = f": {agent['task_focus']}" if agent["task_focus"] else ""
    return one_line(
        f"- {agent['agent_name']} ({agent['agent_role']}, {agent['agent_platform']}; {status}){focus}"
    )


def stale_mark(memory: MemoryBrief) -> str:
    return "[STALE: its code has changed or gone] " if own_values(memory).get(f"{OURS}.stale") else ""


def files_of(record: MemoryView | TicketView) -> list[str]:
    """The related files, each as written unless its code has moved, changed or gone."""
    written = dict.fromkeys(name for name in record["related_files"] if name.strip())
    # A reply that was cut to fit may have lost entries of either list.
    locations = chain(own_values(record).get(f"{OURS}.locations", []), repeat(None))
    return [
        wording.described(now) if now and ("was" in now or now["state"] in ("changed", "gone")) else name
        for name, now in zip(written, locations, strict=False)
    ]


def memory_line(memory: MemoryBrief, text: str = "", width: int | None = None) -> str:
    title = stale_mark(memory) + memory["title"]
    head = one_line(f"- {memory['id']} [{memory['memory_type']}] {title} ({memory['agent_name']})")
    return f"{head}: {one_line(text, width)}" if text and text != memory["title"] else head


def memory_page(memory: MemoryView) -> str:
    facts = [memory["id"], memory["memory_type"], f"by {memory['agent_name']}", minute(memory["created_at"])]
    facts += [flag for flag in ("pinned", "archived") if memory.get(flag)]
    lists = {"tags": memory["tags"], "files": files_of(memory), "tickets": memory["related_tickets"]}
    facts += [f"{label}: {', '.join(names)}" for label, names in lists.items() if names]
    retractions = {"retracts": memory.get("retracts"), "retracted by": memory.get("retracted_by")}
    facts += [f"{label} {key}" for label, key in retractions.items() if key]
    title = stale_mark(memory) + memory["title"]
    return f"### {one_line(title)}\n{one_line(' · '.join(facts))}\n{memory['content']}"


def ticket_facts(ticket: TicketRow) -> list[str]:
    """What a reader must know of a ticket besides its status."""
    left = ", who has left: it can be taken over" if ticket["holder_absent"] else ""
    held = "done" if ticket["status"] == "closed" else "held"
    facts = [
        f"by {ticket['created_by']}",
        ticket["assigned_to"] and f"for {ticket['assigned_to']}",
        ticket["claimed_by"] and f"{held} by {ticket['claimed_by']}{left}",
        "provisional: claimed offline" if ticket["provisional"] else None,
        counted(ticket["rejection_count"], "rejection") if ticket["rejection_count"] else None,
        f"waits for {listed(ticket['waiting_on'], 5)}" if ticket["waiting_on"] else None,
        "SELF-REVIEWED" if ticket["self_reviewed"] else None,
    ]
    return [fact for fact in facts if fact]


def ticket_line(ticket: TicketRow) -> str:
    head = f"- {ticket['id']} [{ticket['status']}, {ticket['priority']}] {ticket['title']}"
    preview = ticket.get("description_preview")
    return one_line(f"{head} ({'; '.join(ticket_facts(ticket))})" + (f": {preview}" if preview else ""))


def code_lines(submission: SubmissionView) -> list[str]:
    """Where a submission's work can be seen."""
    lines = []
    if submission["commit"]:
        at = f"{submission['branch'] or 'a detached HEAD'} at {submission['commit'][:10]}"
        command = submission["diff_command"]
        lines.append(
            f"Code: {at}; " + (f"see it with `{command}`." if command else "no commit since the claim.")
        )
    if submission["uncommitted"]:
        worktree = submission["place"].partition("/")[2]
        where = f"worktree {worktree}" if worktree else "the main worktree"
        lines.append(
            f"Warning: {counted(submission['uncommitted'], 'file')} had uncommitted changes, which only "
            f"`git status` and `git diff HEAD` in {where} show."
        )
    return [one_line(line) for line in lines]


def round_lines(each: Round) -> list[str]:
    lines = []
    if submission := each["submission"]:
        lines.append(f"Submitted by {submission['by']}, {minute(submission['at'])}: {submission['summary']}")
        if submission["notes"]:
            lines.append(f"Notes: {submission['notes']}")
        if submission["files_changed"]:
            lines.append(f"Files: {', '.join(submission['files_changed'])}")
        lines += code_lines(submission)
    for review in each["reviews"]:
        how = flagged(review["channel"], review["self_reviewed"])
        verdict = f"{review['verdict'].capitalize()} by {review['by']} ({how}), {minute(review['at'])}"
        lines.append(f"{verdict}: {review['notes']}")
        if review["fix_instructions"]:
            lines.append(f"Fix: {review['fix_instructions']}")
    return lines


def ticket_page(ticket: TicketView) -> str:
    item, ended = ticket["from_item"], ticket["ended"]
    facts = {
        "Status": f"{ticket['status']} ({'; '.join(ticket_facts(ticket))})",
        "Priority": ticket["priority"],
        "Private": "keep its text out of commit messages and pull requests" if ticket["private"] else None,
        "Target": ticket["target_url"],
        "Scope": ticket["scope"],
        "Required": ", ".join(ticket["required_fields"]),
        "Forbidden": ", ".join(ticket["forbidden"]),
        "Hints": ", ".join(ticket["selector_hints"]),
        "Files": ", ".join(files_of(ticket)),
        "Tags": ", ".join(ticket["tags"]),
        "Depends on": ", ".join(ticket["depends_on"]),
        "From": item and f"item {item['item_id']} of {item['session_file']} ({item['status']})",
        "Ended": ended and f"by {ended['by']}, {minute(ended['at'])}: {ended['reason'] or 'no reason given'}",
    }
    head = [one_line(f"- {label}: {value}") for label, value in facts.items() if value]
    return blocks(
        section(one_line(f"{ticket['id']}: {ticket['title']}"), head),
        ticket["description"] if ticket["description"] != ticket["title"] else None,
        *(f"#{section(f'Round {n}', round_lines(each))}" for n, each in enumerate(ticket["rounds"], 1)),
        ("#" if ticket["notes"] else "")
        + section("Notes", (f"- {n['by']}, {minute(n['at'])}: {n['text']}" for n in ticket["notes"])),
    )


def links_page(linked: LinkedRecords) -> str:
    lists = {"Files": linked["files"], "Tags": linked["tags"]}
    names = (section(title, (one_line(f"- {name}") for name in each)) for title, each in lists.items())
    tickets = section("Tickets", map(ticket_line, linked["tickets"]))
    return (
        blocks(tickets, section("Memories", map(memory_line, linked["memories"])), *names)
        or "Nothing is linked."
    )
