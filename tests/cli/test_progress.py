"""What a person sees at a terminal while a command takes long, and what Ctrl-C leaves behind."""

import signal
import sys

import pytest
from approval_support import Person
from support import REF, Repository
from workload import lengthen_history

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")]
HIDE_CURSOR, SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"


def test_a_write_that_waits_says_so_and_ctrl_c_changes_nothing(repo):
    repo.call("oboe_create", title="Review", items=[])
    before = repo.tip
    (repo.path / ".git" / f"{REF}.lock").touch()
    with Person(repo, "add", "Late") as person:
        assert person.interrupts("Writing") in (130, -signal.SIGINT)
        assert person.raw.rfind(SHOW_CURSOR) > person.raw.rfind(HIDE_CURSOR) >= 0
    assert repo.tip == before


def test_a_large_sync_shows_the_transfer_and_a_refusal_does_not_quote_it(repo, tmp_path):
    repo.call("oboe_create", title="Scan", items=[{"title": f"Finding {n}"} for n in range(2500)])
    fresh = Repository.create(tmp_path / "fresh")
    repo.git("init", "-q", "--bare", hub := tmp_path / "hub.git")
    for each in (repo, fresh):
        each.git("remote", "add", "hub", hub)
    (hook := hub / "hooks/pre-receive").write_text("#!/bin/sh\necho 'Closed today' >&2\nexit 1\n")
    hook.chmod(0o755)
    refused = repo.oboe("sync", "--remote", "hub").err
    assert "Closed today" in refused and "%" not in refused and "deltas" not in refused
    hook.unlink()
    with Person(repo, "sync", "--remote", "hub") as person:
        assert "Compressing" in person.sees("Sent 1 change")
    with Person(fresh, "sync", "--remote", "hub") as person:
        assert "Receiving" in person.sees("Received 1 change")
    assert fresh.tip == repo.tip


def test_a_sync_at_a_terminal_indexes_a_long_history_so_that_no_agent_has_to(repo, tmp_path):
    repo.call("oboe_create", title="Scan", items=[{"title": f"Finding {n}"} for n in range(500)])
    lengthen_history(repo.path, 20_000)
    fresh = Repository.create(tmp_path / "fresh")
    fresh.git("remote", "add", "hub", repo.path)
    with Person(fresh, "sync", "--remote", "hub") as person:
        shown = person.sees("Received 20,001 changes")
    assert "History" in shown and "Anchors" in shown
