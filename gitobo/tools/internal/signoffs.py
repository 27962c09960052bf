"""The steps of a sign-off, which the command and the web page share: open a range, show it, and record."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypedDict

from gitobo.errors import OboeError, Refused
from gitobo.gate.commit_range import UNSHALLOW, CommitRange, find_range
from gitobo.gate.document import Report, ReportedSignoff, UncoveredFile
from gitobo.gate.report import range_report
from gitobo.gate.rules import Rules
from gitobo.gate.signoffs import reported_signoff, uncovered_files
from gitobo.git.ranges import Graph
from gitobo.git.repo import Repo
from gitobo.policy import POLICY_FILE
from gitobo.replies import Reply
from gitobo.signing import seals, signatures
from gitobo.signoff import giving, wording
from gitobo.signoff.coverage import Judge, JudgedSignoff, Landing
from gitobo.signoff.display import FileDiff
from gitobo.signoff.earlier import earlier_rejections
from gitobo.signoff.record import Signoff, Verdict
from gitobo.signoff.requests import Request, Requests, signoff_command
from gitobo.signoff.review import DiffReview, Reviewer
from gitobo.signoff.verdicts import Identity, identity_of
from gitobo.store import Snapshot, Transaction
from gitobo.text import listed
from gitobo.times import local_minute
from gitobo.tools.context import Context


class OpenedRange(NamedTuple):
    """A range of commits, and a `Judge` for the policy and signers of its base."""

    range: CommitRange
    rules: Rules
    judge: Judge

    @property
    def command(self) -> str:
        return signoff_command(self.range.base.name, self.range.head.name)


@contextmanager
def open_range(repo: Repo, view: Snapshot, given: str | None) -> Iterator[OpenedRange]:
    code = Graph(repo)
    commit_range = find_range(code, given)
    if code.is_shallow:
        raise Refused("The clone is shallow, so the diff may be wrong.", f"Run `{UNSHALLOW}`.")
    with code.explaining_missing(commit_range.base.commit, commit_range.head.commit):
        rules = Rules(code, commit_range.base)
        yield OpenedRange(
            commit_range, rules, Judge(code, view, rules.policy.asking_for_signoffs(), rules.signers)
        )


def _reviewer(repo: Repo, view: Snapshot) -> Reviewer:
    """The git user as a reviewer. Only on the command line do they have a signing key."""
    name, email = repo.user()
    if not signatures.has_signing_key(repo):
        return Reviewer(name, email, has_key=False)
    public_key = signatures.public_half(signatures.signing_key(repo))
    return Reviewer(name, email, view.caller.via == "cli", public_key)


def review_of(repo: Repo, view: Snapshot, found: OpenedRange) -> DiffReview:
    """Raises if the range has no diff that a verdict could be given on."""
    base, head = found.range.base, found.range.head
    giving.require_signable(found.judge.diff(base.commit, head.commit), str(found.range))
    landing = found.judge.landing(base.commit, head.commit)
    return DiffReview(found.judge, landing, found.judge.code.branch_named(head.name), _reviewer(repo, view))


def lacking(landing: Landing) -> list[str]:
    """A sentence for each group of files that needs more sign-offs."""
    return [
        f"Needs {wording.who_may(landing.diff.policy, group[0])} for {listed((e.path for e in group), 5)}."
        for group in wording.by_requirement(landing.uncovered)
    ]


@dataclass(frozen=True)
class ShownDiff:
    """The diff that a person reads.

    If `files` leaves out what they have signed off already, `since` is the time of that sign-off.
    """

    range: str
    verdicts: list[ReportedSignoff]
    lacking: list[str]
    files: list[FileDiff]
    unchanged: list[str]
    since: str | None


def shown(found: OpenedRange, review: DiffReview, files: Iterable[FileDiff], is_whole: bool) -> ShownDiff:
    landing, baseline = review.landing, None if is_whole else review.baseline
    verdicts = sorted([*landing.verdicts, *landing.rejections], key=lambda each: each.signoff.at)
    earlier = earlier_rejections(found.judge, landing, review.branch)
    return ShownDiff(
        str(found.range),
        [
            *(reported_signoff(each) | {"message": wording.earlier_verdict_line(each)} for each in earlier),
            *map(reported_signoff, verdicts),
        ],
        lacking(landing),
        list(files),
        sorted(review.unchanged) if baseline else [],
        local_minute(baseline.at) if baseline else None,
    )


def work_named(context: Context, given: str) -> Report:
    """The commits of a range and the work that they name, for an approver, who may read private work."""
    return range_report(context.store(), context.caller, given, shows_private=True)


class SignoffReply(Reply):
    """The reply to a verdict. `action` is `unchanged` if the caller's sign-off covered the diff already."""

    status: Literal["ok"]
    action: Literal["recorded", "unchanged"]
    range: str
    files: int
    signoff: ReportedSignoff
    covered: bool
    uncovered: list[UncoveredFile]
    lacking: list[str]


