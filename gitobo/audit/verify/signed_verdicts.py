"""Whether each signature in a history is intact, and was made by a key that the team listed."""

from collections.abc import Iterator
from dataclasses import replace

from gitobo.audit.verify.commits import CommitCheck
from gitobo.audit.verify.problems import HistoryProblem
from gitobo.signing.signatures import signer
from gitobo.signing.signers import Signers


def problems(
    seen: CommitCheck, tree: str | None, name: str, signers: Signers | None
) -> Iterator[HistoryProblem]:
    for stamp, (commit, path) in seen.signed.items():
        if signer(stamp.payload, stamp.signature, signers) is not None:
            continue
        if signer(stamp.payload, stamp.signature, None) is None:
            yield HistoryProblem(
                "signatures", f"The signature in {path} does not match its verdict.", commit, path
            )
            continue
        problem = HistoryProblem(
            "signatures", f"{path} is signed by a key that is not in {name}.", commit, path
        )
        latest = seen.readable(path, seen.repo.objects.find(tree, path))
        if latest and stamp in latest.stamps():
            yield replace(problem, hint="List the key, or have a listed person sign again.")
        else:
            yield problem.excused("A later verdict has replaced it.")
