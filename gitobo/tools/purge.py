"""The tool that takes text out of the state's whole history. No MCP server offers it."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NotRequired, TypedDict

from pydantic import Field

from gitobo.errors import InvalidInput, NotFound, OboeError
from gitobo.ids import Key
from gitobo.links.linking import find_work
from gitobo.record_names import record_names
from gitobo.replies import Reply, with_warnings
from gitobo.sessions.handles import find_session
from gitobo.signing import signatures
from gitobo.store import REF, Record, Snapshot, Store, path_of, split_path
from gitobo.store.marks import text_fields
from gitobo.store.tracking import remote_tips
from gitobo.sync.exchange import Exchange
from gitobo.sync.purge import cleanup
from gitobo.sync.purge.free_text import MODELS, is_within, strings
from gitobo.sync.purge.history import as_text, markers_at
from gitobo.sync.purge.marker import MESSAGE, REPLACEMENT, Occurrence
from gitobo.sync.purge.rewriter import Rewriter
from gitobo.sync.purge.search import PurgeSearch
from gitobo.sync.purge.signers import is_trusted, listed_signers
from gitobo.sync.target import chosen_remote, state_branch
from gitobo.text import listed, one_line, quoted
from gitobo.tools.arguments import InRepository
from gitobo.tools.context import Context
from gitobo.tools.declare import tool

_SHORTEST_TEXT = 4


class Purge(InRepository):
    key: str | None = Field(None, description="A record's key, a ticket's id, an item's id or a session")
    field: str | None = Field(None, description="Take every version of this field of that record")
    text: str | None = Field(None, description="Take this text, wherever it stands")
    session_file: str | None = Field(None, description="The item's session, if several are under way")
    dry_run: bool = False


class FieldWithText(TypedDict):
    """A field that holds the text. No title is given, since that may hold it too."""

    kind: str
    key: Key | None
    name: str
    field: str


class PurgedPlace(FieldWithText):
    versions: int


class PushError(TypedDict):
    message: str
    hint: str


class PurgeReply(Reply):
    status: Literal["ok"]
    action: Literal["purged", "dry_run"]
    changes: list[PurgedPlace]
    elsewhere: list[FieldWithText]
    remote: str | None
    marker: Key | None
    signed: bool
    needs_acceptance: bool
    # A dry run has none of these.
    pushed: NotRequired[bool]
    other_remotes: NotRequired[list[str]]
    push_error: NotRequired[PushError]
    old_refs: NotRequired[list[str]]


def _record(view: Snapshot, handle: str, session: str | None) -> Record:
    key = Key(handle.strip().lower())
    for model in MODELS.values():
        if record := view.get(model, key):
            return record
    with suppress(NotFound):
        return find_session(view, handle, trimmed=True)
    return find_work(view, handle, session)


def _field(record: Record, given: str) -> tuple[str, str]:
    """The declared field, and the name within it that is meant, such as `extra` and `extra.file`."""
    fields, name = text_fields(type(record)), given.strip()
    for field in fields:
        if name.lower() in (field, field.replace(".", "_")):
            return field, field
    if "extra" in fields and name.removeprefix("extra.") in getattr(record, "extra", {}):
        if isinstance(getattr(record, "extra", {})[name.removeprefix("extra.")], int | float):
            raise InvalidInput(f"{quoted(given)} is a number, and only text can be purged.", "Rotate it.")
        return "extra", f"extra.{name.removeprefix('extra.')}"
    # A ticket's `notes` are `notes.text`, and its `summary` is `submissions.summary`.
    for end in (0, -1):
        if len(found := [field for field in fields if field.split(".")[end] == name.lower()]) == 1:
            return found[0], found[0]
    known = [*fields, *getattr(record, "extra", {})]
    raise InvalidInput(
        f"{record.label} has no free text in {quoted(given)}, and only free text can be purged.",
        f"Name one of: {listed(known, 40)}." if known else "Give the text with `git oboe purge --text -`.",
    )


def _search(context: Context, args: Purge) -> tuple[PurgeSearch, str | None]:
    """The search, and for a field the name of what it takes whole."""
    if args.text is not None and args.key is None and args.field is None:
        if len(one_line(args.text)) < _SHORTEST_TEXT:
            raise InvalidInput(
                f"The text to purge must have at least {_SHORTEST_TEXT} characters.", "Give more of it."
            )
        return PurgeSearch(), None
    if args.text is not None or args.key is None or args.field is None:
        raise InvalidInput("A purge takes either a key and a field, or a text.", "Give one or the other.")
    record = context.read(lambda view: _record(view, args.key or "", args.session_file))
    field, name = _field(record, args.field)
    return PurgeSearch(record.key, field), name


def _place(view: Snapshot, path: str, field: str) -> FieldWithText:
    folder, key = split_path(path) or ("", None)
    if (model := MODELS.get(folder)) is None:
        return {"kind": "commit", "key": None, "name": "Commits" if path == MESSAGE else path, "field": field}
    record = view.get(model, key)
    session = record_names(view, record).get("session_file") if record and folder == "items" else None
    name = (record.label if record else path) + (f" of {session}" if session else "")
    return {"kind": model.__name__.lower(), "key": key, "name": name, "field": field}


def _places(
    view: Snapshot, found: list[Occurrence], search: PurgeSearch
) -> tuple[list[PurgedPlace], list[FieldWithText]]:
    """Where the text is purged, and where it stays."""
    versions: dict[tuple[str, str], set[str]] = defaultdict(set)
    for each in found:
        if each.field:
            versions[each.path, each.field].add(each.commit)
    in_order = sorted(versions, key=lambda place: (place[0] == MESSAGE, place))
    return (
        [{**_place(view, *place), "versions": len(versions[place])} for place in in_order],
        [_place(view, *place) for place in sorted(search.elsewhere)],
    )


@tool("oboe_purge", destructive=True)
def purge(context: Context, args: Purge) -> PurgeReply:
    """Take a field's values, or a text, out of the whole history, here and on the remote."""
    return _purge(context, args, sign=False)


