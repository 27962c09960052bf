"""The checks of the ref and of the objects behind it, which one repair mends together."""

from dataclasses import replace
from datetime import UTC, datetime

from gitobo.errors import StorageError
from gitobo.git.command import GitFailed
from gitobo.git.objects import Damaged
from gitobo.store import objects
from gitobo.store.events import Actor, Caller, Event
from gitobo.store.records import EVENT_FILE, FORMAT_FILE, check_format, encode
from gitobo.store.redact import Redactor
from gitobo.store.ref import REF, Locked, Lost
from gitobo.store.repair import files
from gitobo.store.repair import ref as repair_ref
from gitobo.store.repair.finding import FIX, NOT_YET, Finding
from gitobo.store.repair.replay import Replay
from gitobo.store.repair.survey import Survey
from gitobo.store.store import Store
from gitobo.text import counted
from gitobo.times import stamp

_AGAIN = "See that no other process writes or holds the lock, then run `git oboe doctor --fix` again."


def _survey(store: Store, label: str | None) -> Survey:
    store.reopen()  # libgit2 remembers objects that it has read, whatever has become of their files
    survey = Survey(store.repo, store.ref, label)
    if survey.lost:
        files.require_packs(store.repo)
    return survey


def examine(store: Store, caller: Caller, fix: bool) -> tuple[Finding, Finding]:
    label, indexed = store.index.salvage()
    survey = _survey(store, label)
    if refusal := _not_ours_to_mend(store, survey):
        return refusal
    ref = _ref(survey)
    spoilt = files.spoilt_objects(store.repo) - survey.lost
    foreign = files.users_own(store.repo, spoilt)
    stored = _objects(survey, spoilt - foreign)
    if fix and "problem" in (ref.status, stored.status):
        files.remove(store.repo, survey.lost | spoilt - foreign)
        try:
            ref, stored = _mend(store, caller, _survey(store, label), label, indexed, (ref, stored))
        except (Lost, Locked):
            ref = Finding("ref", "problem", f"Another process moved or locked {REF} meanwhile.", _AGAIN)
    if foreign and stored.status != "problem":
        stored = replace(
            stored,
            status="problem",
            message=f"{counted(len(foreign), 'object file is', 'object files are')} damaged, and may be part "
            "of your own history. Those are left alone.",
            hint="Run `git fsck` to see what needs them.",
            details=sorted(foreign),
        )
    return ref, stored


def _not_ours_to_mend(store: Store, survey: Survey) -> tuple[Finding, Finding] | None:
    """A repair would only do harm to another format, or to objects that a remote still holds."""
    if tip := survey.commits.get(survey.tip or ""):
        try:
            check_format(store.repo.objects.read_file(tip.tree, FORMAT_FILE))
        except StorageError as error:
            return (
                Finding("ref", "problem", error.message, error.hint),
                Finding("objects", "skipped", NOT_YET),
            )
        except Damaged:
            pass
    if survey.lost and survey.tip and files.only_filtered(store.repo, survey.tip):
        return _ref(survey), Finding(
            "objects",
            "problem",
            f"This partial clone fetched the state without {counted(len(survey.lost), 'object')}.",
            f"Run `git fetch --refetch --no-filter origin {REF}`.",
        )
    return None


def _ref(survey: Survey) -> Finding:
    if survey.ref_unreadable:
        return Finding("ref", "problem", f"{REF} is empty or garbled.", FIX)
    if survey.tip is None:
        return Finding("ref", "ok", "There is no state yet. The first write makes it.")
    if survey.ref_target is None:
        return Finding("ref", "problem", f"{REF} is gone. It was last at {survey.tip[:12]}.", FIX)
    if survey.commits[survey.tip] is None:
        return Finding("ref", "problem", f"{REF} is at {survey.tip[:12]}, which cannot be read.", FIX)
    if survey.tip in survey.whole and survey.reflog_is_stale():
        return Finding("ref", "problem", f"The reflog of {REF} names a damaged commit.", FIX)
    return Finding("ref", "ok", f"{REF} is at {survey.tip[:12]}.")


def _objects(survey: Survey, spoilt: set[str]) -> Finding:
    if damaged := survey.lost | spoilt:
        message = f"{counted(len(damaged), 'object is', 'objects are')} empty, garbled or missing."
        return Finding("objects", "problem", message, FIX, details=sorted(damaged))
    return Finding("objects", "ok", f"All can be read, in {counted(len(survey.whole), 'commit')}.")


def _mend(
    store: Store,
    caller: Caller,
    survey: Survey,
    label: str | None,
    indexed: dict[str, str],
    found: tuple[Finding, Finding],
) -> tuple[Finding, Finding]:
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
        ref = Finding("ref", "fixed", now, lost=lost)
    if stored.status == "problem":
        done = f"Cleared {counted(len(stored.details), 'damaged object')}."
        if tip != survey.tip:
            done += f" Kept {counted(len(survey.whole), 'whole commit')} and replayed {replay.replayed:,}."
        stored = Finding("objects", "fixed", done, lost=replay.losses())
    try:
        repair_ref.drop_stale_moves(store.repo, store.ref)
    except GitFailed as error:
        message = f"{REF} is whole, but git could not clean its reflog: {error}."
        ref = replace(ref, status="problem", message=message, hint=f"Mend what `git fsck` names. {FIX}")
    return ref, stored


def _record_repair(store: Store, caller: Caller, tip: str, survey: Survey) -> str:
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
