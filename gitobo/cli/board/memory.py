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

group(
    "memory",
    """Write, find and archive the agents' shared notes.

    A memory is a note that agents will need later, such as a decision or a warning. It is live until it is
    archived. Briefings draw on the live memories, and give the pinned ones a section of their own.

    Examples:
        git oboe memory create "Tax is rounded for each line" --type decision
        git oboe memory search tax rounding
    """,
)

Id = Annotated[str, argument("ID", "The memory's id, as `git oboe memory list` shows it.")]
Most = Annotated[int | None, text_option("Show at most N.", "--limit", "-n", metavar="N")]
Author = Annotated[str | None, text_option("Show only what this agent or person wrote.", metavar="NAME")]
Stack = Annotated[str | None, text_option("The languages and frameworks that the project uses.")]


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
    kind: Annotated[
        str | None,
        text_option(
            "List only memories of this type, such as decision or warning.", "--type", metavar="WORD"
        ),
    ] = None,
    tag: Annotated[str | None, text_option("List only memories with this tag.", metavar="TAG")] = None,
    author: Author = None,
    since_minutes: Annotated[
        int | None, text_option("List only memories from the last N minutes.", metavar="N")
    ] = None,
    pinned: Annotated[bool, flag("List only pinned memories.", "--pinned")] = False,
    limit: Most = None,
    offset: Offset = 0,
) -> None:
    """List the live memories, newest first.

    Examples:
        git oboe memory list
        git oboe memory list --type decision --tag billing
    """
    filters = {"memory_type": kind, "tag": tag, "agent_name": author, "since_minutes": since_minutes}
    run.show(run.call(memory_tools.read, pinned_only=pinned, limit=limit, offset=offset, **filters), _table)


@command("memory show")
def show(run: Run, memory_id: Id) -> None:
    """Show one memory in full, even if it is archived.

    Example:
        git oboe memory show 3f9c1a0b77de
    """
    memory = run.call(lookups.get_memory, memory_id=memory_id)
    run.show(memory, lambda reply: show_markdown(markdown.memory_page(reply)))


@command("memory create")
def create(
    run: Run,
    title: Annotated[list[str], argument("TITLE...", "The memory in one line.")],
    content: Annotated[str | None, text_option("The full text. By default, the title.")] = None,
    kind: Annotated[
        str,
        text_option(
            "One of decision, warning, discovery, todo, blocker, progress, context, file_change, "
            "checkpoint and handoff.",
            "--type",
            metavar="WORD",
        ),
    ] = "context",
    priority: Annotated[
        int | None, text_option("How much it matters. 3 pins it, so that briefings show it.", metavar="0-3")
    ] = None,
    summary: Annotated[
        str | None, text_option("The short text that briefings show if the memory is pinned.")
    ] = None,
    retracts: Annotated[
        str | None,
        text_option(
            "An earlier memory that this one corrects. That one is marked as retracted.", metavar="ID"
        ),
    ] = None,
    tags: Tags = None,
    files: Files = None,
    tickets: Annotated[list[str] | None, repeated("A related ticket", "--ticket", "ID")] = None,
) -> None:
    """Write a memory for agents to find later.

    With --file, the memory is tied to that code: `git oboe context` shows it there, and `git oboe memory
    stale` lists it once the code has changed.

    Examples:
        git oboe memory create "Tax is rounded for each line" --type decision --file src/tax.py:10-20
        git oboe memory create "Never edit a released migration" --type warning --priority 3
    """
    said = {"title": " ".join(title), "content": content or " ".join(title), "pinned_summary": summary}
    files = run.from_root(files)
    links = {"tags": tags, "related_files": files, "related_tickets": tickets, "retracts": retracts}
    call_and_print(run, memory_tools.write, memory_type=kind, priority=priority, **said, **links)


