"""The sentences in which `check`, the command and the web page say what a diff still needs."""

from collections import defaultdict
from collections.abc import Iterable

from gitobo.policy import Policy, Requirement
from gitobo.signoff.coverage import JudgedSignoff, UncoveredPath
from gitobo.text import counted, listed, one_line


def by_requirement(uncovered: Iterable[UncoveredPath]) -> list[list[UncoveredPath]]:
    """The files in groups that need the same."""
    groups: dict[Requirement, list[UncoveredPath]] = defaultdict(list)
    for each in uncovered:
        groups[each.needs].append(each)
    return list(groups.values())


def who_may(policy: Policy, uncovered: UncoveredPath) -> str:
    """What a file lacks, as in "1 more sign-off, from a@example.com or b@example.com"."""
    needs, signed_by = uncovered.needs, uncovered.signed_by
    signed = {name.casefold() for name in signed_by}
    number = needs.number - len(signed_by)
    wanted = counted(number, "more sign-off" if signed_by else "sign-off")
    if names := [one_line(name, 80) for name in needs.approvers if name.casefold() not in signed]:
        who = (" and " if number == len(names) else " or ").join(names)
    elif policy.code_approval == "signed":
        who = f"anyone in {one_line(policy.allowed_signers, 80)}"
    else:
        who = "any person at a terminal or on the web page"
    return f"{wanted} from {who}" + (f" ({listed(signed_by)} has signed)" if signed_by else "")


def verdict_line(judged: JudgedSignoff) -> str:
    """Who decided what. A name comes from the signers file where there is one, and is a claim otherwise."""
    signoff, identity, doubt = judged
    verb = {"approved": "Signed off", "overridden": "Overridden", "rejected": "Rejected"}
    line = f"{verb.get(signoff.verdict, 'Withdrawn')} by {one_line(identity.name, 80)}"
    if identity.counts_as != "signed" and not doubt:
        line += " (not signed by a listed key)"
    if signoff.reason:
        line += f": {one_line(signoff.reason, 500).removesuffix('.')}"
        line += "" if signoff.has_its_reason else " (this reason was changed or purged later)"
    return f"{line}. That does not count: {doubt}." if doubt else f"{line}."


def earlier_verdict_line(judged: JudgedSignoff) -> str:
    return f"An earlier version: {verdict_line(judged)}"
