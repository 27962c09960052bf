"""The reply keys that count a SARIF import's findings: known, reopened, denied before, and absent.

They have a module of their own so that the tools can declare their replies without loading the importer.
"""

from gitobo.replies import Reply


class ScanCounts(Reply, total=False):
    # The scan's findings that the session had an item for, and those of the items that were reopened.
    known_findings: int
    reopened_findings: int
    # The added items that another session's denial covers, and those on code that changed after a denial.
    carried_denials: int
    changed_since_denial: int
    # The open items that the scan no longer has, and those of them that were closed.
    absent_findings: int
    closed_findings: int
