"""What a tool is given besides its arguments: the caller, and the repository that the call is about."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from gitobo import replies
from gitobo.cache import as_path
from gitobo.cut_text import CutTexts
from gitobo.errors import Ambiguous, NotFound, OboeError
from gitobo.git.discovery import DiscoveryCache, RepoLocation
from gitobo.ids import AgentName
from gitobo.kinds import KINDS
from gitobo.sessions.models import SESSION_FOLDERS
from gitobo.store import Caller, LockPolicy, Receipt, Snapshot, Store, Transaction
from gitobo.sync.target import UNATTENDED_SECONDS, SyncTarget, choose, syncs_by_itself
from gitobo.text import listed, one_line

if TYPE_CHECKING:
    from gitobo.sync.background import AutoSync
    from gitobo.sync.exchange import Exchange

T = TypeVar("T")
R = TypeVar("R", bound=Mapping[str, Any])

_PROJECT_VARIABLES = ("AGENT_PROJECT_DIR", "CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
_MOST_OPEN_STORES = 16


class CallOrigin(NamedTuple):
    """The folder and the agent name that a call's arguments give."""

    base_dir: str | None = None
    agent_name: str | None = None


class NeedsNetwork(Exception):
    """The call needs the network, and must be run again on a thread that may block. Nothing was committed."""


class _TakesHold(Exception):
    """Abandons a local write that turns out to claim work, so that the remote can decide it instead."""


class OpenStores:
    """The stores that one thread keeps open between calls."""

    def __init__(self, *, indexes_later: bool = False) -> None:
        self._stores: dict[RepoLocation, Store] = {}
        self._locations = DiscoveryCache()
        self._indexes_later = indexes_later

    def locate(self, folder: Path, *, named: bool) -> RepoLocation:
        return self._locations.discover(folder, named=named)

    def get(self, folder: Path, *, named: bool) -> Store:
        location = self.locate(folder, named=named)
        store = self._stores.pop(location) if location in self._stores else Store(location, KINDS)
        store.indexes_later = self._indexes_later
        self._stores[location] = store  # the most recently used comes last
        if len(self._stores) > _MOST_OPEN_STORES:
            self._stores.pop(next(iter(self._stores))).close()
        return store

    def catch_up(self) -> None:
        """Index what was written. A server puts this off until it has sent its reply."""
        for store in list(self._stores.values()):
            store.catch_up()

    def close(self) -> None:
        while self._stores:
            self._stores.popitem()[1].close()


@dataclass
class Shared:
    """The state that all calls of one front end share: lock policy, agents' folders, syncs and cut texts."""

    policy: LockPolicy = field(default_factory=LockPolicy.configured)
    # Where each caller works, by its name: the folder in which it joined, or None for the default folder.
    # A parent and its subagents may share one server, and each work somewhere else.
    homes: dict[str | None, Path | None] = field(default_factory=dict)
    syncers: dict[Path, "AutoSync"] = field(default_factory=dict)
    cut_texts: CutTexts = field(default_factory=CutTexts)


