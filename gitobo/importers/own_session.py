"""Finds or creates the session into which a checklist or a pull request's review is imported."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from gitobo.ids import SessionName
from gitobo.importers.reconcile import SourceRecord
from gitobo.sessions import queries
from gitobo.sessions.handles import id_in_use
from gitobo.sessions.lifecycle import free_name
from gitobo.sessions.models import Session
from gitobo.store import Transaction, derive_key
from gitobo.times import parse_time


def own_session(
    tx: Transaction, identity: str, title: str, description: str, created_at: str = ""
) -> SourceRecord[Session]:
    """The session for this `identity`, which is made on the first import.

    Clones that give the same `created_at` write the same record.
    """
    key = derive_key(Session.folder, "import", identity)
    if ours := tx.stored(Session, key):
        return SourceRecord(ours.but(trimmed_at=None), ours.name, is_named_here=True)
    taken = {each.name for each in tx.staged(Session)}
    moment = datetime.now()
    with suppress(ValueError):
        moment = given if 1000 <= (given := parse_time(created_at)).year < 9999 else moment
    name = SessionName(free_name(lambda name: name in taken or queries.name_was_used(tx, name), moment))
    session = Session(
        key=key, name=name, title=title, description=description, created_at=created_at or tx.now()
    )
    return SourceRecord(session, name, is_named_here=True)


def free_ids(tx: Transaction, session: Session) -> Iterator[int]:
    numbers = itertools.count(queries.highest_number(tx, session) + 1)
    return (number for number in numbers if not id_in_use(tx, session, str(number)))
