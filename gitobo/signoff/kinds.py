"""How sign-offs are indexed, the actions that add them, and the rules for a new one."""

import json

from gitobo.errors import InvalidInput, Refused
from gitobo.sessions.approvals import channel_of
from gitobo.signoff.queries import REPLACED
from gitobo.signoff.record import Signoff, Verdict
from gitobo.store import Action, Kind, Transaction
from gitobo.store.actions import ADD

ACTION_OF: dict[Verdict, str] = {
    "approved": "signoff.approve",
    "overridden": "signoff.override",
    "rejected": "signoff.reject",
    "withdrawn": "signoff.withdraw",
}
_IRREVERSIBLE = "a verdict on code, which only a later `git oboe signoff` replaces"


def require_reason(verdict: Verdict, reason: str) -> None:
    if verdict in ("rejected", "overridden") and not reason.strip():
        what = "A rejection" if verdict == "rejected" else "An override"
        raise InvalidInput(f"{what} needs a reason.", "Say why, for those who read the check and the audit.")


def _guard(before: Signoff | None, after: Signoff, tx: Transaction) -> None:
    if before:
        raise Refused(f"{after.label} cannot be changed.", "Give a new verdict with `git oboe signoff`.")
    given = tx.caller.seals.get(after.key) if tx.caller.seals else after.seal._replace(signature="")
    if after.channel != channel_of(tx) or given != after.seal:
        raise Refused(f"{after.label} is not what this caller gave.", "Run `git oboe signoff` again.")
    require_reason(after.verdict, after.reason)
    if after.verdict == "overridden" and after.channel != "signed":
        raise Refused(
            "An override must be signed.", "Run `git oboe signoff --override REASON` with your key."
        )


SIGNOFFS = Kind(
    Signoff,
    columns=("verdict", "at", "branch", "head", "fingerprints"),
    row=lambda each: (
        each.verdict,
        each.at,
        each.branch,
        each.head,
        json.dumps([file.fingerprint for file in each.signed_files.values()]),
    ),
    schema=(
        "CREATE INDEX signoffs_by_verdict ON signoffs (verdict)",
        "CREATE INDEX signoffs_by_time ON signoffs (at DESC, key)",
        "CREATE INDEX signoffs_by_branch ON signoffs (branch)",
        "CREATE INDEX signoffs_by_head ON signoffs (head)",
        f"CREATE INDEX signoffs_replaced ON changes (key, old) WHERE {REPLACED}",
        "CREATE TABLE signoff_files (fingerprint, key, PRIMARY KEY (fingerprint, key)) WITHOUT ROWID",
        """CREATE TRIGGER signoff_added AFTER INSERT ON signoffs BEGIN
            INSERT OR IGNORE INTO signoff_files SELECT value, new.key FROM json_each(new.fingerprints);
        END""",
        """CREATE TRIGGER signoff_removed AFTER DELETE ON signoffs BEGIN
            DELETE FROM signoff_files WHERE fingerprint IN (SELECT value FROM json_each(old.fingerprints))
                AND key = old.key;
        END""",
    ),
    actions=[
        Action(name, {Signoff.folder: ADD}, verdict, irreversible=_IRREVERSIBLE)
        for verdict, name in ACTION_OF.items()
    ],
    outcomes=lambda each: (each.verdict,),
    guard=_guard,
)
