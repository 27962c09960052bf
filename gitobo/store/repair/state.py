"""`doctor`'s checks of the ref and of the objects that it reaches. One repair covers both."""

from dataclasses import replace
from datetime import UTC, datetime

from gitobo.errors import StorageError
from gitobo.git.command import GitFailed
from gitobo.git.objects import Damaged
from gitobo.ids import CommitId
from gitobo.store import objects
from gitobo.store.events import Actor, Caller, Event
from gitobo.store.records import EVENT_FILE, FORMAT_FILE, check_format, encode
from gitobo.store.redact import Redactor
from gitobo.store.ref import REF, Locked, RaceLost
from gitobo.store.repair import files
from gitobo.store.repair import ref as repair_ref
from gitobo.store.repair.replay import Replay
from gitobo.store.repair.result import FIX, NOT_YET, CheckResult
from gitobo.store.repair.survey import DamageSurvey
from gitobo.store.store import Store
from gitobo.text import counted
from gitobo.times import stamp

_AGAIN = "See that no other process writes or holds the lock, then run `git oboe doctor --fix` again."


def _survey(store: Store, label: CommitId | None) -> DamageSurvey:
    store.reopen()  # libgit2 remembers objects that it has read, whatever has become of their files
    survey = DamageSurvey(store.repo, store.ref, label)
    if survey.lost:
        files.require_readable_packs(store.repo)
    return survey


def examine(store: Store, caller: Caller, fix: bool) -> tuple[CheckResult, CheckResult]:
    label, indexed = store.index.salvage()
    survey = _survey(store, label)
    if refusal := _unrepairable(store, survey):
        return refusal
    ref = _ref(survey)
    corrupt = files.corrupt_objects(store.repo) - survey.lost
    theirs = files.needed_by_user(store.repo, corrupt)
    stored = _objects(survey, corrupt - theirs)
    if fix and "problem" in (ref.status, stored.status):
        files.remove(store.repo, survey.lost | corrupt - theirs)
        try:
            ref, stored = _mend(store, caller, _survey(store, label), label, indexed, (ref, stored))
        except (RaceLost, Locked):
            ref = CheckResult("ref", "problem", f"Another process moved or locked {REF} meanwhile.", _AGAIN)
    if theirs and stored.status != "problem":
        stored = replace(
            stored,
            status="problem",
            message=f"{counted(len(theirs), 'object file is', 'object files are')} damaged, and may be part "
            "of your own history. Those are left alone.",
            hint="Run `git fsck` to see what needs them.",
            details=sorted(theirs),
        )
    return ref, stored


def _unrepairable(store: Store, survey: DamageSurvey) -> tuple[CheckResult, CheckResult] | None:
    """The results for a state that must be left alone: in another format, or filtered by a partial clone."""
    if survey.tip and (tip := survey.commits.get(survey.tip)):
        try:
            check_format(store.repo.objects.read_file(tip.tree, FORMAT_FILE))
        except StorageError as error:
            return (
                CheckResult("ref", "problem", error.message, error.hint),
                CheckResult("objects", "skipped", NOT_YET),
            )
        except Damaged:
            pass
    if survey.lost and survey.tip and files.only_filtered(store.repo, survey.tip):
        return _ref(survey), CheckResult(
            "objects",
            "problem",
            f"This partial clone fetched the state without {counted(len(survey.lost), 'object')}.",
            f"Run `git fetch --refetch --no-filter origin {REF}`.",
        )
    return None


def _ref(survey: DamageSurvey) -> CheckResult:
    if survey.ref_unreadable:
        return CheckResult("ref", "problem", f"{REF} is empty or garbled.", FIX)
    if survey.tip is None:
        return CheckResult("ref", "ok", "There is no state yet. The first write makes it.")
    if survey.ref_target is None:
        return CheckResult("ref", "problem", f"{REF} is gone. It was last at {survey.tip[:12]}.", FIX)
    if survey.commits[survey.tip] is None:
        return CheckResult("ref", "problem", f"{REF} is at {survey.tip[:12]}, which cannot be read.", FIX)
    if survey.tip in survey.whole and survey.reflog_is_stale():
        return CheckResult("ref", "problem", f"The reflog of {REF} names a damaged commit.", FIX)
    return CheckResult("ref", "ok", f"{REF} is at {survey.tip[:12]}.")


def _objects(survey: DamageSurvey, corrupt: set[str]) -> CheckResult:
    if damaged := survey.lost | corrupt:
        message = f"{counted(len(damaged), 'object is', 'objects are')} empty, garbled or missing."
        return CheckResult("objects", "problem", message, FIX, details=sorted(damaged))
    return CheckResult("objects", "ok", f"All can be read, in {counted(len(survey.whole), 'commit')}.")


def _mend(
    store: Store,
    caller: Caller,
    survey: DamageSurvey,
    label: CommitId | None,
    indexed: dict[str, str],
    found: tuple[CheckResult, CheckResult],
) -> tuple[CheckResult, CheckResult]:
    ref, stored = found
    replay = Replay(store.repo, survey, label, indexed)
    tip = replay.tip
    if tip and tip != survey.tip:
        tip = _record_repair(store, caller, tip, survey)
    if survey.ref_unreadable:
        repair_ref.overwrite(store.ref, tip)
    elif survey.ref_target and not tip:
        repair_ref.remove(store.repo, survey.ref_target)
    elif tip and tip != survey.ref_target:
        store.ref.move(survey.ref_target, tip)
    if tip != survey.tip:
        store.index.discard()

    if ref.status == "problem" or tip != survey.ref_target:
        now = f"{REF} is set to {tip[:12]}." if tip else f"No commit was found, so {REF} is removed."
        if survey.guessed:
            now += " The reflog and the index did not lead there: it was found among this clone's objects."
        lost = [] if tip else ["The whole state. If a remote has a copy, fetch it."]
        ref = CheckResult("ref", "fixed", now, lost=lost)
    if stored.status == "problem":
        done = f"Cleared {counted(len(stored.details), 'damaged object')}."
        if tip != survey.tip:
            done += f" Kept {counted(len(survey.whole), 'whole commit')} and replayed {replay.replayed:,}."
        stored = CheckResult("objects", "fixed", done, lost=replay.losses())
    try:
        repair_ref.drop_stale_entries(store.repo, store.ref)
    except GitFailed as error:
        message = f"{REF} is whole, but git could not clean its reflog: {error}."
        ref = replace(ref, status="problem", message=message, hint=f"Mend what `git fsck` names. {FIX}")
    return ref, stored


def _record_repair(store: Store, caller: Caller, tip: CommitId, survey: DamageSurvey) -> CommitId:
    """A commit that changes no record, so that the log shows that the history was rewritten, and by whom."""
    repo = store.repo
    redactor = Redactor.of(repo)
    caller = caller.shortened(redactor)
    by = Actor(via=caller.via, agent=caller.agent, client=caller.client, place=repo.place())
    event = Event(action="state.repair", at=stamp(datetime.now(UTC)), by=by)
    blobs = objects.write_blobs(repo, {EVENT_FILE: encode(redactor.clean(event.document()))})
    tree = objects.write_tree(repo, repo.objects.tree_of(tip), blobs)
    subject = f"repair: rebuild the history without {counted(len(survey.lost), 'damaged object')}"
    return objects.write_commit(repo, tree, [tip], f"{subject}\n\nIt was at {survey.tip}.\n")
