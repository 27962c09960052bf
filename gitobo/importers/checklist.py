"""Importing a Markdown checklist as a session, with an item for each `- [ ]` entry.

Entries have no ids. A later import knows them by their text, wherever they have moved in the file.
"""

import itertools
import os
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from gitobo.errors import InvalidInput
from gitobo.ids import Key
from gitobo.importers import queries
from gitobo.importers.fields import AddNote
from gitobo.importers.following import FollowedFields, value_hash
from gitobo.importers.own_session import free_ids, own_session
from gitobo.importers.reconcile import SourceRecord
from gitobo.limits import BATCH_ITEMS, CHECKLIST_BYTES, MB, check_json, past_batch_limit
from gitobo.sessions.handles import item_handle
from gitobo.sessions.models import DEFAULT_CATEGORY, FACTORS, Item, ItemStatus
from gitobo.store import Transaction, derive_key
from gitobo.text import counted, listed, one_line, printable, quoted

# GitHub knows the first two marks. Editors such as Obsidian add one for cancelled, and one for begun.
_STATUSES: dict[str, ItemStatus] = {" ": "pending", "x": "completed", "-": "skipped", "/": "pending"}
_BOX = r"\[[ \t\xa0]?([xX/-]?)[ \t\xa0]?\](?![(\[:])"
_TASK_LINE = re.compile(rf"(?:^|\r)[ \t>]*(?:[-+*]|[0-9]{{1,9}}[.)])[ \t\xa0]+{_BOX}", re.MULTILINE)
# This also finds a task whose bullet, or the space after that, was forgotten.
_LIKE_A_TASK = re.compile(rf"[ \t>]*+(?:[-+*•]|[0-9]{{1,9}}[.)])?[ \t]*+{_BOX}")
_TASK = re.compile(rf"{_BOX}\s*(.*)")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:[A-Za-z_][\w-]*:.*\n)(?:.*\n)*?---[ \t]*\n")
_FOLLOWING = FollowedFields(("title", "description", "category", "status", "depends_on"))
# How alike, from 0 to 1, a new entry and a vanished one must be to count as one that was reworded.
_ALIKE = 0.8
# Looking for rewordings compares each new entry with each vanished one.
_MOST_COMPARISONS, _COMPARED_CHARS = 10_000, 200


@dataclass
class Task:
    title: str
    status: ItemStatus
    heading: str
    # The lines under the entry that belong to no task of their own.
    details: list[str] = field(default_factory=list)
    # By their places in the list of all tasks.
    subtasks: list[int] = field(default_factory=list)


def has_task(text: str) -> bool:
    return bool(_TASK_LINE.search(text))


