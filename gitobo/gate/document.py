"""The types of the JSON report that `check` and `report` return, and that the Markdown and HTML render."""

from typing import Any, NotRequired, TypedDict

from gitobo.code.anchor import LocationView
from gitobo.context.entries import Entry
from gitobo.ids import CommitId, Key
from gitobo.replies import Reply


class RangeEnd(TypedDict):
    name: str
    commit: CommitId


class Range(TypedDict):
    base: RangeEnd
    head: RangeEnd


class ForkState(TypedDict):
    url: str
    state: CommitId


class ReportedProblem(TypedDict):
    """An error or a warning. `command` puts it right, and can be run as it is shown."""

    level: str
    code: str
    message: str
    hint: str
    command: str
    about: str
    work: Key | None
    commit: CommitId | None


class ReportedApproval(TypedDict):
    """The fields of `verdicts.Verdict`, without the signature."""

    status: str
    by: str | None
    at: str | None
    channel: str | None
    note: str | None
    digest: str
    self_reviewed: bool
    counts_as: str
    signer: str | None
    doubt: str | None


class SourceItem(TypedDict):
    """The item that a ticket was made from."""

    key: Key
    name: str
    title: str
    approval: ReportedApproval


class CommitOfWork(TypedDict):
    commit: CommitId
    how: str
    after_review: bool


class TimelineStep(TypedDict):
    at: str
    by: str
    what: str
    commit: CommitId


class ReportedWork(TypedDict):
    kind: str
    key: Key
    name: str
    title: str
    description: str
    status: str
    outcome: str | None
    session: str | None
    in_fork: bool
    problem: str | None
    # A few words for its approval, or for what is wrong with that.
    standing: str
    approval: ReportedApproval
    from_item: SourceItem | None
    commits: list[CommitOfWork]
    timeline: list[TimelineStep]
    locations: NotRequired[list[LocationView]]


class WorkOfCommit(TypedDict):
    key: Key
    name: str
    how: str
    after_review: bool


class ReportedCommit(TypedDict):
    commit: CommitId
    subject: str
    author: str
    work: list[WorkOfCommit]
    exempt: str | None
    revert: bool


class OtherItem(TypedDict):
    """A skipped or open item that no commit names."""

    key: Key
    name: str
    title: str
    status: str
    verdict: str
    reason: str | None


class ReportedSession(TypedDict):
    key: Key
    name: str
    title: str
    completed: int
    skipped: int
    open: int
    rest: NotRequired[list[OtherItem]]


class ReportedSignoff(TypedDict):
    """A verdict on code. `doubt` says why it does not count, and `message` says all this in a sentence."""

    key: Key
    verdict: str
    by: str
    at: str
    channel: str
    counts_as: str
    reason: str | None
    doubt: str | None
    message: str


class UncoveredFile(TypedDict):
    """With no `approvers`, anyone whose sign-off counts may cover it."""

    path: str
    approvers: list[str]
    count: int
    signed_by: list[str]


class ReportedLanding(TypedDict):
    """A diff that is signed off as a whole. A range has one, unless it is a merge queue's."""

    base: CommitId
    head: CommitId
    files: int
    # One of covered, uncovered, rejected and overridden.
    status: str
    verdicts: list[ReportedSignoff]
    uncovered: list[UncoveredFile]
    command: str


class Knowledge(TypedDict):
    """The first few of the `total` records about the changed files.

    `withheld` counts, by topic, the records that only a full report lists.
    """

    records: list[Entry]
    total: int
    withheld: dict[str, int]


class Report(Reply):
    verdict: str
    summary: str
    range: Range | None
    session: str | None
    state: CommitId | None
    fork: ForkState | None
    policy: dict[str, Any]
    attention: list[ReportedProblem]
    work: list[ReportedWork]
    commits: list[ReportedCommit]
    sessions: list[ReportedSession]
    commands: list[str]
    signoffs: list[ReportedLanding]
    knowledge: NotRequired[Knowledge]
