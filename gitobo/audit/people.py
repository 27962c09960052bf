"""Who wrote and who approved a change, as `audit`, `why` and `blame` name them."""

from collections.abc import Iterable, Iterator
from typing import TypedDict

from gitobo.board.ticket import Ticket
from gitobo.gate.evaluation import Evaluation
from gitobo.gate.sources import Sources
from gitobo.gate.tracing import TracedCommit
from gitobo.gate.verdicts import Verdict
from gitobo.ids import Key
from gitobo.times import sortable, stamp


class CommitAgent(TypedDict):
    """The agent behind a commit, as it described itself when the commit was linked. Nothing proves this."""

    agent: str | None
    client: str | None
    model: str | None


class Approver(TypedDict):
    """Someone who approved a piece of work or signed off the code.

    `name` comes from the signers file if `counts_as` is "signed", and is otherwise only a claim.

    `work` is the key of the item or ticket that was approved, and None for a sign-off on the code.
    """

    name: str
    work: Key | None
    at: str | None
    channel: str
    counts_as: str


class Override(TypedDict):
    by: str
    at: str
    reason: str


def agents_of(
    sources: Sources, traces: Iterable[TracedCommit], only: Iterable[Key] | None = None
) -> list[CommitAgent]:
    """The agents behind these commits, or behind `only` some of their work."""
    wanted = None if only is None else set(only)
    found: list[CommitAgent] = []
    for traced in traces:
        for key in traced.references:
            if wanted is None or key in wanted:
                found += (each for each in _agents_on(sources, traced, key) if each not in found)
    return found


def _agents_on(sources: Sources, traced: TracedCommit, key: Key) -> Iterator[CommitAgent]:
    links = [link for link in traced.links if link.work == key and (link.agent or link.client or link.model)]
    for link in links:
        yield {"agent": link.agent, "client": link.client, "model": link.model}
    # Without the hooks there is no link, but a ticket still says who handed its work in.
    if not links and (ticket := sources.get(Ticket, key)):
        later = (each for each in ticket.submissions if sortable(each.at) >= stamp(traced.commit.committed))
        submission = next(later, ticket.latest_submission)
        if name := submission.by if submission else ticket.holder:
            yield {"agent": name, "client": None, "model": None}


def work_approvers(verdicts: Iterable[tuple[Key, Verdict]]) -> list[Approver]:
    return [
        {
            "name": verdict.signer or verdict.by or "someone",
            "work": key,
            "at": verdict.at,
            "channel": verdict.channel or "",
            "counts_as": verdict.counts_as,
        }
        for key, verdict in verdicts
        if verdict.status == "approved"
    ]


def code_approvers(evaluation: Evaluation) -> list[Approver]:
    """Those whose sign-off on the code counted."""
    landings = evaluation.signoffs.landings if evaluation.signoffs else []
    counted = [*(each for landing in landings for each in landing.approvals), *evaluation.revert_signoffs]
    return [
        {
            "name": identity.name,
            "work": None,
            "at": signoff.at,
            "channel": signoff.channel,
            "counts_as": identity.counts_as,
        }
        for signoff, identity, _ in {each.signoff.key: each for each in counted}.values()
    ]


def overrides_of(evaluation: Evaluation) -> list[Override]:
    landings = evaluation.signoffs.landings if evaluation.signoffs else []
    given = (landing.override for landing in landings if landing.override)
    return [
        {"by": each.identity.name, "at": each.signoff.at, "reason": each.signoff.reason} for each in given
    ]
