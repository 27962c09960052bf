"""The rules for merging two versions of one record, as a pure function.

"Theirs" is the published side: the one that the remote has.

A record merges by group. A kind declares the fields that go together; every other field, and each key
under `extra`, is a group of its own. The cases, in order:

1. The sides agree: take that.
2. One side holds a value that the other once had: take the other's, which replaced it.
3. A list that is marked as a set or as append-only: join the two. Any other list is one value.
4. Both changed: a denial or rejection beats an approval; finished beats unfinished; the stronger channel
   wins; the published side wins. Both values go into a conflict record, unless only their times differ.

If each side once had the other's value, earlier merges have already chosen differently. The greater value
then counts as published, so that every clone makes the same choice this time.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from gitobo.ids import Key
from gitobo.store import FieldGroup, Kind, Mark, Weight
from gitobo.sync.conflict import Conflict

Document = dict[str, Any]
_EXTRA = "extra."
_REFUSALS = ("denied", "rejected")


class Past(NamedTuple):
    """The earlier versions of a record that each side has had. With a merge base, both have had the same."""

    ours: Sequence[Document]
    theirs: Sequence[Document]


def canonical(value: object) -> str:
    """A value as JSON text, for comparing. `==` would treat 1, 1.0 and True as equal."""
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


def group_of(kind: Kind[Any] | None, name: str) -> FieldGroup:
    return kind.group(name) if kind else FieldGroup(name, fields=(name,))


def part(flat: Document, group: FieldGroup) -> Document:
    return {name: flat[name] for name in group.fields if name in flat}


def with_part(document: Document, group: FieldGroup, side: Document) -> Document:
    """The document with this side's value of the group."""
    rest = {name: value for name, value in flatten(document).items() if name not in group.fields}
    return unflatten(rest | part(side, group))


def _groups(kind: Kind[Any] | None, names: Iterable[str]) -> Mapping[str, FieldGroup]:
    declared = kind.groups if kind else {}
    taken = {name for group in declared.values() for name in group.fields}
    return {
        **declared,
        **{name: FieldGroup(name, fields=(name,)) for name in sorted(names) if name not in taken},
    }


def _as_sets(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    mine, other = ({canonical(entry): entry for entry in side} for side in (ours, theirs))
    removed = set(map(canonical, base)) - (mine.keys() & other.keys())
    return [entry for key, entry in (other | mine).items() if key not in removed]


def _appended(base: list[Document], ours: list[Document], theirs: list[Document]) -> tuple[list[Any], bool]:
    """Every entry of both sides, and whether both have changed the same one, as only an import can."""
    before, mine, other = ({entry["id"]: entry for entry in side} for side in (base, ours, theirs))
    edited = {name: entry for name, entry in mine.items() if entry not in (before.get(name), other.get(name))}
    clashing = {name for name in edited.keys() & other.keys() if other[name] != before.get(name)}
    joined = other | mine | other | {name: edited[name] for name in edited.keys() - clashing}
    return list(joined.values()), bool(clashing)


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


def _merge_changes(
    kind: Kind[Any] | None, group: FieldGroup, base: Document | None, ours: Document, theirs: Document
) -> tuple[Document, bool]:
    """A group that both sides changed: its merged value, and whether something lost. Takes flat records."""
    name, left, right = group.name, part(ours, group), part(theirs, group)
    lists = [side.get(name, []) for side in (base or {}, ours, theirs)]
    if kind is None:
        return right, differ(left, right)
    if name in kind.marked(Mark.SET):
        joined = _as_sets(*lists)
        return {name: joined} if joined else {}, False
    if name in kind.marked(Mark.APPEND_ONLY):
        joined, clashed = _appended(*lists)
        return {name: joined}, clashed
    before, *sides = (side and kind.model.model_validate(unflatten(side)) for side in (base, ours, theirs))
    winner = left if ours_wins(*(group.weigh(side, before) for side in sides)) else right
    return winner, not group.quiet and differ(left, right)


def merge_record(
    kind: Kind[Any] | None, folder: str, key: Key, past: Past, ours: Document, theirs: Document
) -> tuple[Document, list[Conflict]]:
    """Merge two versions of a record. `kind` is None for a folder that a later version of gitobo added."""
    mine, other = flatten(ours), flatten(theirs)
    earlier = [[flatten(version) for version in side] for side in past]
    merged: Document = {}
    conflicts = []
    for name, group in _groups(kind, mine.keys() | other.keys()).items():
        left, right = part(mine, group), part(other, group)
        our_value, their_value = canonical(left), canonical(right)
        we_had, they_had = ({canonical(part(each, group)): each for each in side} for side in earlier)
        if our_value == their_value:
            merged |= right
        elif (our_value in they_had) != (their_value in we_had):
            merged |= right if our_value in they_had else left
        else:
            base = next((we_had[value] for value in sorted(we_had.keys() & they_had.keys())), None)
            sides = (other, mine) if our_value in they_had and our_value > their_value else (mine, other)
            value, contested = _merge_changes(kind, group, base, *sides)
            merged |= value
            if contested:
                conflicts.append(Conflict.between(folder, key, name, left, right))
    return unflatten(merged), conflicts
