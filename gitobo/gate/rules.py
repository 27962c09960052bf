"""Reads the policy and the list of signers from a range's base, so that a branch cannot change its own."""

from copy import copy
from datetime import datetime
from typing import Self

from gitobo.errors import InvalidInput, NotFound, OboeError
from gitobo.gate.commit_range import Revision
from gitobo.git.ranges import Graph, Node
from gitobo.policy import POLICY_FILE, Policy, TeamFile, check_team_file, parse_team_file
from gitobo.signing.signers import Signers, parse_signers


class Rules:
    """The policy and signers that a commit holds. A file that cannot be read is kept as an error."""

    def __init__(self, code: Graph, end: Revision | None) -> None:
        self.team = TeamFile.model_construct()
        self.signers: Signers | None = None
        self.policy_error: OboeError | None = None
        self.signers_error: OboeError | None = None
        if end:
            self._read(code, end)

    def _read(self, code: Graph, end: Revision) -> None:
        try:
            if (data := code.file(end.commit, POLICY_FILE)) is not None:
                self.team = parse_team_file(data, f"{POLICY_FILE} on {end.name}")
                check_team_file(data, f"{POLICY_FILE} on {end.name}")
        except InvalidInput as error:
            self.policy_error = error
        _, path = self.policy.own_files
        source = f"{path} on {end.name}"
        try:
            if (data := code.file(end.commit, path)) is not None:
                self.signers = parse_signers(data, source)
        except InvalidInput as error:
            self.signers, self.signers_error = Signers(), error
        if data is None and self.policy.needs_signers:
            self.signers_error = NotFound(
                f"The policy asks for signatures, and there is no {source}.",
                "Commit it there, with a line for each signer: an address, then the public key.",
            )

    def at(self, moment: datetime) -> Self:
        """The same rules, with the signers' validity dates checked against that moment."""
        rules = copy(self)
        rules.signers = self.signers and self.signers.at(moment)
        return rules

    @property
    def policy(self) -> Policy:
        return self.team.policy

    def exemption(self, commit: Node, paths: set[str]) -> str | None:
        """Why a commit that changes these paths need not name work."""
        if commit.is_merge and not paths:
            return "merge"
        if paths and all(map(self.policy.exempts, paths)):
            return "paths"
        listed = {commit.author, commit.email} & {*self.policy.exempt_authors}
        return "author" if listed and paths.isdisjoint(self.policy.own_files) else None
