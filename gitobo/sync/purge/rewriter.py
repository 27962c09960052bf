"""Rewrites the history for a new purge, or during a sync for the purges that one side lacks.

Each purge is described by a marker.

Two histories that have had the same markers give the same ids to the commits that they share, and so merge
as usual.
"""

from collections.abc import Sequence
from typing import NamedTuple

from gitobo.errors import Refused
from gitobo.ids import AgentName, CommitId, Key
from gitobo.store import Caller, LockPolicy, Store, rewritten_ids
from gitobo.store.records import FORMAT_FILE, PURGED_FORMAT_VERSION, encode, random_key
from gitobo.store.redact import Redactor
from gitobo.store.repo import StateRepo
from gitobo.sync.purge import cleanup
from gitobo.sync.purge.history import PurgeHistory, markers_at
from gitobo.sync.purge.marker import ACTION, Marker, Occurrence
from gitobo.sync.purge.search import PurgeSearch
from gitobo.sync.purge.signers import is_trusted
from gitobo.sync.purge.spans import Spans
from gitobo.text import counted, one_line
from gitobo.times import now

_ACCEPT = (
    "`git oboe sync --accept-purge` takes the text out here too, and keeps all else that this clone has."
)


class AlignedTips(NamedTuple):
    """Our tip and theirs after the same markers have been applied to both.

    `followed` lists the markers that were new to our side.
    """

    ours: CommitId | None
    theirs: CommitId | None
    followed: Sequence[Marker] = ()


class _Side(NamedTuple):
    history: PurgeHistory
    lacks: list[Marker]


