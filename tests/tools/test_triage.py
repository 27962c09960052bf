"""Deciding many items at once, by ids or by a filter."""

import pytest
from approval_support import Person, new_key, new_session, ok, on_item, on_posix, set_policy, signed_by
from session_support import holds, refusal
from support import REF, SESSION


@pytest.fixture(autouse=True)
def findings(repo):
    long = {"title": "Line too long", "rule": "E501"}
    new_session(repo, long, long, long | {"status": "completed"}, {"title": "Unused import", "rule": "F401"})


def standing(repo):
    items = repo.call("oboe_list_items", session_file=SESSION)["items"]
    return [f"{item['status']} {item['approval_status']}" for item in items]


def commits(repo):
    return int(repo.git("rev-list", "--count", REF))


def test_a_filter_decides_the_open_items_in_one_commit_that_one_undo_takes_back(repo):
    before = standing(repo)
    said = ok(repo.oboe("deny", "--where", "rule:E501", "--note", "Not our style", "--yes")).out
    assert said == "2 items denied. `git oboe undo` takes this back.\n"
    assert standing(repo) == ["skipped denied", "skipped denied", *before[2:]]
    holds(on_item(repo, "get_item", 2), approval_note="Not our style", approval_channel="agent")
    assert (commits(repo), repo.git("log", "-1", "--format=%s", REF)) == (2, "2 items: denied (rule:E501)")
    ok(repo.oboe("undo"))
    assert standing(repo) == before
    ok(repo.oboe("verify"))


def test_without_yes_the_items_are_shown_and_nothing_changes(repo):
    shown = repo.oboe("skip", "--where", "rule:E501")
    assert (shown.code, "--yes" in shown.err) == (2, True)
    assert "2 items match: 2 pending" in shown.out and "1 closed item matches too" in shown.out
    assert "No item matches" in ok(repo.oboe("approve", "--where", "rule:X")).out
    assert (
        ok(repo.oboe("approve", "--where", "rule:E501 status:closed", "--dry-run", "--json")).json["matched"]
        == 1
    )
    assert commits(repo) == 1


@pytest.mark.parametrize(
    "words",
    [
        ["deny"],
        ["deny", 1, "--where", "rule:E501"],
        ["deny", "--where", " ", "--yes"],
        ["deny", "--where", "rul:E501", "--yes"],
        ["deny", 1, 99],
        ["skip", 1, 2, 99],
        ["approve", 1, 2, "maybe"],
        ["approve", 1, 2, "--lifecycle-status", "skipped"],
        ["tag", "", 1],
        ["tag", "x" * 101, 1],
    ],
    ids=lambda words: " ".join(map(str, words))[:30],
)
def test_bad_input_changes_nothing(repo, words):
    refused = repo.oboe(*words)
    assert refused.code in (1, 2) and "hint:" in refused.err
    assert commits(repo) == 1


def test_several_ids_and_the_earlier_forms(repo):
    ok(repo.oboe("approve", 1, 2, "--mode", "delayed"))
    ok(repo.oboe("approve", 4, "denied"))
    assert standing(repo) == [
        "deferred approved",
        "deferred approved",
        "completed unreviewed",
        "pending denied",
    ]
    ok(repo.oboe("approve", 1, 2, "unreviewed"))
    ok(repo.oboe("skip", 1, 2))
    assert "--note" in ok(repo.oboe("skip", 4, 2, "weeks", "late")).err
    assert standing(repo)[:2] == ["skipped unreviewed"] * 2
    assert on_item(repo, "get_item", 4)["skip_reason"] == "2 weeks late"
    ok(repo.oboe("verify"))


def test_tags_go_on_and_off_any_item(repo):
    ok(repo.oboe("tag", "style,Later", "--where", "rule:E501", "--yes"))
    ok(repo.oboe("tag", "--remove", "later", 1))
    assert [on_item(repo, "get_item", n)["oboe"]["tags"] for n in (1, 3)] == [["style"], ["style", "Later"]]
    assert repo.oboe("tag", "STYLE", 1, 2, "--json").json["changed"] == 0
    ok(repo.oboe("verify"))


