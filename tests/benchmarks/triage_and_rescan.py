"""How many findings a few decisions cover at a terminal, and what later scans keep of them.

python tests/benchmarks/triage_and_rescan.py REPO PATH

It clones REPO, runs ruff with all rules on PATH, and makes 25 decisions in `git oboe review`. It then fixes,
edits and moves code, and scans again, into the same session and into a new one. It knows where each line
went, and fails if a denial is lost or covers other code, or if the wrong findings are marked as gone.
"""

import ast
import re
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

sys.path.extend(str(Path(__file__).parents[1] / folder) for folder in ("", "audit"))

from approval_support import Person
from ruff_scan import clone, parse_options, scan

DECISIONS = 25
PROMPT = "stop\n> "
# Findings of the first rule are approved and then fixed. Those of the second are denied and then edited.
MISSING_COMMA, LITERAL_MESSAGE = "COM812", "EM101"
# These are about a whole file, so they stay on its first line.
WHOLE_FILE_RULES = ("CPY001", "D100", "D104", "INP001")


class Line(NamedTuple):
    """`origin` is its file and number at the first scan."""

    origin: tuple[str, int] | None
    text: str
    is_edited: bool = False


class Code:
    """The scanned files, as lines that remember where they came from."""

    def __init__(self, root, path):
        self._root, self.files = root, {}
        for file in sorted((root / path).rglob("*.py")):
            name, texts = file.relative_to(root).as_posix(), file.read_text(encoding="utf-8").split("\n")
            self.files[name] = [Line((name, number), text) for number, text in enumerate(texts, 1)]
            file.unlink()

    def edit(self, item, change):
        """False if the line has a comment, or is edited already."""
        lines, at = self.files[item["extra"]["file"]], item["extra"]["line"] - 1
        if lines[at].is_edited or "#" in lines[at].text:
            return False
        lines[at] = Line(lines[at].origin, change(lines[at].text), is_edited=True)
        return True

    def move_a_function(self, source, target):
        """The first one that has no decorator. False if there is none."""
        lines = self.files[source]
        for node in ast.parse("\n".join(line.text for line in lines)).body:
            if isinstance(node, ast.FunctionDef) and not node.decorator_list:
                span = slice(node.lineno - 1, node.end_lineno)
                self.files[target] += [Line(None, ""), *lines[span], Line(None, "")]
                del lines[span]
                return True
        return False

    def save(self):
        """Returns the file, number and line that each origin has now."""
        places = {}
        for name, lines in self.files.items():
            lines = [Line(None, "# A new first line."), *lines]
            (self._root / name).write_text("\n".join(line.text for line in lines), encoding="utf-8")
            places |= {line.origin: (name, number, line) for number, line in enumerate(lines, 1)}
        return places


def review(repo):
    with Person(repo, "review") as person:
        for number in range(1, DECISIONS + 1):
            screen = person.sees(PROMPT)
            if f"Rule {MISSING_COMMA}" in screen:
                person.answers("", "a")
            else:
                person.answers("", "d")
                person.answers("Why", "Not our style\n")
            if number in (3, DECISIONS):
                print(f"{number} decisions cover", re.findall(r"to ([0-9,]+ of [0-9,]+)", screen)[-1])
        person.answers(PROMPT, "q")
        person.sees("still to review")


def is_denied(item):
    return item.get("approval", {}).get("status") == "denied"


def identity(item, place=None):
    extra = item["extra"]
    file, line, *_ = place or (extra["file"], extra["line"])
    line = 1 if extra["rule"] in WHOLE_FILE_RULES else line
    return file, line, extra["rule"], item["description"].split("\n")[0]


def change_the_code(repo, path, items):
    """Returns the keys of the items that were fixed, and where each line went."""
    code = Code(repo.path, path)
    commas = (item for item in items if item["extra"]["rule"] == MISSING_COMMA)
    fixed = {item["key"] for item in commas if code.edit(item, lambda text: f"{text},")}
    for item in items:
        if item["extra"]["rule"] == LITERAL_MESSAGE:
            code.edit(item, lambda text: text.replace('"', '"Now ', 1))
    names = sorted(code.files, key=lambda name: -len(code.files[name]))
    moved = sum(code.move_a_function(source, target) for target, source in pairwise(names))
    code.files[names[0].replace(".py", "_renamed.py")] = code.files.pop(names[0])
    places = code.save()
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Fix and move")
    print(f"{len(fixed)} findings were fixed, {moved} functions moved to other files, and one file renamed")
    return fixed, places


def main():
    options = parse_options(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        repo = clone(options.repository, Path(folder))
        session = repo.call("oboe_create", title="First", input_file=scan(repo, options.path))["session_file"]
        review(repo)
        first = {item["key"]: item for item in repo.records("items")}
        fixed, places = change_the_code(repo, options.path, first.values())
        log = scan(repo, options.path)
        repo.call("oboe_merge_items", session_file=session, input_file=log)
        merged = {item["key"]: item for item in repo.records("items")}
        repo.call("oboe_create", title="Second", input_file=log)
        second = [item for item in repo.records("items") if item["key"] not in merged]

    def lines_now(item):
        extra = item["extra"]
        return [
            places[extra["file"], n] for n in range(extra["line"], extra.get("end_line", extra["line"]) + 1)
        ]

    unchanged, edited = set(), set()
    for item in filter(is_denied, first.values()):
        now = lines_now(item)
        (edited if any(line.is_edited for *_, line in now) else unchanged).add(identity(item, now[0]))
    added = [item for key, item in merged.items() if key not in first]
    marked = {key for key, item in merged.items() if "absent_since" in item["finding"]}
    present = set(map(identity, second))
    denied = {identity(item) for item in [*added, *second] if is_denied(item)}
    undecided = {identity(item) for item in [*added, *second] if not is_denied(item)}
    gone = {identity(first[key], lines_now(first[key])[0]) for key in marked}
    faults = {
        "denied and unchanged, but back": undecided & unchanged,
        "denied without a verdict on this code": denied - unchanged,
        "fixed, but not marked": fixed - marked,
        "marked, but still there": gone & present,
    }
    print(f"{sum(map(is_denied, second))} denials were carried into the new session")
    print(
        f"{sum(identity(item) in edited - unchanged for item in second)} denied findings are on edited lines"
    )
    for name, wrong in faults.items():
        print(f"{len(wrong)} {name}", *sorted(wrong), sep="\n  ")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
