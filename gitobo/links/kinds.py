"""How links are indexed, and the actions that change them."""

import json

from gitobo.links.link import Link
from gitobo.store import Action, Kind
from gitobo.store.actions import ADD, ANYTHING, actions
from gitobo.times import sortable

LINKS = Kind(
    Link,
    columns=("code_commit", "work", "patch_id", "unlinked", "branch", "at", "blobs"),
    row=lambda link: (
        link.commit,
        link.work,
        link.patch_id,
        link.unlinked,
        link.branch,
        sortable(link.at) or None,
        json.dumps(link.files),
    ),
    schema=(
        "CREATE INDEX links_by_commit ON links (code_commit)",
        "CREATE INDEX links_by_work ON links (work)",
        "CREATE INDEX links_by_patch ON links (patch_id)",
        "CREATE INDEX links_by_branch ON links (branch, at)",
        "CREATE TABLE link_blobs (code_blob, key, PRIMARY KEY (code_blob, key)) WITHOUT ROWID",
        "CREATE TABLE link_paths (path, key, PRIMARY KEY (path, key)) WITHOUT ROWID",
        """CREATE TRIGGER link_added AFTER INSERT ON links BEGIN
            INSERT OR IGNORE INTO link_blobs SELECT value, new.key FROM json_each(new.blobs);
            INSERT OR IGNORE INTO link_paths SELECT each.key, new.key FROM json_each(new.blobs) each;
        END""",
        """CREATE TRIGGER link_removed AFTER DELETE ON links BEGIN
            DELETE FROM link_blobs WHERE code_blob IN (SELECT value FROM json_each(old.blobs))
                AND key = old.key;
            DELETE FROM link_paths WHERE path IN (SELECT each.key FROM json_each(old.blobs) each)
                AND key = old.key;
        END""",
    ),
    actions=(
        *actions("link.add link.remove link.rewrite", links=ANYTHING),
        Action("fork.adopt", dict.fromkeys(("sessions", "items", "tickets", "links"), ADD), is_history=True),
    ),
    # `unlink` makes a record too, where it overrules a trailer.
    hide=lambda link, reason, tx: link.with_unlinked(not link.unlinked, tx.now()),
    hidden="reversed",
)
