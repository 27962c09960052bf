"""No change that is slipped in after a sign-off passes, and every harmless history does.

`SIGNOFF_HISTORIES=2000 pytest -s tests/signoff/test_random_branches.py` plays more, and prints the counts.
"""

import json
import os
import sys
from collections import Counter

import pytest
from random_branches import History
from support import ssh_key

HISTORIES = int(os.environ.get("SIGNOFF_HISTORIES", "12"))


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    return ssh_key(tmp_path_factory.mktemp("key") / "lead")


@pytest.fixture(scope="module")
def tally():
    counts = Counter()
    yield counts
    print("", *(f"{number:6} {what}" for what, number in sorted(counts.items())), sep="\n")


@pytest.mark.skipif(sys.platform == "win32", reason="it changes file modes")
@pytest.mark.parametrize("seed", range(HISTORIES))
def test_only_harmless_histories_pass(tmp_path, key, tally, seed):
    history, slips = History(tmp_path / "history", seed, key), seed % 2
    outcome = history.play(slips)
    document = json.loads(outcome.out or "{}")
    tally.update([*history.steps, f"{'altered' if slips else 'harmless'} and {document.get('verdict')}"])
    if not slips:
        assert (outcome.code, document.get("verdict")) == (0, "passed"), (history.steps, outcome)
    elif history.git("diff", "--name-only", "main...topic"):
        assert "uncovered" in [each["code"] for each in document["attention"]], history.steps
        assert outcome.code == 1
    else:  # the slip took the whole change back
        assert document["verdict"] == "unchecked"
    history.remove()
