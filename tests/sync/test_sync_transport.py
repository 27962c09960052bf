"""Real remotes, and what goes wrong with them."""

import os
import shutil
import socket
import subprocess
import time

import pytest
from support import REF, SESSION, until
from sync_support import Hub, converge, write_script

from gitobo import OboeError


def fill(clone, count):
    clone.call("oboe_create", title="Many", items=[{}] * (count - 1))


def record_count(repo):
    return len(repo.git("ls-tree", "-r", "--name-only", REF, "items/", "sessions/").split())


@pytest.mark.slow
def test_a_first_sync_says_what_went_and_who_can_read_it(hub):
    clone = hub.clone("one")
    fill(clone, 3)
    before = clone.git("config", "--get-all", "remote.origin.fetch")
    done = clone.run("sync", "--remote", "origin")
    assert (done.code, done.out) == (0, "Sent 1 change (2 items, 1 session) to origin.\n")
    assert "Whoever can read it can read every session" in done.err
    assert hub.tip == clone.tip == clone.git("rev-parse", "refs/oboe-remotes/origin/state")
    assert clone.git("config", "--get-all", "remote.origin.fetch") == before
    again = clone.oboe("sync")
    assert (again.out, again.err) == ("Up to date with origin.\n", "")


@pytest.mark.slow
def test_a_new_clone_is_told_to_sync_and_needs_nothing_else(pair, hub):
    late = hub.clone("late")
    assert "origin may have. Get it with `git oboe sync`" in late.oboe("status").err
    done = late.oboe("sync")
    assert (done.code, done.out) == (0, "Received 3 changes (2 agents, 3 items, 1 session) from origin.\n")
    assert late.oboe("next").out.startswith("Item 1")


@pytest.mark.slow
def test_nothing_is_sent_until_a_remote_is_named(pair, hub):
    late, before = hub.clone("late"), hub.tip
    fill(late, 2)
    done = late.oboe("sync")
    assert done.code == 1 and "run `git oboe sync --remote origin`" in done.err
    assert late.oboe("sync", "--remote", "origin", "--fetch-only").code == 0
    assert "Would send 1 change" in late.oboe("sync", "--remote", "origin", "--dry-run").out
    assert hub.tip == before and "oboe.remote" not in late.git("config", "--list")


@pytest.mark.slow
def test_a_dry_run_moves_nothing(pair):
    one, other = pair
    for clone in pair:
        clone.queue("update_field", item_id=1, field="title", value=clone.agent)
    one.sync()
    refs = other.git("for-each-ref")
    assert "That would leave 1 conflict" in other.oboe("sync", "--dry-run").out
    assert other.git("for-each-ref") == refs


def test_status_counts_unsynced_changes(pair):
    one = pair[0]
    one.queue("mark_skip", item_id=1)
    one.note("Local")
    assert "2 changes are not yet synced to origin" in one.oboe("status").err
    one.sync()
    assert one.queue("session_status")["sync"] == {
        "remote": "origin",
        "unsynced": 0,
        "conflicts": 0,
        "notes": [],
    }


def test_unpushed_work_survives_a_pruning_fetch(pair):
    one = pair[0]
    one.note("Local")
    refs = one.git("for-each-ref", "refs/oboe", "refs/oboe-remotes")
    one.git("fetch", "-q", "--prune", "--prune-tags", "--all")
    assert one.git("for-each-ref", "refs/oboe", "refs/oboe-remotes") == refs
    assert one.sync()["sent"]["records"] == {"memories": 1}


@pytest.fixture
def daemon(hub):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    program = os.path.join(hub.git("--exec-path"), "git-daemon")
    options = ["--listen=127.0.0.1", f"--port={port}", "--export-all", "--enable=receive-pack", "--reuseaddr"]
    url = f"git://127.0.0.1:{port}/hub.git"
    with subprocess.Popen(
        [program, *options, f"--base-path={hub.path.parent}"], stderr=subprocess.DEVNULL
    ) as process:
        until(lambda: subprocess.run(["git", "ls-remote", url], capture_output=True).returncode == 0)
        yield url
        process.terminate()


@pytest.mark.slow
@pytest.mark.parametrize("branch", ["", "oboe-state"])
@pytest.mark.parametrize("served", [False, True])
def test_shallow_and_partial_clones_write_and_read_everything(hub, request, served, branch):
    url = request.getfixturevalue("daemon") if served else None
    full = hub.clone("full", url=url)
    fill(full, 58)
    fill(full, 2)
    full.sync(branch=branch)
    thin = [
        hub.clone("shallow", "--depth=1", "--no-single-branch", url=url),
        hub.clone("partial", "--filter=blob:none", url=url),
    ]
    for clone in thin:
        fill(clone, 1)
        clone.sync(branch=branch)
    converge(*thin, full)
    assert record_count(full) == 62 and (hub.tip is None) == bool(branch)
    hub.path.rename(hub.path.with_name("gone"))  # nothing may be left to fetch lazily
    for clone in thin:
        sessions = clone.call("oboe_list_sessions")
        assert sessions["total"] + sum(each["open"] for each in sessions["sessions"]) == 62
        assert "unreadable" not in sessions and clone.call("oboe_history")["total"] >= 4


def refused(clone, *arguments):
    """A sync that fails with one message and moves nothing."""
    refs = clone.git("for-each-ref")
    done = clone.oboe("sync", *arguments)
    assert (done.code, done.out, clone.git("for-each-ref")) == (1, "", refs)
    return done.err


