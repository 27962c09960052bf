"""The keys of an audit: what the tool replies with, and what the table, the HTML and the CSV show."""

from typing import Literal, TypedDict

from gitobo.audit.people import Approver, CommitAgent, Override
from gitobo.ids import CommitId, Key
from gitobo.replies import Reply

Verdict = Literal["failed", "overridden", "passed", "unchecked"]
# In the order in which an audit lists them.
EXCEPTIONS: tuple[Verdict, ...] = ("failed", "overridden")


class AuditProblem(TypedDict):
    """An error or a warning, as `check` would have given it."""

    level: str
    code: str
    about: str
    message: str


class LandingOutcome(TypedDict):
    """How a change stood with the policy when it landed. `commit` is its last, and `at` that commit's time.

    It was judged by the records before `judged_at`. That is later than `at` only after a fast-forward.
    """

    commit: CommitId
    at: str
    judged_at: str
    fast_forwarded: bool
    verdict: Verdict
    summary: str
    problems: list[AuditProblem]
    overrides: list[Override]


class AuditedWork(TypedDict):
    """As it was when the change landed. `problem` says why it did not count as approved."""

    kind: str
    key: Key
    name: str
    title: str
    problem: str | None


class AuditedPolicy(TypedDict):
    approval: str
    code_approval: str


class AuditedChange(LandingOutcome):
    base: CommitId | None
    commits: list[CommitId]
    subject: str
    authors: list[str]
    paths: list[str]
    policy: AuditedPolicy
    work: list[AuditedWork]
    agents: list[CommitAgent]
    approvers: list[Approver]


class Audit(Reply):
    """`counts` are by verdict. They cover all that passes the filters, even if only exceptions are listed."""

    range: str
    head: CommitId
    state: CommitId | None
    filters: dict[str, str]
    counts: dict[Verdict, int]
    changes: list[AuditedChange]
