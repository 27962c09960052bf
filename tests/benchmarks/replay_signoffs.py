"""How many of a project's clean merges would have needed a new sign-off after a rebase.

    python tests/benchmarks/replay_signoffs.py CLONE

It takes each merge of two parents on HEAD's history whose base had moved, and which git repeats without a
conflict and with the same result. The branch is signed off as it was. The merge's diff against its first
parent then stands for the rebased branch. Beside gitobo's rule, it counts what exact blob ids and
`git patch-id --stable` would have asked for. CLONE gains loose objects. Exits 1 above 6%.
"""

import subprocess
import sys
from collections import Counter
from pathlib import Path

from workload import git

from gitobo.git.ranges import Graph
from gitobo.git.repo import Repo
from gitobo.policy import Policy
from gitobo.signoff.matching import Diff
from gitobo.signoff.record import Signoff
from gitobo.store import discover


def is_clean(folder, merge):
    command = ["git", "-C", folder, "merge-tree", "--write-tree", "--no-messages", *merge.parents]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode == 0 and done.stdout.strip() == merge.tree


def signed(diff):
    files = {path: str(file) for path, file in diff.files.items()}
    commits = {"merge_base": diff.merge_base, "base": diff.merge_base, "head": diff.head}
    return Signoff(
        key="0" * 12, verdict="approved", files=files, by="", email="", at="", channel="", **commits
    )


def patch_ids(folder, diffs):
    """In order. diff-tree takes a commit and then the parent to compare it with."""
    asked = "".join(f"{diff.head} {diff.merge_base}\n" for diff in diffs).encode()
    patches = git(folder, "diff-tree", "--stdin", "--always", "-p", "--full-index", input=asked)
    found = git(folder, "patch-id", "--stable", input=patches).decode().splitlines()
    assert len(found) == len(diffs)
    return [line.split()[0] for line in found]


def main(folder):
    code, policy, pairs = Graph(Repo(discover(folder))), Policy(), []
    merges = git(folder, "rev-list", "--min-parents=2", "--max-parents=2", "HEAD").decode().split()
    for merge in map(code.commit, merges):
        base, head = merge.parents
        bases = code.merge_bases(base, head)
        if len(bases) == 1 and bases != [base] and is_clean(folder, merge):
            before, after = Diff(code, policy, bases[0], head), Diff(code, policy, base, merge.id)
            if before.changes and after.changes:
                pairs.append((before, after))
    counts = Counter()
    for before, after in pairs:
        signoff = signed(before)
        is_covered = after.is_whole_of(signoff)
        counts["exact blob ids"] += before.changes != after.changes
        counts["gitobo"] += not is_covered or after.has_spent(signoff, after.paths)
    ids = (patch_ids(folder, side) for side in zip(*pairs, strict=True))
    counts["a patch id"] = sum(before != after for before, after in zip(*ids, strict=True))
    print(f"Of {len(merges):,} merges, {len(pairs):,} were clean, not empty, and onto a base that moved.")
    for rule, number in counts.most_common():
        print(f"{rule:15} {number:5,} need a new sign-off ({number / len(pairs):.1%})")
    return counts["gitobo"] > 0.06 * len(pairs)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).absolute()))
