"""A link from a commit of the code to the item or ticket that it was made for."""

from typing import Annotated, ClassVar

from gitobo.ids import AgentName, CommitId, Key
from gitobo.store import Mark, Record, derive_key, empty


class Link(Record):
    """`patch_id`, `parent` and `files` trace the commit through a rebase, or a squash that drops its trailer.

    `work` is the key of an item or a ticket, as `kind` says. `files` maps each changed path to its new
    blob id, which is all zeros for a deletion. An `unlinked` record overrules the commit's trailer.
    """

    folder: ClassVar[str] = "links"

    commit: CommitId
    parent: CommitId | None = None
    kind: str
    work: Key
    subject: Annotated[str, Mark.TEXT] = ""
    patch_id: str | None = None
    files: dict[str, str] = empty(dict)
    branch: str | None = None
    at: str
    unlinked: bool = False
    unlinked_at: str | None = None
    # The commit that an amend or a rebase made of this one.
    rewritten_to: CommitId | None = None
    # Who did the work, as far as they said: the agent's name, its MCP client, and `OBOE_MODEL`.
    agent: AgentName | None = None
    client: str | None = None
    model: str | None = None

    @staticmethod
    def key_of(commit: CommitId, work: Key) -> Key:
        return derive_key("link", commit, work)

    def with_unlinked(self, unlinked: bool, at: str) -> "Link":
        if unlinked == self.unlinked:
            return self
        return self.but(unlinked=unlinked, unlinked_at=at if unlinked else None)

    @property
    def label(self) -> str:
        return f"The link of commit {self.commit[:10]}"

    def copies(self) -> list[tuple[str, str]]:
        return [(self.work, self.key), (self.key, self.work)]
