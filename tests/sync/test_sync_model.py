from collections import Counter

import pytest
from sync_model import play

from gitobo.sync import merge


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [range(4), range(4, 8)])
def test_random_histories_converge_lose_nothing_and_keep_no_purged_text(seeds):
    totals = Counter()
    for seed in seeds:
        faults, counts = play(seed)
        assert faults == [], f"seed {seed}"
        totals += counts
    assert totals["conflicts"] and totals["purges"], "the runs must be contested enough to prove something"


@pytest.mark.slow
def test_text_that_a_purge_finds_only_in_the_remotes_version_of_a_commit_goes_from_both_versions():
    """Here a second purge reads longer values on the remote, which has not yet had the first."""
    assert play(2065)[0] == []


@pytest.mark.slow
def test_the_oracle_sees_a_merge_that_keeps_no_conflict(monkeypatch):
    merge_record = merge.merge_record
    monkeypatch.setattr(merge, "merge_record", lambda *given: (merge_record(*given)[0], []))
    assert any("is lost" in fault for seed in range(8) for fault in play(seed)[0])
