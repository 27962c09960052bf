"""State that holds a private record goes to one remote, whatever is checked out and whoever asks."""

import re
import shlex

import pytest
from members import refused
from support import SESSION, Repository
from sync_support import converge

from gitobo.cli import terminal

PRIVATE_ITEM = {"title": "The reset token is guessable", "oboe": {"private": True}}


@pytest.fixture
def vault(hub):
    """A second remote, for the state alone."""
    hub.git("init", "-q", "--bare", hub.path.parent / "vault.git")
    return Repository(hub.path.parent / "vault.git")


@pytest.fixture
def clone(hub):
    return hub.clone("one").join("alpha")


def set_for_the_team(clone, line):
    """Lands a setting on main, and leaves a branch `old` from before it."""
    clone.git("branch", "old")
    (clone.path / ".oboe.toml").write_text(f"[sync]\n{line}\n")
    clone.git("add", ".oboe.toml")
    clone.git("commit", "-qm", "Say where the state goes")
    clone.git("push", "-q", "origin", "main")


def add_private(clone):
    return clone.call("oboe_create", title="Scan", session_file=SESSION, items=[PRIVATE_ITEM, {}])


def not_sent(clone, *options):
    outcome = clone.oboe("sync", *options)
    assert outcome.code == 1 and "holds private records" in outcome.err, outcome.err
    return outcome.err


def follow_hint(clone, error):
    outcome = clone.oboe(*shlex.split(re.search(r"`git oboe (sync --url [^`]+)`", error)[1]))
    assert outcome.code == 0, outcome.err


@pytest.mark.parametrize("branch", ["main", "old"])
def test_a_proposed_url_must_be_confirmed_on_any_branch(hub, vault, clone, branch):
    set_for_the_team(clone, f'url = "{vault.path}"')
    clone.git("switch", "-q", branch)
    add_private(clone)
    not_sent(clone, "--remote", "origin", "--dry-run")
    follow_hint(clone, not_sent(clone, "--remote", "origin"))
    assert (hub.tip, vault.tip) == (None, clone.tip)
    assert clone.git("config", "oboe.remote") == "oboe-state"


def test_nothing_but_the_user_changes_a_confirmed_url(hub, vault, clone):
    add_private(clone)
    assert clone.oboe("sync", "--url", vault.path).code == 0
    set_for_the_team(clone, f'url = "{hub.path.as_uri()}"')
    clone.queue("mark_skip", item_id=2)
    assert "which go only to" in not_sent(clone, "--remote", "origin")
    for setting, value in (
        ("remote.oboe-state.pushurl", hub.path),
        (f"url.{hub.path}.pushInsteadOf", vault.path),
    ):
        clone.git("config", setting, value)
        not_sent(clone)
        clone.git("config", "--unset", setting)
    clone.git("config", "--add", "remote.oboe-state.url", hub.path)
    not_sent(clone)
    assert hub.tip is None


def test_with_no_url_only_the_chosen_remote_gets_them(hub, vault, clone):
    clone.git("remote", "add", "vault", vault.path)
    add_private(clone)
    with refused(clone, "Do not name another remote"):
        clone.sync()
    assert clone.oboe("sync", "--remote", "vault").code == 0
    clone.queue("mark_skip", item_id=2)
    error = not_sent(clone, "--remote", "origin")
    assert "which go only to vault" in error and hub.tip is None
    follow_hint(clone, error)
    assert hub.tip == clone.tip


@pytest.mark.parametrize("kind", ["session", "item", "ticket"])
def test_each_kind_can_be_private_and_only_a_person_makes_it_public(hub, vault, clone, kind, monkeypatch):
    set_for_the_team(clone, f'url = "{vault.path}"')
    clone.call("oboe_create", title="Scan", session_file=SESSION, items=[{}])
    name = {"session": SESSION, "item": 1, "ticket": clone.ticket()}[kind]
    assert clone.oboe("private", name).out.endswith(" is private.\n")
    not_sent(clone, "--remote", "origin")
    for command in (["private", "--off", name], ["undo"]):
        assert "only a person may make it public" in clone.oboe(*command).err
    monkeypatch.setattr(terminal, "is_attended", lambda: True)
    assert clone.oboe("private", "--off", name).out.endswith(" is public.\n")
    assert clone.oboe("sync", "--remote", "origin").code == 0
    assert clone.oboe("verify").code == 0


def test_a_claim_that_makes_an_item_private_stays_in_the_clone(hub, vault, clone):
    set_for_the_team(clone, f'url = "{vault.path}"')
    clone.call("oboe_create", title="Scan", session_file=SESSION, items=[{}])
    clone.sync()
    published = hub.tip
    clone.git("config", "oboe.autoSync", "true")
    reply = clone.queue("update_items", items=[{"id": 1, "status": "in_progress"} | PRIVATE_ITEM])
    assert reply["provisional"] and hub.tip == published


def test_privacy_is_inherited_and_leaves_a_callers_own_key_and_approval_alone(clone):
    item = {"private": "my own", "approval_status": "approved"}
    clone.call("oboe_create", title="Scan", session_file=SESSION, items=[item])
    assert "oboe" not in clone.queue("get_item", item_id=1)
    clone.call("oboe_set_private", id=SESSION)
    shown = clone.queue("get_item", item_id=1)
    assert (shown["private"], shown["oboe"], shown["approval_stale"]) == ("my own", {"private": True}, False)
    child = clone.call("oboe_create_child_session", parent_session_file=SESSION, title="Detour", items=[{}])
    assert clone.call("oboe_get_session", session_file=child["child_session_file"])["oboe"]["private"]
    assert clone.call("oboe_set_private", id=clone.ticket(from_item=shown["item_key"]), private=False)[
        "private"
    ]


def test_the_commands_that_create_work_can_make_it_private(clone):
    clone.oboe("add", "A finding", "--private")
    clone.oboe("create", "--private", "--items", "[]")
    ticket = clone.oboe("ticket", "create", "A fix", "--private", "--json").json["id"]
    assert [sum("private" in each for each in clone.records(kind)) for kind in ("items", "sessions")] == [
        1,
        1,
    ]
    assert "Private: keep its text out" in clone.oboe("ticket", "show", ticket).out


def test_the_user_is_told_where_a_private_record_will_go(clone):
    clone.sync()
    [warning] = add_private(clone)["oboe"]["warnings"]
    assert "to origin, and its readers can read them" in warning


@pytest.mark.slow
def test_privacy_survives_a_merge_with_an_edit(pair):
    one, other = pair
    one.call("oboe_set_private", id=1)
    other.queue("update_field", item_id=1, field="title", value="Edited")
    converge(one, other)
    assert other.queue("get_item", item_id=1)["oboe"] == {"private": True}


@pytest.mark.parametrize("checked_out", ["", 'branch = "elsewhere"'])
def test_the_default_branch_says_where_the_state_goes(hub, clone, checked_out):
    set_for_the_team(clone, 'branch = "oboe-state"')
    clone.git("switch", "-q", "old")
    (clone.path / ".oboe.toml").write_text(f"[sync]\n{checked_out}\n")
    assert clone.sync()["ref"] == "refs/heads/oboe-state"
    assert hub.git("rev-parse", "oboe-state") == clone.tip
