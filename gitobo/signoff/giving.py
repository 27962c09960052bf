"""Creates a sign-off record: `draft` builds it so that it can be signed, and `store` writes it."""

from gitobo.errors import InvalidInput, NotFound, Refused
from gitobo.limits import check_json
from gitobo.sessions.approvals import channel_of
from gitobo.signoff.kinds import ACTION_OF, require_reason
from gitobo.signoff.matching import Diff
from gitobo.signoff.record import MOST_FILES, Signoff, Verdict, reason_digest
from gitobo.signoff.review import DiffReview
from gitobo.store import Transaction
from gitobo.text import counted, quoted

LONGEST_REASON = 5000


def require_signable(diff: Diff, range_name: str) -> None:
    if not (number_of_files := len(diff.changes)):
        raise Refused(
            f"{range_name} changes no file, so there is nothing to sign off.",
            "Commit the work first, or give the range, as in `git oboe signoff main..BRANCH`.",
        )
    if number_of_files > MOST_FILES:
        raise InvalidInput(
            f"{range_name} changes {number_of_files:,} files; the limit for a sign-off is {MOST_FILES:,}.",
            "Check that the base is the right one, or split the change into several pull requests.",
        )


def draft(tx: Transaction, review: DiffReview, verdict: Verdict, reason: str) -> Signoff:
    """The record as it will be stored, apart from its time and signature."""
    require_reason(verdict, reason)
    if len(reason) > LONGEST_REASON:
        raise InvalidInput(
            f"The reason has {len(reason):,} characters, and may have {LONGEST_REASON:,}.", "Shorten it."
        )
    check_json(reason, "The reason")
    diff, reviewer, follows = review.diff, review.reviewer, review.follows(verdict)
    if verdict == "withdrawn" and not follows:
        raise NotFound(
            "You have no standing sign-off on this change, so there is nothing to withdraw.",
            "To void another person's, run `git oboe signoff --reject REASON`.",
        )
    files = {path: str(file) for path, file in diff.files.items()}
    if (cleaned := tx.clean(files)) != files:
        path = next(path for path, entry in cleaned.items() if files.get(path) != entry)
        raise Refused(
            f"The name of the file {quoted(path)} looks like a secret, and a sign-off would store it.",
            "Rename the file. If the name is no secret, run `git -c oboe.redactSecrets=false oboe signoff`.",
        )
    reason = tx.clean(reason.strip())
    return Signoff(
        key=tx.new_key(),
        verdict=verdict,
        merge_base=diff.merge_base,
        base=diff.base,
        head=diff.head,
        branch=tx.clean(review.branch),
        files=files,
        follows=follows,
        reason=reason,
        reason_digest=reason_digest(reason),
        by=tx.clean(reviewer.name),
        email=tx.clean(reviewer.email),
        at=tx.now(),
        channel=channel_of(tx),
    )


def store(tx: Transaction, drafted: Signoff) -> Signoff:
    """Stage the sign-off, with the caller's signature if they have made one."""
    seal = tx.caller.seals.get(drafted.key)
    stamp = {"at": seal.at, "signature": seal.signature} if seal else {"at": tx.now()}
    tx.describe(
        ACTION_OF[drafted.verdict], f"signoff: {drafted.title} ({counted(len(drafted.files), 'file')})"
    )
    return tx.put(drafted.but(channel=channel_of(tx), **stamp))