@dataclass(frozen=True)
class Context:
    """The caller of a tool, and its access to the repository.

    A front end makes one for its caller, and `for_call` derives from it the one that a tool is given.
    """

    caller: Caller
    repo: Path | None = None
    # How long a reply may be when the caller sets no limit. None is any length.
    reply_chars: int | None = None
    # False where the caller has no tool with which to read the rest of a text.
    cuts_texts: bool = True
    git_timeout: float | None = None
    # Only the command line sets this.
    accept_purge: bool = False
    # False on a thread that other calls share.
    may_use_network: bool = True
    shared: Shared = field(default_factory=Shared)
    stores: OpenStores = field(default_factory=OpenStores)
    _base_dir: str | None = None
    _any_worktree: bool = False
    # As they were when the call began, so that a wait stays where it is when another agent joins.
    _homes: Mapping[str | None, Path | None] = field(default_factory=dict)

    def for_call(self, origin: CallOrigin = CallOrigin(), *, any_worktree: bool = False) -> Self:  # noqa: B008
        """The context for one call.

        `any_worktree` says that every worktree of a repository would give this call the same answer.
        """
        # The page is for a person, whatever name the shell that started it had.
        inherited: Mapping[str, str] = {} if self.caller.via == "web" else os.environ
        names = (origin.agent_name, self.caller.agent, inherited.get("OBOE_AGENT"))
        agent = next(filter(None, map(_name, names)), None)
        caller = replace(
            self.caller,
            agent=AgentName(agent) if agent else None,
            client=_name(self.caller.client),
            model=_name(inherited.get("OBOE_MODEL")),
        )
        homes = dict(self.shared.homes)
        return replace(
            self, caller=caller, _base_dir=origin.base_dir, _any_worktree=any_worktree, _homes=homes
        )

    def with_caller(self, **changes: Any) -> Self:
        return replace(self, caller=replace(self.caller, **changes))

    def on_thread_of(self, other: "Context") -> Self:
        """The same call, to go on in the thread that another context belongs to."""
        return replace(self, stores=other.stores, may_use_network=other.may_use_network)

    @property
    def policy(self) -> LockPolicy:
        return self.shared.policy

    def fitted(self, value: T, render: Callable[[T], str], share: float = 1) -> str:
        """The rendered value, with its long texts cut so that it takes at most this share of a reply."""
        if self.reply_chars is None or not self.cuts_texts:
            return render(value)
        return self.shared.cut_texts.fit(value, render, int(self.reply_chars * share))

    def bind(self) -> None:
        """Make this call's folder the default for the agent's later calls."""
        self.shared.homes[self.caller.agent] = self.folder() if self._base_dir else self._home()

    def note_caller(self) -> None:
        """Note that this caller works in the default folder, so it stays there if another joins elsewhere."""
        if not self._base_dir and not any(self._homes.values()):
            self.shared.homes.setdefault(self.caller.agent, None)

    def _home(self) -> Path | None:
        """The folder in which the caller joined, or None for the default folder.

        An unknown caller gets the folder that all the others use. Raises Ambiguous if they use several.
        """
        homes, agent = self._homes, self.caller.agent
        if agent and agent in homes:
            return homes[agent]
        folders = list(dict.fromkeys(homes.values()))
        if len(folders) < 2:
            return next(iter(folders), None)
        places: dict[Path, Path | None] = {}
        for home in folders:
            with suppress(OboeError):  # such as a worktree that has been removed
                location = self.stores.locate(home or self._default_folder(), named=bool(home or self.repo))
                places.setdefault(location.common_dir if self._any_worktree else location.root, home)
        if len(places) > 1:
            choices = listed(str(home or self._default_folder()) for home in places.values())
            raise Ambiguous(
                f"Agents work in several folders, and this call does not say which is its own: {choices}.",
                "Pass your folder as base_dir (any tool takes it), or the agent_name you joined with.",
            )
        return next(iter(places.values()), None)

    def folder(self) -> Path:
        """The folder that the call is about."""
        return self._folder(self._base_dir)

    def _folder(self, given: str | None) -> Path:
        """Resolve a `base_dir`. oboe-mcp's sessions folder is taken to mean the project that contains it."""
        folder = as_path(os.path.expanduser((given or "").replace("\0", "\\0")))
        if not folder.is_absolute():
            start = self._home() or self._default_folder()
            folder = start / folder if folder.parts else start
        if folder.name in SESSION_FOLDERS and folder.parent.name == ".github":
            folder = folder.parent.parent
        if not os.path.isdir(folder):
            raise NotFound(
                f"There is no folder {folder} on this machine.",
                "Name the repository with --repo.",
                "Check base_dir. With SSH or a dev container this server may be on another machine than "
                "the project: register it in the workspace's MCP config, so that it runs beside the code.",
            )
        return folder

    def _default_folder(self) -> Path:
        if self.repo:
            return as_path(os.path.expanduser(self.repo)).absolute()
        # A client starts its servers anywhere. A command is run where it is meant, whatever is inherited.
        for variable in _PROJECT_VARIABLES if self.caller.via == "mcp" else ():
            if value := os.environ.get(variable):
                return as_path(value).absolute()
        try:
            return as_path(os.getcwd())
        except FileNotFoundError as error:
            raise NotFound(
                "The current folder no longer exists.", "Name the repository with --repo."
            ) from error

    def store(self) -> Store:
        store = self.stores.get(self.folder(), named=bool(self._base_dir or self.repo or self._home()))
        self.auto_sync(store)
        return store

    def _caller_here(self) -> Caller:
        return self.caller if self.caller.folder else replace(self.caller, folder=os.fspath(self.folder()))

    def read(self, look: Callable[[Snapshot], T], *, history: bool = False) -> T:
        return self.store().read(self._caller_here(), look, history=history)

    def rehearse(self, change: Callable[[Transaction], T]) -> T:
        """Run a change as a dry run, and return its value. The guards check it, and nothing is written."""
        return self.store().write(self._caller_here(), change, dry_run=True).value

    def write(
        self,
        change: Callable[[Transaction], R],
        *,
        dry_run: bool = False,
        often_unchanged: bool = False,
        fetch_first: bool = False,
    ) -> R:
        """Commit a change, and return its reply with the notices on it.

        Under `oboe.autoSync`, the remote decides any change that takes hold of work. With `fetch_first`, the
        change also sees the remote's latest state before it chooses. The rest is as for `Store.write`.
        """
        store, change = self.store(), _warning_of_others(change)
        remote_decides = not dry_run and syncs_by_itself(store.repo)

        def here(tx: Transaction) -> R:
            reply = change(tx)
            if remote_decides and tx.takes_hold:
                raise _TakesHold
            return reply

        if not (remote_decides and fetch_first):
            with suppress(_TakesHold):
                how = {"dry_run": dry_run, "often_unchanged": often_unchanged}
                return _with_notices(store.write(self._caller_here(), here, self.policy, **how))
        return self._claim(change)

    def _claim(self, change: Callable[[Transaction], R]) -> R:
        receipt, offline, unmerged = self.exchange(unattended=True).claim(change)
        if unmerged:
            warning = f"The remote has accepted this claim, and it shows here after the next sync. {unmerged}"
            receipt = receipt._replace(warnings=[*receipt.warnings, warning])
        if offline and receipt.commit:
            advice = f"This claim is provisional: another clone may have made it too. {offline}"
            return replies.with_keys(_with_notices(receipt), provisional=True, advice=advice)
        return _with_notices(receipt)

    def exchange(self, target: SyncTarget | None = None, *, unattended: bool = False) -> "Exchange":
        from gitobo.sync.exchange import Exchange

        if not self.may_use_network:
            raise NeedsNetwork
        store = self.store()
        timeout = self.git_timeout or (UNATTENDED_SECONDS if unattended or self.caller.via != "cli" else None)
        return Exchange(
            store, self.caller, target or choose(store.repo), self.policy, timeout, self.accept_purge
        )

    def auto_sync(self, store: Store) -> "AutoSync | None":
        """This repository's background sync, started now if it is wanted. Only a server has one."""
        syncers, folder = self.shared.syncers, store.repo.common_dir
        if self.caller.via == "mcp" and folder not in syncers and syncs_by_itself(store.repo):
            from gitobo.sync.background import AutoSync

            if syncers.setdefault(folder, fresh := AutoSync(store.repo, self.caller.via)) is fresh:
                fresh.start()
        if syncer := syncers.get(folder):
            syncer.serve(store.repo)
        return syncer

    def stop_syncing(self) -> None:
        while self.shared.syncers:
            self.shared.syncers.popitem()[1].stop()

    def close(self) -> None:
        self.stop_syncing()
        self.stores.close()


def _warning_of_others(change: Callable[[Transaction], R]) -> Callable[[Transaction], R]:
    """Wrap a change so that, if it claims work, it warns of others' work on the same files."""

    def warned(tx: Transaction) -> R:
        reply = change(tx)
        if tx.takes_hold:
            from gitobo.context.collisions import warnings_on_taking

            tx.warnings += warnings_on_taking(tx)
        return reply

    return warned


def _with_notices(receipt: Receipt[R]) -> R:
    reply = replies.with_keys(receipt.value, redacted=receipt.redacted) if receipt.redacted else receipt.value
    return replies.with_warnings(reply, receipt.warnings)


@lru_cache(256)
def _name(given: str | None) -> str | None:
    return one_line((given or "").encode(errors="replace").decode()) or None
