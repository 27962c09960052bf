"""`Kind`, with which a package tells the store how to index, guard and change one type of record."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING, Any, Generic

from gitobo.store.actions import COMMON, Action
from gitobo.store.marks import FieldGroup, Mark, groups_of, marked
from gitobo.store.records import R

if TYPE_CHECKING:
    from gitobo.store.snapshot import Transaction


@dataclass(frozen=True, eq=False)
class Kind(Generic[R]):
    """A type of record: its model, its actions, its guard, and how it is indexed.

    The index has a table named after the folder, of `key`, `blob` and `columns`. `row` gives the values of
    `columns`, and `schema` adds SQL indexes, tables and triggers. The index's file is named after all that,
    so raise `revision` when only the meaning of `row` changes.
    """

    model: type[R]
    columns: Sequence[str]
    row: Callable[[R], tuple[object, ...]]
    schema: Sequence[str] = ()
    # For each table of one unique column that `schema` adds: the values that it must hold for a row. They
    # stay when the record changes.
    distinct: Mapping[str, Callable[[tuple[Any, ...]], Iterable[str]]] = field(default_factory=dict)
    revision: int = 1
    actions: Sequence[Action] = ()
    # The words of which an action's `outcome` must be one. If a kind has these, then each action that is
    # named after it, as `item.skip` is, is about exactly one record.
    outcomes: Callable[[R], tuple[str, ...]] | None = None
    # `complete(record, earlier, tx)` adds what gitobo works out itself to a record that a new action puts.
    # `earlier` are its stored version, and any older one that the action is restoring.
    complete: Callable[[R, Sequence[R], "Transaction"], R] = lambda record, earlier, tx: record
    # `guard(before, after, tx)` raises if a change is not allowed. It runs once the whole write is staged.
    guard: Callable[[R | None, R, "Transaction"], None] = lambda before, after, tx: None
    # No record is deleted. To undo its creation is to `hide(record, reason, tx)`, and it is then `hidden`.
    hide: Callable[[R, str, "Transaction"], R] = lambda record, reason, tx: record
    hidden: str = "cleared"

    @property
    def groups(self) -> Mapping[str, FieldGroup]:
        """The field groups by name. A field that is in no group is merged by itself."""
        return groups_of(self.model)

    def group(self, name: str) -> FieldGroup:
        return self.groups.get(name) or FieldGroup(name, fields=(name,))

    def marked(self, mark: Mark) -> tuple[str, ...]:
        return marked(self.model, mark)


@cache
def _table(kinds: tuple[Kind[Any], ...]) -> Mapping[str, Action]:
    return {action.name: action for action in (*COMMON, *(each for kind in kinds for each in kind.actions))}


def actions_of(kinds: Sequence[Kind[Any]]) -> Mapping[str, Action]:
    """Every action, by name."""
    return _table(tuple(kinds))
