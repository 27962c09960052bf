"""The stored format: what a record is, where it lies in the tree, and its bytes.

format.json                     {"version": 1}
event.json                      what this commit did
FOLDER/3f/3f9c1a0b77de.json     one record, under its key
"""

import hashlib
import json
import math
import re
import secrets
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json

from gitobo.errors import StorageError
from gitobo.git.objects import Damaged
from gitobo.ids import Key

FORMAT_VERSION = 1
# A purged state differs only in this number, which stops a version that would bring the text back.
PURGED_FORMAT_VERSION = 2
PURGES_FOLDER = "purges"
FORMAT_FILE = "format.json"
EVENT_FILE = "event.json"
_RECORD_PATH = re.compile(r"([a-z]+)/([0-9a-f]{2})/(\2[0-9a-f]{10})\.json")


class Stored(BaseModel):
    """A stored object, or a part of one. Fields that a later version added are carried along.

    A field that holds its default is not written, so a default is part of the format: keep it empty.
    """

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True, strict=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def document(self) -> dict[str, Any]:
        return self.model_dump(exclude_defaults=True)


def empty(kind: Callable[[], object]) -> Any:
    """The default of a list or dict. Pydantic would deep-copy a literal for each record that it reads."""
    return Field(default_factory=lambda: kind())  # it is slow to inspect a builtin's signature, too


class Stamp(NamedTuple):
    """A verdict in a record, in the form that `verify` checks: its claimed channel and its signed bytes.

    `is_current` is false for one that the record keeps although a later verdict has replaced it.
    """

    channel: str
    by: str | None
    at: str
    payload: bytes
    signature: str
    is_current: bool = True


class Record(Stored):
    """The base of everything that is stored as a JSON file of its own, in `folder` and under `key`."""

    folder: ClassVar[str]
    # Parts of a free-text field that gitobo itself writes and reads.
    not_text: ClassVar[tuple[str, ...]] = ()

    key: Key

    @property
    def path(self) -> str:
        return path_of(self.folder, self.key)

    @property
    def label(self) -> str:
        """How a message names this record."""
        return self.path

    def takes_hold(self, before: Self | None) -> bool:
        """Whether this version gives work to a holder who did not hold it in the version `before`."""
        return False

    def stamps(self) -> list[Stamp]:
        """Its verdicts. `verify` checks the channel of each, and the signature of each that is `signed`."""
        return []

    def copies(self) -> list[tuple[str, str]]:
        """The pairs of keys (source, destination) between which gitobo may have copied text.

        A purge follows these. A folder's name in place of a key stands for every record in that folder.
        """
        return []


R = TypeVar("R", bound=Record)


def changed_fields(before: Record, after: Record) -> set[str]:
    old, new = before.document(), after.document()
    return {name for name in old.keys() | new.keys() if not _is_same(old.get(name), new.get(name))}


def _is_same(one: Any, other: Any) -> bool:
    """Whether two values are the same as JSON. `==` would treat 1, 1.0 and True as equal, at any depth."""
    if one != other or type(one) is not type(other):
        return False
    return isinstance(one, str | int) or encode(one) == encode(other)


def random_key() -> Key:
    return Key(secrets.token_hex(6))


def derive_key(*parts: str) -> Key:
    return Key(hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12])


def path_of(folder: str, key: Key) -> str:
    return f"{folder}/{key[:2]}/{key}.json"


def split_path(path: str) -> tuple[str, Key] | None:
    """The folder and key of a record's path."""
    found = _RECORD_PATH.fullmatch(path)
    return (found[1], Key(found[3])) if found else None


def _in_order(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: each if type(each := value[name]) is str else _in_order(each) for name in sorted(value)}
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"JSON cannot hold {value}")
    return [_in_order(each) for each in value] if isinstance(value, list) else value


def encode(document: object) -> bytes:
    # With an indent, the json module falls back on pure Python, which is five times as slow.
    return to_json(_in_order(document), indent=2) + b"\n"


def decode(model: type[R], key: Key, data: bytes) -> R:
    try:
        record = model.model_validate_json(data)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(str(part) for part in first["loc"])
        raise Damaged(f"{name}: {first['msg']}" if name else first["msg"]) from error
    if record.key != key:
        raise Damaged("its key is not the one in its file name")
    return record


def check_format(
    data: bytes | None,
    where: str = "refs/oboe/state",
    way_out: str = "See what it holds with `git log refs/oboe/state`, and move it to another name.",
) -> None:
    try:
        version = json.loads(data or b"")["version"]
    except (ValueError, LookupError, TypeError, RecursionError):
        version = None
    if type(version) is not int or version < 1:
        raise StorageError(f"{where} does not hold gitobo state: it has no valid {FORMAT_FILE}.", way_out)
    if version > PURGED_FORMAT_VERSION:
        raise StorageError(
            f"{where} is in format version {version}, and this gitobo reads up to {PURGED_FORMAT_VERSION}.",
            "Upgrade gitobo. Nothing was changed.",
        )
