"""Making anchors: when a record is written, and afterwards for one that was written without them."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from gitobo.code import queries
from gitobo.code.anchor import Anchor, Anchored, Reference
from gitobo.code.paths import resolve
from gitobo.code.text import to_hex
from gitobo.code.texts import Texts
from gitobo.git.objects import Damaged
from gitobo.ids import CommitId
from gitobo.limits import STORED_ANCHORS
from gitobo.store import Snapshot, Transaction

A = TypeVar("A", bound=Anchored)


def make_anchor(view: Snapshot, reference: Reference, commit: CommitId | None = None) -> Anchor:
    """An anchor to the code as it is in the caller's work tree, or as it was in a commit.

    This never fails. If the code cannot be read, the anchor has no hashes, and its state is `unknown`.
    """
    key = make_anchor, reference, commit
    if key not in view.known:
        view.known[key] = _read_anchor(view, reference, commit)
    anchor: Anchor = view.known[key]
    return anchor


def anchor_ahead(view: Snapshot, references: Iterable[Reference]) -> None:
    """Prepare the anchors of many new records in the order of their paths, so that each file is read once."""
    for reference in sorted(references):
        make_anchor(view, reference)


def _read_anchor(view: Snapshot, reference: Reference, commit: CommitId | None) -> Anchor:
    texts = Texts.of(view, commit)
    files = texts.files
    target = resolve(files, reference, "" if commit else view.caller.folder)
    if target is None:
        return Anchor(source=reference.source)
    text = None if target.is_area else texts.get(target.path)
    fingerprint = text and text.fingerprint(target.line, target.end_line)
    return Anchor(
        source=reference.source,
        path=target.path,
        is_glob=target.is_glob,
        line=target.line,
        end_line=target.end_line if target.end_line > target.line > 0 else 0,
        was_missing=not target.exists,
        commit=files.commit if text else None,
        blob=text.blob if text else "",
        sample=to_hex(text.sample) if text else "",
        fingerprint=fingerprint.encoded() if fingerprint else "",
    )


def with_anchors(record: A, earlier: Sequence[A], tx: Transaction) -> A:
    """The record with an anchor for each reference that is new. This is a kind's `complete`.

    A reference that an `earlier` version had is left as it is: it speaks of the code as it was then.
    """
    references = record.references()
    if any(references == version.references() for version in earlier) or not (references or record.anchors):
        return record
    known = {reference for version in earlier for reference in version.references()}
    anchors = (
        record.anchor_of(each) or (None if each in known else make_anchor(tx, each))
        for each in references[:STORED_ANCHORS]
    )
    return record.but(anchors=[anchor for anchor in anchors if anchor])


def anchored_anew(view: Snapshot, record: A, *, from_root: bool) -> A:
    """The record with every reference anchored to the code as it is now."""
    references = (each._replace(is_from_root=from_root) for each in record.references()[:STORED_ANCHORS])
    return record.but(anchors=[make_anchor(view, each) for each in references])


def anchors_of(view: Snapshot, record: Anchored) -> list[Anchor]:
    """One for each reference. Where none is stored, it is made from the HEAD of whoever wrote the record."""
    return [
        record.anchor_of(reference)
        or make_anchor(view, reference, _head_when_written(view, record, reference))
        for reference in record.references()
    ]


# It stands for a HEAD that is not on record. No clone has it, so the anchor is made without hashes.
_NO_COMMIT = CommitId("0" * 40)


def _head_when_written(view: Snapshot, record: Anchored, reference: Reference) -> CommitId:
    """From the event of the latest commit that gave the record this reference."""

    def has_it(blob: str | None) -> bool:
        try:
            return blob is not None and reference in view.version(type(record), record.key, blob).references()
        except Damaged:
            return False

    view.need_history()
    for commit, old, new in queries.versions(view, record):
        if has_it(new) and not has_it(old):
            if (_head_when_written, commit) not in view.known:
                view.known[_head_when_written, commit] = view.entry(commit).event.by.head or _NO_COMMIT
            return CommitId(view.known[_head_when_written, commit])
    return _NO_COMMIT
