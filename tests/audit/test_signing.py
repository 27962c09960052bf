"""`approve --sign` and `ticket review --sign`, with real ssh keys."""

import pytest
from approval_support import (
    Person,
    list_signer,
    new_key,
    new_session,
    ok,
    on_item,
    on_posix,
    signed_by,
    stored,
    submitted_ticket,
)
from support import needs_ssh_keygen

ITEM = {"title": "Check the input", "description": "First line\nSecond line", "file": "api.py", "line": 7}


@pytest.mark.parametrize("verdict", ["approved", "denied"])
def test_a_script_signs_the_whole_text_that_it_was_shown(repo, verdict):
    new_session(repo, ITEM)
    key = new_key(repo)
    done = repo.run("approve", "1", verdict, "--sign", "--json")
    assert done.json["approval_channel"] == "signed"
    for text in ("Check the input", "First line", "Second line", "file", "api.py", "line", "7"):
        assert text in done.err
    item = stored(repo)
    assert item["approval"]["status"] == verdict
    assert signed_by(key, item, item["approval"])
    assert not signed_by(new_key(repo, "other"), item, item["approval"])


def test_text_that_a_terminal_would_hide_is_spelt_out(repo):
    new_session(repo, {"title": "Safe\x1b[8m hidden", "description": "a\u202eb\U000e0041\rc", "note\n": ""})
    new_key(repo)
    shown = ok(repo.oboe("approve", "1", "--sign")).err
    for text in ("Safe\\x1b[8m hidden", "a\\u202eb\\U000e0041\\rc", "note\\n", '""'):
        assert text in shown


def test_the_key_for_commits_is_never_borrowed(repo):
    new_session(repo, ITEM)
    new_key(repo, setting="user.signingKey")
    repo.git("config", "commit.gpgsign", "true")
    repo.git("config", "gpg.format", "ssh")
    before = repo.tip
    refused = repo.oboe("approve", "1", "--sign")
    assert (refused.code, repo.tip) == (1, before)
    assert "git config oboe.signingKey" in refused.err


def test_only_the_flag_signs(repo):
    new_session(repo, ITEM)
    new_key(repo)
    ok(repo.oboe("approve", "1"))
    reply = on_item(repo, "set_approval", approval_status="approved", sign=True, seal="x", channel="signed")
    assert reply["approval_channel"] == "agent"
    assert "signature" not in stored(repo)["approval"]


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        pytest.param(["1"], 1, "could not sign", marks=needs_ssh_keygen),
        (["1", "unreviewed"], 2, "Only approved and denied"),
        (["9"], 1, "no item"),
        (["1", "denied", "--mode", "delayed"], 1, "only with approved"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(repo, arguments, code, cause):
    new_session(repo, ITEM)
    repo.git("config", "oboe.signingKey", "~/no-such-key")
    before = repo.tip
    refused = repo.oboe("approve", *arguments, "--sign")
    assert (refused.code, repo.tip) == (code, before)
    assert cause in refused.err


def test_a_relative_key_starts_at_the_top_and_an_unlisted_one_gets_a_warning(repo):
    new_session(repo, ITEM)
    list_signer(repo, new_key(repo, "listed"))
    assert "warning" not in ok(repo.oboe("approve", "1", "--sign")).err
    new_key(repo)
    repo.git("config", "oboe.signingKey", "../key")
    done = ok(type(repo)(repo.path / ".github").oboe("approve", "1", "--sign"))
    assert "not in .github/allowed_signers" in done.err


@pytest.mark.slow
@on_posix
def test_a_terminal_asks_first_and_takes_a_passphrase(repo):
    new_session(repo, ITEM)
    key, before = new_key(repo, passphrase="open sesame"), repo.tip
    with Person(repo, "approve", "1", "--sign") as person:
        assert "Second line" in person.answers("[y/N]", "\n")
        assert person.ends() == 1
    with Person(repo, "approve", "1", "--sign") as person:
        assert person.interrupts("[y/N]") != 0
    assert repo.tip == before
    with Person(repo, "approve", "1", "--sign") as person:
        person.answers("[y/N]", "y\n")
        person.answers("passphrase", "open sesame\n")
        assert person.ends() == 0
    assert signed_by(key, stored(repo), stored(repo)["approval"])


@on_posix
def test_text_that_changes_while_it_is_read_is_not_approved(repo):
    new_session(repo, ITEM)
    new_key(repo)
    with Person(repo, "approve", "1", "--sign") as person:
        person.sees("Second line")
        on_item(repo, "update_field", field="description", value="Something else")
        person.answers("[y/N]", "y\n")
        person.sees("changed while it was being signed")
        assert person.ends() == 1
    assert "approval" not in stored(repo)


@pytest.mark.parametrize(("verdict", "status"), [("approve", "closed"), ("reject", "open")])
def test_a_review_is_signed_over_the_ticket_and_its_submission(repo, verdict, status):
    ticket_id, key = submitted_ticket(repo), new_key(repo)
    shown = ok(repo.oboe("ticket", "review", ticket_id, verdict, "Read it", "--sign")).err
    for text in (
        "Fix the parser",
        "It parses now",
        "See the test",
        "parser.py",
        repo.git("rev-parse", "HEAD"),
    ):
        assert text in shown
    (ticket,) = repo.records("tickets")
    assert (ticket["status"], ticket["reviews"][0]["by"]) == (status, "Tester")
    assert signed_by(key, ticket, ticket["reviews"][0])


def test_a_signature_can_second_an_agents_review(repo):
    ticket_id, key = submitted_ticket(repo), new_key(repo)
    ok(repo.oboe("ticket", "review", ticket_id, "approve", "Fine", "--agent", "lead"))
    ok(repo.oboe("ticket", "review", ticket_id, "approve", "Agreed", "--sign"))
    (ticket,) = repo.records("tickets")
    assert [review["channel"] for review in ticket["reviews"]] == ["agent", "signed"]
    assert signed_by(key, ticket, ticket["reviews"][1])
