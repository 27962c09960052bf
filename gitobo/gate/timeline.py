"""The history of one item or ticket for a report: when it was added, edited, approved and closed.

It is read from the record's versions, since a commit's subject may be about other work.
"""

from collections.abc import Iterator

from gitobo.gate.document import TimelineStep
from gitobo.gate.verdicts import stored_verdict, versions
from gitobo.links.linking import Work
from gitobo.store import Mark, Snapshot
from gitobo.store.marks import values_marked

_CHANNELS = {"signed": "with a signature", "agent": "through an agent", "imported": "elsewhere"}


def timeline(view: Snapshot, work: Work) -> Iterator[TimelineStep]:
    for version in versions(view, work):
        if what := ", ".join(_steps(version.old, version.new)):
            yield {"at": version.at, "by": version.who, "what": what, "commit": version.commit}


def _text(work: Work) -> object:
    return values_marked(work, Mark.COVERED) | {"extra": work.extra}


def _steps(old: Work | None, new: Work | None) -> Iterator[str]:
    if new is None:
        yield "removed or damaged"
        return
    if old is None:
        yield "added"
    elif _text(old) != _text(new):
        yield "text edited"
    before, after = stored_verdict(old), stored_verdict(new)
    if (before.status, before.at) != (after.status, after.at):
        if after.status != "unreviewed":
            yield f"{after.status} {_CHANNELS.get(after.channel or '', f'({after.channel})')}"
        elif before.status == "approved":
            yield "approval withdrawn"
    if new.status not in ([old.status] if old else ["pending", "open"]):
        yield new.status.replace("_", " ")
