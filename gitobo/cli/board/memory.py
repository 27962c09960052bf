"""`git oboe memory …`: write, find and archive memories, and describe the project."""

from typing import Annotated

from typer import Option

from gitobo.board import markdown
from gitobo.cli import terminal
from gitobo.cli.board.common import Files, Tags, call_and_print, repeated, show_markdown
from gitobo.cli.declare import command, group
from gitobo.cli.params import DryRun, Limit, Offset, argument, flag, text_option
from gitobo.cli.run import BadUsage, Run
from gitobo.cli.terminal import dim, say
from gitobo.tools.board import lookups, stale_memories
from gitobo.tools.board import memories as memory_tools
from gitobo.tools.board import project as project_tools

group("memory", "Write, find and tidy what the agents know.")

Id = Annotated[str, argument("ID")]
Most = Annotated[int | None, text_option("At most N.", "--limit", "-n", metavar="N")]
Author = Annotated[str | None, text_option("Only this author's.", metavar="NAME")]
Archive = Annotated[bool, flag("Look in the archive.", "--archive")]
Stack = Annotated[str | None, text_option("Languages and frameworks.")]


def _table(reply: memory_tools.MemoryList | memory_tools.FoundMemories, empty: str = "No memories.") -> None:
    if notice := reply.get("notice"):
        terminal.complain("note", str(notice))
    rows = [
        [
            m["id"],
            terminal.when(m["created_at"]),
            m["memory_type"],
            m["agent_name"],
            "*" if m["pinned"] else "",
            ("[stale] " if markdown.stale_mark(m) else "") + m["title"],
        ]
        for m in filter(memory_tools.is_whole, reply["entries"])
    ]
    if rows:
        terminal.table(["ID", "When", "Type", "Author", "Pin", "Title"], rows, droppable=["When", "Author"])
    else:
        say(empty)
    if reply["next_offset"] is not None:
        say(dim(f"There are more. Go on with --offset {reply['next_offset']}."))


@command("memory list")
def list_memories(
    run: Run,
    kind: Annotated[str | None, text_option("Only this type.", "--type", metavar="WORD")] = None,
    tag: Annotated[str | None, text_option("Only with this tag.")] = None,
    author: Author = None,
    since_minutes: Annotated[int | None, text_option("Only this recent.", metavar="N")] = None,
    pinned: Annotated[bool, flag("Only pinned ones.", "--pinned")] = False,
    limit: Most = None,
    offset: Offset = 0,
) -> None:
    """List live memories, newest first."""
    filters = {"memory_type": kind, "tag": tag, "agent_name": author, "since_minutes": since_minutes}
    run.show(run.call(memory_tools.read, pinned_only=pinned, limit=limit, offset=offset, **filters), _table)


@command("memory show")
def show(run: Run, memory_id: Id) -> None:
    """Show one memory, live or archived."""
    memory = run.call(lookups.get_memory, memory_id=memory_id)
    run.show(memory, lambda reply: show_markdown(markdown.memory_page(reply)))


@command("memory create")
def create(
    run: Run,
    title: Annotated[list[str], argument("TITLE...")],
    content: Annotated[str | None, text_option("By default, the title.")] = None,
    kind: Annotated[
        str, text_option("decision, warning, todo, … [context]", "--type", metavar="WORD")
    ] = "context",
    priority: Annotated[int | None, text_option("3 pins it.", metavar="0-3")] = None,
    summary: Annotated[str | None, text_option("What briefings show of a pin.")] = None,
    retracts: Annotated[str | None, text_option("The memory that this corrects.", metavar="ID")] = None,
    tags: Tags = None,
    files: Files = None,
    tickets: Annotated[list[str] | None, repeated("A related ticket", "--ticket", "ID")] = None,
) -> None:
    """Write a memory."""
    said = {"title": " ".join(title), "content": content or " ".join(title), "pinned_summary": summary}
    files = run.from_root(files)
    links = {"tags": tags, "related_files": files, "related_tickets": tickets, "retracts": retracts}
    call_and_print(run, memory_tools.write, memory_type=kind, priority=priority, **said, **links)


@command("memory search")
def search(
    run: Run,
    query: Annotated[list[str], argument("QUERY...")],
    archive: Archive = False,
    semantic: Annotated[bool, flag("By meaning too.", "--semantic")] = False,
    limit: Most = None,
    offset: Offset = 0,
) -> None:
    """Find memories by words, a question, a path or part of a word."""
    if archive and semantic:
        raise BadUsage("The archive is searched by keyword only.", "Leave out --semantic.")
    tool = (
        memory_tools.search_archive
        if archive
        else memory_tools.search_vector
        if semantic
        else memory_tools.search_live
    )
    backend = {"backend": "local"} if semantic else {}
    reply = run.call(tool, query=" ".join(query), limit=limit, offset=offset, **backend)
    run.show(reply, lambda found: _table(found, "No memory matches."))


@command("memory unpin")
def unpin(
    run: Run, memory_id: Id, reason: Annotated[list[str] | None, argument("[REASON]...")] = None
) -> None:
    """Take a memory out of briefings' pins."""
    call_and_print(run, memory_tools.unpin, memory_id=memory_id, reason=" ".join(reason or []))


def _stale_list(reply: stale_memories.StaleList) -> None:
    rows = [
        [m["id"], m["memory_type"], m["title"], ", ".join(markdown.files_of(m))] for m in reply["entries"]
    ]
    if not rows:
        say("No memory is stale.")
        return
    terminal.table(["ID", "Type", "Title", "Code"], rows, droppable=["Type"])
    if reply["next_offset"] is not None:
        say(dim(f"There are more. Go on with --offset {reply['next_offset']}."))
    say(dim("Settle each with `git oboe memory confirm ID`, `replace ID TITLE` or `archive ID`."))


