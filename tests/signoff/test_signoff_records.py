"""Withdrawing and rejecting, and sign-offs as records: merged, verified, purged, and never changed."""

import os
import subprocess
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from signoff_support import Team, app
from support import Repository

from gitobo.errors import InvalidInput, Refused
from gitobo.kinds import KINDS
from gitobo.signoff.record import Signoff
from gitobo.store import Caller, Store, discover
from gitobo.tools.internal.signoffs import open_range

TOKEN = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2kL4"


@pytest.fixture
def team(repo):
    team = Team(repo, people=("lead", "second"))
    team.signoff()
    return team


def test_signing_again_records_nothing(team):
    before = team.repo.tip
    assert (team.signoff()["action"], team.repo.tip) == ("unchanged", before)


def test_a_withdrawal_voids_only_ones_own_signoff_and_lasts_through_a_rebase(team):
    team.git("config", "user.email", "another@example.com")
    team.use("second")
    assert "nothing to withdraw" in team.repo.oboe("signoff", "--withdraw").err
    team.signoff("--withdraw", by="lead")
    team.advance_main(app(n25=2500))
    team.git("rebase", "-q", "main")
    assert "it was withdrawn" in team.problems()["signoff_void"]
    team.signoff()
    assert team.passes()


@pytest.mark.slow
def test_a_rejection_voids_the_signoffs_of_the_branchs_earlier_versions_too(team):
    team.commit("More", {"more.py": "more\n"})
    team.signoff("--reject", "The whole idea is wrong", by="second")
    assert team.problems()["code_rejected"] == "Rejected by second@example.com: The whole idea is wrong."
    team.git("reset", "-q", "--hard", "HEAD~")
    assert "The whole idea is wrong" in team.problems()["code_rejected"]
    assert "The whole idea is wrong" in team.reads()
    team.signoff(by="lead")
    assert (team.check()["verdict"], team.check()["attention"]) == ("passed", [])


@pytest.mark.slow
def test_a_rejection_beats_a_signoff_from_a_clone_that_had_not_seen_it(repo):
    team = Team(repo)
    team.git("clone", "-q", repo.path, repo.path.parent / "other")
    other = Repository(repo.path.parent / "other")
    other.call("oboe_void_signoff", range="origin/main", verdict="rejected", reason="It breaks the build")
    team.signoff()
    assert team.passes()
    assert other.call("oboe_sync", remote="origin")["status"] == "ok"
    assert "lacked the rejection" in team.problems()["signoff_void"]
    assert repo.oboe("verify").code == 0 and repo.records("conflicts") == []
    team.signoff()
    assert team.passes()


@pytest.mark.parametrize("change", [None, {"follows": [], "files": {}}, {"verdict": "nonsense"}])
def test_a_rejection_that_is_removed_or_edited_by_hand_still_counts(team, change):
    team.signoff("--reject", "No")
    record = team.stored("rejected")
    team.forge(record["key"], change and record | change)
    assert "voided by a later rejection" in team.problems()["signoff_void"]
    assert team.repo.oboe("verify").code == 1


@pytest.mark.slow
def test_a_record_that_is_edited_to_fit_other_code_neither_counts_nor_hides_that_code(team):
    team.commit("Slip", app(n3=666))
    team.signoff(by="stranger")
    records = sorted(team.repo.records("signoffs"), key=lambda each: each["at"])
    team.forge(records[0]["key"], records[0] | {"files": records[1]["files"]})
    team.use("lead")
    assert "its signature is not for this record" in team.problems()["signoff_void"]
    assert "+n3 = 666" in team.reads() and "+def allowed" in team.reads()
    assert "does not match its verdict" in team.repo.oboe("verify").out


def test_a_withdrawals_signature_cannot_be_passed_off_as_a_signoff(team):
    team.signoff("--withdraw")
    record = team.stored("withdrawn")
    team.forge(record["key"], record | {"verdict": "approved"})
    assert "its signature is not for this record" in team.problems()["signoff_void"]


