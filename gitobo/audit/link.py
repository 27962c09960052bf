"""A link from a commit of the code to the item or ticket that it was made for."""

import json
from typing import Annotated, ClassVar

from gitobo.store import Action, Kind, Mark, Record, derive_key, empty
from gitobo.store.actions import ADD, ANYTHING, actions


class Link(Record):
    """`patch_id` and `files` trace the commit through a rebase, or a squash that drops its trailer.

    `work` is the key of an item or a ticket, as `kind` says. `files` maps each changed path to its new
    blob id, which is all zeros for a deletion. An `unlinked` record overrules the commit's trailer.
    """

    folder: ClassVar[str] = "links"

    commit: str
    kind: str
    work: str
    subject: Annotated[str, Mark.TEXT] = ""
    patch_id: str | None = None
    files: dict[str, str] = empty(dict)
    branch: str | None = None
    at: str
    unlinked: bool = False
    # The commit that an amend or a rebase made of this one.
    rewritten_to: str | None = None

    @staticmethod
    def key_of(commit: str, work: str) -> str:
        return derive_key("link", commit, work)

    @property
    def label(self) -> str:
        return f"The link of commit {self.commit[:10]}"

    def copies(self) -> list[tuple[str, str]]:
        return [(self.work, self.key), (self.key, self.work)]


LINKS = Kind(
    Link,
    columns=("code_commit", "work", "patch_id", "unlinked", "blobs"),
    row=lambda link: (
        link.commit,
        link.work,
        link.patch_id,
        link.unlinked,
        json.dumps([*link.files.values()]),
    ),
    schema=(
        "CREATE INDEX links_by_commit ON links (code_commit)",
        "CREATE INDEX links_by_work ON links (work)",
        "CREATE INDEX links_by_patch ON links (patch_id)",
        "CREATE TABLE link_blobs (code_blob, key, PRIMARY KEY (code_blob, key)) WITHOUT ROWID",
        """CREATE TRIGGER link_added AFTER INSERT ON links BEGIN
            INSERT OR IGNORE INTO link_blobs SELECT value, new.key FROM json_each(new.blobs);
        END""",
        """CREATE TRIGGER link_removed AFTER DELETE ON links BEGIN
            DELETE FROM link_blobs WHERE code_blob IN (SELECT value FROM json_each(old.blobs))
                AND key = old.key;
        END""",
    ),
    actions=(
        *actions("link.add link.remove link.rewrite", links=ANYTHING),
        Action("fork.adopt", dict.fromkeys(("sessions", "items", "tickets", "links"), ADD), is_history=True),
    ),
    # `unlink` makes a record too, where it overrules a trailer.
    hide=lambda link, reason, tx: link.but(unlinked=not link.unlinked),
    hidden="reversed",
)