@pytest.mark.parametrize(
    "change",
    [
        lambda repo: on_item(repo, "update_field", 2, field="title", value="SQL injection"),
        lambda repo: on_item(repo, "mark_in_progress", 2),
        lambda repo: on_item(repo, "update_field", 2, field="rule", value="S608"),
        lambda repo: on_item(repo, "update_field", 4, field="rule", value="E501"),
    ],
    ids=["text", "status", "leaves", "joins"],
)
def test_a_verdict_is_refused_if_the_items_changed_after_they_were_shown(repo, change):
    asked = {"action": "approve", "where": "rule:E501"}
    shown = repo.call("oboe_triage", **asked, dry_run=True)["fingerprint"]
    change(repo)
    assert "changed since they were shown" in refusal(
        repo, repo.call, "oboe_triage", **asked, fingerprint=shown
    )


def test_a_change_to_another_item_refuses_nothing(repo):
    asked = {"action": "approve", "where": "rule:E501"}
    shown = repo.call("oboe_triage", **asked, dry_run=True)["fingerprint"]
    on_item(repo, "mark_skip", 4)
    assert repo.call("oboe_triage", **asked, fingerprint=shown)["changed"] == 2


@on_posix
@pytest.mark.slow
def test_a_person_is_asked_first_and_the_verdicts_are_theirs(repo):
    with Person(repo, "deny", "--where", "rule:E501") as person:
        assert "Line too long" in person.sees("Mark 2 items as denied?")
        on_item(repo, "update_field", field="title", value="SQL injection")
        person.answers("[y/N]", "y\n")
        assert person.ends() == 1
    with Person(repo, "deny", "--where", "rule:E501") as person:
        person.answers("[y/N]", "y\n")
        assert person.ends() == 0
    assert [on_item(repo, "get_item", n)["approval_channel"] for n in (1, 2)] == ["terminal"] * 2


@on_posix
@pytest.mark.slow
def test_each_item_gets_its_own_signature_for_one_passphrase(repo):
    key = new_key(repo, passphrase="open sesame")
    set_policy(repo, "signed")
    with Person(repo, "approve", "--where", "status:open", "--sign") as person:
        assert "Unused import" in person.answers("Sign these 3 texts as approved? [y/N]", "y\n")
        person.answers("passphrase", "open sesame\n")
        assert person.ends() == 0
    assert person.screen.count("passphrase") == 1
    signed = [item for item in repo.records("items") if "approval" in item]
    assert [signed_by(key, item, item["approval"]) for item in signed] == [True] * 3
    ok(repo.oboe("verify"))


def test_too_many_to_sign_are_refused_before_the_passphrase(repo, monkeypatch):
    new_key(repo)
    monkeypatch.setattr("gitobo.tools.internal.signing.SIGNED_AT_ONCE", 2)
    assert "at most 2 can be signed" in repo.oboe("approve", 1, 2, 4, "--sign").err


@on_posix
@pytest.mark.slow
def test_a_verdict_in_a_batch_is_a_persons_only_once_they_have_read_it(repo):
    with Person(repo, "update-items", "--items", '[{"id": 4, "approval_status": "approved"}]') as person:
        assert "Unused import" in person.answers("as your own, and not as an agent's? [y/N]", "y\n")
        assert person.ends() == 0
    assert on_item(repo, "get_item", 4)["approval_channel"] == "terminal"


def test_a_client_may_send_empty_values_for_what_it_does_not_mean(repo):
    empty = dict.fromkeys(("where", "note", "tags", "fingerprint"), "")
    assert (
        repo.call("oboe_triage", action="skip", session_file=SESSION, item_ids="1,2", **empty)["changed"] == 2
    )
