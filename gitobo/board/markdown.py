"""The objects of `views` as the Markdown that agents read. A name or title never spans lines."""

import re
from collections.abc import Iterable

from gitobo.board.views import Json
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


def agent_line(agent: Json) -> str:
    status = agent["status"]
    if status != "active" or not agent["in_this_clone"]:
        status = (
            f"{'in another clone' if status == 'active' else status}, last seen {minute(agent['last_seen'])}"
        )
    focus = f": {agent['task_focus']}" if agent["task_focus"] else ""
    return one_line(
        f"- {agent['agent_name']} ({agent['agent_role']}, {agent['agent_platform']}; {status}){focus}"
    )


def memory_line(memory: Json, text: str = "", width: int | None = None) -> str:
    head = one_line(f"- {memory['id']} [{memory['memory_type']}] {memory['title']} ({memory['agent_name']})")
    return f"{head}: {one_line(text, width)}" if text and text != memory["title"] else head


def memory_page(memory: Json) -> str:
    if "content" not in memory:
        return memory_line(memory)
    facts = [memory["id"], memory["memory_type"], f"by {memory['agent_name']}", minute(memory["created_at"])]
    facts += [flag for flag in ("pinned", "archived") if memory.get(flag)]
    lists = {"tags": "tags", "files": "related_files", "tickets": "related_tickets"}
    facts += [f"{label}: {', '.join(memory[name])}" for label, name in lists.items() if memory[name]]
    facts += [
        f"{name.replace('_', ' ')} {memory[name]}" for name in ("retracts", "retracted_by") if name in memory
    ]
    return f"### {one_line(memory['title'])}\n{one_line(' · '.join(facts))}\n{memory['content']}"


def ticket_facts(ticket: Json) -> list[str]:
    """What a reader must know of a ticket besides its status."""
    left = ", who has left: it can be taken over" if ticket["holder_absent"] else ""
    held = "done" if ticket["status"] == "closed" else "held"
    facts = [
        f"by {ticket['created_by']}",
        ticket["assigned_to"] and f"for {ticket['assigned_to']}",
        ticket["claimed_by"] and f"{held} by {ticket['claimed_by']}{left}",
        ticket["provisional"] and "provisional: claimed offline",
        ticket["rejection_count"] and counted(ticket["rejection_count"], "rejection"),
        ticket["waiting_on"] and f"waits for {listed(ticket['waiting_on'], 5)}",
        ticket["self_reviewed"] and "SELF-REVIEWED",
    ]
    return [fact for fact in facts if fact]


def ticket_line(ticket: Json) -> str:
    head = f"- {ticket['id']} [{ticket['status']}, {ticket['priority']}] {ticket['title']}"
    preview = ticket.get("description_preview")
    return one_line(f"{head} ({'; '.join(ticket_facts(ticket))})" + (f": {preview}" if preview else ""))


def code_lines(submission: Json) -> list[str]:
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


def round_lines(each: Json) -> list[str]:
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


def ticket_page(ticket: Json) -> str:
    item, ended = ticket["from_item"], ticket["ended"]
    facts = {
        "Status": f"{ticket['status']} ({'; '.join(ticket_facts(ticket))})",
        "Priority": ticket["priority"],
        "Target": ticket["target_url"],
        "Scope": ticket["scope"],
        "Required": ", ".join(ticket["required_fields"]),
        "Forbidden": ", ".join(ticket["forbidden"]),
        "Hints": ", ".join(ticket["selector_hints"]),
        "Files": ", ".join(ticket["related_files"]),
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


def links_page(linked: Json) -> str:
    names = (section(kind.title(), (one_line(f"- {n}") for n in linked[kind])) for kind in ("files", "tags"))
    tickets = section("Tickets", map(ticket_line, linked["tickets"]))
    return (
        blocks(tickets, section("Memories", map(memory_line, linked["memories"])), *names)
        or "Nothing is linked."
    )
