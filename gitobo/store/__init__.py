"""JSON records as commits on one ref. The store knows no kind of record: callers declare theirs."""

from gitobo.process import no_certificates

with no_certificates():
    import pygit2  # noqa: F401

from gitobo.git.discovery import discover
from gitobo.git.objects import Damaged
from gitobo.store.actions import Action
from gitobo.store.events import Actor, Caller, Seal, clone_of
from gitobo.store.history import CommitRow
from gitobo.store.kind import Kind
from gitobo.store.marks import FieldGroup, Mark, Weight
from gitobo.store.records import Record, Stamp, Stored, derive_key, empty, path_of, split_path
from gitobo.store.redact import Redactor
from gitobo.store.ref import REF, LockPolicy
from gitobo.store.snapshot import Snapshot, Transaction
from gitobo.store.store import Receipt, Store
from gitobo.store.watch import Watch

__all__ = [
    "REF",
    "Action",
    "Actor",
    "Caller",
    "CommitRow",
    "Damaged",
    "FieldGroup",
    "Kind",
    "LockPolicy",
    "Mark",
    "Receipt",
    "Record",
    "Redactor",
    "Seal",
    "Snapshot",
    "Stamp",
    "Store",
    "Stored",
    "Transaction",
    "Watch",
    "Weight",
    "clone_of",
    "derive_key",
    "discover",
    "empty",
    "path_of",
    "split_path",
]
