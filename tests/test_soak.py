import os

import pytest
from soak import Soak


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it pauses processes with signals")
def test_a_short_soak_loses_nothing(repo, tmp_path):
    soak = Soak(tmp_path.resolve() / "soak", seed=1)
    soak.run(writers=4, kills=50)
    assert soak.faults() == []
    assert soak.tally["kill"] and soak.tally["pause"] and soak.tally["acknowledged"] >= 30
    soak.acknowledged.append("never written")
    assert "lost: never written" in soak.faults()
