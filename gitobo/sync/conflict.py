"""The record that keeps both values when two clones changed the same thing."""

import json
from typing import Annotated, Any, ClassVar, Self

from gitobo.ids import AgentName, Key
from gitobo.store import Action, FieldGroup, Kind, Record, Stored, Weight, derive_key
from gitobo.store.actions import ANY_FOLDER, ANYTHING


class Settlement(Stored):
    by: AgentName
    at: str
    # The index of the side that the record then held, unless it had moved on from both.
    kept: int | None = None


_SETTLED = FieldGroup("settled", lambda conflict, base: Weight(finished=bool(conflict.settled)), quiet=True)


class Conflict(Record):
    """The two values that two clones gave to one field group of a record.

    Each of the two `sides` holds the group's fields as one clone stored them. The record does not say which
    value won, so two clones that each merge the other write the same bytes.
    """

    folder: ClassVar[str] = "conflicts"

    record_folder: str
    record: Key
    group: str
    sides: list[dict[str, Any]]
    settled: Annotated[Settlement | None, _SETTLED] = None

    @classmethod
    def between(cls, folder: str, record: Key, group: str, *sides: dict[str, Any]) -> Self:
        texts = sorted(json.dumps(side, sort_keys=True) for side in sides)
        key = derive_key("conflict", record, group, *texts)
        return cls(key=key, record_folder=folder, record=record, group=group, sides=[*map(json.loads, texts)])

    @property
    def label(self) -> str:
        return f"Conflict {self.key}"

    def copies(self) -> list[tuple[str, str]]:
        return [(self.record, self.key)]


CONFLICTS = Kind(
    Conflict,
    columns=("settled",),
    # A purge of both values leaves nothing to choose between.
    row=lambda conflict: (conflict.settled is not None or len(set(map(json.dumps, conflict.sides))) < 2,),
    schema=("CREATE INDEX conflicts_by_state ON conflicts (settled, key)",),
    actions=[Action("conflict.settle", {ANY_FOLDER: ANYTHING}, restores=True)],
)
