"""Sentences about an item, for the terminal and the web page alike."""

from gitobo.sessions.findings import FindingView
from gitobo.times import local_minute


def finding_remarks(shown: FindingView) -> list[str]:
    """What later scans have said about a finding."""
    remarks = []
    if since := shown.get("absent_since"):
        remarks.append(f"The scanner has not found this since {local_minute(since)}.")
    if denial := shown.get("earlier_denial"):
        who = f"{denial['by'] or 'someone'} ({denial['channel']})"
        what = f"item {denial['id']} of {denial['session_file']}, which {who} denied"
        opening = "The denial is carried over from" if denial["carried"] else "This was first found as"
        remarks.append(f"{opening} {what}{': ' + denial['note'] if denial['note'] else '.'}")
    return remarks
