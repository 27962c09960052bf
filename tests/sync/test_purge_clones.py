"""A purge as the remote and the other clones meet it."""

import json
import os
import subprocess
import sys

import pytest
from purge_support import SECRET, findings, purge, traces
from support import REF, ssh_key
from sync_support import converge

from gitobo import Refused
from gitobo.store import Store
from gitobo.store.records import encode

OTHER = "quince" + "bassoon"


@pytest.fixture
def pair(pair):
    """Both clones and the remote have the secret, in the description of item 1."""
    describe(pair[0], f"Log in with {SECRET} or {OTHER}")
    converge(*pair)
    return pair


def describe(clone, text, item=1):
    clone.queue("update_field", item_id=item, field="description", value=text)


def description(clone, item=1):
    return clone.queue("get_item", item_id=item)["description"]


@pytest.mark.slow
def test_a_stale_clone_follows_keeps_its_work_and_purges_its_own_copies(pair, hub):
    one, stale = pair
    stale.queue("mark_complete", item_id=1, resolution=f"Rotated {SECRET}")
    stale.note("Unsynced")
    assert purge(one)["pushed"]
    before = stale.tip
    assert "purged text" in stale.sync(dry_run=True)["notes"][0] and stale.tip == before
    reply = stale.sync()
    assert "description of items/" in reply["notes"][0] and "no longer holds" not in str(reply["notes"])
    converge(one, stale)
    assert one.queue("get_item", item_id=1)["resolution"] == "Rotated [purged]"
    assert [each["title"] for each in one.records("memories")] == ["Unsynced"]
    assert traces(one, stale, hub) == findings(stale) == one.conflicts()["conflicts"] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("edit", "kept"),
    [("Ask for a login", "Ask for a login"), (f"{SECRET}, then more\n", "[purged], then more\n")],
)
def test_a_later_edit_of_a_purged_field_loses_only_the_text(pair, hub, edit, kept):
    one, stale = pair
    describe(one, f" {SECRET}\n")
    converge(one, stale)
    stale.queue("mark_in_progress", item_id=1)
    describe(stale, edit)
    purge(one, key="1", field="description")
    converge(stale, one)
    assert description(one) == kept
    assert traces(one, stale, hub) == findings(one) == []


@pytest.mark.slow
def test_what_the_remote_gained_before_the_purge_reached_it_is_purged_too(pair, hub):
    one, other = pair
    other.note(f"Seen {SECRET}")
    other.sync()
    purge(one)
    converge(one, other)
    assert [each["title"] for each in other.records("memories")] == ["Seen [purged]"]
    assert traces(one, other, hub) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "second", [OTHER, f"{SECRET[10:]} or {OTHER}", SECRET], ids=["apart", "overlapping", "same"]
)
def test_two_purges_at_once_end_in_one_history(pair, hub, second):
    third = hub.clone("third")
    third.sync()
    actions = int(hub.git("rev-list", "--count", "--no-merges", REF))
    away = hub.path.rename(hub.path.with_name("away"))
    for clone, text in zip(pair, (SECRET, second), strict=True):
        assert "Cannot reach" in purge(clone, text=text)["push_error"]["message"]
    away.rename(hub.path)
    converge(*pair, third)
    assert int(hub.git("rev-list", "--count", "--no-merges", REF)) == actions + 2
    assert traces(*pair, third, hub) == traces(*pair, third, hub, text=second) == findings(third) == []


@pytest.mark.slow
def test_a_second_purge_is_followed_where_a_version_had_been_blanked_by_hand(pair, hub):
    one, stale = pair
    describe(one, f"Log in with [purged] or {OTHER}")
    converge(one, stale)
    purge(one)
    purge(one, text=OTHER)
    stale.sync()
    assert stale.tip == one.tip


@pytest.mark.slow
def test_a_write_during_the_purge_is_kept_and_purged(pair, hub, monkeypatch):
    one, advance = pair[0], Store.advance

    def late(store, *given):
        monkeypatch.setattr(Store, "advance", advance)
        one.run("memory", "create", f"Meanwhile {SECRET}")
        return advance(store, *given)

    monkeypatch.setattr(Store, "advance", late)
    purge(one)
    assert [each["title"] for each in one.records("memories")] == ["Meanwhile [purged]"]
    assert traces(one, hub) == []


@pytest.mark.slow
def test_a_state_on_a_branch_leaves_no_remote_tracking_branch_behind(pair, hub):
    for clone in pair:
        clone.sync(branch="state")
        clone.git("fetch", "-q")
    hub.git("update-ref", "-d", REF)
    pair[1].git("branch", "mine", "origin/state")
    purge(pair[0])
    assert "refs/heads/mine" in pair[1].sync()["notes"][-1]
    pair[1].git("branch", "-D", "mine")
    assert traces(*pair, hub) == []