@command("memory stale")
def stale(run: Run, limit: Limit = None, offset: Offset = 0) -> None:
    """List the memories whose code has changed or gone.

    Example:
        git oboe memory stale
    """
    run.show(run.call(stale_memories.stale, limit=limit or 0, offset=offset), _stale_list)


@command("memory confirm")
def confirm(run: Run, memory_id: Id, files: Files = None) -> None:
    """Say that a memory is true of the code as it is now.

    It is anchored anew where its code has been found, or at --file.

    Example:
        git oboe memory confirm 3f9c1a0b77de --file src/tax.py:10-20
    """
    related = run.from_root(files)
    call_and_print(run, stale_memories.revise, memory_id=memory_id, action="confirm", related_files=related)


@command("memory replace")
def replace(
    run: Run,
    memory_id: Id,
    title: Annotated[list[str], argument("TITLE...")],
    content: Annotated[str | None, text_option("By default, the title.")] = None,
    files: Files = None,
) -> None:
    """Retract a memory for a successor with the same type, tags and files.

    Example:
        git oboe memory replace 3f9c1a0b77de Tax is rounded once for each invoice
    """
    said = {"title": " ".join(title), "content": content, "related_files": run.from_root(files)}
    call_and_print(run, stale_memories.revise, memory_id=memory_id, action="replace", **said)


@command("memory archive")
def archive(run: Run, memory_id: Id) -> None:
    """Archive one memory.

    Example:
        git oboe memory archive 3f9c1a0b77de
    """
    call_and_print(run, stale_memories.revise, memory_id=memory_id, action="archive")


@command("memory links")
def links(
    run: Run,
    ticket: Annotated[str | None, text_option("Around this ticket.", metavar="ID")] = None,
    file: Annotated[str | None, text_option("Any part of a path.", metavar="PATH")] = None,
    author: Author = None,
    archive: Archive = False,
    limit: Most = None,
) -> None:
    """Show the tickets, memories, files and tags that belong together."""
    filters = {"ticket_id": ticket, "file": file, "agent_name": author, "include_archive": archive}
    run.show(
        run.call(memory_tools.linked, limit=limit, **filters), lambda r: show_markdown(markdown.links_page(r))
    )


def _values(reply: lookups.StateReply) -> None:
    if reply["values"]:
        terminal.fields(((key, value or "(empty)") for key, value in reply["values"].items()), 0)
    else:
        say("No values.")


@command("memory state")
def state(
    run: Run,
    key: Annotated[str | None, argument("[KEY]")] = None,
    value: Annotated[str | None, argument("[VALUE]")] = None,
) -> None:
    """Show the shared values, or set one."""
    if value is not None:
        call_and_print(run, project_tools.update_state, key=key, value=value)
        return
    run.show(run.call(lookups.get_state, key=key), _values)


@command("memory compact")
def compact(run: Run, dry_run: DryRun = False) -> None:
    """Archive old and surplus memories."""
    call_and_print(run, project_tools.prepare_compaction if dry_run else project_tools.compact)


@command("memory usage")
def usage(run: Run) -> None:
    """Estimate the tokens that memory and briefings take."""
    call_and_print(run, project_tools.token_usage)


@command("memory status")
def status(run: Run) -> None:
    """Count agents, memories and tickets."""
    call_and_print(run, project_tools.status)


@command("memory doctor")
def doctor(run: Run) -> None:
    """Check the board, and name tickets whose holder has left."""
    call_and_print(run, project_tools.doctor)


@command("memory context")
def context(
    run: Run,
    name: Annotated[str | None, argument("[FILE]")] = None,
    max_chars: Annotated[int, text_option("Read at most N characters.", metavar="N")] = 50_000,
) -> None:
    """List the files in AGENT_MEM_CONTEXT_DIRS, or read one."""
    if name is None:
        call_and_print(run, project_tools.context_dirs)
        return
    reply = run.call(project_tools.context_read, filename=name, max_chars=max_chars)
    run.show_line(reply, reply["message"].rstrip("\n"))
    if reply["truncated"]:
        terminal.complain("note", f"Cut at {max_chars:,} characters.")


@command("memory init")
def init(
    run: Run, description: Annotated[list[str], argument("DESCRIPTION...")], stack: Stack = None
) -> None:
    """Describe the project, once."""
    call_and_print(run, project_tools.init, description=" ".join(description), tech_stack=stack)


@command("memory bootstrap")
def bootstrap(
    run: Run,
    description: Annotated[list[str], argument("DESCRIPTION...")],
    stack: Stack = None,
    background: Annotated[str | None, text_option("More that agents should know.")] = None,
    task: Annotated[str | None, text_option("What is to be done now.")] = None,
    warnings: Annotated[list[str] | None, repeated("A known trap", "--warning")] = None,
    readme: Annotated[bool, Option(help="Read the README.")] = True,
    git: Annotated[bool, Option(help="Read recent commits.")] = True,
    structure: Annotated[bool, Option(help="List the files.")] = True,
    config: Annotated[bool, Option(help="Read the manifests.")] = True,
) -> None:
    """Describe the project and seed an empty board from the repository."""
    said = {
        "tech_stack": stack,
        "extra_context": background,
        "current_task": task,
        "known_warnings": warnings,
    }
    scans = {"scan_readme": readme, "scan_git": git, "scan_structure": structure, "scan_config": config}
    call_and_print(run, project_tools.bootstrap, description=" ".join(description), **said, **scans)
