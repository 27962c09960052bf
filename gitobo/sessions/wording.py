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
        earlier = f"item {denial['id']} of {denial['session_file']}"
        if denial["carried"]:
            remark = f"The denial is carried over from {earlier}, which {who} denied"
        else:
            remark = f"{who} denied an earlier finding at this place, {earlier}"
        remarks.append(f"{remark}: {denial['note']}" if denial["note"] else f"{remark}.")
    return remarks
