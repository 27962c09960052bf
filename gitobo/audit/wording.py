"""The words that the terminal, the HTML and the CSV of an audit share with `why` and `blame`."""

from collections.abc import Iterable

from gitobo.audit.document import EXCEPTIONS, Audit, AuditedChange, LandingOutcome
from gitobo.audit.people import Approver, CommitAgent, Override
from gitobo.gate.wording import described
from gitobo.text import counted

FAST_FORWARDED = "Git does not record when it was fast-forwarded, so the latest possible time was used."


def _joined(texts: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(texts))


def agents(given: Iterable[CommitAgent]) -> str:
    """As in "builder (claude-code, opus)"."""

    def one(agent: CommitAgent) -> str:
        name, *rest = dict.fromkeys(filter(None, (agent["agent"], agent["client"], agent["model"])))
        return f"{name} ({', '.join(rest)})" if rest else name

    return _joined(map(one, given))


def approvers(given: Iterable[Approver]) -> str:
    """The approvers in words. A name is called signed only if a listed key vouches for it."""

    def one(approver: Approver) -> str:
        is_unproven = approver["channel"] == "signed" and approver["counts_as"] != "signed"
        return f"{approver['name']} ({'unverified signature' if is_unproven else approver['channel']})"

    return _joined(map(one, given))


def override(given: Override) -> str:
    return f"Overridden by {given['by']}: {given['reason']}"


def remarks(outcome: LandingOutcome) -> list[str]:
    """All that an auditor should know of a change besides its verdict, the gravest first."""
    problems = [
        ("" if each["level"] == "error" else "Warning: ") + described(each["about"], each["message"])
        for each in outcome["problems"]
    ]
    timing = [FAST_FORWARDED] if outcome["fast_forwarded"] else []
    return [*map(override, outcome["overrides"]), *problems, *timing]


def work(change: AuditedChange) -> str:
    return "; ".join(f"{each['name']}: {each['title']}" for each in change["work"])


def scope(audit: Audit) -> str:
    filters = audit["filters"]
    times = {
        name: f"{filters[name][:16].replace('T', ' ')} UTC" for name in ("since", "until") if name in filters
    }
    return ", ".join([audit["range"], *(f"{name} {value}" for name, value in (filters | times).items())])


def exception_count(audit: Audit) -> int:
    return sum(audit["counts"][verdict] for verdict in EXCEPTIONS)


def headline(audit: Audit) -> str:
    if number := exception_count(audit):
        return counted(number, "exception")
    return "No exceptions" if audit["counts"]["passed"] else "Nothing was checked"


def tally(audit: Audit) -> str:
    counts = ", ".join(f"{number:,} {verdict}" for verdict, number in audit["counts"].items() if number)
    return (
        f"{counted(sum(audit['counts'].values()), 'change')}: {counts}." if counts else "No change matches."
    )
