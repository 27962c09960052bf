"""Reads and sets the board's key-value records: the project's description and stack, and shared state."""

from gitobo.board import queries
from gitobo.board.models import Value
from gitobo.store import Snapshot, Transaction


def set_value(tx: Transaction, space: str, name: str, text: str, by: str | None) -> Value:
    name = tx.clean(name)
    key = Value.key_of(space, name)
    value = tx.get(Value, key) or Value(key=key, space=space, name=name)
    changed = tx.put(value.but(value=text, by=by))
    return value if value.at and changed == value else tx.put(changed.but(at=tx.now()))


def _project_text(view: Snapshot, name: str) -> str | None:
    value = view.get(Value, Value.key_of("project", name))
    return value.value if value else None


def project(view: Snapshot) -> tuple[str | None, str]:
    """The description, which is None before `describe_project`, and the stack."""
    return _project_text(view, "description") or None, _project_text(view, "tech_stack") or ""


def describe_project(tx: Transaction, description: str, stack: str) -> bool:
    """False if the project has a description already, which then stays."""
    if project(tx)[0] is not None:
        return False
    set_value(tx, "project", "description", description, tx.caller.agent)
    if stack:
        set_value(tx, "project", "tech_stack", stack, tx.caller.agent)
    return True


def state(view: Snapshot, *, hidden: bool = False) -> list[Value]:
    """The state values by name. Those that start with an underscore are hidden."""
    found = queries.state_values(view)
    return [value for value in found if hidden or not value.name.startswith("_")]