@dataclass(frozen=True)
class PreparedSignoff:
    """A verdict that is ready to be signed. It applies to the diff as it was, even if the branch moves."""

    range: str
    draft: Signoff
    digest: str
    signs: bool
    # Why the verdict would not count, and why `check` would fail whatever the verdict.
    warnings: list[str]
    rule_errors: list[str]
    redacted: list[str]
    shown: ShownDiff | None
    # Set if there is nothing to record.
    reply: SignoffReply | None


def _require_key(found: OpenedRange, review: DiffReview, verdict: Verdict, repo: Repo) -> None:
    """Raise if a signing key is needed and missing. This comes first, so nobody reads a diff in vain."""
    policy = found.judge.policy
    if verdict == "overridden" and not policy.override:
        raise Refused(
            f"{POLICY_FILE} on {found.range.base.name} lets nobody override.",
            "Have the change signed off. To allow overrides in future, list signers under policy.override.",
        )
    needs_key = verdict == "overridden" or (verdict == "approved" and policy.code_approval == "signed")
    if needs_key and not review.reviewer.has_key:
        signatures.signing_key(repo)  # which raises if none is set
        raise Refused(
            "That needs a signature, which only the command line can give.",
            f"A person runs `{found.command}` at a terminal.",
        )


def _warnings(found: OpenedRange, review: DiffReview, verdict: Verdict, channel: str) -> Iterator[str]:
    reviewer, signers = review.reviewer, found.judge.signers
    if reviewer.has_key:
        names = tuple(
            name
            for line in (signers.lines if signers else ())
            if line.key == reviewer.public_key and line.is_for_approvals
            for name in line.principals
        )
        identity = Identity(names, "signed") if names else None
    else:
        identity = None if channel == "agent" else Identity((reviewer.email,), "human")
    if identity and verdict in ("approved", "overridden"):
        for doubt in found.judge.doubts_on_person(review.diff, verdict, identity):
            yield f"This will not count: {doubt}."


def prepare(
    context: Context,
    given: str | None,
    verdict: Verdict,
    reason: str = "",
    show: Literal["nothing", "new", "whole"] = "nothing",
) -> PreparedSignoff:
    repo = context.store().repo

    def look(tx: Transaction) -> PreparedSignoff:
        with open_range(repo, tx, given) as found:
            review = review_of(repo, tx, found)
            _require_key(found, review, verdict, repo)
            draft = giving.draft(tx, review, verdict, reason)
            own = next((e for e in review.landing.approvals if review.is_proven_own(e.signoff)), None)
            errors = found.rules.policy_error, found.rules.signers_error
            files = review.whole() if show == "whole" else review.what_is_new()
            return PreparedSignoff(
                str(found.range),
                draft,
                review.digest,
                review.reviewer.has_key,
                list(_warnings(found, review, verdict, draft.channel)),
                [f"`git oboe check` will fail: {error.message}" for error in errors if error],
                sorted(tx.redacted),
                None if show == "nothing" else shown(found, review, files, show == "whole"),
                _given("unchanged", str(found.range), review.landing, own)
                if own and verdict == "approved"
                else None,
            )

    return context.rehearse(look)


