"""Time `git oboe check` on a signed branch of 500 changed files after a rebase, each time in a new clone.

    python tests/benchmarks/bench_signoff.py [FILES]

The files have 300 lines. In the worst case the base has changed every one of them too, so that each needs
two merges. Exits 1 if a median is 3 s or more.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from workload import git, new_repository, oboe

ROUNDS, LINES, LIMIT_SECONDS = 3, 300, 3


def commit(repo, message, files, changed_lines):
    for number in files:
        path = repo / f"package_{number % 20}" / f"module_{number}.py"
        path.parent.mkdir(exist_ok=True)
        values = (f"'{message if n in changed_lines else n}'" for n in range(LINES))
        path.write_text("".join(f"setting_{number}_{n} = {value}\n" for n, value in enumerate(values)))
    git(repo, "add", "-A")
    git(repo, "commit", "-qm", message)


def rebased(folder, files, on_base):
    repo, key = new_repository(folder / "dev"), folder / "key"
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    git(repo, "config", "oboe.signingKey", key)
    (repo / ".oboe.toml").write_text('[policy]\ncode_approval = "signed"\nallowed_signers = "signers"\n')
    (repo / "signers").write_text(f"lead@example.com {key.with_suffix('.pub').read_text()}")
    commit(repo, "first", range(files), ())
    git(repo, "switch", "-qc", "topic")
    commit(repo, "branch", range(files), (10, 150))
    oboe(repo, "signoff", "--yes")
    git(repo, "switch", "-q", "main")
    commit(repo, "base", range(on_base), (80, 250))
    git(repo, "rebase", "-q", "main", "topic")
    return repo


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(files):
    medians = []
    for on_base in (files // 10, files):
        with tempfile.TemporaryDirectory() as name:
            repo, times = rebased(Path(name), files, on_base), []
            for clone in (Path(name, f"ci-{n}") for n in range(ROUNDS)):
                git(repo, "clone", "-q", "--no-local", "--no-checkout", ".", clone)
                git(clone, "fetch", "-q", "origin", "refs/oboe/state:refs/oboe/state")
                before = processor_seconds()
                wall = oboe(clone, "check", "origin/main..origin/topic")  # which raises unless it passes
                times.append((wall, processor_seconds() - before))
        wall, processor = map(statistics.median, zip(*times, strict=True))
        print(f"{on_base} of {files} changed on the base too: {wall:.2f} s ({processor:.2f} s of processor)")
        medians.append(wall)
    return max(medians) >= LIMIT_SECONDS


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 500))
