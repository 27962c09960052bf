"""The commits to judge, and the rules to judge them by. The rules come from the base, never from the head."""

import os
import posixpath
from dataclasses import dataclass
from fnmatch import fnmatchcase

from gitobo.audit.signatures import parse_signers
from gitobo.errors import InvalidInput, NotFound, OboeError
from gitobo.git.ranges import Graph, Node
from gitobo.policy import POLICY_FILE, Policy, TeamFile, parse_team_file
from gitobo.text import quoted

UNSHALLOW = "git fetch --unshallow"
_TARGET_VARIABLES = ("GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME")


@dataclass(frozen=True)
class End:
    name: str
    commit: str


@dataclass(frozen=True)
class Span:
    base: End
    head: End

    def __str__(self) -> str:
        return f"{self.base.name}..{self.head.name}"


def _end(code: Graph, revision: str) -> End | None:
    commit = code.resolve(revision)
    name = revision.removeprefix("refs/heads/").removeprefix("refs/remotes/")
    return End(name[:10] if name == commit else name, commit) if commit else None


def default_base(code: Graph) -> End | None:
    """The branch that CI says the request is for, or else the default branch."""
    if target := next(filter(None, map(os.environ.get, _TARGET_VARIABLES)), None):
        return _end(code, f"refs/remotes/origin/{target}")
    names = list(filter(None, ["main", "master", code.setting("init.defaultBranch")]))
    refs = [f"refs/{folder}/{name}" for folder in ("remotes/origin", "heads") for name in names]
    ends = (_end(code, ref) for ref in [code.alias_of("refs/remotes/origin/HEAD"), *refs] if ref)
    return next(filter(None, ends), None)


def find_end(code: Graph, revision: str) -> End:
    if end := _end(code, code.alias_of("HEAD") or "HEAD" if revision == "HEAD" else revision):
        return end
    raise _unknown(code, f"{quoted(revision)} is not a commit or branch of this repository.")


def find_span(code: Graph, given: str | None) -> Span:
    """BASE..HEAD, BASE...HEAD as a pull request shows it, or BASE alone."""
    base, _, head = (given or "").replace("...", "..").partition("..")
    last = find_end(code, head or "HEAD")
    if first := find_end(code, base) if base else default_base(code):
        return Span(first, last)
    raise _unknown(code, "There is no default branch to compare with.")


def _unknown(code: Graph, message: str) -> NotFound:
    if code.is_shallow:
        return NotFound(
            f"{message} The clone is shallow.",
            f"Run `{UNSHALLOW}` and fetch the base branch; for actions/checkout, set fetch-depth: 0.",
        )
    return NotFound(message, "Give a range such as main..HEAD, and fetch a branch that is only on a remote.")


class Rules:
    """The policy and signers that a commit holds. A file that cannot be read is kept as an error."""

    def __init__(self, code: Graph, end: End | None) -> None:
        self.team = TeamFile.model_construct()
        self.signers_path = self.policy.allowed_signers
        self.signers: bytes | None = None
        self.policy_error: OboeError | None = None
        self.signers_error: OboeError | None = None
        if end:
            self._read(code, end)

    def _read(self, code: Graph, end: End) -> None:
        try:
            if (data := code.file(end.commit, POLICY_FILE)) is not None:
                self.team = parse_team_file(data, f"{POLICY_FILE} on {end.name}")
        except InvalidInput as error:
            self.policy_error = error
        self.signers_path = posixpath.normpath(self.policy.allowed_signers)
        source = f"{self.signers_path} on {end.name}"
        try:
            if (data := code.file(end.commit, self.signers_path)) is not None:
                self.signers = parse_signers(data, source)
        except InvalidInput as error:
            self.signers, self.signers_error = b"", error
        if data is None and self.policy.approval == "signed":
            self.signers_error = NotFound(
                f"The policy asks for signatures, and there is no {source}.",
                "Commit it there, with a line for each signer: an address, then the public key.",
            )

    @property
    def policy(self) -> Policy:
        return self.team.policy

    @property
    def files(self) -> set[str]:
        return {POLICY_FILE, self.signers_path}

    def exempts(self, path: str) -> bool:
        """Patterns match as git's pathspecs do. No pattern exempts the rules themselves."""
        patterns = (posixpath.normpath(pattern).lstrip("/") for pattern in self.policy.exempt_paths)
        return path not in self.files and any(
            fnmatchcase(path, pattern) or path.startswith(f"{pattern}/") for pattern in patterns
        )

    def exemption(self, commit: Node, paths: set[str]) -> str | None:
        """Why a commit that changes these paths need not name work."""
        if commit.is_merge and not paths:
            return "merge"
        if paths and all(map(self.exempts, paths)):
            return "paths"
        listed = {commit.author, commit.email} & {*self.policy.exempt_authors}
        return "author" if listed and not paths & self.files else None