def _given(
    action: Literal["recorded", "unchanged"], name: str, landing: Landing, judged: JudgedSignoff
) -> SignoffReply:
    return {
        "status": "ok",
        "action": action,
        "range": name,
        "files": len(landing.diff.changes),
        "signoff": reported_signoff(judged),
        "covered": not landing.uncovered,
        "uncovered": uncovered_files(landing),
        "lacking": lacking(landing),
    }


class _Stored(Reply):
    signoff: Signoff


def record(context: Context, prepared: PreparedSignoff) -> SignoffReply:
    """Sign if the caller has a key, which may ask for a passphrase. Then store, and judge the diff again."""
    if prepared.reply:
        return prepared.reply
    repo, draft = context.store().repo, prepared.draft
    if prepared.signs:
        key, digest, verdict, *_ = draft.seal
        context = context.with_caller(seals=seals.sign(signatures.signing_key(repo), {key: digest}, verdict))
    stored = context.write(lambda tx: _Stored(signoff=giving.store(tx, draft)))

    def look(view: Snapshot) -> SignoffReply:
        with open_range(repo, view, f"{draft.base}..{draft.head}") as found:
            landing, signoff = found.judge.landing(draft.base, draft.head), stored["signoff"]
            judged = next((each for each in landing.verdicts if each.signoff.key == signoff.key), None)
            judged = judged or JudgedSignoff(signoff, identity_of(signoff, found.judge.signers))
            return _given("recorded", prepared.range, landing, judged)

    reply = context.read(look, history=True)
    if prepared.redacted:
        reply["redacted"] = prepared.redacted
    return reply


Outcome = Literal["approved", "overridden", "rejected", "not_needed", "waiting"]


class SignoffStatus(NamedTuple):
    """Whether a range has its sign-offs, for a caller who is waiting for them."""

    outcome: Outcome
    verdicts: list[JudgedSignoff]
    lacking: list[str]


def signoff_status(found: OpenedRange) -> SignoffStatus:
    coverage = found.judge.coverage(found.range.base.commit, found.range.head.commit)
    if rejections := [each for landing in coverage.landings for each in landing.standing_rejections]:
        return SignoffStatus("rejected", rejections, [])
    if not coverage.is_covered:
        needs = [sentence for landing in coverage.landings for sentence in lacking(landing)]
        verdicts = [each for landing in coverage.landings for each in landing.verdicts]
        return SignoffStatus("waiting", verdicts, needs)
    if coverage.overrides:
        return SignoffStatus("overridden", coverage.overrides, [])
    return SignoffStatus("approved" if coverage.approvals else "not_needed", coverage.approvals, [])


class PendingRequest(TypedDict):
    """A sign-off that an agent has asked for, and that nobody has given or refused yet."""

    range: str
    by: str
    at: str
    subject: str
    lacking: list[str]
    command: str


def pending_requests(repo: Repo, view: Snapshot) -> list[PendingRequest]:
    """Oldest first. A request ends with its answer, and when its branch has landed or is gone."""
    requests = Requests(view.local_dir)
    return [entry for request in requests.all() if (entry := _still_asked(repo, view, request))]


def _still_asked(repo: Repo, view: Snapshot, request: Request) -> PendingRequest | None:
    with suppress(OboeError), open_range(repo, view, request.range) as found:
        base, head = found.range.base.commit, found.range.head.commit
        if (now := signoff_status(found)).outcome == "waiting" and not found.judge.diff(
            base, head
        ).is_on_base:
            return {
                "range": request.range,
                "by": request.by,
                "at": request.at,
                "subject": found.judge.code.commit(head).subject,
                "lacking": now.lacking,
                "command": request.command,
            }
    return None