@pytest.mark.slow
def test_old_commits_that_only_git_fetch_had_brought_go_too(pair, hub):
    one, other = pair
    for clone in pair:
        clone.sync(branch="state")
    one.note("Later")
    one.sync()
    other.git("fetch", "-q")
    fresh = hub.clone("fresh")
    assert f"git push origin :{REF}" in purge(one)["oboe"]["warnings"][0]
    for clone in (other, fresh):
        clone.sync(branch="state")
    assert traces(one, other, fresh) == []


@pytest.mark.slow
def test_a_paragraph_that_another_clone_kept_is_no_copy(pair):
    one, other = pair
    describe(one, f"Login fails on Mondays.\n\nThe password is {SECRET}")
    converge(one, other)
    describe(other, "Login fails on Mondays.")
    other.sync()
    reply = purge(one, key="1", field="description")
    assert description(one) == "Login fails on Mondays."
    assert "edited the field meanwhile" in reply["oboe"]["warnings"][0]


@pytest.mark.slow
@pytest.mark.parametrize("is_online", [True, False])
def test_a_purge_of_the_whole_field_does_not_silently_hide_the_text_of_another(pair, hub, is_online):
    one, other = pair
    other.note(f"Use {SECRET} to log in")
    purge(one)
    place = hub.path if is_online else hub.path.rename(hub.path.with_name("away"))
    purge(other, key="1", field="description")
    place.rename(hub.path)
    is_reported = "could not look for copies" in str(other.sync()["notes"])
    assert (is_reported, SECRET in hub.git("log", "-p", REF)) == (not is_online, not is_online)


@pytest.mark.slow
@pytest.mark.parametrize("guard", ["hook", "setting"])
def test_a_remote_that_refuses_the_rewrite_gets_nothing_until_it_is_unlocked(pair, hub, guard):
    one, other = pair
    if guard == "hook":
        assert hub.oboe("hooks", "install", "--server").code == 0
    else:  # git applies it to branches only
        hub.git("config", "receive.denyNonFastForwards", "true")
        for clone in pair:
            clone.sync(branch="state")
        hub.git("update-ref", "-d", REF)
    one.note(f"Unsynced {SECRET}")
    refs = hub.git("for-each-ref")
    done = one.run("purge", "--text", "-", "--yes", stdin=SECRET)
    assert done.code == 1 and f"git config oboe.allowRewrite {one.tip}" in done.err
    named = one.tip
    assert one.oboe("sync").code == 1 and hub.git("for-each-ref") == refs
    other.note("Meanwhile")
    other.sync()
    assert one.oboe("sync").code == 1 and len(one.records("memories")) == 2
    hub.git(
        "config",
        *("oboe.allowRewrite", named) if guard == "hook" else ("receive.denyNonFastForwards", "false"),
    )
    converge(one, other)
    assert traces(one, other, hub) == []
    if guard == "hook":
        assert "push_error" in purge(one, text=OTHER)
        forced = subprocess.run(
            ["git", "push", "-qf", "origin", f"{named}:{REF}"], cwd=one.path, capture_output=True
        )
        assert b"would rewrite" in forced.stderr


def rewritten(hub, change):
    """Have the remote's history go through a change of its fast-export stream."""
    hub.git("fast-import", "--force", "--quiet", stdin=change(hub.git("fast-export", REF)) + "\n")


@pytest.mark.slow
@pytest.mark.parametrize("has_synced_there", [True, False])
def test_a_purge_that_also_drops_a_denial_is_refused(pair, hub, has_synced_there):
    one, other = pair
    other.queue("set_approval", item_id=2, approval_status="denied")
    other.queue("mark_skip", item_id=3)
    converge(other, one)
    purge(one)
    rewritten(hub, lambda stream: stream.replace('"status": "denied"', '"ignore": "denied"'))
    if not has_synced_there:
        other.git("update-ref", "-d", "refs/oboe-remotes/origin/state")
    refs = other.git("for-each-ref")
    with pytest.raises(Refused, match="more than the purge accounts for"):
        other.sync()
    assert other.git("for-each-ref") == refs
    assert other.oboe("sync", "--accept-purge").code == 0
    assert other.queue("get_item", item_id=2)["approval_status"] == "denied"
    assert SECRET not in other.git("log", "-p", REF)


