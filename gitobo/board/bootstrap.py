"""Scans the repository's README, manifests, file list and recent commits, to seed an empty board."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from gitobo.board.context_files import inside, read_start
from gitobo.limits import RECORD_BYTES
from gitobo.store import Snapshot, Transaction

_MANIFESTS = {
    "pyproject.toml": "Python",
    "requirements.txt": "Python",
    "setup.py": "Python",
    "package.json": "Node.js",
    "tsconfig.json": "TypeScript",
    "Cargo.toml": "Rust",
    "go.mod": "Go",
    "pom.xml": "Java",
    "build.gradle": "Java",
    "build.gradle.kts": "Kotlin",
    "Gemfile": "Ruby",
    "composer.json": "PHP",
    "CMakeLists.txt": "CMake",
    "Dockerfile": "Docker",
}
_TEXT_CHARS = 3000
_TREE_LINES = 100
_COMMITS = 20


@dataclass(frozen=True)
class RepositoryScan:
    stack: str
    # Texts by file name, not yet cut.
    contents: dict[str, str]
    # Lists of files and of commits, by title.
    listings: dict[str, str]

    def notes(self, tx: Transaction) -> dict[str, str]:
        """What to remember, by title. A file's text is redacted before it is cut."""
        starts = {f"Contents of {name}": tx.clean(text)[:_TEXT_CHARS] for name, text in self.contents.items()}
        return {title: text for title, text in (starts | self.listings).items() if text.strip()}


def _tree(files: list[str]) -> str:
    """Two levels deep, with deeper files counted."""
    entries = Counter(
        "/".join(parts[:2]) + ("/" if len(parts) > 2 else "") for parts in (f.split("/") for f in files)
    )
    lines = [f"{name} ({n} files)" if name.endswith("/") else name for name, n in entries.items()]
    rest = [f"and {len(lines) - _TREE_LINES} more"] if len(lines) > _TREE_LINES else []
    return "\n".join(lines[:_TREE_LINES] + rest)


def scan_repository(view: Snapshot, parts: Collection[str]) -> RepositoryScan:
    """`parts` are any of readme, structure, git and config. Ignored files play no part."""
    files, root = view.checkout.files(), view.root.resolve()
    known = set(files)
    # A symlink counts only if its target could be read under its own name.
    readable = {
        name: path
        for name in files
        if "/" not in name and (path := inside(root, name)) and path.relative_to(root).as_posix() in known
    }
    manifests = [name for name in _MANIFESTS if name in readable]
    readmes = sorted((name for name in readable if name.lower().partition(".")[0] == "readme"), key=len)
    read = (readmes[:1] if "readme" in parts else []) + (manifests if "config" in parts else [])
    contents = {name: read_start(readable[name], RECORD_BYTES)[0] for name in read}
    listings = {}
    if "structure" in parts:
        listings["Files of the project"] = _tree(files)
    if "git" in parts:
        listings["Recent commits"] = "\n".join(f"- {subject}" for subject in view.checkout.subjects(_COMMITS))
    stack = ", ".join(dict.fromkeys(_MANIFESTS[name] for name in manifests))
    return RepositoryScan(stack, contents, listings)
