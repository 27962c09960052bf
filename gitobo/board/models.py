"""Agents, values and memories as they are stored."""

import hashlib
import json
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Literal, get_args

from gitobo.code.anchor import Anchored, Reference, references_in
from gitobo.ids import AgentName, Key
from gitobo.store import FieldGroup, Mark, Record, derive_key, empty

MemoryType = Literal[
    "decision",
    "progress",
    "blocker",
    "context",
    "handoff",
    "todo",
    "file_change",
    "discovery",
    "warning",
    "checkpoint",
]
MEMORY_TYPES: tuple[MemoryType, ...] = get_args(MemoryType)
# The order in which pins are shown. Other types follow.
PIN_ORDER = ("blocker", "warning", "decision", "discovery", "checkpoint")
# The clone and place of whatever an import brought, so that its bytes depend on the source alone.
IMPORTED = "imported"

_VALUE, _PIN, _RETRACTION = FieldGroup("value"), FieldGroup("pin"), FieldGroup("retraction")


class Agent(Record):
    """An agent's membership in one clone. Only that clone writes the record, so it never conflicts."""

    folder: ClassVar[str] = "agents"

    name: AgentName
    clone: str
    role: str
    platform: Annotated[str, Mark.TEXT] = ""
    focus: Annotated[str, Mark.TEXT] = ""
    joined_at: str
    handed_off_at: str | None = None
    extra: Annotated[dict[str, Any], Mark.TEXT] = empty(dict)

    @staticmethod
    @lru_cache(64)
    def key_of(name: str, clone: str) -> Key:
        return derive_key("agent", name, clone)

    @property
    def label(self) -> str:
        return f"Agent {self.name}"


class Value(Record):
    """A named text: a `state` value, the `project`'s description or stack, or an author's `digest`."""

    folder: ClassVar[str] = "values"

    space: str
    name: str
    value: Annotated[str, _VALUE, Mark.TEXT] = ""
    by: Annotated[str | None, _VALUE] = None
    at: Annotated[str, _VALUE] = ""
    extra: Annotated[dict[str, Any], Mark.TEXT] = empty(dict)

    @staticmethod
    def key_of(space: str, name: str) -> Key:
        return derive_key(space, name)

    @property
    def label(self) -> str:
        return f"Value {self.name}"

    def copies(self) -> list[tuple[str, str]]:
        return [(Memory.folder, self.key)] if self.space == "digest" else []


class Memory(Anchored):
    """A note that agents share. Callers use its key as its id.

    The [RETRACTED] or [RESOLVED] prefix of its title is derived, and is not stored.
    """

    folder: ClassVar[str] = "memories"

    agent: Annotated[str, Mark.SEARCHED]
    type: str
    title: Annotated[str, Mark.TEXT, Mark.SEARCHED]
    content: Annotated[str, Mark.TEXT, Mark.SEARCHED] = ""
    tags: Annotated[list[str], Mark.TEXT, Mark.SET, Mark.SEARCHED] = empty(list)
    related_files: Annotated[list[str], Mark.TEXT, Mark.SET, Mark.SEARCHED] = empty(list)
    related_tickets: Annotated[list[str], Mark.SET] = empty(list)
    priority: Annotated[int, _PIN] = 0
    created_at: str
    pinned: Annotated[bool, _PIN] = False
    pinned_summary: Annotated[str | None, Mark.TEXT] = None
    unpinned_by: Annotated[str | None, _PIN] = None
    unpinned_at: Annotated[str | None, _PIN] = None
    unpin_reason: Annotated[str | None, _PIN, Mark.TEXT] = None
    retracts: Key | None = None
    retracted_by: Annotated[Key | None, _RETRACTION] = None
    retracted_at: Annotated[str | None, _RETRACTION] = None
    # For a rejection's warning: the status in which its ticket finished.
    resolved: Annotated[str | None, _PIN] = None
    archived: bool = False
    extra: Annotated[dict[str, Any], Mark.TEXT] = empty(dict)

    @property
    def label(self) -> str:
        return f"Memory {self.key}"

    def copies(self) -> list[tuple[str, str]]:
        tickets: list[tuple[str, str]] = [
            (each.lower().removeprefix("tk-"), self.key) for each in self.related_tickets
        ]
        quotes_values = self.type == "checkpoint" or "bootstrap" in self.tags
        return [*tickets, (Value.folder, self.key)] if quotes_values else tickets

    def references(self) -> list[Reference]:
        return references_in(self.related_files)

    @property
    def shown_title(self) -> str:
        title = self.title
        for mark in (self.resolved and f"[RESOLVED:{self.resolved}] ", self.retracted_by and "[RETRACTED] "):
            if mark and not title.startswith(mark):  # an imported title has its mark already
                title = mark + title
        return title

    @property
    def fingerprint(self) -> str:
        """Equal for two memories with the same author, type, text and links."""
        lists = [sorted(each) for each in (self.tags, self.related_files, self.related_tickets)]
        said = json.dumps([self.agent, self.type, self.title, self.content, lists])
        return hashlib.sha256(said.encode()).hexdigest()[:16]
