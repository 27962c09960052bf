"""What lasts from one call to the next: the caller, the lock policy and the open repositories."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from gitobo.errors import NotFound
from gitobo.kinds import KINDS
from gitobo.sessions.models import SESSION_FOLDERS
from gitobo.store import Caller, LockPolicy, Receipt, Seal, Snapshot, Store, Transaction, discover
from gitobo.store.repo import as_path
from gitobo.sync.target import UNATTENDED_SECONDS, Target, choose, syncs_by_itself
from gitobo.text import one_line

if TYPE_CHECKING:
    from gitobo.sync.background import AutoSync
    from gitobo.sync.exchange import Exchange

T = TypeVar("T")

_PROJECT_VARIABLES = ("AGENT_PROJECT_DIR", "CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
_OPEN_STORES = 16


class Origin(NamedTuple):
    """Where one call comes from, as far as its arguments say."""

    base_dir: str | None = None
    agent_name: str | None = None


@dataclass
class Context:
    via: str
    repo: Path | None = None
    agent: str | None = None
    client: str | None = None
    at_terminal: bool = False
    # A front end sets these for the one call that records a person's own answer.
    elicited: bool = False
    seal: Seal | None = None
    policy: LockPolicy = field(default_factory=LockPolicy.configured)
    # How long a list may grow when the caller sets no limit. None is any length.
    reply_chars: int | None = None
    git_timeout: float | None = None
    # Only the command line sets this.
    accept_purge: bool = False
    # Where each agent joined, where the last one did, and so where the current call belongs.
    _homes: dict[str | None, Path | None] = field(default_factory=dict)
    _home: Path | None = None
    _stores: dict[Path, Store] = field(default_factory=dict)
    _syncers: dict[Path, "AutoSync"] | None = field(default_factory=dict)
    # The remote decides this context's writes.
    _claiming: bool = False

    def begin_call(self, agent_name: str | None) -> None:
        self._home = self._homes.get(self.caller(agent_name).agent, self._homes.get(None))

    def bind(self, origin: Origin) -> None:
        """Send this agent's later calls, and those that name nobody, where this one went."""
        home = self.folder(origin.base_dir) if origin.base_dir else self._home
        self._homes[self.caller(origin.agent_name).agent] = self._homes[None] = home

    def folder(self, base_dir: str | None = None) -> Path:
        """The folder that a call is about. oboe-mcp's sessions folder stands for its project."""
        folder = as_path(os.path.expanduser((base_dir or "").replace("\0", "\\0")))
        if not folder.is_absolute():
            folder = self._default_folder() / folder if folder.parts else self._default_folder()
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
        if self._home:
            return self._home
        if self.repo:
            return as_path(os.path.expanduser(self.repo)).absolute()
        # A client starts its servers anywhere. A command is run where it is meant, whatever is inherited.
        for variable in _PROJECT_VARIABLES if self.via == "mcp" else ():
            if value := os.environ.get(variable):
                return as_path(value).absolute()
        try:
            return as_path(os.getcwd())
        except FileNotFoundError as error:
            raise NotFound(
                "The current folder no longer exists.", "Name the repository with --repo."
            ) from error

    def store(self, base_dir: str | None = None) -> Store:
        named = (
            None if base_dir or self.repo or self._home else os.environ.get("GIT_DIR")
        )  # as in `git --git-dir=… oboe`
        git_dir = discover(self.folder(named or base_dir))
        store = self._stores.pop(git_dir) if git_dir in self._stores else Store(git_dir, KINDS)
        self._stores[git_dir] = store  # the most recently used comes last
        if len(self._stores) > _OPEN_STORES:
            self._stores.pop(next(iter(self._stores))).close()
        if self.via == "mcp" and self._syncers is not None:
            store.indexes_later = True
            self.auto_sync(store)
        return store

    def caller(self, agent_name: str | None = None) -> Caller:
        names = (agent_name, self.agent, os.environ.get("OBOE_AGENT"))
        agent = next(filter(None, (_name(name) for name in names)), None)
        return Caller(self.via, agent, _name(self.client), self.at_terminal, self.elicited, self.seal)

    def read(self, origin: Origin, look: Callable[[Snapshot], T], *, history: bool = False) -> T:
        return self.store(origin.base_dir).read(self.caller(origin.agent_name), look, history=history)

    def write(
        self, origin: Origin, change: Callable[[Transaction], dict[str, Any]], **how: bool
    ) -> dict[str, Any]:
        """Commit a change and return its reply, which then also names any secrets left out.

        `how` is as for `Store.write`.
        """
        if not self._claiming:
            store, caller = self.store(origin.base_dir), self.caller(origin.agent_name)
            return _with_redactions(store.write(caller, change, self.policy, **how))
        receipt, offline, unmerged = self.exchange(origin).claim(change)
        reply = _with_redactions(receipt)
        if offline and receipt.commit:
            advice = f"This claim is provisional: another clone may have made it too. {offline}"
            return reply | {"provisional": True, "advice": advice}
        if unmerged:
            warning = f"The remote has accepted this claim, and it shows here after the next sync. {unmerged}"
            return reply | {"oboe": {"warnings": [warning]}}
        return reply

    def exchange(self, origin: Origin, target: Target | None = None) -> "Exchange":
        from gitobo.sync.exchange import Exchange

        store, caller = self.store(origin.base_dir), self.caller(origin.agent_name)
        unattended = UNATTENDED_SECONDS if self.via != "cli" or self._claiming else None
        return Exchange(
            store,
            caller,
            target or choose(store.repo),
            self.policy,
            self.git_timeout or unattended,
            self.accept_purge,
        )

    def aside(self, *, claiming: bool = False) -> "Context":
        """A copy with stores of its own, for a call that waits on the network in another thread."""
        return replace(self, _stores={}, _syncers=None, _claiming=claiming)

    def auto_sync(self, store: Store) -> "AutoSync | None":
        """This repository's background sync, started now if it is wanted."""
        folder = store.repo.common_dir
        if self._syncers is not None and folder not in self._syncers and syncs_by_itself(store.repo):
            from gitobo.sync.background import AutoSync

            self._syncers[folder] = AutoSync(store.repo, self.via)
        if syncer := (self._syncers or {}).get(folder):
            syncer.serve(store.repo)
        return syncer

    def catch_up(self) -> None:
        """What a server leaves until its reply is out."""
        for store in list(self._stores.values()):
            store.catch_up()

    def stop_syncing(self) -> None:
        while self._syncers:
            self._syncers.popitem()[1].stop()

    def close(self) -> None:
        self.stop_syncing()
        while self._stores:
            self._stores.popitem()[1].close()


def _with_redactions(receipt: Receipt[dict[str, Any]]) -> dict[str, Any]:
    return receipt.value | {"redacted": receipt.redacted} if receipt.redacted else receipt.value


@lru_cache(256)
def _name(given: str | None) -> str | None:
    return one_line((given or "").encode(errors="replace").decode()) or None
