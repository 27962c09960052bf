"""The tool that makes a session, an item or a ticket private, or public again."""

from contextlib import suppress

from pydantic import Field

from gitobo.errors import NotFound
from gitobo.ids import Key
from gitobo.links.linking import Work, find_work
from gitobo.sessions.handles import find_session
from gitobo.sessions.models import Session
from gitobo.sessions.privacy import is_private
from gitobo.store import Transaction
from gitobo.tools.arguments import WithAgentName
from gitobo.tools.declare import Done, done, writes


class SetPrivate(WithAgentName):
    id: str = Field(coerce_numbers_to_str=True, description="An item's id or key, a ticket's id or a session")
    session_file: str | None = Field(None, description="The item's session, if several are under way")
    private: bool = True


class PrivacySet(Done):
    key: Key
    label: str
    # It stays private as long as its session, or the item that it was made from, is.
    private: bool


def _find(tx: Transaction, args: SetPrivate) -> Work | Session:
    try:
        return find_work(tx, args.id, args.session_file)
    except NotFound:
        with suppress(NotFound):
            return find_session(tx, args.id)
        raise


@writes("oboe_set_private")
def set_private(tx: Transaction, args: SetPrivate) -> PrivacySet:
    """Keep a record's text out of trailers and reports, and off any remote but the confirmed one."""
    record = tx.put(_find(tx, args).but(private=args.private))
    outcome = "private" if args.private else "public"
    tx.describe("privacy.set", f"{record.label}: made {outcome}")
    return {
        **done(f"made_{outcome}"),
        "key": record.key,
        "label": record.label,
        "private": is_private(tx, record),
    }