class Rewriter:
    """Applies purge markers to histories.

    It remembers what it has rewritten, so that after a lost race it reads only the commits that are new.

    With `accepts_all`, another clone's marker needs no signature to take text out of our history.
    """

    def __init__(self, store: Store, caller: Caller, accepts_all: bool = False) -> None:
        self._store, self._caller, self.accepts_all = store, caller, accepts_all
        self._searches: dict[Key, PurgeSearch] = {}
        # The markers made here, which no ref may reach yet.
        self._own: dict[Key, Marker] = {}
        self._own_history: PurgeHistory | None = None
        # The tips that have been rewritten for the markers with these keys, and their commits' new ids.
        self._keys: set[Key] = set()
        self._done: list[CommitId] = []
        self.new_ids: dict[CommitId, CommitId] = {}
        self._announced = 0

    def new_id(self, commit: CommitId) -> CommitId:
        return self.new_ids.get(commit, commit)

    def could_not_read(self, marker: Marker) -> bool:
        """Whether this clone could not learn the marker's text, and so has not looked for copies of it."""
        return marker.key in self._searches and self._searches[marker.key].is_blind

    def read(self, tip: CommitId) -> PurgeHistory:
        """Our whole history, for the search of a new purge."""
        repo = self._store.repo
        self._own_history = PurgeHistory(repo, tip, (), markers_at(repo, tip).values())
        return self._own_history

    def new_marker(
        self, search: PurgeSearch, occurrences: list[Occurrence], follows: Key | None = None
    ) -> Marker:
        key = random_key()
        self._searches[key] = search
        repo = self._store.repo
        by = AgentName(Redactor.of(repo).one_line(self._caller.agent or repo.user()[0], 100))
        return Marker(
            key=key,
            by=by,
            at=now(),
            occurrences=occurrences,
            record=search.record,
            field=search.field,
            follows=follows,
        )

    def announce(self) -> None:
        """Call this before a ref moves to what was rewritten."""
        if len(self.new_ids) != self._announced:
            rewritten_ids.record(self._store.repo.local_dir, self.new_ids)
            cleanup.announce(self._store.repo)
            self._announced = len(self.new_ids)

    def commit(self, tip: CommitId, marker: Marker, policy: LockPolicy) -> None:
        """Apply a new marker to our history, add it, and move the ref. Writers may go on meanwhile."""
        purged = self._purge(tip, marker)

        def onto(latest: CommitId | None) -> CommitId:
            new = purged if latest in (tip, None) else self._purge(latest or tip, marker)
            self.announce()
            return new

        self._store.advance(onto, policy)

    def _purge(self, tip: CommitId, marker: Marker) -> CommitId:
        held = markers_at(self._store.repo, tip)
        markers = held | {marker.key: marker}
        self._start(markers)
        if not self._done and self._own_history and self._own_history.tip == tip:
            history = self._own_history
        else:
            history = PurgeHistory(self._store.repo, tip, self._done, held.values())
        self._search([_Side(history, [marker])], markers)
        self._rewrite([history], markers)
        return self._with_markers(self.new_id(tip), [marker, *self._own.values()])

    def align(self, ours: CommitId | None, theirs: CommitId | None) -> AlignedTips:
        repo = self._store.repo
        folders = {repo.objects.find(repo.objects.tree_of(tip), Marker.folder) for tip in (ours, theirs)}
        if ours is None or theirs is None or len(folders) == 1:
            return AlignedTips(ours, theirs)
        mine, other = markers_at(repo, ours), markers_at(repo, theirs)
        markers = other | mine
        self._start(markers)

        def read(tip: CommitId, opposite: CommitId, held: dict[Key, Marker], *, may_change: bool) -> _Side:
            known = [opposite, *self._done] if may_change else [tip]
            lacks = [markers[key] for key in sorted(markers.keys() - held.keys())]
            return _Side(PurgeHistory(repo, tip, known, held.values()), lacks)

        ends = (ours, theirs, mine), (theirs, ours, other)
        sides = [read(*end, may_change=len(end[2]) < len(markers)) for end in ends]
        doubted = [each for each in sides[0].lacks if not (self.accepts_all or is_trusted(repo, each))]
        self._search(sides, markers, doubted)
        follow_ups = [each for key, each in self._own.items() if key not in markers]
        # A search of one side can find more in a commit than the other side's search found in its version of
        # that commit. So a marker that was made just now applies to both, even if one lacked no other.
        if follow_ups:
            sides = [
                side if side.lacks else read(*end, may_change=True)
                for side, end in zip(sides, ends, strict=True)
            ]
        self._rewrite([side.history for side in sides if side.lacks or follow_ups], markers)
        return AlignedTips(
            self._with_markers(self.new_id(ours), follow_ups), self.new_id(theirs), sides[0].lacks
        )

    def _start(self, markers: dict[Key, Marker]) -> None:
        """Forget what has been rewritten, unless that was done for these same markers."""
        if (keys := markers.keys() - self._own.keys()) != self._keys:
            self._keys, self._done, self.new_ids, self._announced = keys, [], {}, 0

    def _search(self, sides: list[_Side], markers: dict[Key, Marker], doubted: Sequence[Marker] = ()) -> None:
        """Search each side for the text of the markers that it lacks. The first side is ours.

        A marker in `doubted` is not allowed to remove any of our text that would otherwise stay.
        """
        trusted = {key: each for key, each in markers.items() if key not in {m.key for m in doubted}}
        with self._store.repo.objects.reading_many():
            for history, lacks in sides:
                for marker in lacks:
                    if marker.key in trusted:
                        self._follow(marker, history, Spans((trusted | self._own).values()))
            for marker in doubted:
                _require_harmless(marker, sides[0].history, Spans((trusted | self._own).values()))

    def _rewrite(self, histories: list[PurgeHistory], markers: dict[Key, Marker]) -> None:
        wanted = Spans((markers | self._own).values())
        with self._store.repo.objects.reading_many():
            for history in histories:
                history.rewrite(wanted, self.new_ids)
        self._done += [history.tip for history in histories]

    def _follow(self, marker: Marker, history: PurgeHistory, known: Spans) -> None:
        """Add a marker of our own for the occurrences in commits that the purging clone did not have."""
        search = self._searches.setdefault(marker.key, PurgeSearch(marker.record, marker.field))
        search.learn(marker, history)
        if found := search.run(history, known):
            follow_up = self.new_marker(search, found, follows=marker.follows or marker.key)
            self._own[follow_up.key] = follow_up

    def _with_markers(self, tip: CommitId, markers: list[Marker]) -> CommitId:
        if not markers:
            return tip
        files = {each.path: encode(each.document()) for each in markers}
        files[FORMAT_FILE] = encode({"version": PURGED_FORMAT_VERSION})
        places = sum(each.start < each.end for marker in markers for each in marker.occurrences)
        subject = (
            f"purge: took text out of {counted(places, 'more place' if markers[0].follows else 'place')}"
        )
        return self._store.write_commit(self._caller, ACTION.name, subject, [tip], {}, files)


def require_accounted_for(repo: StateRepo, aligned: AlignedTips, remote: str, has_lost_commits: bool) -> None:
    """Refuse a remote's rewrite that does more than its markers say: it drops a commit, or alters one."""

    def names(tip: CommitId | None, opposite: CommitId | None) -> set[str]:
        return (
            {each.name for each in PurgeHistory(repo, tip, [opposite], ()).commits}
            if tip and opposite
            else set()
        )

    ours, theirs, followed = aligned
    if has_lost_commits or ((own := names(ours, theirs)) and own & names(theirs, ours)):
        raise Refused(
            f"{remote} has a purge by {one_line(followed[0].by, 100)}, but its history has changed in more "
            "than the purge accounts for. Nothing was changed here.",
            f"Find out who rewrote it. {_ACCEPT}",
        )


def _require_harmless(marker: Marker, history: PurgeHistory, trusted: Spans) -> None:
    named = Spans([marker])
    for commit in history.commits:
        for path, _, before, after in history.named_files(commit, named):
            if not all(map(trusted.of_file(commit.name, path, before.size).covers, after.spans)):
                raise Refused(
                    f"A purge by {one_line(marker.by, 100)} would rewrite this clone's history, and none of "
                    "the team's signers has signed it. Nothing was changed here.",
                    f"Ask whether it is meant. {_ACCEPT}",
                )
