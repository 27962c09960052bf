"""Actions: what a commit's event says was done, and what a commit with that event may change."""

from collections.abc import Mapping
from typing import NamedTuple

ANY_FOLDER = "*"


class Changes(NamedTuple):
    """What an action may change in the records of one folder.

    `add` says whether it may add records. `groups` names the field groups or single fields that it may
    change, and None allows all of them.
    """

    add: bool = False
    groups: tuple[str, ...] | None = ()


ADD, CHANGE, ANYTHING = Changes(add=True), Changes(groups=None), Changes(True, None)


def only(*groups: str, add: bool = False) -> Changes:
    return Changes(add, groups)


class Action(NamedTuple):
    """A kind of commit, such as `item.skip`: the name in its event, and the changes that it may make."""

    name: str
    # By folder.
    changes: Mapping[str, Changes] = {}
    # The status or the verdict in which it leaves its one item or ticket.
    outcome: str = ""
    # It brings in what was decided elsewhere or earlier, so no guard judges it.
    is_history: bool = False
    # It puts earlier values back, so it is judged as taking a move back and not as making one.
    restores: bool = False
    # It brings in any number of records, which an agent that waits hears of as one event.
    is_bulk: bool = False
    # An agent need not have joined the board for it.
    needs_no_member: bool = False
    # What `undo` calls it, if it cannot be undone.
    irreversible: str = ""


def actions(names: str, **changes: Changes) -> list[Action]:
    """Declare several actions that may make the same changes.

    `names` is separated by spaces. Write `name=outcome` for an action that has an outcome.
    """
    return [
        Action(name, changes, outcome) for name, _, outcome in (word.partition("=") for word in names.split())
    ]


_EVERYWHERE = {ANY_FOLDER: ANYTHING}
IMPORT = Action("import", _EVERYWHERE, is_history=True, is_bulk=True)
REPAIR = Action("state.repair", _EVERYWHERE, is_history=True, irreversible="a repair")
UNDO = Action("undo", {ANY_FOLDER: CHANGE}, restores=True)
# With one parent there is nothing to merge, so these may change nothing.
MERGE = Action("sync.merge", is_history=True)
FIRST_SYNC = Action("sync.first", is_history=True, is_bulk=True)
# The actions that belong to no one kind.
COMMON = (IMPORT, REPAIR, UNDO, MERGE, FIRST_SYNC)
