"""Walking the state's history to find its unreadable objects, and the parent of each lost commit."""

from contextlib import suppress

from gitobo.git.command import GitFailed
from gitobo.git.objects import SUBMODULE_MODE, TREE_MODE, Commit, Damaged
from gitobo.git.repo import Repo
from gitobo.ids import CommitId
from gitobo.store.ref import StateRef
from gitobo.store.repair import ref as repair_ref
from gitobo.store.repair.dangling import longest_history


class DamageSurvey:
    """The history behind the ref, or behind the last commit known to have been on it.

    `commits` has parents first, and None for a commit that cannot be read. A commit is `whole` when
    everything that it reaches can be read. `lost` holds each object that is needed and unreadable.
    """

    def __init__(self, repo: Repo, ref: StateRef, label: CommitId | None) -> None:
        self._repo = repo
        self._readable: dict[bytes, bool] = {}
        self.lost: set[str] = set()
        self.commits: dict[CommitId, Commit | None] = {}
        self.parents: dict[CommitId, list[CommitId]] = {}
        self.whole: set[CommitId] = set()
        self.guessed = False
        self.reflog = repair_ref.reflog(ref)
        self._before = dict(reversed(self.reflog))
        self._tips = [new for new, _ in self.reflog]
        if label and label not in self._before and not self._is_behind_reflog(label):
            if self._tips:
                self._before[label] = self._tips[-1]
            self._tips.append(label)
        self.ref_unreadable = False
        try:
            self.ref_target = ref.read()
        except Damaged:
            self.ref_target, self.ref_unreadable = None, True
        self.tip = self.ref_target or next(reversed(self._tips), None)
        if self.tip is None and self.ref_unreadable:
            self.tip = self._guess()
        if self.tip and self._tips and self.tip not in self._tips:
            self._before[self.tip] = self._tips[-1]
        self._walk()

    def _is_behind_reflog(self, commit: CommitId) -> bool:
        with suppress(GitFailed):
            if self._tips:
                self._repo.run("merge-base", "--is-ancestor", commit, self._tips[-1])
                return True
        return False

    def _walk(self) -> None:
        stack: list[CommitId | tuple[CommitId, Commit | None]] = [self.tip] if self.tip else []
        while stack:
            top = stack.pop()
            if isinstance(top, tuple):
                oid, commit = top
                self.commits[oid] = commit
                if (
                    commit
                    and self.is_readable(commit.tree, folder=True)
                    and self.whole.issuperset(commit.parents)
                ):
                    self.whole.add(oid)
            elif top not in self.parents:
                commit = self._commit(top)
                if commit is None:
                    self.lost.add(top)
                self.parents[top] = commit.parents if commit else self._parents_of_lost(top)
                stack += [(top, commit), *reversed(self.parents[top])]

    def _commit(self, oid: CommitId) -> Commit | None:
        with suppress(Damaged):
            return self._repo.objects.read_commit(oid)
        return None

    def _parents_of_lost(self, lost: CommitId) -> list[CommitId]:
        earlier = self._before[lost] if lost in self._before else self._guess()
        return [earlier] if earlier else []

    def is_readable(self, oid: str, *, folder: bool = False) -> bool:
        """Whether a blob, or a tree with all that is in it, can be read."""
        return self._check(bytes.fromhex(oid), folder)

    def _check(self, oid: bytes, folder: bool) -> bool:
        if (known := self._readable.get(oid)) is not None:
            return known
        readable = True
        try:
            if folder:
                for mode, _, inner in self._repo.objects.entries(oid.hex()):
                    if not self._readable.get(inner) and mode != SUBMODULE_MODE:
                        readable &= self._check(inner, mode == TREE_MODE)
            else:
                self._repo.objects.read(oid.hex())
        except Damaged:
            self.lost.add(oid.hex())
            readable = False
        self._readable[oid] = readable
        return readable

    def reflog_is_stale(self) -> bool:
        """Whether the reflog names a commit that is off this history and damaged, which stops `git gc`."""
        named = {oid for move in self.reflog for oid in move if oid} - self.whole
        return not all(
            (commit := self._commit(oid)) and self.is_readable(commit.tree, folder=True) for oid in named
        )

    def _guess(self) -> CommitId | None:
        found = longest_history(self._repo, excluded=self.parents)
        self.guessed |= found is not None
        return found