def signed_purge(context: Context, args: Purge) -> PurgeReply:
    """`git oboe purge --sign`. A signature speaks for a person, so no argument of the tool asks for one."""
    return _purge(context, args, sign=True)


def _purge(context: Context, args: Purge, *, sign: bool) -> PurgeReply:
    store, caller = context.store(), context.caller
    search, whole = _search(context, args)
    with store.using("purge"):
        repo = store.repo
        is_listed = bool(listed_signers(repo))
        signs = sign or (is_listed and caller.via == "cli" and signatures.has_signing_key(repo))
        key = signatures.signing_key(repo) if signs else None
        exchange = context.exchange() if chosen_remote(repo) else None
        # The sync needs the same rewrite of the remote's commits, which the rewriter remembers.
        rewriter, found = exchange.rewriter if exchange else Rewriter(store, caller), list[Occurrence]()
        if exchange and not args.dry_run:
            exchange.follow_purges()
        if tip := store.ref.read():
            found = search.start(rewriter.read(tip), whole, args.text)
        changes, elsewhere = context.read(lambda view: _places(view, found, search))
        reply: PurgeReply = {
            "status": "ok",
            "action": "dry_run" if args.dry_run else "purged",
            "changes": changes,
            "elsewhere": elsewhere,
            "remote": chosen_remote(repo),
            "marker": None,
            "signed": bool(key),
            "needs_acceptance": is_listed and not key,
        }
        if args.dry_run:
            return reply
        if found and tip:
            marker = rewriter.new_marker(search, found)
            marker = marker.but(signature=signatures.sign(key, marker.seal.payload)) if key else marker
            rewriter.commit(tip, marker, context.policy)
            reply |= {"marker": marker.key, "needs_acceptance": not is_trusted(repo, marker)}
        reply |= {"pushed": False, "other_remotes": sorted(remote_tips(repo).keys() - {reply["remote"]})}
        old_refs = []
        if exchange and markers_at(repo, store.ref.read()):
            try:
                old_refs, reply["pushed"] = exchange.sync().old_refs, True
            except OboeError as error:
                reply["push_error"] = {"message": error.message, "hint": error.hint}
        reply["old_refs"] = old_refs + cleanup.finish(store, state_branch(repo))
        return with_warnings(reply, list(_remainders(store, exchange, search, whole)) if found else [])


def _has_value(store: Store, key: Key, name: str) -> bool:
    """Whether the field has a value. It is read from git, because the purge has just deleted the index."""
    tree = store.repo.objects.tree_of(store.ref.read()) or ""
    return any(
        is_within(each.name, name) and not each.is_key and each.value.strip() not in ("", REPLACEMENT)
        for path in (path_of(folder, key) for folder in MODELS)
        if (data := store.repo.objects.read_file(tree, path))
        for each in strings(path, as_text(data))
    )


def _remainders(
    store: Store, exchange: Exchange | None, search: PurgeSearch, whole: str | None
) -> Iterator[str]:
    """Where the text may still be, although the purge has done its part."""
    if search.record and whole and _has_value(store, search.record, whole):
        yield "Someone has edited the field meanwhile, and that stays. If it holds the secret, purge again."
    if exchange and exchange.has_older_copy():
        remote = exchange.target.remote
        yield f"{remote} also has an older copy of the state. Delete it with `git push {remote} :{REF}`."
    if store.repo.is_partial:
        yield cleanup.PARTIAL_CLONE
