"""The Markdown files in which On Board keeps a ticket's submissions and reviews."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from gitobo.importers.fields import NOBODY

_NAME = re.compile(r"(.*?)(?:-(submit|review|rejected))?\.md", re.IGNORECASE | re.DOTALL)
_HEADER = re.compile(r"\*\*([^*]+)\*\*:\s*(.*)")
_FILE = re.compile(r"- `(.*)`\s*")
_ATTEMPT = re.compile(r"attempt-([0-9]{1,9})")
_FOOTER = re.compile(r"\n--- *\n\*Re-claim this ticket[^\n]*\Z")
# These only repeat what the index or the submission says.
_COPIES = ("ticket", "original request by", "original assignee")
# For each kind of file: the verb of its header, and the headings of its two texts.
_LAYOUTS = {
    "submit": ("submitted", "Summary", "Notes"),
    "review": ("reviewed", "Review Notes", None),
    "rejected": ("rejected", "What went wrong", "How to fix"),
}


@dataclass(frozen=True)
class RoundFile:
    """A submission, an approval or a rejection, as one file holds it.

    `more` is a submission's notes or a rejection's fix. `understood` is false if any line was unexpected.
    """

    kind: str
    folder: str
    by: str
    at: str
    text: str
    more: str = ""
    files: list[str] = field(default_factory=list)
    understood: bool = True

    @property
    def rank(self) -> tuple[bool, int]:
        """Rejected rounds come first. An old board's one, flat in rejected/, is before any attempt."""
        attempt = _ATTEMPT.search(self.folder)
        return "rejected" not in self.folder.split("/"), int(attempt[1]) if attempt else 0


def parse_name(path: str) -> tuple[str, str | None]:
    """The ticket id in a file's name, and its kind. A file of no kind is a copy of the ticket."""
    found = _NAME.fullmatch(PurePosixPath(path).name)
    assert found
    return found[1], found[2] and found[2].lower()


def _split(text: str, heading: str) -> list[str]:
    return re.split(rf"^## {heading}[ \t]*$\n?", text, maxsplit=1, flags=re.MULTILINE | re.IGNORECASE)


def parse(path: str, kind: str, content: str) -> RoundFile:
    """Only the known headings divide a file, since its texts are Markdown with headings of their own."""
    verb, first, second = _LAYOUTS[kind]
    content, folder = content.strip(), str(PurePosixPath(path).parent)
    head, *body = _split(_FOOTER.sub("", content), first)
    head, *listing = _split(head, "Files Changed") if kind == "submit" else [head]
    lines = [line.strip() for line in head.split("\n")[head.startswith("# ") :] if line.strip()]
    header = {found[1].lower(): found[2] for line in lines if (found := _HEADER.fullmatch(line))}
    files = [_FILE.fullmatch(line) for line in "".join(listing).split("\n") if line.strip()]
    understood = len(header) == len(lines) and set(header) <= {f"{verb} by", f"{verb} at", *_COPIES}
    text, *more = (_split(body[0], second) if second else body) if body else [content]
    return RoundFile(
        kind=kind,
        folder=folder,
        by=header.get(f"{verb} by", NOBODY).removeprefix("`").removesuffix("`"),
        at=header.get(f"{verb} at", ""),
        text=text.strip(),
        more="".join(more).strip(),
        files=[found[1] for found in files if found],
        understood=bool(body) and understood and all(files),
    )