@pytest.mark.slow
def test_a_marker_that_names_more_than_free_text_is_refused_even_if_accepted(pair, hub):
    one, other = pair
    purge(one)
    [marker] = one.records("purges")
    [place] = marker["occurrences"]
    start = other.git("show", f"{REF}:{place['path']}").index("pending")
    place |= {"start": start, "end": start + len("pending")}
    one.commit_files({f"purges/{marker['key'][:2]}/{marker['key']}.json": encode(marker).decode()})
    one.sync()
    tip, done = other.tip, other.oboe("sync", "--accept-purge")
    assert (done.code, other.tip) == (1, tip) and "more than free text" in done.err


@pytest.mark.slow
def test_a_rewrite_with_no_marker_is_reported_and_nothing_local_goes(pair, hub):
    other = pair[1]
    rewritten(hub, lambda stream: stream.replace(SECRET, "x" * len(SECRET)))
    tip = other.tip
    assert "no longer holds" in other.sync()["notes"][0]
    assert tip in other.git("rev-list", REF)


@pytest.mark.slow
@pytest.mark.parametrize("signer", ["listed", "unlisted", None])
def test_where_signers_are_listed_a_purge_needs_a_signature_or_acceptance(pair, hub, tmp_path, signer):
    one, other = pair
    keys = {name: ssh_key(tmp_path / name) for name in ("listed", "unlisted")}
    for clone in pair:
        (clone.path / ".github").mkdir()
        (clone.path / ".github/allowed_signers").write_text(
            f"t@example.com {keys['listed'].with_suffix('.pub').read_text()}"
        )
    if signer:
        one.git("config", "oboe.signingKey", keys[signer])
    other.note(f"Unsynced {SECRET}")
    done = one.run("purge", "--text", "-", "--yes", stdin=SECRET)
    assert ("--accept-purge" in done.err) == (signer != "listed")
    if signer != "listed":
        tip = other.tip
        with pytest.raises(Refused, match="none of the team's signers"):
            other.sync(accept_purge=True)
        assert other.tip == tip
    assert other.oboe("sync", *["--accept-purge"] * (signer != "listed")).code == 0
    converge(one, other)  # the other's own, unsigned marker takes nothing out of this clone
    assert traces(one, other, hub) == []
    assert one.oboe("verify").code == (signer == "unlisted")


KILLED_AT = """
import os, sys
from unittest import mock
from gitobo.cli.main import main
target, when = sys.argv[1:3]
patch = mock.patch(target, autospec=True)
original = patch.get_original()[0]
def die(*given, **more):
    if when == "after":
        original(*given, **more)
    os.kill(os.getpid(), 9)
patch.start().side_effect = die
sys.argv[1:] = ["purge", "--text", "-", "--yes"]
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "when"),
    [
        ("gitobo.store.rewrite.FastImport.write", "after"),
        ("gitobo.store.ref.StateRef.move", "before"),
        ("gitobo.store.ref.StateRef.move", "after"),
        ("gitobo.store.index.Index.discard", "before"),
        ("gitobo.sync.remote.Remote.push", "before"),
        ("gitobo.sync.remote.Remote.push", "after"),
    ],
)
def test_a_killed_purge_leaves_the_old_state_or_the_new_and_can_be_run_again(pair, hub, target, when):
    one, old = pair[0], pair[0].tip
    killed = subprocess.run(
        [sys.executable, "-c", KILLED_AT, target, when], cwd=one.path, input=SECRET.encode()
    )
    assert killed.returncode == -9
    assert one.tip == old or SECRET not in one.git("log", "-p", REF)
    assert one.git("fsck", "--no-dangling") == ""
    assert one.run("purge", "--text", "-", "--yes", stdin=SECRET).code == 0
    assert len(one.records("purges")) == 1
    assert traces(one, hub) == findings(one) == []


@pytest.mark.slow
@pytest.mark.skipif("RELEASED_GIT_OBOE" not in os.environ, reason="needs a release of format version 1")
def test_a_stale_clone_that_runs_an_older_version_cannot_bring_the_text_back(pair, hub):
    one, stale = pair

    def released(*words):
        return subprocess.run(
            [os.environ["RELEASED_GIT_OBOE"], *words], cwd=stale.path, capture_output=True, text=True
        )

    assert released("complete", "1", "Done offline").returncode == 0
    purge(one)
    done = released("sync")
    assert done.returncode == 1 and "format version 2" in done.stderr and "Upgrade gitobo" in done.stderr
    assert traces(hub) == []
    converge(stale, one)
    assert "Done offline" in json.dumps(one.records("items"))
    assert traces(one, stale, hub) == []
