"""The merge in this process gives what `git merge-file` gives."""

import os
import random
import subprocess
from collections import Counter
from io import BytesIO

from gitobo.git.merging import merge_text

LINES = [b"\n", b"}\n", b"caf\xe9\n", "Ā é\n".encode(), b"crlf\r\n", b"lone\rcr\n", b"\x85\n"]


def edited(pick, lines):
    lines = list(lines)
    for _ in range(pick.randint(1, 3)):
        at = pick.randrange(len(lines) + 1)
        lines[at : at + pick.randint(0, 2)] = pick.choices(LINES, k=pick.randint(0, 2))
    return b"".join(lines)[: -1 if pick.random() < 0.1 else None]


def test_random_merges_agree_with_git(tmp_path, each_git):
    outcomes = Counter()
    for pick in map(random.Random, range(int(os.environ.get("MERGES", "100")))):
        lines = [pick.choice([*LINES, *[b"line %d\n" % n] * 7]) for n in range(pick.randint(0, 50))]
        # Git looks for a NUL only in the first 8,000 bytes.
        start = b"x" * 8000 + b"\0\n" + b"1\n2\n3\n" if pick.random() < 0.2 else b""
        texts = {"ancestor": b"".join(lines), "ours": edited(pick, lines), "theirs": edited(pick, lines)}
        if pick.random() < 0.3:  # the sides share some edits
            texts["theirs"] = edited(pick, BytesIO(texts["ours"]).readlines())
        for name, text in texts.items():
            (tmp_path / name).write_bytes(start + text)
        command = ["git", "merge-file", "--stdout", "--quiet", "ours", "ancestor", "theirs"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True)
        merged = merge_text(*(start + text for text in texts.values()))
        assert merged == (None if done.returncode else done.stdout)
        outcomes[bool(done.returncode)] += 1
    assert min(outcomes[True], outcomes[False]) > 20