def test_offline_gives_gits_reason(pair, hub):
    pair[0].note("Local")
    shutil.rmtree(hub.path)
    assert "does not appear to be a git repository" in refused(pair[0])


@pytest.mark.slow
def test_a_host_that_takes_only_branches_is_answered_with_one(pair, hub):
    one, other = pair
    one.note("Published")
    one.sync()
    other.note("Local")
    hub.hook("update", 'case $1 in refs/heads/*) ;; *) echo "only branches here" >&2; exit 1;; esac')
    done = other.oboe("sync")
    said = done.err
    assert done.code == 1 and "Received 1 change before that." in said
    assert {each["title"] for each in other.records("memories")} == {"Published", "Local"}
    assert "only branches here" in said and "`git oboe sync --branch oboe-state`" in said
    assert other.oboe("sync", "--branch", "oboe-state").code == 0
    other.note("Remembered")
    other.sync()
    assert hub.git("rev-parse", "oboe-state") == other.tip


def test_the_teams_file_names_the_branch(hub):
    clone = hub.clone("one")
    (clone.path / ".oboe.toml").write_text('[sync]\nbranch = "state"\n')
    fill(clone, 1)
    clone.sync()
    assert (hub.git("rev-parse", "state"), hub.tip) == (clone.tip, None)


def test_what_is_not_our_state_or_is_newer_is_refused_by_name(pair, hub):
    one, other = pair
    assert "refs/heads/main on origin does not hold gitobo state" in refused(one, "--branch", "main")
    other.commit_files({"format.json": {"version": 3}})
    other.git("push", "-q", "origin", REF)
    assert "refs/oboe/state on origin is in format version 3" in refused(one)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["--remote", "nowhere"], "Name one of origin"), (["--branch", "a..b"], "not a branch name")],
)
def test_a_wrong_name_is_refused(pair, arguments, words):
    assert words in refused(pair[0], *arguments)


def test_with_no_remote_the_way_to_add_one_is_given(repo):
    assert "git remote add NAME URL" in refused(repo)


def test_a_remote_that_lost_the_state_is_reported_and_gets_it_back(pair, hub):
    one = pair[0]
    tip = one.tip
    hub.git("update-ref", "-d", REF)
    assert f"origin no longer holds {tip[:10]}" in one.oboe("sync").err
    assert one.tip == hub.tip == tip


def test_the_users_ssh_command_and_url_rewrites_apply_and_their_pre_push_hook_does_not(hub, tmp_path):
    clone = hub.clone("one")
    ssh = write_script(tmp_path / "ssh", f'echo used >> "{tmp_path}/log"; shift; exec sh -c "$1"')
    write_script(clone.path / ".git/hooks/pre-push", "exit 1")
    for name, value in {
        "core.sshCommand": ssh,
        "ssh.variant": "simple",
        f"url.example.invalid:{hub.path}.insteadOf": "short:",
        "remote.origin.url": "short:",
        "remote.origin.mirror": "true",
    }.items():
        clone.git("config", name, value)
    fill(clone, 1)
    clone.sync()
    assert hub.tip == clone.tip and (tmp_path / "log").exists()


def test_a_push_url_works_although_the_fetch_url_is_a_mirror_that_lags(pair, hub):
    _one, other = pair
    mirror = Hub(hub.path.with_name("mirror.git"))
    hub.git("clone", "-q", "--mirror", hub.path, mirror.path)
    other.git("config", "remote.origin.url", mirror.path)
    other.git("config", "remote.origin.pushurl", hub.path)
    for clone in pair:
        clone.note(clone.agent)
        assert clone.sync()["notes"] == []
    assert len(hub.records("memories")) == 2


@pytest.mark.slow
def test_an_unattended_git_has_a_time_limit_no_prompt_and_leaves_no_process(hub, tmp_path):
    clone = hub.clone("one")
    script = f"""cd "{tmp_path}"; echo "$GIT_TERMINAL_PROMPT $SSH_ASKPASS_REQUIRE" > env
        while :; do echo >> alive; sleep 0.05; done"""
    clone.git("config", "core.sshCommand", write_script(tmp_path / "ssh", script))
    clone.git("config", "ssh.variant", "simple")
    clone.git("config", "remote.origin.url", "example.invalid:x")
    assert "did not answer within 2 s" in refused(clone, "--timeout", "2")
    assert (tmp_path / "env").read_text() == "0 never\n"

    def is_still():
        size = (tmp_path / "alive").stat().st_size
        time.sleep(0.5)
        return size == (tmp_path / "alive").stat().st_size

    until(is_still, 10)


def test_a_push_that_loses_a_race_is_merged_and_tried_again(pair, hub):
    one, other = pair
    for clone in pair:
        clone.note(clone.agent)
    # The other clone's push lands between our fetch and our push.
    race = f'git -C "{one.path}" push -q origin {REF} </dev/null >&2; exec git receive-pack "$@"'
    other.git("config", "remote.origin.receivepack", write_script(hub.path.parent / "racer", race))
    assert other.sync()["received"]["records"] == {"memories": 1}
    assert hub.tip == other.tip and len(hub.records("memories")) == 2


def test_a_name_that_looks_like_an_option_stays_a_name(pair):
    with pytest.raises(OboeError, match="no remote"):
        pair[0].sync(remote="--upload-pack=false")
    assert pair[0].queue("get_session")["session_file"] == SESSION
