"""The types of the JSON that `audit` returns, and that its table, HTML and CSV render."""

from typing import Literal, TypedDict

from gitobo.audit.people import Approver, CommitAgent, Override
from gitobo.gate.descriptions import NamedWork
from gitobo.ids import CommitId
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
    """Whether a change met the policy when it landed.

    `commit` is the change's last commit, and `at` is that commit's time. The change was judged by the records
    as they were at `judged_at`, which is later than `at` only after a fast-forward.
    """

    commit: CommitId
    at: str
    judged_at: str
    fast_forwarded: bool
    verdict: Verdict
    summary: str
    problems: list[AuditProblem]
    overrides: list[Override]


class AuditedWork(NamedWork):
    """An item or a ticket as it was when the change landed. `problem` says why it was not approved."""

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
    """The reply of `audit`.

    `counts` gives the number of changes with each verdict. It covers all that pass the filters, even if only
    the exceptions are listed.
    """

    range: str
    head: CommitId
    state: CommitId | None
    filters: dict[str, str]
    counts: dict[Verdict, int]
    changes: list[AuditedChange]
