"""Annotations on a record's fields that say how each is merged, searched, signed and purged.

A model writes them as in `Annotated[str, Mark.TEXT, STATUS]`.
"""

from collections.abc import Callable, Iterator, Mapping
from enum import Enum, auto
from functools import cache
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel


class Mark(Enum):
    # Every string in the field is free text, which a purge may replace.
    TEXT = auto()
    # A list whose additions and removals merge. An unmarked list merges as one value.
    SET = auto()
    # A list of entries with ids, to which a merge only adds.
    APPEND_ONLY = auto()
    # A step of the workflow writes it, so it may grow even in a record that is full. So may any group.
    WORKFLOW = auto()
    # A verdict covers it, so a change makes the verdict stale. Digests are signed, so never add or drop this.
    COVERED = auto()
    # Search looks at its words.
    SEARCHED = auto()
    # An agent that waits is told when it changes.
    WATCHED = auto()


class Weight(NamedTuple):
    """How strongly one side's value counts when both sides of a merge have changed a field group.

    `verdict` is set if this side has given one since the merge base.
    """

    verdict: str = ""
    finished: bool = False
    strength: int = 0


class FieldGroup(NamedTuple):
    """Fields that a merge always takes together from the same side.

    `weigh` is called with one side's record and the base's. If the group is `quiet`, no conflict record is
    written for the value that loses. `groups_of` fills in `fields`.
    """

    name: str
    weigh: Callable[[Any, Any], Weight] = lambda record, base: Weight()
    quiet: bool = False
    fields: tuple[str, ...] = ()


@cache
def marked(model: type[BaseModel], mark: Mark | FieldGroup) -> tuple[str, ...]:
    return tuple(name for name, field in model.model_fields.items() if mark in field.metadata)


@cache
def groups_of(model: type[BaseModel]) -> Mapping[str, FieldGroup]:
    marks = (mark for field in model.model_fields.values() for mark in field.metadata)
    return {
        mark.name: mark._replace(fields=marked(model, mark)) for mark in marks if isinstance(mark, FieldGroup)
    }


def values_marked(record: BaseModel, mark: Mark) -> dict[str, Any]:
    return {name: getattr(record, name) for name in marked(type(record), mark)}


def _models_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _models_in(inner)


@cache
def text_fields(model: type[BaseModel]) -> tuple[str, ...]:
    """The fields that hold free text. One inside another is named as `notes.text`."""
    inner = (
        f"{name}.{below}"
        for name, field in model.model_fields.items()
        for part in _models_in(field.annotation)
        for below in text_fields(part)
    )
    return *marked(model, Mark.TEXT), *inner


@cache
def content_fields(model: type[BaseModel]) -> frozenset[str]:
    """The fields with free text that no step of the workflow needs to write."""
    steps = [*marked(model, Mark.WORKFLOW), *(n for group in groups_of(model).values() for n in group.fields)]
    return frozenset(name.partition(".")[0] for name in text_fields(model)).difference(steps)