@command("memory search")
def search(
    run: Run,
    query: Annotated[list[str], argument("QUERY...", "Words, a question, a path or part of a word.")],
    archive: Annotated[
        bool, flag("Search the archived memories instead of the live ones.", "--archive")
    ] = False,
    semantic: Annotated[
        bool,
        flag(
            "Also match by meaning. This needs gitobo's `semantic` extra, and downloads a model on "
            "first use.",
            "--semantic",
        ),
    ] = False,
    limit: Most = None,
    offset: Offset = 0,
) -> None:
    """Search the memories, best match first.

    Examples:
        git oboe memory search tax rounding
        git oboe memory search --semantic why do people get signed out
    """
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
    run: Run,
    memory_id: Id,
    reason: Annotated[
        list[str] | None, argument("[REASON]...", "Why it no longer needs to be pinned.")
    ] = None,
) -> None:
    """Unpin a memory that not every agent needs to see.

    Briefings no longer show it among the pinned memories. It can still be listed and found.

    Example:
        git oboe memory unpin 3f9c1a0b77de "The migration has shipped"
    """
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

    Deal with each by `git oboe memory confirm`, `replace` or `archive`.

    Example:
        git oboe memory stale
    """
    run.show(run.call(stale_memories.stale, limit=limit or 0, offset=offset), _stale_list)


@command("memory confirm")
def confirm(run: Run, memory_id: Id, files: Files = None) -> None:
    """Confirm that a stale memory is still true.

    The memory is tied to the current version of its code, and so is no longer stale. If that code is now
    somewhere else, say where with --file.

    Examples:
        git oboe memory confirm 3f9c1a0b77de
        git oboe memory confirm 3f9c1a0b77de --file src/tax.py:10-20
    """
    related = run.from_root(files)
    call_and_print(run, stale_memories.revise, memory_id=memory_id, action="confirm", related_files=related)


@command("memory replace")
def replace(
    run: Run,
    memory_id: Id,
    title: Annotated[list[str], argument("TITLE...", "The new memory in one line.")],
    content: Annotated[str | None, text_option("The full text. By default, the title.")] = None,
    files: Files = None,
) -> None:
    """Replace a memory with a corrected one.

    The old memory is marked as retracted. The new one keeps its type and tags, and its files unless you give
    --file.

    Example:
        git oboe memory replace 3f9c1a0b77de "Tax is rounded once for each invoice"
    """
    said = {"title": " ".join(title), "content": content, "related_files": run.from_root(files)}
    call_and_print(run, stale_memories.revise, memory_id=memory_id, action="replace", **said)


@command("memory archive")
def archive(run: Run, memory_id: Id) -> None:
    """Archive a memory that is no longer useful.

    `git oboe memory search --archive` still finds it.

    Example:
        git oboe memory archive 3f9c1a0b77de
    """
    call_and_print(run, stale_memories.revise, memory_id=memory_id, action="archive")


@command("memory links")
def links(
    run: Run,
    ticket: Annotated[str | None, text_option("Show what is related to this ticket.", metavar="ID")] = None,
    file: Annotated[
        str | None,
        text_option("Show what is related to files whose path contains this text.", metavar="PATH"),
    ] = None,
    author: Author = None,
    archive: Annotated[bool, flag("Include archived memories.", "--archive")] = False,
    limit: Most = None,
) -> None:
    """Show related tickets, memories, files and tags.

    Examples:
        git oboe memory links --ticket TK-3f9c1a0b77de
        git oboe memory links --file src/tax.py
    """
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
    key: Annotated[
        str | None, argument("[KEY]", "The value's name. Without it, all values are shown.")
    ] = None,
    value: Annotated[str | None, argument("[VALUE]", "Set the key to this text.")] = None,
) -> None:
    """Show or set the named values that all agents share.

    Briefings show these values, except those whose key starts with an underscore.

    Examples:
        git oboe memory state
        git oboe memory state release_branch release/2.4
    """
    if value is not None:
        call_and_print(run, project_tools.update_state, key=key, value=value)
        return
    run.show(run.call(lookups.get_state, key=key), _values)


@command("memory compact")
def compact(run: Run, dry_run: DryRun = False) -> None:
    """Archive old memories, to keep briefings short.

    This does nothing until there are more than 50 live memories; the variable AGENT_MEM_MAX_HOT changes that
    number. Pinned memories and the latest handoff always stay, and nothing is deleted.

    Examples:
        git oboe memory compact --dry-run
        git oboe memory compact
    """
    call_and_print(run, project_tools.prepare_compaction if dry_run else project_tools.compact)


@command("memory usage")
def usage(run: Run) -> None:
    """Estimate how many tokens the memories and briefings take.

    Example:
        git oboe memory usage
    """
    call_and_print(run, project_tools.token_usage)


@command("memory status")
def status(run: Run) -> None:
    """Count the agents, memories and tickets on the board.

    Example:
        git oboe memory status
    """
    call_and_print(run, project_tools.status)


@command("memory doctor")
def doctor(run: Run) -> None:
    """Check the board, and name tickets whose holder has left.

    To check the stored state, the hooks and the clients, use `git oboe doctor`.

    Example:
        git oboe memory doctor
    """
    call_and_print(run, project_tools.doctor)


@command("memory context")
def context(
    run: Run,
    name: Annotated[
        str | None,
        argument(
            "[FILE]",
            "The file to read, by its name or its path in the folder. Without it, the files are listed.",
        ),
    ] = None,
    max_chars: Annotated[int, text_option("Read at most N characters.", metavar="N")] = 50_000,
) -> None:
    """List or read the reference files that agents may open.

    These are the files in the folders that the variable AGENT_MEM_CONTEXT_DIRS lists.

    Examples:
        git oboe memory context
        git oboe memory context style.md
    """
    if name is None:
        call_and_print(run, project_tools.context_dirs)
        return
    reply = run.call(project_tools.context_read, filename=name, max_chars=max_chars)
    run.show_line(reply, reply["message"].rstrip("\n"))
    if reply["truncated"]:
        terminal.complain("note", f"Cut at {max_chars:,} characters.")


@command("memory init")
def init(
    run: Run,
    description: Annotated[list[str], argument("DESCRIPTION...", "What the project is.")],
    stack: Stack = None,
) -> None:
    """Record the project's description, which briefings show.

    This is done once. `git oboe memory bootstrap` also writes the first memories.

    Example:
        git oboe memory init "A billing service" --stack "Python, PostgreSQL"
    """
    call_and_print(run, project_tools.init, description=" ".join(description), tech_stack=stack)


@command("memory bootstrap")
def bootstrap(
    run: Run,
    description: Annotated[list[str], argument("DESCRIPTION...", "What the project is.")],
    stack: Stack = None,
    background: Annotated[str | None, text_option("Anything else that agents should know.")] = None,
    task: Annotated[str | None, text_option("The work that is to be done now.")] = None,
    warnings: Annotated[
        list[str] | None, repeated("Something that agents should beware of", "--warning")
    ] = None,
    readme: Annotated[bool, Option(help="Read the README, unless this is turned off.")] = True,
    git: Annotated[bool, Option(help="Read the recent commits, unless this is turned off.")] = True,
    structure: Annotated[bool, Option(help="List the files, unless this is turned off.")] = True,
    config: Annotated[
        bool, Option(help="Read manifests such as package.json, unless this is turned off.")
    ] = True,
) -> None:
    """Fill an empty board with first memories of the project.

    This records the project's description, and writes memories from the README, the manifests, the list of
    files and the recent commits.

    Example:
        git oboe memory bootstrap "A billing service" --task "Add EU tax rates"
    """
    said = {
        "tech_stack": stack,
        "extra_context": background,
        "current_task": task,
        "known_warnings": warnings,
    }
    scans = {"scan_readme": readme, "scan_git": git, "scan_structure": structure, "scan_config": config}
    call_and_print(run, project_tools.bootstrap, description=" ".join(description), **said, **scans)