def _parse(text: str) -> tuple[str, list[Task], list[int]]:
    """The document's title, its tasks, and the numbers of the lines that only look like tasks."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt("commonmark", {"maxNesting": 60}).disable("inline").parse(text)
    lines = text.split("\n")
    title = heading = ""
    tasks: list[Task] = []
    # The list items that are open here, each as the innermost task that holds it.
    enclosing: list[Task | None] = []
    # For each line, the innermost task that it belongs to, or None for the first line of a task.
    owners: dict[int, Task | None] = {}
    for at, token in enumerate(tokens):
        if token.type == "heading_open" and not enclosing:
            if token.tag == "h1" and not (title or heading or tasks):
                title = one_line(tokens[at + 1].content)
            else:
                heading = one_line(tokens[at + 1].content)
        elif token.type == "list_item_close":
            enclosing.pop()
        elif token.type == "list_item_open":
            task = enclosing[-1] if enclosing else None
            first = tokens[at + 2] if tokens[at + 1].type in ("paragraph_open", "heading_open") else None
            if first and first.map and token.map and (found := _TASK.match(first.content)):
                owners |= dict.fromkeys(range(token.map[0], first.map[1]))
                if words := one_line(first.content[found.start(2) :]):
                    if task:
                        task.subtasks.append(len(tasks))
                    task = Task(words, _STATUSES[found[1].lower() or " "], heading)
                    tasks.append(task)
                    owners |= dict.fromkeys(range(first.map[1], token.map[1]), task)
            enclosing.append(task)
    for number in sorted(owners):
        if owner := owners[number]:
            owner.details.append(lines[number])
    missed = [n + 1 for n, line in enumerate(lines) if owners.get(n, True) and _LIKE_A_TASK.match(line)]
    return title, tasks, missed


def _pair(
    items: dict[Key, Item],
    tasks: dict[int, Task],
    of_item: Callable[[Item], Hashable],
    of_task: Callable[[Task], Hashable],
) -> dict[int, Item]:
    """Pair the tasks and items that agree, and remove them from both lists. Equal ones pair in order."""
    waiting = defaultdict(list)
    for item in reversed(items.values()):
        waiting[of_item(item)].append(item.key)
    pairs = {n: items.pop(keys.pop()) for n, task in tasks.items() if (keys := waiting.get(of_task(task)))}
    for number in pairs:
        del tasks[number]
    return pairs


def _reworded(items: dict[Key, Item], tasks: dict[int, Task]) -> dict[int, Item]:
    """Pair items with the tasks that reword them. A new task never inherits a closed status or a denial."""
    pairs = {}
    for number, task in tasks.items() if len(items) * len(tasks) <= _MOST_COMPARISONS else ():
        titles = {
            item.title[:_COMPARED_CHARS]: key
            for key, item in items.items()
            if task.status != "pending" or (item.is_open and item.verdict != "denied")
        }
        for title in get_close_matches(task.title[:_COMPARED_CHARS], titles, 1, _ALIKE):
            pairs[number] = items.pop(titles[title])
    return pairs


def _match(tx: Transaction, session: Key, tasks: Sequence[Task]) -> tuple[dict[int, Item], list[Item]]:
    """Each task's item, by the task's place in the list, and the items whose entries are gone."""
    items = {item.key: item for item in queries.items_in_id_order(tx, session) if item.source_hashes}
    rest = dict(enumerate(tasks)) if items else {}

    def hashed(text: str) -> str:
        return value_hash(tx.clean(text))

    pairs = _pair(
        items,
        rest,
        lambda item: (item.source_hashes.get("title"), item.source_hashes.get("category")),
        lambda task: (hashed(task.title), hashed(task.heading or DEFAULT_CATEGORY)),
    )
    pairs |= _pair(items, rest, lambda item: item.source_hashes.get("title"), lambda task: hashed(task.title))
    return pairs | _reworded(items, rest), list(items.values())


@dataclass(frozen=True)
class Checklist:
    path: Path
    # What the session is known by: the file's path from the root, or for standard input the title.
    identity: str
    title: str
    tasks: list[Task]
    missed_lines: list[int]
    tool: str = "checklist"

    @property
    def paths(self) -> list[Path]:
        return [self.path]

    @property
    def size(self) -> int:
        return 1 + len(self.tasks)

    def _keys(self, tx: Transaction, session: Key, known: dict[int, Item]) -> Iterator[Key]:
        """A new item's key comes from its text, so clones that import one file write the same records."""
        repeats: dict[str, Iterator[int]] = defaultdict(itertools.count)
        for number, task in enumerate(self.tasks):
            if number in known:
                yield known[number].key
            else:
                title = tx.clean(task.title)
                keys = (derive_key(Item.folder, session, title, str(n)) for n in repeats[title])
                yield next(key for key in keys if tx.stored(Item, key) is None)

    def source_records(self, tx: Transaction, note: AddNote) -> Iterator[SourceRecord[Any]]:
        if self.missed_lines:
            note(
                f"{self.path}: line {listed(self.missed_lines)} is no item, since Markdown reads it as code "
                "or plain text. If it is a task, write it as `- [ ] A task`, and check its indentation."
            )
        given = own_session(tx, f"checklist {self.identity}", self.title, "")
        session = given.record
        yield given
        known, gone = _match(tx, session.key, self.tasks)
        keys, ids = list(self._keys(tx, session.key, known)), free_ids(tx, session)
        for number, task in enumerate(self.tasks):
            ours = known.get(number)
            is_closed_on_both_sides = ours and not ours.is_open and task.status != "pending"
            item = Item(
                key=keys[number],
                session=session.key,
                id=ours.id if ours else next(ids),
                title=task.title,
                category=task.heading or DEFAULT_CATEGORY,
                description=textwrap.dedent("\n".join(task.details)).strip(),
                status=ours.status if ours and is_closed_on_both_sides else task.status,
                depends_on=[keys[each] for each in task.subtasks],
                **FACTORS,
            )
            yield SourceRecord(item, f"item {item.id} {quoted(item.title)}", following=_FOLLOWING)
        if left := [item_handle(tx, item) for item in gone if item.is_open]:
            these = counted(len(left), "open item is", "open items are")
            note(f"{these} no longer in the checklist: {listed(left)}.")


def read_checklist(text: str, path: Path, root: Path | None) -> Checklist:
    """`root` is that of the work tree, or None if the text is from no file."""
    if len(text) > CHECKLIST_BYTES:
        raise InvalidInput(f"{path} is larger than the limit of {CHECKLIST_BYTES // MB} MB.", "Split it.")
    if next(itertools.islice(_TASK_LINE.finditer(text), BATCH_ITEMS, None), None):
        raise past_batch_limit(f"{path} holds too many tasks")
    check_json(text, str(path))
    text = printable(re.sub(r"\r\n?", "\n", text).replace("\xa0", " "))
    title, tasks, missed = _parse(_FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), text))
    if not tasks:
        raise InvalidInput(
            f"{path} has no checklist.", "Write each task on a line of its own, as `- [ ] A task`."
        )
    if root is None:
        return Checklist(path, f"titled {title}", title or "Checklist", tasks, missed)
    file, root = path.resolve(), root.resolve()
    name = os.fsencode((file.relative_to(root) if file.is_relative_to(root) else file).as_posix())
    identity = name.decode(errors="replace")
    return Checklist(path, identity, title or identity.rpartition("/")[2], tasks, missed)
