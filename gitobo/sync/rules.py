"""The merge of one record: a pure function of the base, ours and theirs. Theirs is the published side.

A record merges by group. A kind declares the fields that go together; every other field, and each key
under `extra`, is a group of its own. The cases, in order:

1. The sides agree, or only one changed: take that.
2. Lists merge as sets. Entries with an id only ever join.
3. Both changed: a denial or rejection beats an approval; finished beats unfinished; the stronger channel
   wins; the published side wins. Both values go into a conflict record, unless only their times differ.

With several bases, a group on which they disagree has no base, and counts as changed on both sides.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from gitobo.store import Group, Kind, Weight
from gitobo.sync.conflict import Conflict

Document = dict[str, Any]
_EXTRA = "extra."
_REFUSALS = ("denied", "rejected")


def canonical(value: object) -> str:
    """For comparing: Python holds 1, 1.0 and True to be equal."""
    return json.dumps(value, sort_keys=True)


def flatten(document: Document) -> Document:
    extra = document.get("extra")
    if not isinstance(extra, dict):
        return dict(document)
    own = {name: value for name, value in document.items() if name != "extra"}
    return own | {_EXTRA + name: value for name, value in extra.items()}


def unflatten(flat: Document) -> Document:
    extra = {name.removeprefix(_EXTRA): value for name, value in flat.items() if name.startswith(_EXTRA)}
    own = {name: value for name, value in flat.items() if not name.startswith(_EXTRA)}
    return own | {"extra": extra} if extra else own


def group_of(kind: Kind[Any] | None, name: str) -> Group:
    return kind.groups[name] if kind and name in kind.groups else Group(name, fields=(name,))


def part(flat: Document, group: Group) -> Document:
    return {name: flat[name] for name in group.fields if name in flat}


def with_part(document: Document, group: Group, side: Document) -> Document:
    """The document with this side's value of the group."""
    rest = {name: value for name, value in flatten(document).items() if name not in group.fields}
    return unflatten(rest | part(side, group))


def _groups(kind: Kind[Any] | None, names: Iterable[str]) -> Mapping[str, Group]:
    declared = kind.groups if kind else {}
    taken = {name for group in declared.values() for name in group.fields}
    return {**declared, **{name: Group(name, fields=(name,)) for name in sorted(names) if name not in taken}}


def _as_sets(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    def identity(entry: Any) -> str:
        return f"id {entry['id']}" if isinstance(entry, dict) and "id" in entry else canonical(entry)

    mine, other = ({identity(entry): entry for entry in side} for side in (ours, theirs))
    removed = {key for key in map(identity, base) if not key.startswith("id ")} - (mine.keys() & other.keys())
    return [entry for key, entry in (other | mine | other).items() if key not in removed]


def _without_times(side: Document, depth: int = 0) -> Document:
    def plain(name: str, value: Any) -> Any:
        if name.startswith(_EXTRA) or name == "blocker":  # the caller's own keys
            return value
        if name == "at" or name.endswith("_at"):
            return True
        return _without_times(value, 1) if isinstance(value, dict) and not depth else value

    return {name: plain(name, value) for name, value in side.items()}


def differ(left: Document, right: Document) -> bool:
    """Whether two values of a group are worth a conflict record."""
    return canonical(_without_times(left)) != canonical(_without_times(right))


def ours_wins(ours: Weight, theirs: Weight) -> bool:
    if {ours.verdict, theirs.verdict} in ({"approved", refusal} for refusal in _REFUSALS):
        return ours.verdict != "approved"
    return (ours.finished, ours.strength) > (theirs.finished, theirs.strength)


def merge_record(
    kind: Kind[Any] | None, folder: str, key: str, bases: Sequence[Document], ours: Document, theirs: Document
) -> tuple[Document, list[Conflict]]:
    """`kind` is None for a folder that a later version added. `bases` is empty where there is none."""
    mine, other, earlier = flatten(ours), flatten(theirs), [flatten(base) for base in bases]
    merged: Document = {}
    conflicts = []
    for name, group in _groups(kind, mine.keys() | other.keys()).items():
        left, right = part(mine, group), part(other, group)
        befores = {canonical(part(base, group)) for base in earlier}
        before = befores.pop() if len(befores) == 1 else None
        if canonical(left) in (canonical(right), before):
            merged |= right
        elif canonical(right) == before:
            merged |= left
        elif group.fields == (name,) and all(isinstance(side.get(name, []), list) for side in (left, right)):
            was = json.loads(before or "{}").get(name)
            joined = _as_sets(was if isinstance(was, list) else [], left.get(name, []), right.get(name, []))
            merged |= {name: joined} if joined or name.startswith(_EXTRA) else {}
        else:
            weights = [Weight(), Weight()]
            if kind:
                base = kind.model.model_validate(bases[0]) if before else None
                weights = [group.weigh(kind.model.model_validate(side), base) for side in (ours, theirs)]
            merged |= left if ours_wins(*weights) else right
            if not group.quiet and differ(left, right):
                conflicts.append(Conflict.between(folder, key, name, left, right))
    return unflatten(merged), conflicts
