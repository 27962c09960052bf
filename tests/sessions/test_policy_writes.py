"""Every way to complete an item obeys the work tree's policy."""

import json

import pytest
from approval_support import (
    Person,
    new_key,
    new_session,
    ok,
    on_item,
    on_posix,
    set_policy,
    stored,
    submitted_ticket,
)
from support import SESSION

from gitobo import OboeError

DONE = {"status": "completed"}
APPROVED = {"approval_status": "approved"}


def batch(repo, *entries):
    return repo.call("oboe_update_items", session_file=SESSION, items=[{"id": 1} | each for each in entries])


# Each completes an item, and relays an approval if `said` holds one and it has a way to.
NEW_ITEMS = {
    "create": lambda repo, said: repo.call("oboe_create", title="T", description="", items=[DONE | said]),
    "merge": lambda repo, said: repo.call("oboe_merge_items", session_file=SESSION, items=[DONE | said]),
    "child": lambda repo, said: repo.call(
        "oboe_create_child_session", parent_session_file=SESSION, title="T", items=[DONE | said]
    ),
}
OLD_ITEMS = {
    "complete": lambda repo: on_item(repo, "mark_complete", resolution="Done"),
    "update_field": lambda repo: on_item(repo, "update_field", field="status", value=" Completed "),
    "update_items": lambda repo: batch(repo, DONE),
    "echoed item": lambda repo: batch(repo, on_item(repo, "get_item") | DONE),
}


def refused(repo, call, *arguments, **more):
    before = repo.tip
    with pytest.raises(OboeError, match=r"\.oboe\.toml") as caught:
        call(*arguments, **more)
    assert repo.tip == before
    return caught.value


def signed_item(repo):
    new_session(repo, {"title": "Check", "file": "a.py"})
    set_policy(repo, "signed")
    new_key(repo)
    ok(repo.oboe("approve", "1", "--sign"))


@pytest.mark.parametrize("way", NEW_ITEMS)
def test_a_new_item_cannot_arrive_completed_on_less_than_the_policy_asks(repo, way):
    new_session(repo, {})
    set_policy(repo, "human")
    refused(repo, NEW_ITEMS[way], repo, APPROVED | {"approval_channel": "signed"})
    set_policy(repo, "any")
    refused(repo, NEW_ITEMS[way], repo, {})
    NEW_ITEMS[way](repo, APPROVED)
    assert "completed" in [item["status"] for item in repo.records("items")]


@pytest.mark.parametrize("way", OLD_ITEMS)
def test_completing_needs_a_fresh_approval_in_a_strong_enough_channel(repo, way):
    new_session(repo, {})
    set_policy(repo, "any")
    assert "unreviewed" in refused(repo, OLD_ITEMS[way], repo).message
    on_item(repo, "set_approval", approval_status="denied")
    assert "denied" in refused(repo, OLD_ITEMS[way], repo).message
    on_item(repo, "set_approval", **APPROVED)
    on_item(repo, "update_field", field="title", value="Other work")
    assert "text has changed" in refused(repo, OLD_ITEMS[way], repo).message
    on_item(repo, "set_approval", **APPROVED)
    for level in ("human", "signed"):
        set_policy(repo, level)
        error = refused(repo, OLD_ITEMS[way], repo)
        assert "channel agent" in error.message
    new_key(repo)
    ok(repo.oboe(*error.hint.split("`")[1].split()[2:]))
    OLD_ITEMS[way](repo)
    assert (stored(repo)["status"], stored(repo)["approval"]["channel"]) == ("completed", "signed")


@pytest.mark.parametrize(
    ("level", "verdict"), [("any", "denied"), ("any", "unreviewed"), ("human", "approved")]
)
def test_a_verdict_cannot_carry_the_item_past_the_policy(repo, level, verdict):
    new_session(repo, {})
    set_policy(repo, level)
    refused(repo, on_item, repo, "set_approval", approval_status=verdict, lifecycle_status="completed")


@pytest.mark.parametrize("edit", [{"title": "Other"}, {"description": "Other"}, {"file": "b.py"}])
def test_one_batch_cannot_edit_the_text_and_complete_it_in_any_order(repo, edit):
    signed_item(repo)
    for entries in ([edit | DONE], [edit, DONE], [DONE, edit], [edit | DONE | APPROVED]):
        refused(repo, batch, repo, *entries)
    refused(repo, batch, repo, DONE, {"approval_status": "denied"})
    batch(repo, DONE | APPROVED, {"urgency": 5})
    assert stored(repo)["approval"]["channel"] == "signed"


@pytest.mark.slow
@on_posix
def test_a_batch_is_data_even_when_a_person_runs_it(repo):
    new_session(repo, {})
    with Person(repo, "update-items", "--items", json.dumps([{"id": 1} | APPROVED])) as person:
        person.answers("[y/N]", "\n")
        assert person.ends() == 0
    assert stored(repo)["approval"]["channel"] == "agent"


@pytest.mark.parametrize(("approved", "status"), [(False, "pending"), (True, "completed")])
def test_a_tickets_approval_completes_its_item_only_if_the_policy_allows(repo, approved, status):
    signed_item(repo)
    if not approved:
        on_item(repo, "update_field", field="title", value="Other work")
    ticket = submitted_ticket(repo, "--from-item", "1")
    ok(repo.oboe("ticket", "review", ticket, "approve", "Fine", "--agent", "lead"))
    assert (stored(repo)["status"], repo.records("tickets")[0]["status"]) == (status, "closed")


def test_a_policy_that_cannot_be_read_stops_the_write(repo):
    new_session(repo, {})
    (repo.path / ".oboe.toml").write_text('[policy]\napproval = "singed"\n')
    assert "policy.approval must be" in refused(repo, OLD_ITEMS["complete"], repo).message


def test_a_policy_in_other_letter_case_as_saved_on_windows_is_obeyed(repo):
    new_session(repo, {})
    text = '[policy]\r\n\r\napproval = "Human"\r\nunlinked_commits = "WARN"\r\n'
    (repo.path / ".oboe.toml").write_bytes(text.encode("utf-8-sig"))
    on_item(repo, "set_approval", **APPROVED)
    assert "channel agent" in refused(repo, OLD_ITEMS["complete"], repo).message