def test_no_write_changes_a_signoff_or_claims_a_channel_and_undo_refuses(team):
    def write(change):
        def put(tx):
            tx.describe("signoff.approve", "edit")
            tx.put(next(tx.select(Signoff)).but(**change))

        store.write(Caller("api"), put)

    with closing(Store(discover(team.repo.path), KINDS)) as store:
        for change in ({"follows": ["0" * 12]}, {"key": "0" * 12}, {"key": "0" * 12, "channel": "terminal"}):
            with pytest.raises(Refused):
                write(change)
    outcome = team.repo.oboe("undo")
    assert outcome.code == 1 and "git oboe signoff" in outcome.err
    assert "approved topic" in team.repo.oboe("log").out


def test_python_cannot_sign_off_or_use_the_key(team):
    with pytest.raises(InvalidInput, match="rejected"):
        team.repo.call("oboe_void_signoff", verdict="approved")
    reply = team.repo.call("oboe_void_signoff", verdict="rejected", reason=f"It leaks {TOKEN}")
    assert (reply["signoff"]["channel"], reply["redacted"]) == ("agent", ["github-token"])
    assert reply["signoff"]["reason"] == "It leaks [redacted: github-token]"
    assert "changed or purged" not in team.problems()["code_rejected"]


def test_only_the_reason_can_be_purged_and_the_rejection_stands(team):
    key = team.signoff("--reject", "The password is swordfish")["signoff"]["key"]
    assert "only free text" in team.repo.oboe("purge", key, "--field", "files", "--yes").err
    team.repo.call("oboe_purge", key=key, field="reason")
    assert "swordfish" not in team.git("log", "-p", "refs/oboe/state")
    assert "Rejected by lead@example.com: [purged]" in team.problems()["code_rejected"]
    assert team.repo.oboe("verify").code == 0


def test_the_past_is_judged_without_later_verdicts(team):
    team.signoff("--reject", "On second thoughts")
    given = datetime.fromisoformat(team.stored()["at"])
    rejection = team.stored("rejected")
    later = datetime.now(UTC) + timedelta(hours=1)

    def covered(view, moment):
        with open_range(store.repo, view, None) as (ends, _, judge):
            judge = type(judge)(judge.code, view, judge.policy, judge.signers, moment)
            return judge.coverage(ends.base.commit, ends.head.commit).is_covered

    rejected = datetime.fromisoformat(rejection["at"])
    # A commit's time is rounded down, so a verdict in the following second may have come before it.
    moments = [
        moment - timedelta(seconds=1) for moment in (given - timedelta(seconds=1), given, rejected, later)
    ]
    with closing(Store(discover(team.repo.path), KINDS)) as store:
        found = store.read(Caller("api"), lambda view: [covered(view, moment) for moment in moments])
    assert found == [False, True, False, False]


@pytest.mark.slow
@pytest.mark.skipif("RELEASED_GIT_OBOE" not in os.environ, reason="needs the last release")
def test_the_last_release_carries_signoffs_along(repo):
    team = Team(repo, "")
    team.signoff()
    for command in (["add", "An item"], ["log"], ["verify"]):
        subprocess.run([os.environ["RELEASED_GIT_OBOE"], *command], cwd=repo.path, check=True)
    assert team.signoff()["action"] == "unchanged"


def test_a_rejection_is_shown_to_whoever_reads_the_next_version(repo):
    team, said = Team(repo, people=("lead", "other")), "Rejected by other@example.com: Too high."
    team.signoff("--reject", "Too high", by="other")
    team.commit("Add a note", {"note.txt": "x"})
    team.use("lead")
    assert f"An earlier version: {said}" in team.reads()
    assert team.problems()["code_rejected"] == f"An earlier version: {said}"
    team.signoff()
    team.commit("Add another", {"note.txt": "y"})
    assert said not in team.reads() and "code_rejected" not in team.problems()


def test_a_rejection_is_reported_where_the_policy_asks_for_no_signoff(repo):
    team = Team(repo, 'approval = "signed"\nunlinked_commits = "warn"')
    team.signoff("--reject", "Too high")
    document = team.check()
    assert "Rejected by lead@example.com: Too high." in [each["message"] for each in document["attention"]]
    assert [each["status"] for each in document["signoffs"]] == ["rejected"]
    team.signoff()
    assert "code_rejected" not in [each["code"] for each in team.check()["attention"]]
